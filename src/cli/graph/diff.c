#include "cli/graph/input.h"
#include "cli/graph/notes.h"
#include "graph/review/compare.h"
#include "source/graph/openshift_folder.h"

typedef struct {
    Args args;
    const char *openshift_graph;
    Moment at;
    bool force;
} Options;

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
        graph_note_render(&text, note, "  ");
    }
    if (notes_count(notes, NOTE_CHANGE) == 0)
        text_add(&text, PLAIN, "Nothing changes for clients.\n");
    output_write(stdout, &text);
}

static Outcome run_diff(const Args *args)
{
    const Options *options = (const Options *)args;
    if (args->words.count != 2)
        return outcome_of_misuse("give two folders: OLD and NEW");
    Err err;
    Epoch now = moment_or_now(options->at) / SECOND;
    AUTO_NOTES Notes notes = {0};
    const char *raw_graph = options->openshift_graph;
    if (!(raw_graph ? diff_openshift(raw_graph, args->words.items, &notes, &err)
                    : diff_folders(args->words.items, now, &notes, &err)))
        return outcome_of_error(&err);
    bool changed = notes_count(&notes, NOTE_CHANGE) > 0;
    if (args_want_json(args))
        graph_notes_print_json(&notes, "changed", changed, "changes");
    else
        print_changes(&notes);
    if (notes_count(&notes, NOTE_ERROR) > 0 && !options->force)
        return OUTCOME_GUARDED;
    return changed ? OUTCOME_DIFFERENT : OUTCOME_DONE;
}

static const Flag diff_flags[] = {
    {"openshift-graph", 0, FLAG_TEXT, OPTION(openshift_graph), "FILE",
     .help = "OpenShift's raw graph; OLD and NEW are then graph-data folders"},
    {"force", 0, FLAG_BOOL, OPTION(force),
     .help = "Do not exit with 3 for a lower serial or a new rollout that has ended"},
    {0},
};

const Command graph_diff_command = {
    .path = "graph diff",
    .usage = "OLD NEW [flags]",
    .summary = "Say who gains or loses an update path",
    .description = "Compare two data folders, for a review. The exit code is 0 if nothing changes "
                   "for clients, 1 if something does, 2 for an error, and 3 if the serial falls or "
                   "a new timed rollout has already ended.",
    .examples = "graph diff ../main/updates updates\n"
                "graph diff --openshift-graph raw.json ../main/graph-data graph-data",
    .name = NAME_WORDS,
    .flags = {FLAGS(diff_flags), FLAGS_AT(at_flags, at), FLAGS(output_flags)},
    .options_size = sizeof(Options),
    .compares = true,
    .run = run_diff,
};
