/* What the commands that edit a stream share: choose it, change it in memory, check, sign, write.
 */
#pragma once

#include "cli/graph/flags.h"
#include "graph/edit/edit.h"
#include "source/graph/signature.h"

/* What they all may take. The Options of one that takes more begin with this. */
typedef struct {
    Args args;
    const char *data, *stream, *key, *from, *reason;
    Moment at;
    bool create, undo, force, dry_run;
} EditOptions;

#define EDIT_OPTION(member) offsetof(EditOptions, member)

extern const Flag edit_data_flags[], edit_stream_flags[], edit_key_flags[], edit_time_flags[],
    edit_from_flags[], edit_reason_flags[], edit_undo_flags[], edit_force_flags[];

// clang-format off
#define EDIT_FLAGS(...)                                                                            \
    {FLAGS(edit_data_flags), FLAGS(edit_stream_flags), __VA_ARGS__, FLAGS(edit_key_flags),         \
     FLAGS(edit_time_flags), {dry_run_flags, EDIT_OPTION(dry_run)}, FLAGS(output_flags)}
// clang-format on

/* version is the command's one argument, or NULL if it takes none. */
typedef bool EditFn(StreamEdit *edit, const EditOptions *options, const char *version);
Outcome edit_run(const EditOptions *options, EditFn *change, bool takes_version);

/* Defines the Command.run of an edit that takes a version. */
#define EDIT_RUNNER(name, change)                                                                  \
    static Outcome name(const Args *args)                                                          \
    {                                                                                              \
        return edit_run((const EditOptions *)args, change, true);                                  \
    }

/* Refuses text that is empty or not printable. NULL passes. */
bool edit_check_text(const char *what, const char *text, Err *err);
/* --stream, or else all streams of --data, of which there is at least one. */
bool edit_list_streams(const EditOptions *options, StrList *names, Err *err);

/* A rule with --from and --reason. */
json_t *rule_of_flags(RuleAction action, const EditOptions *options,
                      const char *version) NEVER_NULL;
/* Puts the rule, or with --undo drops it. */
bool edit_rule_or_undo(StreamEdit *edit, const EditOptions *options, const json_t *rule);

typedef enum { SIGNATURE_NONE, SIGNATURE_CURRENT, SIGNATURE_STALE, SIGNATURE_NEW } SignatureState;

/* Prints the diff, what clients get now, and what is left to do. */
void edit_report(const EditOptions *options, const StreamEdit *edit, const StreamFiles *original,
                 const char *version, SignatureState signature);
bool edit_changes_file(const StreamEdit *edit, const StreamFiles *original, StreamFile file);
