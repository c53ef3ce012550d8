#include "cli/help.h"

enum { FLAG_COLUMN = 30, COMMAND_COLUMN = 28, LEAST_ROOM = 24 };

/* The top-level help, by the first word of each command. The last takes all others. */
static const struct {
    const char *heading, *words;
} sections[] = {
    {"Deploy from this machine:", "apply diff check delete"},
    {"See what waits, and hold it:", "status why pause resume schedule"},
    {"Releases and Fleets:", "release fleet"},
    {"Update graphs:", "graph"},
    {"Nodes:", "nodes fleetlock"},
    {"Set up:", ""},
};

static void add_heading(Text *out, const char *heading)
{
    text_add(out, PLAIN, "\n");
    text_line(out, BOLD, "%s", heading);
}

static void add_entry(Text *out, const char *term, const char *meaning, size_t indent,
                      size_t columns)
{
    bool beside = columns >= indent + LEAST_ROOM;
    indent = beside ? indent : 8;
    if (beside && strlen(term) + 4 <= indent)
        text_add(out, PLAIN, "  %-*s", (int)indent - 2, term);
    else
        text_add(out, PLAIN, "  %s\n%*s", term, (int)indent, "");
    text_add_wrapped(out, PLAIN, meaning, indent, columns);
}

char *help_flag_term(const Flag *flag)
{
    Buf term = {0};
    if (flag->letter)
        buf_addf(&term, "-%c, ", flag->letter);
    buf_addf(&term, "%s--%s", flag->letter ? "" : "    ", flag->name);
    if (flag->value)
        buf_addf(&term, " %s", flag->value);
    return buf_take(&term);
}

char *help_flag_meaning(const Flag *flag)
{
    if (!flag->preset)
        return xstrdup(flag->help);
    return flag->type == FLAG_BOOL ? xasprintf("%s (on, unless --%s=false)", flag->help, flag->name)
                                   : xasprintf("%s (default %s)", flag->help, flag->preset);
}

static void add_flags(Text *out, const Flag *flags, size_t columns)
{
    for (const Flag *flag = flags; flag->name; flag++) {
        if (!flag->help)
            continue;
        AUTO_FREE char *term = help_flag_term(flag);
        AUTO_FREE char *meaning = help_flag_meaning(flag);
        add_entry(out, term, meaning, FLAG_COLUMN, columns);
    }
}

/* Flags without help are not explained one by one. */
static void add_flag_names(Text *out, const char *heading, const FlagGroup *groups, size_t count,
                           size_t columns)
{
    AUTO_BUF Buf names = {0};
    for (size_t i = 0; i < count && groups[i].flags; i++)
        for (const Flag *flag = groups[i].flags; flag->name; flag++)
            if (!flag->help)
                buf_addf(&names, "%s--%s", names.len ? ", " : "", flag->name);
    if (!names.len)
        return;
    add_heading(out, heading);
    text_add(out, PLAIN, "  ");
    text_add_wrapped(out, PLAIN, buf_text(&names), 2, columns);
}

/* Lines that begin with `implied` lose it. most counts commands; comments come with them. */
static void add_examples(Text *out, const char *program, const char *implied, const char *examples,
                         size_t most)
{
    while (*examples && most > 0) {
        int len = (int)strcspn(examples, "\n");
        if (examples[0] == '#') {
            text_add(out, DIM, "  %.*s", len, examples);
        } else {
            bool own = str_starts(examples, implied);
            int cut = own ? (int)strlen(implied) : 0;
            text_add(out, PLAIN, "  %s%s%.*s", own ? program : "convoy", cut ? "" : " ", len - cut,
                     examples + cut);
            most--;
        }
        text_add(out, PLAIN, "\n");
        examples += len + (examples[len] == '\n');
    }
}

void help_for_command(Text *out, const char *program, bool by_own_name, const Command *command,
                      size_t columns)
{
    const char *implied = by_own_name ? command->path : "";
    text_add_wrapped(out, PLAIN, command->description, 0, columns);
    add_heading(out, "Usage:");
    text_add(out, PLAIN, "  %s%s%s %s\n", program, *implied ? "" : " ",
             command->path + strlen(implied), command->usage);
    add_heading(out, "Examples:");
    add_examples(out, program, implied, command->examples, SIZE_MAX);
    add_heading(out, "Flags:");
    for (size_t i = 0; i < MOST_FLAG_GROUPS && command->flags[i].flags; i++)
        add_flags(out, command->flags[i].flags, columns);
    add_flags(out, common_flags, columns);
    add_flag_names(out, "Accepted for compatibility:", command->flags, MOST_FLAG_GROUPS, columns);
    add_flag_names(out, "Connection flags, as in kubectl:", (FlagGroup[]){FLAGS(connection_flags)},
                   1, columns);
}

static size_t section_of(const Command *command)
{
    AUTO_FREE char *word = xasprintf(" %.*s ", (int)strcspn(command->path, " "), command->path);
    for (size_t i = 0;; i++) {
        AUTO_FREE char *words = xasprintf(" %s ", sections[i].words);
        if (i == COUNT(sections) - 1 || str_contains(words, word))
            return i;
    }
}

/* Gives the first of them. */
static const Command *add_commands(Text *out, const char *group, size_t columns)
{
    const Command *first = NULL;
    for (size_t section = 0; section < COUNT(sections); section++) {
        const char *heading = *group ? "Commands:" : sections[section].heading;
        for (size_t i = 0; commands[i]; i++) {
            const char *rest = command_under(commands[i], group);
            if (!rest || section_of(commands[i]) != section)
                continue;
            if (heading)
                add_heading(out, TAKE(heading));
            add_entry(out, rest, commands[i]->summary, COMMAND_COLUMN, columns);
            first = first ? first : commands[i];
        }
    }
    return first;
}

void help_for_group(Text *out, const char *program, const char *group, size_t columns)
{
    const char *space = *group ? " " : "";
    text_add_wrapped(out, PLAIN,
                     "convoy changes Kubernetes apps and nodes in order, and says what it is "
                     "waiting for.",
                     0, columns);
    add_heading(out, "Usage:");
    text_add(out, PLAIN, "  %s%s%s COMMAND [flags]\n", program, space, group);
    const Command *first = add_commands(out, group, columns);
    add_heading(out, "Examples:");
    if (first)
        add_examples(out, program, "", first->examples, 1);
    text_add(out, DIM, "  # Learn more about a command");
    text_add(out, PLAIN, "\n  %s %s --help\n", program, first ? first->path : "COMMAND");
}
