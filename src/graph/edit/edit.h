/* Changes to a stream's files, made in memory. */
#pragma once

#include "base/digest.h"
#include "graph/model/stream.h"

typedef struct {
    const char *name, *dir; /* as for stream_parse */
    Epoch now;
    bool force;
    Err *err;
    StreamFiles files; /* as edited so far */
    Stream *before, *after;
    Digest begun;
    bool changed; /* set it to raise the serial although nothing else changes */
    bool guarded; /* the error is one that force overrides */
} StreamEdit;

/* Set the first five members. Without any file it starts a new stream. */
bool edit_begin(StreamEdit *edit, const StreamFiles *files);
/* Raises the serial if anything changed, and sets after once the result has loaded. */
bool edit_finish(StreamEdit *edit);
void edit_free(StreamEdit *edit);
#define AUTO_STREAM_EDIT CLEANUP(edit_free)

/* One of the following goes between those two. Rules are as in policy.yaml; two are the same rule
 * if they agree on action, versions, payload and basearch. */

/* Adds the rule, or changes the same one where it stands, keeping its reason unless one is given.
 */
bool edit_put_rule(StreamEdit *edit, const json_t *rule);
/* Fails if there is no such rule. */
bool edit_drop_rule(StreamEdit *edit, const json_t *rule);
typedef enum { PLACE_IN_ORDER, PLACE_LAST } ReleasePlace;
/* entry is as in releases.json. */
bool edit_add_release(StreamEdit *edit, const json_t *entry, ReleasePlace place);
/* Without start it keeps one that is still to come, or else goes on now from the fraction reached.
 */
bool edit_rollout(StreamEdit *edit, const json_t *rule);
/* Puts a throttle of 1 in place of the rollout of the same edges. */
bool edit_open_to_all(StreamEdit *edit, const json_t *rollout);
bool edit_pause(StreamEdit *edit, const json_t *rule);
/* since, or NEVER, is for a pause that does not say when it began. */
bool edit_resume(StreamEdit *edit, const json_t *rule, Epoch since);
/* Of every release that is offered, or will be. reason is optional. */
bool edit_pause_all(StreamEdit *edit, const char *reason);
/* Ends the pauses that edit_pause_all began, and no others. */
bool edit_resume_all(StreamEdit *edit);

/* Makes one of those edits for each version. It passes over one that finds no rule to drop, unless
 * all do. */
typedef bool EditStepFn(StreamEdit *edit, const char *version, const void *context);
bool edit_each(StreamEdit *edit, const StrList *versions, EditStepFn *step, const void *context);

/* A rule with only its action and versions; from may be NULL. */
json_t *edit_new_rule(RuleAction action, const char *from, const char *version) NEVER_NULL;
/* Rounded up to nine places, and whole where it can be, so that it reads back as it is. */
json_t *edit_new_fraction(double fraction) NEVER_NULL;

/* Sets after to the files as they are now. */
bool edit_load(StreamEdit *edit);
/* Fails with that message and sets guarded, unless force is set. */
bool edit_guard(StreamEdit *edit, const char *format, ...) PRINTF(2, 3);
