/* Completion for shells. Their scripts only ask the binary, so they never fall behind it. */
#include "cli/arguments.h"
#include "cli/term/output.h"

static const struct {
    const char *shell, *script;
} scripts[] = {
    {"bash",
     "_convoy() {\n"
     "    local word rest\n"
     "    COMPREPLY=()\n"
     "    while IFS=$'\\t' read -r word rest; do\n"
     "        COMPREPLY+=(\"$word\")\n"
     "    done < <(convoy completion words -- \"${COMP_WORDS[@]:1:COMP_CWORD}\" 2>/dev/null)\n"
     "}\n"
     "complete -o default -F _convoy convoy\n"},
    {"zsh",
     "#compdef convoy\n"
     "_convoy() {\n"
     "    local -a found\n"
     "    found=(${(f)\"$(convoy completion words -- \"${(@)words[2,CURRENT]}\" 2>/dev/null)\"})\n"
     "    if (( $#found )); then\n"
     "        found=(\"${(@)found/$'\\t'/:}\")\n"
     "        _describe convoy found\n"
     "    else\n"
     "        compset -P '--*='\n"
     "        _files\n"
     "    fi\n"
     "}\n"
     "if [[ $funcstack[1] == _convoy ]]; then _convoy \"$@\"; else compdef _convoy convoy; fi\n"},
    {"fish", "function __convoy_words\n"
             "    set -l before (commandline -opc)\n"
             "    set -e before[1]\n"
             "    set -l current (commandline -ct)\n"
             "    convoy completion words -- $before \"$current\" 2>/dev/null | string match '*'\n"
             "end\n"
             "complete -c convoy -f -n '__convoy_words >/dev/null' -a '(__convoy_words)'\n"},
};

/* What the words before the cursor have settled. */
typedef struct {
    Buf path;
    const Command *command;
    const Flag *wants_value;
} Settled;

static void advance(Settled *settled, const char *word)
{
    if (str_eq(word, "=")) /* bash splits --flag=value in three */
        return;
    if (TAKE(settled->wants_value))
        return;
    if (word[0] == '-' && word[1]) {
        bool holds_value = word[1] != '-' && word[2];
        const Flag *flag = holds_value ? NULL : find_flag(settled->command, word);
        settled->wants_value = flag && flag->type != FLAG_BOOL ? flag : NULL;
    } else if (!settled->command && !str_eq(word, "help")) {
        buf_addf(&settled->path, "%s%s", settled->path.len ? " " : "", word);
        for (size_t i = 0; commands[i]; i++)
            if (str_eq(commands[i]->path, buf_text(&settled->path)))
                settled->command = commands[i];
    }
}

static void offer(const char *word, const char *meaning, const char *typed)
{
    if (str_starts(word, typed))
        output_line("%s%s%s", word, meaning ? "\t" : "", str_or(meaning, ""));
}

static void offer_choices(const Flag *flag, const char *lead, const char *typed)
{
    AUTO_FREE char *choices = flag && flag->type == FLAG_CHOICE ? xstrdup(flag->value) : NULL;
    for (char *rest = choices; rest;) {
        AUTO_FREE char *word = xasprintf("%s%s", lead, strsep(&rest, "|"));
        offer(word, NULL, typed);
    }
}

/* Flags that exist only for compatibility are left out. */
static void offer_flags(const Command *command, const char *typed)
{
    for (FlagCursor at = {0}; flag_next(command, &at);) {
        AUTO_FREE char *word = xasprintf("--%s", at.flag->name);
        if (find_flag(command, word) == at.flag &&
            (at.flag->help || at.group.flags == connection_flags))
            offer(word, at.flag->help, typed);
    }
}

static void offer_commands(const char *group, const char *typed)
{
    AUTO_STRLIST StrList offered = {0};
    for (size_t i = 0; commands[i]; i++) {
        const char *rest = command_under(commands[i], group);
        AUTO_FREE char *word = rest ? xstrndup(rest, strcspn(rest, " ")) : NULL;
        if (!word || strlist_has(&offered, word))
            continue;
        strlist_add(&offered, word);
        offer(word, str_eq(word, rest) ? commands[i]->summary : NULL, typed);
    }
}

/* The last word is the one under the cursor. Where nothing is offered, shells offer files. */
static void complete(char *const *words, size_t count)
{
    Settled settled = {0};
    for (size_t i = 0; i + 1 < count; i++)
        advance(&settled, words[i]);
    const char *typed = count && !str_eq(words[count - 1], "=") ? words[count - 1] : "";
    if (settled.wants_value) {
        offer_choices(settled.wants_value, "", typed);
    } else if (typed[0] == '-' && strchr(typed, '=')) {
        AUTO_FREE char *name = xstrndup(typed, strcspn(typed, "="));
        AUTO_FREE char *lead = xasprintf("%s=", name);
        offer_choices(find_flag(settled.command, name), lead, typed);
    } else if (typed[0] == '-') {
        offer_flags(settled.command, typed);
    } else if (!settled.command) {
        offer_commands(buf_text(&settled.path), typed);
    } else if (str_eq(settled.command->path, "completion")) {
        for (size_t i = 0; i < COUNT(scripts); i++)
            offer(scripts[i].shell, NULL, typed);
    }
    buf_free(&settled.path);
}

static Outcome run(const Args *args)
{
    const StrList *words = &args->words;
    if (words->count && str_eq(words->items[0], "words")) {
        complete(words->items + 1, words->count - 1);
        return OUTCOME_DONE;
    }
    for (size_t i = 0; words->count == 1 && i < COUNT(scripts); i++)
        if (str_eq(words->items[0], scripts[i].shell)) {
            output_raw(scripts[i].script);
            return OUTCOME_DONE;
        }
    return outcome_of_misuse("name one shell: bash, zsh or fish");
}

const Command completion_command = {
    .path = "completion",
    .usage = "bash|zsh|fish",
    .summary = "Print a shell's completion script",
    .description = "Print a script with which the shell completes convoy's commands, flags and "
                   "their choices. 'make install' and the Debian package put these in place.",
    .examples = "# To load it: source <(convoy completion bash)\n"
                "completion bash",
    .name = NAME_WORDS,
    .run = run,
};
