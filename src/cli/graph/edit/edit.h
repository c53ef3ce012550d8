/* What the commands that edit a stream share: choose it, change it in memory, check, sign, write.
 */
#pragma once

#include "cli/flags/command.h"
#include "cli/graph/flags.h"
#include "graph/edit/edit.h"
#include "source/graph/signature.h"

/* --stream; --key; --at; --from; --reason; --undo; --force. */
extern const Flag edit_stream_flags[], edit_key_flags[], edit_time_flags[], edit_from_flags[],
    edit_reason_flags[], edit_undo_flags[], edit_force_flags[];

#define EDIT_FLAGS(...)                                                                            \
    {                                                                                              \
        graph_data_flags, edit_stream_flags, __VA_ARGS__, edit_key_flags, edit_time_flags,         \
            dry_run_flags, output_flags                                                            \
    }

/* version is the command's one argument, or NULL if it takes none. */
typedef bool EditFn(StreamEdit *edit, const Options *options, const char *version);
Outcome edit_run(const Options *options, EditFn *change, bool takes_version);

/* Defines the Command.run of an edit that takes a version. */
#define EDIT_RUNNER(name, change)                                                                  \
    static Outcome name(const Options *options)                                                    \
    {                                                                                              \
        return edit_run(options, change, true);                                                    \
    }

/* --stream, or else all streams of --data, of which there is at least one. */
bool edit_list_streams(const Options *options, StrList *names, Err *err);
SignedFiles signed_files_of(const char *name, const StreamFiles *files);

/* A rule with --from and --reason. */
json_t *rule_of_flags(RuleAction action, const Options *options, const char *version) NEVER_NULL;
/* Puts the rule, or with --undo drops it. */
bool edit_rule_or_undo(StreamEdit *edit, const Options *options, const json_t *rule);

typedef enum { SIGNATURE_NONE, SIGNATURE_CURRENT, SIGNATURE_STALE, SIGNATURE_NEW } SignatureState;

/* Prints the diff, what clients get now, and what is left to do. */
void edit_report(const Options *options, const StreamEdit *edit, const StreamFiles *original,
                 const char *version, SignatureState signature);
bool edit_changes_file(const StreamEdit *edit, const StreamFiles *original, StreamFile file);
