/* Objects that have to go before their turn, as they need something of a later wave. */
#include "sync/dependents.h"

#include "sync/run.h"
#include "sync/uses.h"

static bool runs_pods(const Entry *entry)
{
    return !entry->hook && str_eq(entry->id->group, "apps");
}

static bool defines_group(const Sync *sync, const char *group)
{
    MAP_EACH (&sync_record(sync)->entries, slot) {
        const ObjectId *id = ((const Entry *)slot->value)->id;
        const char *dot = strchr(id->name, '.');
        if (dot && object_id_is_crd(id) && str_eq(dot + 1, group))
            return true;
    }
    return false;
}

typedef struct {
    const Sync *sync;
    bool goes_too;
} Backend;

static void look_at_backend(void *context, const ObjectId *used, bool optional)
{
    (void)optional;
    Backend *backend = context;
    const Entry *service = record_find(sync_record(backend->sync), used);
    backend->goes_too |= service && is_stray(backend->sync, service);
}

static bool goes_early(Sync *sync, Entry *entry, bool *out, Err *err)
{
    Removal removal = {.entry = entry};
    bool ok = removal_inspect(sync, &removal, err);
    Backend backend = {sync, false};
    if (entry->phase == PHASE_INTERCEPT)
        backend_services(removal.object, look_at_backend, &backend);
    *out = entry->phase == PHASE_INTERCEPT
               ? backend.goes_too
               : json_array_size(json_at(removal.object, "metadata.finalizers")) > 0;
    removal_clear(&removal);
    return ok;
}

bool put_clients_first(Sync *sync, Entry **strays, size_t count, size_t *early, Err *err)
{
    /* A Release that has a CRD most likely has its operator, which cannot be in an earlier wave
     * than its first workload. */
    int64_t first_workload = INT64_MAX, last_to_go = INT64_MIN;
    MAP_EACH (&sync_record(sync)->entries, slot) {
        const Entry *entry = slot->value;
        if (runs_pods(entry))
            first_workload = MIN(first_workload, entry->wave);
        if ((runs_pods(entry) || object_id_is(entry->id, "", "Service")) && is_stray(sync, entry))
            last_to_go = MAX(last_to_go, entry->wave);
    }
    for (size_t i = 0; i < count; i++) {
        Entry *entry = strays[i];
        bool may = entry->wave < last_to_go &&
                   (entry->phase == PHASE_INTERCEPT ||
                    (entry->wave < first_workload && strchr(entry->id->group, '.') &&
                     defines_group(sync, entry->id->group)));
        bool goes = false;
        if (may && !goes_early(sync, entry, &goes, err))
            return false;
        if (goes) {
            memmove(strays + *early + 1, strays + *early, (i - *early) * sizeof *strays);
            strays[(*early)++] = entry;
        }
    }
    return true;
}
