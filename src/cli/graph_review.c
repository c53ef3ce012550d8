/* `graph lint` and `graph diff`, which print the same kind of notes. */
#include "cli/command.h"
#include "cli/graph_flags.h"
#include "cli/graph_input.h"
#include "cli/output.h"
#include "cli/schedule_flags.h"
#include "graph/compare.h"
#include "graph/lint.h"
#include "source/openshift_folder.h"

static void add_note(Text *text, const json_t *note, const char *indent)
{
    const char *level = json_text(note, "level"), *kind = json_text(note, "kind");
    bool is_change = str_eq(level, "change");
    text_add(text, PLAIN, "%s", indent);
    if (json_str(note, "file"))
        text_add(text, BOLD, "%s:%d: ", json_text(note, "file"), (int)json_int(note, "line", 1));
    else if (!*indent && json_str(note, "stream"))
        text_add(text, BOLD, "%s: ", json_text(note, "stream"));
    if (!is_change)
        text_add(text, str_eq(level, "error") ? RED : YELLOW, "%s: ", level);
    text_add(text,
             str_eq(kind, "path-lost")     ? RED
             : str_eq(kind, "path-gained") ? GREEN
                                           : PLAIN,
             "%s", json_text(note, "message"));
    const json_t *graphs = json_at(note, "graphs");
    for (size_t i = 0; i < json_array_size(graphs); i++)
        text_add(text, DIM, "%s%s%s", i ? ", " : " (", json_string_value(json_array_get(graphs, i)),
                 i + 1 == json_array_size(graphs) ? ")" : "");
    if (!is_change)
        text_add(text, DIM, " [%s]", kind);
    text_add(text, PLAIN, "\n");
}

static void print_json(const Notes *notes, const char *verdict, bool value, const char *key)
{
    AUTO_JSON json_t *result = json_pack("{sbso}", verdict, value, key,
                                         notes->list ? json_incref(notes->list) : json_array());
    output_json(result);
}

/* fault may begin with "file:line: ". */
static void note_fault(Notes *notes, const char *fault)
{
    NoteSubject subject = {.level = NOTE_ERROR, .kind = "invalid"};
    const char *end = strstr(fault, ": "),
               *colon = end ? memrchr(fault, ':', (size_t)(end - fault)) : NULL;
    AUTO_FREE char *line = colon ? xstrndup(colon + 1, (size_t)(end - colon - 1)) : NULL;
    AUTO_FREE char *file = colon ? xstrndup(fault, (size_t)(colon - fault)) : NULL;
    int64_t number;
    if (line && str_to_int(line, &number)) {
        subject.file = file;
        subject.line = (int)number;
        fault = end + strlen(": ");
    }
    notes_add(notes, subject, "%s", fault);
}

/* These two give false if some of the data does not load. */
static bool lint_folder(const GraphOptions *flags, Notes *notes)
{
    Err err;
    AUTO_GRAPH_FOLDER GraphFolder folder = {0};
    bool loaded = graph_folder_load(
        &folder, &(GraphOrigin){.path = flags->data, .allowed_signers = flags->allowed_signers},
        &err);
    for (size_t i = 0; i < folder.faults.count; i++)
        note_fault(notes, folder.faults.items[i]);
    for (size_t i = 0; i < folder.count; i++)
        lint_stream(folder.streams[i], notes);
    return loaded;
}

static bool lint_openshift(const GraphOptions *flags, Notes *notes)
{
    Err err;
    OpenShiftGraph *openshift = openshift_load(flags->openshift_graph, flags->openshift_data, &err);
    size_t count = 0;
    const OpenShiftWarning *warnings = openshift ? openshift_warnings(openshift, &count) : NULL;
    for (size_t i = 0; warnings && i < count; i++)
        notes_add(notes,
                  (NoteSubject){NOTE_WARNING, warnings[i].check, warnings[i].file,
                                .line = warnings[i].line},
                  "%s", warnings[i].message);
    bool loaded = openshift != NULL;
    if (!loaded)
        note_fault(notes, err.text);
    openshift_free(openshift);
    return loaded;
}

static Outcome run_lint(const Options *options)
{
    Err err;
    if (!graph_flags_name_one_source(options, &err))
        return outcome_of_error(&err);
    AUTO_NOTES Notes notes = {0};
    bool loaded = (options->graph.data ? lint_folder : lint_openshift)(&options->graph, &notes);
    size_t errors = notes_count(&notes, NOTE_ERROR), warnings = notes_count(&notes, NOTE_WARNING);
    bool passed = errors == 0 && !(options->graph.strict && warnings > 0);
    if (options_want_json(options)) {
        print_json(&notes, "succeeded", passed, "findings");
    } else {
        AUTO_TEXT Text text = output_text(stdout);
        for (size_t i = 0; i < json_array_size(notes.list); i++)
            add_note(&text, json_array_get(notes.list, i), "");
        text_add(&text, passed ? GREEN : RED, "%zu error%s, %zu warning%s\n", errors,
                 str_plural(errors), warnings, str_plural(warnings));
        output_write(stdout, &text);
    }
    return !loaded ? OUTCOME_BAD_INPUT : passed ? OUTCOME_DONE : OUTCOME_FAILED;
}

static const Flag lint_flags[] = {
    {"strict", 0, FLAG_BOOL, OPTION(graph.strict), .help = "Fail on warnings too"},
    {0},
};

const Command graph_lint_command = {
    .path = "graph lint",
    .usage = "--data DIR [flags]",
    .summary = "Find mistakes in update graphs",
    .description = "Load every stream, and look for releases with no way forward, skipped "
                   "barriers, downgrades, "
                   "updates into dead ends and rules that do nothing. The exit code is 1 for an "
                   "error, and 2 if "
                   "something does not load.",
    .examples = "graph lint --data updates\n"
                "graph lint --openshift-graph raw.json --openshift-data graph-data --strict",
    .flags = {graph_data_flags, graph_signers_flags, graph_openshift_flags, lint_flags,
              output_flags},
    .run = run_lint,
};

static bool diff_folders(char *const *paths, Epoch now, Notes *notes, Err *err)
{
    AUTO_GRAPH_FOLDER GraphFolder before = {0};
    AUTO_GRAPH_FOLDER GraphFolder after = {0};
    if (!graph_folder_load(&before, &(GraphOrigin){.path = paths[0]}, err) ||
        !graph_folder_load(&after, &(GraphOrigin){.path = paths[1]}, err))
        return false;
    for (size_t i = 0; i < after.count; i++)
        compare_streams(graph_folder_find(&before, after.streams[i]->name), after.streams[i], now,
                        notes);
    for (size_t i = 0; i < before.count; i++)
        if (!graph_folder_find(&after, before.streams[i]->name))
            compare_streams(before.streams[i], NULL, now, notes);
    return true;
}

static StrList union_of(const StrList *a, const StrList *b)
{
    StrList all = {0};
    for (size_t i = 0; i < a->count + b->count; i++) {
        const char *item = i < a->count ? a->items[i] : b->items[i - a->count];
        if (!strlist_has(&all, item))
            strlist_add(&all, item);
    }
    return all;
}

static bool diff_channels(const OpenShiftGraph *before, const OpenShiftGraph *after, Notes *notes,
                          Err *err)
{
    AUTO_STRLIST StrList channels = union_of(openshift_channels(after), openshift_channels(before));
    AUTO_STRLIST StrList arches = union_of(openshift_arches(after), openshift_arches(before));
    bool ok = true;
    for (size_t i = 0; ok && i < channels.count * arches.count; i++) {
        notes->stream = channels.items[i / arches.count];
        notes->graph = arches.items[i % arches.count];
        AUTO_GRAPH Graph old = {0};
        AUTO_GRAPH Graph graph = {0};
        ok = graph_of_channel(before, notes->stream, notes->graph, &old, err) &&
             graph_of_channel(after, notes->stream, notes->graph, &graph, err);
        if (ok)
            compare_graphs(&old, &graph, notes);
    }
    notes->stream = notes->graph = NULL;
    return ok;
}

static bool diff_openshift(const char *raw_graph, char *const *paths, Notes *notes, Err *err)
{
    OpenShiftGraph *before = openshift_load(raw_graph, paths[0], err);
    OpenShiftGraph *after = before ? openshift_load(raw_graph, paths[1], err) : NULL;
    bool ok = after && diff_channels(before, after, notes, err);
    openshift_free(before);
    openshift_free(after);
    return ok;
}

static void print_changes(const Notes *notes)
{
    AUTO_TEXT Text text = output_text(stdout);
    const char *stream = NULL;
    for (size_t i = 0; i < json_array_size(notes->list); i++) {
        const json_t *note = json_array_get(notes->list, i);
        if (!str_eq(stream, json_text(note, "stream")))
            text_add(&text, BOLD, "%s%s\n", stream ? "\n" : "", json_text(note, "stream"));
        stream = json_text(note, "stream");
        add_note(&text, note, "  ");
    }
    if (notes_count(notes, NOTE_CHANGE) == 0)
        text_add(&text, PLAIN, "Nothing changes for clients.\n");
    output_write(stdout, &text);
}

static Outcome run_diff(const Options *options)
{
    if (options->words.count != 2)
        return outcome_of_misuse("give two folders: OLD and NEW");
    Err err;
    Millis now;
    AUTO_NOTES Notes notes = {0};
    const char *raw_graph = options->graph.openshift_graph;
    if (!instant_of_flags(options, &now, &err) ||
        !(raw_graph ? diff_openshift(raw_graph, options->words.items, &notes, &err)
                    : diff_folders(options->words.items, now / SECOND, &notes, &err)))
        return outcome_of_error(&err);
    bool changed = notes_count(&notes, NOTE_CHANGE) > 0;
    if (options_want_json(options))
        print_json(&notes, "changed", changed, "changes");
    else
        print_changes(&notes);
    if (notes_count(&notes, NOTE_ERROR) > 0 && !options->graph.force)
        return OUTCOME_GUARDED;
    return changed ? OUTCOME_DIFFERENT : OUTCOME_DONE;
}

static const Flag diff_flags[] = {
    {"openshift-graph", 0, FLAG_TEXT, OPTION(graph.openshift_graph), "FILE",
     .help = "OpenShift's raw graph; OLD and NEW are then graph-data folders"},
    {"force", 0, FLAG_BOOL, OPTION(graph.force),
     .help = "Do not exit with 3 for a lower serial or a new rollout that has ended"},
    {0},
};

const Command graph_diff_command = {
    .path = "graph diff",
    .usage = "OLD NEW [flags]",
    .summary = "Say who gains or loses an update path",
    .description =
        "Compare two data folders, for a review. The exit code is 0 if nothing changes for "
        "clients, 1 "
        "if something does, 2 for an error, and 3 if the serial falls or a new timed rollout has "
        "already ended.",
    .examples = "graph diff ../main/updates updates\n"
                "graph diff --openshift-graph raw.json ../main/graph-data graph-data",
    .name = NAME_WORDS,
    .flags = {diff_flags, at_flags, output_flags},
    .compares = true,
    .run = run_diff,
};
