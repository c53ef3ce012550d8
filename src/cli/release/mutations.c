#include "cli/flags/command.h"
#include "cli/term/table.h"
#include "io/stdin.h"
#include "manifest/yaml/yaml.h"
#include "ops/edit/edit.h"
#include "render/mutate/mutation.h"

typedef struct {
    Args args;
    StrList files;
    const char *index;
    bool all;
} Options;

static const Flag file_flags[] = {
    {"filename", 'f', FLAG_LIST, OPTION(files), "FILE",
     .help = "A YAML list of mutations, or - for standard input; may be repeated"},
    {0},
};

static const Flag removal_flags[] = {
    {"index", 0, FLAG_TEXT, OPTION(index), "N", .help = "The mutation that 'list' numbers N"},
    {"all", 0, FLAG_BOOL, OPTION(all), .help = "Every mutation"},
    {0},
};

/* The API server drops them, after which a stored mutation would not equal its file. */
static void drop_null_fields(json_t *object)
{
    const char *key;
    json_t *value;
    void *next;
    json_object_foreach_safe (object, next, key, value) {
        if (json_is_null(value))
            json_object_del(object, key);
        else
            drop_null_fields(value);
    }
}

static bool read_files(const StrList *files, json_t *given, Err *err)
{
    for (size_t i = 0; i < files->count; i++) {
        const char *shown = stdin_or_file_name(files->items[i]);
        AUTO_BUF Buf text = {0};
        if (!stdin_or_file_read(files->items[i], MANIFEST_MAX_BYTES, &text, err))
            return false;
        AUTO_JSON json_t *list = yaml_read_one(shown, buf_text(&text), text.len, err);
        if (!list)
            return false;
        if (!mutations_check(list, err))
            return err_wrap(err, "%s", shown);
        if (json_array_size(list) == 0)
            return err_input(err, "%s: holds no mutations", shown);
        for (size_t k = 0; k < json_array_size(list); k++)
            drop_null_fields(json_array_get(list, k));
        json_array_extend(given, list);
    }
    return true;
}

static void render_report(const json_t *report, Text *out)
{
    size_t i;
    const json_t *entry;
    json_array_foreach (report, i, entry) {
        const char *change = json_text(entry, "change");
        AUTO_BUF Buf line = {0};
        mutation_describe_target(json_at(entry, "mutation"), &line);
        buf_adds(&line, ": ");
        mutation_describe_change(json_at(entry, "mutation"), &line);
        text_add(out,
                 str_eq(change, "added")     ? GREEN
                 : str_eq(change, "removed") ? RED
                 : str_eq(change, "absent")  ? YELLOW
                                             : DIM,
                 "%s", change);
        text_add(out, PLAIN, " %s for %s\n", json_text(entry, "mutation.type"), buf_text(&line));
    }
    if (json_array_size(report) == 0)
        text_add(out, PLAIN, "there are no mutations\n");
}

static Outcome run_edit(const Options *options, MutationEdit edit)
{
    Err err;
    AUTO_JSON json_t *given = edit.given = json_array();
    AUTO_CONNECTION Connection connection = {0};
    if (!read_files(&options->files, given, &err) ||
        !args_connect(&options->args, &connection, &err))
        return outcome_of_error(&err);
    AUTO_JSON json_t *report = edit_mutations(&connection, options->args.name, &edit, &err);
    if (!report)
        return connection_report(&connection, &err);
    output_result(false, report, render_report);
    return OUTCOME_DONE;
}

static Outcome run_add(const Args *args)
{
    const Options *options = (const Options *)args;
    if (options->files.count == 0)
        return outcome_of_misuse("give -f FILE, a YAML list of mutations");
    return run_edit(options, (MutationEdit){0});
}

static Outcome run_remove(const Args *args)
{
    const Options *options = (const Options *)args;
    if ((options->files.count > 0) + (options->index != NULL) + options->all != 1)
        return outcome_of_misuse("give exactly one of -f FILE, --index N and --all");
    int64_t index = 0;
    if (options->index && (!str_to_int(options->index, &index) || index < 0))
        return outcome_of_misuse("--index: \"%s\" is not a number from 0 up", options->index);
    return run_edit(options, (MutationEdit){.remove = true,
                                            .all = options->all,
                                            .by_index = options->index != NULL,
                                            .index = (size_t)index});
}

static void render_table(const json_t *list, Text *out)
{
    AUTO_TABLE Table table = {0};
    table_heading(&table, "INDEX TYPE TARGET CHANGE");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *mutation = json_array_get(list, i);
        AUTO_BUF Buf target = {0};
        AUTO_BUF Buf change = {0};
        mutation_describe_target(mutation, &target);
        mutation_describe_change(mutation, &change);
        table_add(&table, PLAIN, "%zu", i);
        table_add(&table, PLAIN, "%s", json_text(mutation, "type"));
        table_add(&table, PLAIN, "%s", buf_text(&target));
        table_add(&table, PLAIN, "%s", buf_text(&change));
    }
    table_render(&table, out);
}

static Gate ask_list(const Connection *connection, const Subject *subject, const Args *args)
{
    Err err;
    AUTO_JSON json_t *release = subject_get(connection->kube, subject, &err);
    if (!release)
        return connection_failure(connection, &err);
    AUTO_JSON json_t *list = json_incref(json_at(release, "mutations")) ?: json_array();
    if (json_array_size(list) == 0 && !args_want_json(args))
        return gate_done("%s has no mutations", subject->name);
    output_result(args_want_json(args), list, render_table);
    return gate_go();
}

const Command mutations_add_command = {
    .path = "release mutations add",
    .usage = "NAME -f FILE [flags]",
    .summary = "Add mutations to a Release",
    .description = "Append the mutations in FILE to a Release. One that it already has is left as "
                   "it is. FILE is a list such as:\n\n"
                   "  - type: syncWave\n"
                   "    target: {kind: Service}\n"
                   "    waveStrategy: {wave: 1, strategy: waitForHealthy}",
    .examples = "release mutations add web -n shop -f waves.yaml",
    .name = NAME_REQUIRED,
    .flags = {FLAGS(namespace_flags), FLAGS(file_flags), FLAGS(timeout_flags)},
    .options_size = sizeof(Options),
    .run = run_add,
};

const Command mutations_list_command = {
    .path = "release mutations list",
    .usage = "NAME [flags]",
    .summary = "List a Release's mutations",
    .description = "List a Release's mutations, in the order in which they are applied.",
    .examples = "release mutations list web -n shop",
    .name = NAME_REQUIRED,
    .flags = {FLAGS(namespace_flags), FLAGS(timeout_flags), FLAGS(output_flags)},
    .ask = ask_list,
};

const Command mutations_remove_command = {
    .path = "release mutations remove",
    .usage = "NAME (-f FILE | --index N | --all) [flags]",
    .summary = "Remove mutations from a Release",
    .description = "Remove from a Release the mutations that equal those in FILE, the one with an "
                   "index, or all of them.",
    .examples = "release mutations remove web -n shop -f waves.yaml\n"
                "release mutations remove web -n shop --index 0",
    .name = NAME_REQUIRED,
    .flags = {FLAGS(namespace_flags), FLAGS(file_flags), FLAGS(removal_flags),
              FLAGS(timeout_flags)},
    .options_size = sizeof(Options),
    .run = run_remove,
};
