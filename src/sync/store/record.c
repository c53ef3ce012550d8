#include "sync/store/record.h"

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
        entry->replicas = REPLICAS_UNKNOWN;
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

Run *record_history(Record *record)
{
    if (record->resting_history) {
        AUTO_FREE char *text = unsqueeze(record->resting_history);
        free(TAKE(record->resting_history));
        record->history = runs_decode(text);
    }
    return record->history;
}

const Run *record_run(const Record *record, size_t age)
{
    return age ? &record_history((Record *)record)[record->history_count - age] : &record->run;
}

static void free_history(Record *record)
{
    for (size_t i = 0; record->history && i < record->history_count; i++)
        run_clear(&record->history[i]);
    free(TAKE(record->history));
    free(TAKE(record->resting_history));
}

void record_rest(Record *record)
{
    if (!record->history || !record->history_count)
        return;
    AUTO_FREE char *text = runs_encode(record->history, record->history_count);
    free_history(record);
    record->resting_history = squeeze(text);
}

void hook_record_clear(HookRecord *hook)
{
    free(hook->object);
    free(hook->message);
}

void run_clear_waves(Run *run)
{
    while (run->waves_started)
        free(run->waves[--run->waves_started].message);
    free(TAKE(run->waves));
    free(TAKE(run->pauses));
    run->pause_count = 0;
}

void run_clear_hooks(Run *run)
{
    while (run->hook_count)
        hook_record_clear(&run->hooks[--run->hook_count]);
    free(TAKE(run->hooks));
}

void run_clear(Run *run)
{
    run_clear_waves(run);
    run_clear_hooks(run);
    free(run->revision);
    free(run->commit.id);
    free(run->commit.subject);
    free(run->commit.author);
    free(run->commit.url);
    free(run->request);
    free(run->requested_by);
    free(run->override);
    free(run->approved_by);
    free(run->reason);
    free(run->message);
    *run = (Run){0};
}

void record_clear(Record *record)
{
    MAP_EACH (&record->entries, slot)
        record_remove(record, slot->value);
    map_free(&record->entries);
    run_clear(&record->run);
    free_history(record);
    free(record->cluster);
    free(record->rejection);
    free(record->garbage);
    *record = (Record){0};
}
