#include "graph/review/lint.h"
#include "cli/graph/input.h"
#include "cli/graph/notes.h"
#include "io/loop.h"
#include "source/graph/openshift_folder.h"

typedef struct {
    Args args;
    GraphSources source;
    bool strict;
} Options;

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
static bool lint_folder(const GraphSources *flags, Notes *notes)
{
    Err err;
    AUTO_GRAPH_FOLDER GraphFolder folder = {0};
    bool loaded = graph_folder_load(
        &folder, &(GraphOrigin){.path = flags->data, .allowed_signers = flags->allowed_signers},
        &err);
    for (size_t i = 0; i < folder.faults.count; i++)
        note_fault(notes, folder.faults.items[i]);
    for (size_t i = 0; i < folder.count; i++)
        lint_stream(folder.streams[i], clock_now() / SECOND, notes);
    return loaded;
}

static bool lint_openshift(const GraphSources *flags, Notes *notes)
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

static Outcome run_lint(const Args *args)
{
    const Options *options = (const Options *)args;
    Err err;
    if (!graph_flags_name_one_source(&options->source, &err))
        return outcome_of_error(&err);
    AUTO_NOTES Notes notes = {0};
    bool loaded = (options->source.data ? lint_folder : lint_openshift)(&options->source, &notes);
    size_t errors = notes_count(&notes, NOTE_ERROR), warnings = notes_count(&notes, NOTE_WARNING);
    bool passed = errors == 0 && !(options->strict && warnings > 0);
    if (args_want_json(args)) {
        graph_notes_print_json(&notes, "succeeded", passed, "findings");
    } else {
        AUTO_TEXT Text text = output_text(stdout);
        for (size_t i = 0; i < json_array_size(notes.list); i++)
            graph_note_render(&text, json_array_get(notes.list, i), "");
        text_add(&text, passed ? GREEN : RED, "%zu error%s, %zu warning%s\n", errors,
                 str_plural(errors), warnings, str_plural(warnings));
        output_write(stdout, &text);
    }
    return !loaded ? OUTCOME_BAD_INPUT : passed ? OUTCOME_DONE : OUTCOME_FAILED;
}

static const Flag lint_flags[] = {
    {"strict", 0, FLAG_BOOL, OPTION(strict), .help = "Fail on warnings too"},
    {0},
};

const Command graph_lint_command = {
    .path = "graph lint",
    .usage = "--data DIR [flags]",
    .summary = "Find mistakes in update graphs",
    .description = "Load every stream, and look for releases with no way forward, skipped "
                   "barriers, downgrades, updates into dead ends and rules that do nothing. The "
                   "exit code is 1 for an error, and 2 if something does not load.",
    .examples = "graph lint --data updates\n"
                "graph lint --openshift-graph raw.json --openshift-data graph-data --strict",
    .flags = {FLAGS_AT(graph_source_flags, source), FLAGS(lint_flags), FLAGS(output_flags)},
    .options_size = sizeof(Options),
    .run = run_lint,
};
