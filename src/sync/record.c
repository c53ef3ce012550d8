#include "sync/record.h"

#include "base/str.h"

static const char *const wave_states[] = {"InProgress", "Completed", "Failed", "TimedOut"};
static const char *const run_states[] = {"None", "Going", "Applied", "Failed", "Removing"};
static const char *const phases[] = {"foundation", "support", "binding", "workload", "intercept"};

Entry *record_find(const Record *record, const ObjectId *id)
{
    return map_get(&record->entries, id->key);
}

Entry *record_ensure(Record *record, const ObjectId *id)
{
    Entry *entry = record_find(record, id);
    if (!entry) {
        entry = NEW(Entry);
        entry->id = object_id_copy(id);
        map_put(&record->entries, id->key, entry);
    }
    return entry;
}

void record_remove(Record *record, Entry *entry)
{
    map_remove(&record->entries, entry->id->key);
    free(entry->id);
    free(entry->uid);
    free(entry);
}

void run_clear(Run *run)
{
    for (size_t i = 0; i < run->waves_started; i++)
        free(run->waves[i].message);
    free(run->waves);
    free(run->revision);
    *run = (Run){0};
}

void record_clear(Record *record)
{
    MAP_EACH (&record->entries, slot)
        record_remove(record, slot->value);
    map_free(&record->entries);
    run_clear(&record->run);
    *record = (Record){0};
}

const char *wave_state_name(WaveState state)
{
    return wave_states[state];
}

static void set_number(json_t *object, const char *key, int64_t value)
{
    if (value)
        json_object_set_new(object, key, json_integer(value));
}

static void set_flag(json_t *object, const char *key, bool value)
{
    if (value)
        json_object_set_new(object, key, json_true());
}

static json_t *entry_to_json(const Entry *entry)
{
    json_t *object = json_object();
    json_set_text(object, "group", entry->id->group);
    json_set_text(object, "kind", entry->id->kind);
    json_set_text(object, "namespace", entry->id->namespace);
    json_set_text(object, "name", entry->id->name);
    json_set_text(object, "uid", entry->uid);
    json_set_text(object, "hash", entry->hash.hex);
    json_set_text(object, "fields", entry->fields.hex);
    json_set_text(object, "phase", phases[entry->phase]);
    set_number(object, "wave", entry->wave);
    set_flag(object, "orphaned", entry->orphaned);
    set_flag(object, "expires", entry->expires);
    set_flag(object, "failed", entry->failed);
    return object;
}

static json_t *run_to_json(const Run *run)
{
    json_t *waves = json_array();
    for (size_t i = 0; i < run->waves_started; i++) {
        const WaveRecord *wave = &run->waves[i];
        json_t *object =
            json_pack("{s:i,s:s}", "number", wave->number, "state", wave_states[wave->state]);
        set_number(object, "startedAt", wave->started_at);
        set_number(object, "completedAt", wave->completed_at);
        json_set_text(object, "message", wave->message);
        json_array_append_new(waves, object);
    }
    json_t *object = json_pack("{s:s,s:o}", "state", run_states[run->state], "waves", waves);
    json_set_text(object, "id", run->id.hex);
    json_set_text(object, "revision", run->revision);
    set_number(object, "startedAt", run->started_at);
    set_number(object, "appliedAt", run->applied_at);
    set_number(object, "healthyAt", run->healthy_at);
    set_number(object, "waveCount", (int64_t)run->wave_count);
    return object;
}

static void write_line(json_t *owned, Buf *out)
{
    json_write(owned, out);
    buf_adds(out, "\n");
    json_decref(owned);
}

/* A line for the whole and then one for each object, so that no large tree is ever held. */
void record_encode(const Record *record, Buf *out)
{
    json_t *head = json_pack("{s:i,s:I,s:o}", "version", RECORD_VERSION, "objects",
                             (json_int_t)record->entries.count, "sync", run_to_json(&record->run));
    json_t *bundle = json_ensure(head, "render");
    json_set_text(bundle, "digest", record->bundle.digest.hex);
    json_set_text(bundle, "inputs", record->bundle_inputs.hex);
    set_number(bundle, "parts", (int64_t)record->bundle.parts);
    set_flag(bundle, "stored", record->bundle_stored);
    write_line(head, out);
    MAP_EACH (&record->entries, slot)
        write_line(entry_to_json(slot->value), out);
}

/* The index of the name at path, or -1. */
static int read_name(const json_t *object, const char *path, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (str_eq(json_str(object, path), names[i]))
            return (int)i;
    return -1;
}

static Millis read_time(const json_t *object, const char *path)
{
    return MIN(MAX(json_int(object, path, 0), 0), NEVER / 2);
}

static bool read_entry(const json_t *object, Record *record)
{
    int phase = read_name(object, "phase", phases, COUNT(phases));
    AUTO_FREE ObjectId *id =
        object_id_new(json_text(object, "group"), json_text(object, "kind"),
                      json_text(object, "namespace"), json_text(object, "name"));
    if (phase < 0 || !*id->kind || !*id->name || record_find(record, id))
        return false;
    Entry *entry = record_ensure(record, id);
    entry->uid = xstrdup(json_str(object, "uid"));
    entry->hash = digest_parse(json_str(object, "hash"));
    entry->fields = digest_parse(json_str(object, "fields"));
    entry->wave = (int32_t)json_int(object, "wave", 0);
    entry->phase = (Phase)phase;
    entry->orphaned = json_bool(object, "orphaned", false);
    entry->expires = json_bool(object, "expires", false);
    entry->failed = json_bool(object, "failed", false);
    return true;
}

static bool read_run(const json_t *object, Run *run)
{
    int state = read_name(object, "state", run_states, COUNT(run_states));
    if (state < 0)
        return false;
    *run = (Run){.id = digest_parse(json_str(object, "id")),
                 .state = (RunState)state,
                 .revision = xstrdup(json_str(object, "revision")),
                 .started_at = read_time(object, "startedAt"),
                 .applied_at = read_time(object, "appliedAt"),
                 .healthy_at = read_time(object, "healthyAt"),
                 .wave_count = (size_t)json_int(object, "waveCount", 0)};
    size_t i;
    const json_t *wave;
    json_array_foreach (json_at(object, "waves"), i, wave) {
        state = read_name(wave, "state", wave_states, COUNT(wave_states));
        if (state < 0)
            return false;
        *ARRAY_PUSH(run->waves, run->waves_started) = (WaveRecord){
            (int32_t)json_int(wave, "number", 0), (WaveState)state, read_time(wave, "startedAt"),
            read_time(wave, "completedAt"), xstrdup(json_str(wave, "message"))};
    }
    return run->state != RUN_FAILED || run->waves_started > 0;
}

static bool read_lines(const char *text, size_t len, Record *out, Err *err)
{
    AUTO_JSON json_t *head = json_next_line(&text, &len, err);
    if (!head)
        return false;
    int64_t version = json_int(head, "version", 0);
    if (version != RECORD_VERSION)
        return err_set(err, "it has format version %lld, and this convoy reads up to %d",
                       (long long)version, RECORD_VERSION);
    out->bundle.digest = digest_parse(json_str(head, "render.digest"));
    out->bundle.parts = (uint16_t)json_int(head, "render.parts", 0);
    out->bundle_inputs = digest_parse(json_str(head, "render.inputs"));
    out->bundle_stored = json_bool(head, "render.stored", false);
    bool whole = read_run(json_at(head, "sync"), &out->run);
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
