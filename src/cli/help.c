#include "cli/help.h"

enum { FLAG_COLUMN = 30, COMMAND_COLUMN = 28, LEAST_ROOM = 24 };

static void add_heading(Text *out, const char *heading)
{
    text_add(out, PLAIN, "\n");
    text_add(out, BOLD, "%s", heading);
    text_add(out, PLAIN, "\n");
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

static void add_flags(Text *out, const Flag *flags, size_t columns)
{
    for (const Flag *flag = flags; flag->name; flag++) {
        AUTO_BUF Buf term = {0};
        if (flag->letter)
            buf_addf(&term, "-%c, ", flag->letter);
        buf_addf(&term, "%s--%s", flag->letter ? "" : "    ", flag->name);
        if (flag->value)
            buf_addf(&term, " %s", flag->value);
        AUTO_BUF Buf meaning = {0};
        buf_adds(&meaning, flag->help);
        if (flag->preset && flag->type == FLAG_BOOL)
            buf_addf(&meaning, " (on, unless --%s=false)", flag->name);
        else if (flag->preset)
            buf_addf(&meaning, " (default %s)", flag->preset);
        add_entry(out, buf_text(&term), buf_text(&meaning), FLAG_COLUMN, columns);
    }
}

/* most counts commands; comments come with them. */
static void add_examples(Text *out, const char *program, const char *examples, size_t most)
{
    while (*examples && most > 0) {
        int len = (int)strcspn(examples, "\n");
        if (examples[0] == '#') {
            text_add(out, DIM, "  %.*s", len, examples);
        } else {
            text_add(out, PLAIN, "  %s %.*s", program, len, examples);
            most--;
        }
        text_add(out, PLAIN, "\n");
        examples += len + (examples[len] == '\n');
    }
}

void help_for_command(Text *out, const char *program, const Command *command, size_t columns)
{
    text_add_wrapped(out, PLAIN, command->description, 0, columns);
    add_heading(out, "Usage:");
    text_add(out, PLAIN, "  %s %s %s\n", program, command->path, command->usage);
    add_heading(out, "Examples:");
    add_examples(out, program, command->examples, SIZE_MAX);
    add_heading(out, "Flags:");
    for (size_t i = 0; i < MOST_FLAG_TABLES && command->flags[i]; i++)
        add_flags(out, command->flags[i], columns);
    add_flags(out, common_flags, columns);

    add_heading(out, "Connection flags, as in kubectl:");
    AUTO_BUF Buf names = {0};
    for (const Flag *flag = connection_flags; flag->name; flag++)
        buf_addf(&names, "%s--%s", names.len ? ", " : "", flag->name);
    text_add(out, PLAIN, "  ");
    text_add_wrapped(out, PLAIN, buf_text(&names), 2, columns);
}

void help_for_group(Text *out, const char *program, const char *group, size_t columns)
{
    const char *space = *group ? " " : "";
    text_add_wrapped(out, PLAIN,
                     "convoy deploys to Kubernetes in waves, and says what it is waiting for.", 0,
                     columns);
    add_heading(out, "Usage:");
    text_add(out, PLAIN, "  %s%s%s COMMAND [flags]\n", program, space, group);
    add_heading(out, "Commands:");
    const Command *first = NULL;
    for (size_t i = 0; commands[i]; i++) {
        const char *rest = command_under(commands[i], group);
        if (!rest)
            continue;
        add_entry(out, rest, commands[i]->summary, COMMAND_COLUMN, columns);
        first = first ? first : commands[i];
    }
    add_heading(out, "Examples:");
    if (first)
        add_examples(out, program, first->examples, 1);
    text_add(out, DIM, "  # Learn more about a command");
    text_add(out, PLAIN, "\n  %s %s --help\n", program, first ? first->path : "COMMAND");
}
