/* The stored form of a Record. One table per struct serves both directions, so they cannot differ.
 */
#include "sync/store/record.h"

#include <stdio.h>

static const char *const wave_states[] = {"InProgress", "Completed", "Failed", "TimedOut", NULL};
static const char *const hook_states[] = {"Starting", "Running", "Succeeded", "Failed", NULL};
static const char *const hook_points[] = {"preSync",   "sync",       "postSync", "syncFailed",
                                          "preDelete", "postDelete", NULL};
static const char *const run_states[] = {"None", "Going", "Applied", "Failed", "Removing", NULL};
static const char *const run_kinds[] = {"Sync", "Rollback", "Pin", NULL};
static const char *const phases[] = {"foundation", "support",   "binding",
                                     "workload",   "intercept", NULL};

const char *wave_state_name(WaveState state)
{
    return wave_states[state];
}

const char *hook_state_name(HookState state)
{
    return hook_states[state];
}

const char *run_kind_name(RunKind kind)
{
    return run_kinds[kind];
}

typedef enum { AS_TEXT, AS_DIGEST, AS_FLAG, AS_INT32, AS_TIME, AS_SIZE, AS_NAME } Form;

/* Zero and empty values are left out. */
typedef struct {
    const char *key;
    size_t offset;
    Form form;
    const char *const *names; /* of an enum's values */
} Member;

#define MEMBER(type, key, member, form)                                                            \
    {                                                                                              \
        key, offsetof(type, member), form, NULL                                                    \
    }
#define NAMED(type, key, member, names)                                                            \
    {                                                                                              \
        key, offsetof(type, member), AS_NAME, names                                                \
    }

static const Member entry_members[] = {
    MEMBER(Entry, "uid", uid, AS_TEXT),           MEMBER(Entry, "hash", hash, AS_DIGEST),
    MEMBER(Entry, "fields", fields, AS_DIGEST),   MEMBER(Entry, "ignored", ignored, AS_DIGEST),
    MEMBER(Entry, "wave", wave, AS_INT32),        NAMED(Entry, "phase", phase, phases),
    MEMBER(Entry, "since", since, AS_INT32),      MEMBER(Entry, "adopted", adopted, AS_FLAG),
    MEMBER(Entry, "orphaned", orphaned, AS_FLAG), MEMBER(Entry, "hook", hook, AS_FLAG),
    MEMBER(Entry, "expires", expires, AS_FLAG),   MEMBER(Entry, "failed", failed, AS_FLAG),
    MEMBER(Entry, "deferred", deferred, AS_FLAG), {0},
};

static const Member wave_members[] = {
    MEMBER(WaveRecord, "number", number, AS_INT32),
    NAMED(WaveRecord, "state", state, wave_states),
    MEMBER(WaveRecord, "startedAt", started_at, AS_TIME),
    MEMBER(WaveRecord, "completedAt", completed_at, AS_TIME),
    MEMBER(WaveRecord, "message", message, AS_TEXT),
    {0},
};

static const Member hook_members[] = {
    MEMBER(HookRecord, "hash", hook, AS_DIGEST),
    NAMED(HookRecord, "point", point, hook_points),
    NAMED(HookRecord, "state", state, hook_states),
    MEMBER(HookRecord, "startedAt", started_at, AS_TIME),
    MEMBER(HookRecord, "object", object, AS_TEXT),
    MEMBER(HookRecord, "message", message, AS_TEXT),
    MEMBER(HookRecord, "timedOut", timed_out, AS_FLAG),
    MEMBER(HookRecord, "cleaned", cleaned, AS_FLAG),
    {0},
};

static const Member pause_members[] = {
    MEMBER(PauseRecord, "from", from, AS_TIME),
    MEMBER(PauseRecord, "to", to, AS_TIME),
    {0},
};

static const Member run_members[] = {
    MEMBER(Run, "number", number, AS_INT32),
    MEMBER(Run, "id", id, AS_DIGEST),
    NAMED(Run, "kind", kind, run_kinds),
    NAMED(Run, "state", state, run_states),
    MEMBER(Run, "revision", revision, AS_TEXT),
    MEMBER(Run, "render", bundle.digest, AS_DIGEST),
    MEMBER(Run, "renderParts", bundle.parts, AS_SIZE),
    MEMBER(Run, "renderInputs", inputs, AS_DIGEST),
    MEMBER(Run, "renderStored", bundle_stored, AS_FLAG),
    MEMBER(Run, "masksNothing", masks_nothing, AS_FLAG),
    MEMBER(Run, "masksValues", masks_values, AS_FLAG),
    MEMBER(Run, "assessed", assessed, AS_FLAG),
    MEMBER(Run, "hasDeleteHooks", has_delete_hooks, AS_FLAG),
    MEMBER(Run, "massPruneAllowed", mass_prune_allowed, AS_FLAG),
    MEMBER(Run, "repairsOnly", repairs_only, AS_FLAG),
    MEMBER(Run, "undoAfter", undo_after, AS_INT32),
    MEMBER(Run, "startedAt", started_at, AS_TIME),
    MEMBER(Run, "appliedAt", applied_at, AS_TIME),
    MEMBER(Run, "healthyAt", healthy_at, AS_TIME),
    MEMBER(Run, "retries", retries, AS_INT32),
    MEMBER(Run, "triedAt", tried_at, AS_TIME),
    MEMBER(Run, "failedAt", failed_at, AS_TIME),
    MEMBER(Run, "request", request, AS_TEXT),
    MEMBER(Run, "requestedBy", requested_by, AS_TEXT),
    MEMBER(Run, "commit", commit.id, AS_TEXT),
    MEMBER(Run, "commitSubject", commit.subject, AS_TEXT),
    MEMBER(Run, "commitAuthor", commit.author, AS_TEXT),
    MEMBER(Run, "commitUrl", commit.url, AS_TEXT),
    MEMBER(Run, "override", override, AS_TEXT),
    MEMBER(Run, "approvedBy", approved_by, AS_TEXT),
    MEMBER(Run, "reason", reason, AS_TEXT),
    MEMBER(Run, "message", message, AS_TEXT),
    MEMBER(Run, "waveCount", wave_count, AS_SIZE),
    {0},
};

static const Member record_members[] = {
    MEMBER(Record, "cluster", cluster, AS_TEXT),
    MEMBER(Record, "installed", installed, AS_FLAG),
    MEMBER(Record, "chartRevision", chart_revision, AS_INT32),
    MEMBER(Record, "ofRelease", of_release, AS_FLAG),
    MEMBER(Record, "disowned", disowned, AS_FLAG),
    MEMBER(Record, "rejected", rejected, AS_DIGEST),
    MEMBER(Record, "rejection", rejection, AS_TEXT),
    {0},
};

static json_t *write_member(const Member *member, const void *value)
{
    int64_t number = 0;
    switch (member->form) {
    case AS_TEXT:
        return str_empty(*(char *const *)value) ? NULL : json_string(*(char *const *)value);
    case AS_DIGEST:
        return *((const Digest *)value)->hex ? json_string(((const Digest *)value)->hex) : NULL;
    case AS_FLAG:
        return *(const bool *)value ? json_true() : NULL;
    case AS_NAME:
        return json_string(member->names[*(const unsigned *)value]);
    case AS_INT32:
        number = *(const int32_t *)value;
        break;
    case AS_TIME:
        number = *(const Millis *)value;
        break;
    case AS_SIZE:
        number = (int64_t) * (const size_t *)value;
        break;
    }
    return number ? json_integer(number) : NULL;
}

static json_t *write_members(const Member *members, const void *base)
{
    json_t *object = json_object();
    for (; members->key; members++) {
        json_t *value = write_member(members, (const char *)base + members->offset);
        if (value)
            json_object_set_new(object, members->key, value);
    }
    return object;
}

static bool read_member(const Member *member, const json_t *stored, void *value)
{
    const char *text = json_string_value(stored);
    int64_t number = json_integer_value(stored);
    switch (member->form) {
    case AS_TEXT:
        *(char **)value = xstrdup(text);
        return text != NULL;
    case AS_DIGEST:
        *(Digest *)value = digest_parse(text);
        return *((Digest *)value)->hex != '\0';
    case AS_FLAG:
        *(bool *)value = json_is_true(stored);
        return json_is_boolean(stored);
    case AS_NAME:
        for (unsigned i = 0; member->names[i]; i++) {
            *(unsigned *)value = i;
            if (str_eq(text, member->names[i]))
                return true;
        }
        return false;
    case AS_INT32:
        *(int32_t *)value = (int32_t)number;
        return json_is_integer(stored) && number >= INT32_MIN && number <= INT32_MAX;
    case AS_TIME:
        *(Millis *)value = number;
        return json_is_integer(stored) && number >= 0 && number < NEVER / 2;
    case AS_SIZE:
        *(size_t *)value = (size_t)number;
        return json_is_integer(stored) && number >= 0 && number <= INT32_MAX;
    }
    return false;
}

static bool read_members(const Member *members, const json_t *object, void *base)
{
    for (; members->key; members++) {
        const json_t *stored = json_object_get(object, members->key);
        if (stored && !read_member(members, stored, (char *)base + members->offset))
            return false;
    }
    return json_is_object(object);
}

static json_t *write_entry(const Entry *entry)
{
    json_t *object = write_members(entry_members, entry);
    json_set_text(object, "group", entry->id->group);
    json_set_text(object, "kind", entry->id->kind);
    json_set_text(object, "namespace", entry->id->namespace);
    json_set_text(object, "name", entry->id->name);
    if (entry->replicas != REPLICAS_UNKNOWN)
        json_object_set_new(object, "replicas", json_integer(entry->replicas));
    return object;
}

static bool read_entry(const json_t *object, Record *record)
{
    AUTO_FREE ObjectId *id = object_id_of_json(object);
    if (!*id->kind || !*id->name || record_find(record, id))
        return false;
    Entry *entry = record_ensure(record, id);
    entry->replicas = (int32_t)json_int(object, "replicas", REPLICAS_UNKNOWN);
    return read_members(entry_members, object, entry);
}

static json_t *write_run(const Run *run)
{
    json_t *object = write_members(run_members, run);
    json_t *waves = json_array(), *hooks = json_array();
    for (size_t i = 0; i < run->waves_started; i++)
        json_array_append_new(waves, write_members(wave_members, &run->waves[i]));
    for (size_t i = 0; i < run->hook_count; i++) {
        json_t *hook = write_members(hook_members, &run->hooks[i]);
        json_set_text(hook, "token", run->hooks[i].token);
        json_array_append_new(hooks, hook);
    }
    json_object_set_new(object, "waves", waves);
    json_object_set_new(object, "hooks", hooks);
    if (run->pause_count)
        json_object_set_new(object, "pauses", json_array());
    for (size_t i = 0; i < run->pause_count; i++)
        json_array_append_new(json_at(object, "pauses"),
                              write_members(pause_members, &run->pauses[i]));
    return object;
}

static bool read_run(const json_t *object, Run *run)
{
    size_t i;
    const json_t *part;
    json_array_foreach (json_at(object, "waves"), i, part)
        if (!read_members(wave_members, part, ARRAY_PUSH(run->waves, run->waves_started)))
            return false;
    json_array_foreach (json_at(object, "hooks"), i, part) {
        HookRecord *hook = ARRAY_PUSH(run->hooks, run->hook_count);
        const char *token = json_text(part, "token");
        snprintf(hook->token, sizeof hook->token, "%.*s", (int)strspn(token, "0123456789abcdef"),
                 token);
        if (!read_members(hook_members, part, hook))
            return false;
    }
    json_array_foreach (json_at(object, "pauses"), i, part)
        if (!read_members(pause_members, part, ARRAY_PUSH(run->pauses, run->pause_count)))
            return false;
    return read_members(run_members, object, run);
}

static void write_line(json_t *owned, Buf *out)
{
    json_write(owned, out);
    buf_adds(out, "\n");
    json_decref(owned);
}

static json_t *write_runs(const Run *runs, size_t count)
{
    json_t *all = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(all, write_run(&runs[i]));
    return all;
}

static bool read_runs(const json_t *all, Run **runs, size_t *count)
{
    for (size_t i = 0; i < json_array_size(all); i++)
        if (!read_run(json_array_get(all, i), ARRAY_PUSH(*runs, *count)))
            return false;
    return true;
}

char *runs_encode(const Run *runs, size_t count)
{
    AUTO_JSON json_t *all = write_runs(runs, count);
    return json_to_text(all);
}

Run *runs_decode(const char *text)
{
    Err none;
    AUTO_JSON json_t *all = json_parse(text, strlen(text), &none);
    Run *runs = NULL;
    if (!read_runs(all, &runs, &(size_t){0}))
        abort(); /* runs_encode wrote it */
    return runs;
}

/* A line for the whole and then one for each object, so that no large tree is ever held. */
void record_encode(const Record *record, Buf *out)
{
    json_t *head = write_members(record_members, record);
    json_t *history = write_runs(record_run(record, record->history_count), record->history_count);
    json_object_update_new(head, json_pack("{s:i,s:I,s:o,s:o}", "version", RECORD_VERSION,
                                           "objects", (json_int_t)record->entries.count, "sync",
                                           write_run(&record->run), "history", history));
    write_line(head, out);
    MAP_EACH (&record->entries, slot)
        write_line(write_entry(slot->value), out);
}

static bool read_lines(const char *text, size_t len, Record *out, Err *err)
{
    AUTO_JSON json_t *head = json_next_line(&text, &len, err);
    if (!head)
        return false;
    int64_t version = json_int(head, "version", 0);
    /* Version 1 differs only in that all its renders have parts. */
    if (version < 1 || version > RECORD_VERSION)
        return err_set(err, "it has format version %lld, and this convoy reads up to %d",
                       (long long)version, RECORD_VERSION);
    bool whole = read_members(record_members, head, out) &&
                 read_run(json_at(head, "sync"), &out->run) &&
                 read_runs(json_at(head, "history"), &out->history, &out->history_count);
    while (whole && len > 0) {
        AUTO_JSON json_t *object = json_next_line(&text, &len, err);
        whole = object && read_entry(object, out);
    }
    return (whole && (int64_t)out->entries.count == json_int(head, "objects", -1)) ||
           err_set(err, "it is damaged");
}

bool record_decode(const char *text, size_t len, Record *out, Err *err)
{
    *out = (Record){0};
    if (read_lines(text, len, out, err))
        return true;
    record_clear(out);
    return false;
}
