#include "unit.h"

#include "cli/arguments.h"
#include "cli/help.h"

extern const Command delete_command;

typedef struct {
    const char *name, *line;
    const char *want; /* what describe gives, or part of the error */
} Case;

static const Case accepted[] = {
    {"presets", "apply web -f a", "apply web files=a wait prune 5m"},
    {"flags before the command", "-n shop --wait=false apply web -f a",
     "apply web ns=shop files=a prune 5m"},
    {"a value joined to a letter", "apply web -nshop -f=a",
     "apply web ns=shop files=a wait prune 5m"},
    {"letters in a cluster", "status -Aojson", "status json all 5m"},
    {"a value after an equals sign", "apply web --filename=a=b --timeout=90s --prune=0",
     "apply web files=a=b wait 1m30s"},
    {"no limit", "delete web --timeout 0", "delete web"},
    {"a glob", "apply web -f a b c -n x", "apply web ns=x files=a files=b files=c wait prune 5m"},
    {"standard input", "apply web -f -", "apply web files=- wait prune 5m"},
    {"the name after a path", "apply -f a web", "apply web files=a wait prune 5m"},
    {"the name after a later flag", "apply -f a b -n x web",
     "apply web ns=x files=a files=b wait prune 5m"},
    {"two dashes end paths", "apply -f a -- src", "apply src files=a wait prune 5m"},
    {"a value that is a command", "-n apply status", "status ns=apply 5m"},
    {"a name that is a command", "status help", "status help 5m"},
    {"the last value wins", "status -n a -n b", "status ns=b 5m"},
    {"flags among the words of a command", "release -n x mutations list a.b",
     "release mutations list a.b ns=x 5m"},
    {"connection flags go anywhere", "version --context c --as-group g -s h", "version"},
    {"--version", "--version", "version"},
    {"help beats errors", "apply --nonsense -h", "apply --help"},
    {"help as a command", "help release sync", "release sync --help"},
    {"a group", "release mutations", "release mutations"},
};

static const Case refused[] = {
    {"a mistyped command", "aplpy web", "did you mean \"apply\"?"},
    {"a mistyped inner command", "release mutation list", "did you mean \"mutations\"?"},
    {"a command without its group", "sync web", "did you mean \"release sync\"?"},
    {"a group without its group", "mutations list", "did you mean \"release mutations\"?"},
    {"a command of the top in a group", "graph status", "did you mean \"convoy status\"?"},
    {"a command of another group", "fleet sync web", "did you mean \"convoy release sync\"?"},
    {"a mistyped flag", "apply web --dryrun", "did you mean --dry-run?"},
    {"a shortened flag", "apply web --take", "did you mean --take-ownership?"},
    {"a mistyped flag before the command", "--contxt c status", "did you mean --context?"},
    {"a mistyped flag inside a group", "graph --dta d show", "did you mean --data?"},
    {"another command's shorter name", "apply web --dry", "--dry; did you mean --dry-run?"},
    {"another command's longer name", "nodes cycle --dry-run", "--dry-run; did you mean --dry?"},
    {"its value is not repeated", "status --tokn=secret", "flag --tokn; did"},
    {"an unknown letter", "status -z", "unknown flag -z"},
    {"another command's flag", "status --prune", "status does not take --prune"},
    {"no value", "apply web -f", "-f needs a value"},
    {"no duration", "apply web --timeout 5", "--timeout: \"5\" is not a duration"},
    {"no time", "graph show --at noon", "--at: \"noon\" is not a time"},
    {"an ignored flag is still checked", "nodes observe --logtostderr=no", "not true or false"},
    {"no boolean", "apply web --wait=no", "--wait: \"no\" is not true or false"},
    {"a switch with a separate value", "apply --prune false -f a", "--flag=false"},
    {"no choice", "status -o yaml", "not one of text|json"},
    {"no name", "apply -f a", "NAME is missing"},
    {"a glob's last path is no name", "apply -f docs src", "put NAME before -f"},
    {"two names", "delete a b", "unexpected argument \"b\""},
    {"a name where none is taken", "install x", "unexpected argument"},
    {"a flag after two dashes", "delete -- --all", "not a valid name"},
    {"capitals", "delete Web", "not a valid name"},
    {"an empty label", "delete a..b", "not a valid name"},
    {"a path as a name", "delete a/b", "not a valid name"},
    {"a dot in a namespace", "status -n a.b", "not a valid namespace"},
};

/* Where a flag of the command has put its value, or NULL if it has no such flag. */
static const void *value_of(const Invocation *invocation, const char *name)
{
    for (FlagCursor at = {0}; flag_next(invocation->command, &at);)
        if (str_eq(at.flag->name, name) && at.flag->offset != NOWHERE)
            return (const char *)invocation->args + at.group.offset + at.flag->offset;
    return NULL;
}

static bool is_on(const Invocation *invocation, const char *name)
{
    const bool *value = value_of(invocation, name);
    return value && *value;
}

static void describe(const Invocation *invocation, Buf *out)
{
    const Args *args = invocation->args;
    buf_addf(out, "%s%s", buf_text(&invocation->path), invocation->help ? " --help" : "");
    if (!args)
        return;
    if (args->name)
        buf_addf(out, " %s", args->name);
    if (args->kube.namespace)
        buf_addf(out, " ns=%s", args->kube.namespace);
    const StrList *files = value_of(invocation, "filename");
    for (size_t i = 0; files && i < files->count; i++)
        buf_addf(out, " files=%s", files->items[i]);
    buf_addf(out, "%s%s%s%s", is_on(invocation, "wait") ? " wait" : "",
             is_on(invocation, "prune") ? " prune" : "", args_want_json(args) ? " json" : "",
             is_on(invocation, "all-namespaces") ? " all" : "");
    if (args->timeout)
        buf_addf(out, " %s", duration_text(args->timeout).text);
}

/* Adds the description, or the error. */
static bool parse(const char *line, Buf *out)
{
    AUTO_FREE char *copy = xstrdup(line);
    AUTO_STRLIST StrList words = {0};
    for (char *rest = copy; rest;) {
        bool quoted = *rest == '"';
        rest += quoted;
        strlist_add(&words, strsep(&rest, quoted ? "\"" : " "));
        if (quoted)
            strsep(&rest, " ");
    }
    CLEANUP(invocation_free) Invocation invocation = {0};
    Err err;
    bool ok = arguments_parse((const char *const *)words.items, words.count, &invocation, &err);
    if (ok)
        describe(&invocation, out);
    else
        buf_adds(out, err.text);
    return ok;
}

static void check_accepted(void **state)
{
    const Case *c = *state;
    AUTO_BUF Buf got = {0};
    parse(c->line, &got);
    assert_string_equal(buf_text(&got), c->want);
}

static void check_refused(void **state)
{
    const Case *c = *state;
    AUTO_BUF Buf got = {0};
    assert_false(parse(c->line, &got));
    assert_contains(buf_text(&got), c->want);
}

static void a_name_may_have_253_characters(void **state)
{
    (void)state;
    AUTO_BUF Buf got = {0};
    AUTO_FREE char *longest = xasprintf("delete %0253d", 0);
    AUTO_FREE char *too_long = xasprintf("delete %0254d", 0);
    assert_true(parse(longest, &got));
    assert_false(parse(too_long, &got));
}

static void every_example_parses_as_its_command(void **state)
{
    (void)state;
    for (size_t i = 0; commands[i]; i++) {
        AUTO_FREE char *examples = xstrdup(commands[i]->examples);
        size_t count = 0;
        for (char *rest = examples; rest;) {
            const char *line = strsep(&rest, "\n");
            AUTO_BUF Buf got = {0};
            if (line[0] == '#')
                continue;
            if (!parse(line, &got) || !str_starts(got.data, commands[i]->path))
                fail_msg("%s: %s", line, got.data);
            count++;
        }
        assert_true(count > 0);
    }
}

static void check_against_all(const Flag *own)
{
    for (size_t i = 0; commands[i]; i++)
        for (FlagCursor at = {0}; !commands[i]->program && flag_next(commands[i], &at);)
            if (str_eq(at.flag->name, own->name) || (own->letter && at.flag->letter == own->letter))
                assert_int_equal(at.flag->type == FLAG_BOOL, own->type == FLAG_BOOL);
}

/* Words are split before the command is known. */
static void flags_of_one_name_agree_on_taking_a_value(void **state)
{
    (void)state;
    for (size_t i = 0; commands[i]; i++)
        for (FlagCursor at = {0}; !commands[i]->program && flag_next(commands[i], &at);)
            check_against_all(at.flag);
}

/* A group at the wrong place, or a missing options_size, would write over something else. */
static void each_flag_has_its_own_bytes_in_the_options(void **state)
{
    (void)state;
    static const size_t sizes[] = {
        [FLAG_BOOL] = sizeof(bool),       [FLAG_TEXT] = sizeof(char *),
        [FLAG_CHOICE] = sizeof(char *),   [FLAG_DURATION] = sizeof(Millis),
        [FLAG_TIME] = sizeof(Moment),     [FLAG_COUNT] = sizeof(size_t),
        [FLAG_INTEGER] = sizeof(int64_t), [FLAG_LIST] = sizeof(StrList),
        [FLAG_PATHS] = sizeof(StrList)};
    for (size_t i = 0; commands[i]; i++) {
        size_t size = MAX(commands[i]->options_size, sizeof(Args));
        AUTO_FREE const char **owners = xcalloc(size, sizeof *owners);
        for (FlagCursor at = {0}; flag_next(commands[i], &at);)
            for (size_t k = 0; at.flag->offset != NOWHERE && k < sizes[at.flag->type]; k++) {
                size_t byte = at.group.offset + at.flag->offset + k;
                if (byte >= size || (owners[byte] && !str_eq(owners[byte], at.flag->name)))
                    fail_msg("%s --%s", commands[i]->path, at.flag->name);
                owners[byte] = at.flag->name;
            }
    }
}

static void help_names_the_program_as_it_was_called(void **state)
{
    (void)state;
    AUTO_TEXT Text text = {0};
    help_for_command(&text, "kubectl convoy", false, &delete_command, 80);
    assert_contains(buf_text(&text.buf), "\n  kubectl convoy delete shop -n shop\n");
    assert_contains(buf_text(&text.buf), "--ignore-not-found");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_may_have_253_characters),
        cmocka_unit_test(every_example_parses_as_its_command),
        cmocka_unit_test(flags_of_one_name_agree_on_taking_a_value),
        cmocka_unit_test(each_flag_has_its_own_bytes_in_the_options),
        cmocka_unit_test(help_names_the_program_as_it_was_called),
    };
    return RUN_TABLE(accepted, check_accepted) + RUN_TABLE(refused, check_refused) +
           cmocka_run_group_tests(tests, NULL, NULL);
}
