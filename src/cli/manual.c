/* The table of commands as a man page or as Markdown. */
#include "cli/help.h"
#include "cli/term/output.h"
#include "manifest/annotation.h"

#define SUMMARY "changes Kubernetes apps and nodes in order, and says what it is waiting for"
#define EXIT_CODES                                                                                 \
    "0: done. 1: failed. 2: bad input. 3: stopped by a guard. 4: the window is closed. A command " \
    "that compares exits 1 for a difference and 2 for a failure."

/* In each pattern, "@" stands for the escaped text. */
typedef struct {
    const char *start, *section, *command, *paragraph;
    const char *code_start, *code_end;
    const char *flags_start, *term;
    void (*escape)(Buf *out, const char *text, bool is_code);
} Format;

static void escape_roff(Buf *out, const char *text, bool is_code UNUSED)
{
    buf_adds(out, "\\&"); /* or a leading dot would be a request */
    for (; *text; text++) {
        static const char special[] = "\\-'\"~^`";
        static const char *const names[] = {"e", "-", "(aq", "(dq", "(ti", "(ha", "(ga"};
        const char *found = strchr(special, *text);
        if (found)
            buf_addf(out, "\\%s", names[found - special]);
        else
            buf_add(out, text, 1);
    }
}

static void escape_markdown(Buf *out, const char *text, bool is_code)
{
    for (; *text; text++)
        buf_addf(out, "%s%c", !is_code && strchr("\\*<[`$", *text) ? "\\" : "", *text);
}

static const Format man = {
    .start = ".TH CONVOY 1 \"\" \"convoy " CONVOY_VERSION "\"\n.nh\n.ad l\n.SH NAME\nconvoy \\- @\n"
             ".SH SYNOPSIS\n.B convoy\n.I COMMAND\n[flags]\n",
    .section = ".SH \"@\"\n",
    .command = ".SS \"convoy @\"\n",
    .paragraph = ".PP\n@\n",
    .code_start = ".PP\n.RS 4\n.EX\n",
    .code_end = ".EE\n.RE\n",
    .flags_start = "",
    .term = ".TP\n\\fB@\\fR\n",
    .escape = escape_roff,
};

static const Format markdown = {
    .start = "<!-- Written by `make generate`. -->\n# convoy\n\nconvoy @.\n",
    .section = "\n## @\n",
    .command = "\n### convoy @\n",
    .paragraph = "\n@\n",
    .code_start = "\n```text\n",
    .code_end = "```\n",
    .flags_start = "\n",
    .term = "- `@`: ",
    .escape = escape_markdown,
};

typedef struct {
    const Format *format;
    Buf text;
} Page;

static void fill(Page *page, const char *pattern, const char *text, bool is_code)
{
    size_t before = strcspn(pattern, "@");
    buf_add(&page->text, pattern, before);
    page->format->escape(&page->text, text, is_code);
    buf_adds(&page->text, pattern + before + 1);
}

static void add(Page *page, const char *pattern, const char *text)
{
    fill(page, pattern, text, false);
}

/* Each line but a comment is the arguments of a command. */
static void add_command_lines(Page *page, const char *lines)
{
    buf_adds(&page->text, page->format->code_start);
    AUTO_FREE char *copy = xstrdup(lines);
    for (char *rest = copy; !str_empty(rest);) {
        const char *line = strsep(&rest, "\n");
        AUTO_FREE char *whole = xasprintf("%s%s", *line == '#' ? "" : "convoy ", line);
        fill(page, "@\n", whole, true);
    }
    buf_adds(&page->text, page->format->code_end);
}

/* Flags without help are only named, after lead. */
static void add_flags(Page *page, const FlagGroup *groups, size_t count, const char *lead)
{
    AUTO_BUF Buf names = {0};
    const char *start = page->format->flags_start;
    for (size_t i = 0; i < count && groups[i].flags; i++)
        for (const Flag *flag = groups[i].flags; flag->name; flag++) {
            if (!flag->help) {
                buf_addf(&names, "%s --%s", names.len ? "," : lead, flag->name);
                continue;
            }
            AUTO_FREE char *term = help_flag_term(flag);
            AUTO_FREE char *meaning = help_flag_meaning(flag);
            buf_adds(&page->text, str_or(TAKE(start), ""));
            fill(page, page->format->term, str_trim(term), true);
            add(page, "@\n", meaning);
        }
    if (names.len)
        add(page, page->format->paragraph, buf_text(&names));
}

static void add_command(Page *page, const Command *command)
{
    add(page, page->format->command, command->path);
    AUTO_FREE char *usage = xasprintf("%s %s", command->path, command->usage);
    add_command_lines(page, usage);
    AUTO_FREE char *description = xstrdup(command->description);
    text_flatten(description);
    add(page, page->format->paragraph, description);
    if (command->program) {
        AUTO_FREE char *note = xasprintf("The program %s is this command.", command->program);
        add(page, page->format->paragraph, note);
    }
    add_flags(page, command->flags, MOST_FLAG_GROUPS, "Accepted for compatibility:");
    add_command_lines(page, command->examples);
}

static Outcome print_page(const StrList *words)
{
    const char *name = words->items[words->count - 1];
    bool annotations = str_eq(name, "annotations");
    if (words->count > 1 || !(annotations || str_eq(name, "troubleshooting")))
        return outcome_of_misuse("there is no page \"%s\"; give annotations or troubleshooting",
                                 name);
    AUTO_BUF Buf text = {0};
    (annotations ? annotations_write_page : reasons_write_page)(&text);
    output_raw(buf_text(&text));
    return OUTCOME_DONE;
}

typedef struct {
    Args args;
    const char *markup;
} Options;

static Outcome run(const Args *args)
{
    const Options *options = (const Options *)args;
    if (args->words.count)
        return print_page(&args->words);
    Page page = {.format = str_eq(options->markup, "man") ? &man : &markdown};
    add(&page, page.format->start, SUMMARY);
    add(&page, page.format->section, "Exit codes");
    add(&page, page.format->paragraph, EXIT_CODES);
    add(&page, page.format->section, "Flags of every command");
    add_flags(&page, (FlagGroup[]){FLAGS(common_flags), FLAGS(connection_flags)}, 2,
              "As in kubectl:");
    add(&page, page.format->section, "Commands");
    for (size_t i = 0; commands[i]; i++)
        add_command(&page, commands[i]);
    output_raw(buf_text(&page.text));
    buf_free(&page.text);
    return OUTCOME_DONE;
}

static const Flag flags[] = {
    {"markup", 0, FLAG_CHOICE, OPTION(markup), "man|markdown", "The form of the page", "man"},
    {0},
};

const Command manual_command = {
    .path = "manual",
    .usage = "[annotations|troubleshooting] [flags]",
    .summary = "Print every command's help as one page",
    .description =
        "Print the help of all commands as a man page, or as Markdown. With the word annotations, "
        "print as Markdown what convoy does with each annotation and label. With the word "
        "troubleshooting, print what each reason means and what to do about it.",
    .examples = "# To read it: convoy manual | man -l -\n"
                "manual",
    .name = NAME_WORDS,
    .flags = {FLAGS(flags)},
    .options_size = sizeof(Options),
    .run = run,
};
