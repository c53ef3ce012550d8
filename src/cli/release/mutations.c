#include "cli/deploy/inputs.h"
#include "cli/flags/command.h"
#include "cli/kube/release.h"
#include "cli/term/table.h"
#include "io/loop.h"
#include "io/stdin.h"
#include "render/mutate/mutation.h"

enum { MOST_CONFLICTS = 10 };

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

typedef struct {
    json_t *given; /* from files */
    bool by_index, all;
    size_t index;
    json_t *first_seen; /* the list that index was meant for */
} Edit;

/* Changes list in place, and says what it did in report. */
typedef bool EditFn(Edit *edit, json_t *list, Text *report, Err *err);

static void edit_free(Edit *edit)
{
    json_decref(edit->given);
    json_decref(edit->first_seen);
}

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

static bool read_files(const StrList *files, Edit *edit, Err *err)
{
    edit->given = json_array();
    for (size_t i = 0; i < files->count; i++) {
        const char *shown = stdin_or_file_name(files->items[i]);
        AUTO_JSON json_t *list = inputs_read_yaml(files->items[i], err);
        if (!list)
            return false;
        if (!mutations_check(list, err))
            return err_wrap(err, "%s", shown);
        if (json_array_size(list) == 0)
            return err_input(err, "%s: holds no mutations", shown);
        for (size_t k = 0; k < json_array_size(list); k++)
            drop_null_fields(json_array_get(list, k));
        json_array_extend(edit->given, list);
    }
    return true;
}

static void report_one(Text *report, Style style, const char *verb, const json_t *mutation)
{
    AUTO_BUF Buf line = {0};
    mutation_describe_target(mutation, &line);
    buf_adds(&line, ": ");
    mutation_describe_change(mutation, &line);
    text_add(report, style, "%s", verb);
    text_add(report, PLAIN, " %s for %s\n", json_text(mutation, "type"), buf_text(&line));
}

static bool list_has(const json_t *list, const json_t *mutation)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_equal(json_array_get(list, i), mutation))
            return true;
    return false;
}

static bool add_given(Edit *edit, json_t *list, Text *report, Err *err)
{
    (void)err;
    for (size_t i = 0; i < json_array_size(edit->given); i++) {
        json_t *mutation = json_array_get(edit->given, i);
        bool present = list_has(list, mutation);
        if (!present)
            json_array_append(list, mutation);
        report_one(report, present ? DIM : GREEN, present ? "unchanged" : "added", mutation);
    }
    return true;
}

static bool remove_chosen(Edit *edit, json_t *list, Text *report, Err *err)
{
    size_t count = json_array_size(list);
    if (edit->by_index && !json_equal(list, edit->first_seen))
        return err_set(err, "the mutations were changed meanwhile; list them again");
    if (edit->by_index && edit->index >= count)
        return err_input(err, "there is no index %zu: the Release has %zu mutation%s, from index 0",
                         edit->index, count, str_plural(count));
    for (size_t i = 0; i < json_array_size(edit->given); i++)
        if (!list_has(list, json_array_get(edit->given, i)))
            report_one(report, YELLOW, "absent", json_array_get(edit->given, i));
    if (edit->all && count == 0)
        text_add(report, PLAIN, "there are no mutations\n");
    for (size_t i = 0, kept = 0; i < count; i++) {
        const json_t *mutation = json_array_get(list, kept);
        if (edit->all || (edit->by_index && i == edit->index) || list_has(edit->given, mutation)) {
            report_one(report, RED, "removed", mutation);
            json_array_remove(list, kept);
        } else {
            kept++;
        }
    }
    return true;
}

/* A list of the caller's own, even where the Release has none. */
static json_t *mutations_of(const json_t *release)
{
    json_t *list = json_array();
    json_array_extend(list, json_at(release, "mutations"));
    return list;
}

/* A merge patch would drop the nulls inside the mutations. The version makes a race a conflict. */
static json_t *patch_to(const json_t *release, json_t *mutations)
{
    bool empty = json_array_size(mutations) == 0;
    return json_pack("[{ssssss}{sssssO*}]", "op", "replace", "path", "/metadata/resourceVersion",
                     "value", json_text(release, "metadata.resourceVersion"), "op",
                     empty ? "remove" : "add", "path", "/mutations", "value",
                     empty ? NULL : mutations);
}

static bool try_edit(const Connection *connection, const char *name, EditFn *change, Edit *edit,
                     Err *err)
{
    AUTO_JSON json_t *release = release_get(connection, name, err);
    if (!release)
        return false;
    AUTO_JSON json_t *before = mutations_of(release);
    AUTO_JSON json_t *after = mutations_of(release);
    if (!edit->first_seen)
        edit->first_seen = json_incref(before);
    AUTO_TEXT Text report = output_text(stdout);
    if (!change(edit, after, &report, err))
        return false;
    if (!json_equal(before, after)) {
        AUTO_JSON json_t *patch = patch_to(release, after);
        AUTO_JSON json_t *patched = release_patch(connection, name, patch, err);
        if (!patched)
            return false;
    }
    output_write(stdout, &report);
    return true;
}

static Outcome run_edit(const Options *options, EditFn *change, Edit *edit)
{
    Err err;
    AUTO_CONNECTION Connection connection = {0};
    if (!read_files(&options->files, edit, &err) ||
        !connection_open(&connection, options, LIVE_SNAPSHOT, &err))
        return outcome_of_error(&err);
    for (unsigned tries = 1; !try_edit(&connection, options->name, change, edit, &err); tries++)
        if (err.status != HTTP_CONFLICT || tries == MOST_CONFLICTS ||
            !task_sleep(backoff_delay(tries, 10, SECOND)))
            return connection_report(&connection, &err);
    return OUTCOME_DONE;
}

static Outcome run_add(const Options *options)
{
    if (options->files.count == 0)
        return outcome_of_misuse("give -f FILE, a YAML list of mutations");
    CLEANUP(edit_free) Edit edit = {0};
    return run_edit(options, add_given, &edit);
}

static Outcome run_remove(const Options *options)
{
    if ((options->files.count > 0) + (options->index != NULL) + options->all != 1)
        return outcome_of_misuse("give exactly one of -f FILE, --index N and --all");
    int64_t index = 0;
    if (options->index && (!str_to_int(options->index, &index) || index < 0))
        return outcome_of_misuse("--index: \"%s\" is not a number from 0 up", options->index);
    CLEANUP(edit_free)
    Edit edit = {.by_index = options->index != NULL, .all = options->all, .index = (size_t)index};
    return run_edit(options, remove_chosen, &edit);
}

static void print_table(const json_t *list)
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
    AUTO_TEXT Text out = output_text(stdout);
    table_render(&table, &out);
    output_write(stdout, &out);
}

static Outcome run_list(const Options *options)
{
    Err err;
    AUTO_CONNECTION Connection connection = {0};
    if (!connection_open(&connection, options, LIVE_SNAPSHOT, &err))
        return outcome_of_error(&err);
    AUTO_JSON json_t *release = release_get(&connection, options->name, &err);
    if (!release)
        return connection_report(&connection, &err);
    AUTO_JSON json_t *list = mutations_of(release);
    if (options_want_json(options))
        output_json(list);
    else if (json_array_size(list) == 0)
        output_line("%s has no mutations", options->name);
    else
        print_table(list);
    return OUTCOME_DONE;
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
    .flags = {namespace_flags, file_flags, timeout_flags},
    .run = run_add,
};

const Command mutations_list_command = {
    .path = "release mutations list",
    .usage = "NAME [flags]",
    .summary = "List a Release's mutations",
    .description = "List a Release's mutations, in the order in which they are applied.",
    .examples = "release mutations list web -n shop",
    .name = NAME_REQUIRED,
    .flags = {namespace_flags, timeout_flags, output_flags},
    .run = run_list,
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
    .flags = {namespace_flags, file_flags, removal_flags, timeout_flags},
    .run = run_remove,
};
