/* Objects that have to go before their turn, as they need something of a later wave. */
#include "sync/delete/dependents.h"

#include "sync/object/uses.h"

static bool runs_pods(const Entry *entry)
{
    return !entry->hook && str_eq(entry->id->group, "apps");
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

typedef struct {
    Sync *sync;
    Entry **strays;
    bool *early; /* for each stray: whether it may be, and then whether it is */
} Sorting;

static bool look_at_stray(void *context, size_t index, Err *err)
{
    const Sorting *sorting = context;
    Entry *entry = sorting->strays[index];
    if (!sorting->early[index])
        return true;
    Removal removal = {.entry = entry};
    bool ok = removal_inspect(sorting->sync, &removal, err) ||
              goes_with_namespace(sorting->sync, entry, err);
    Backend backend = {sorting->sync, false};
    if (entry->phase == PHASE_INTERCEPT)
        backend_services(removal.object, look_at_backend, &backend);
    sorting->early[index] =
        entry->phase == PHASE_INTERCEPT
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
    AUTO_MAP Map defined_groups = {0};
    MAP_EACH (&sync_record(sync)->entries, slot) {
        const Entry *entry = slot->value;
        if (runs_pods(entry))
            first_workload = MIN(first_workload, entry->wave);
        if ((runs_pods(entry) || object_id_is(entry->id, "", "Service")) && is_stray(sync, entry))
            last_to_go = MAX(last_to_go, entry->wave);
        if (object_id_is_crd(entry->id) && strchr(entry->id->name, '.'))
            map_put(&defined_groups, strchr(entry->id->name, '.') + 1, sync);
    }
    AUTO_FREE bool *is_early = xcalloc(count, sizeof *is_early);
    for (size_t i = 0; i < count; i++) {
        const Entry *entry = strays[i];
        is_early[i] =
            entry->wave < last_to_go &&
            (entry->phase == PHASE_INTERCEPT ||
             (entry->wave < first_workload && map_get(&defined_groups, entry->id->group)));
    }
    if (!task_each(count, KUBE_WINDOW, look_at_stray, &(Sorting){sync, strays, is_early}, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        Entry *entry = strays[i];
        if (is_early[i]) {
            memmove(strays + *early + 1, strays + *early, (i - *early) * sizeof *strays);
            strays[(*early)++] = entry;
        }
    }
    return true;
}
