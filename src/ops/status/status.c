#include "ops/status/status.h"

#include "api/names.h"
#include "base/log.h"
#include "base/map.h"
#include "graph/update.h"
#include "ops/status/summary.h"
#include "sync/report/added.h"

enum { OBSERVED_AT_ONCE = 8 };

typedef struct {
    json_t *shown;
    bool is_release, has_inventory;
} Listed;

typedef struct {
    const Connection *connection;
    const char *namespace; /* NULL for all */
    const char *name;      /* NULL for all */
    Map entries;           /* Listed, by keys that sort by namespace and then by name */
    StrList keys;
    bool incomplete;
} Survey;

static void survey_free(Survey *survey)
{
    MAP_EACH (&survey->entries, each)
        json_decref(((Listed *)each->value)->shown);
    MAP_FREE_VALUES(&survey->entries, free);
    strlist_free(&survey->keys);
}

/* A Release and its inventory have one name, and so one entry. */
static Listed *entry_for(Survey *survey, const char *namespace, const char *name)
{
    AUTO_FREE char *key = xasprintf("%s %s", namespace, name);
    Listed *entry = map_get(&survey->entries, key);
    if (entry)
        return entry;
    entry = NEW(Listed);
    entry->shown =
        json_pack("{ssssss}", "name", name, "namespace", namespace, "managedBy", "apply");
    map_put(&survey->entries, key, entry);
    return entry;
}

static void set_gate(json_t *shown, const Gate *gate)
{
    static const char *const states[] = {
        [GATE_GO] = "Ready", [GATE_WAIT] = "Waiting", [GATE_STOP] = "Failed"};
    json_set_text(shown, "state", states[gate->answer]);
    json_set_text(shown, "reason", gate->reason);
    json_set_text(shown, "message", gate->message);
}

static void copy_progress(json_t *shown, const json_t *status)
{
    static const char *const fields[] = {"revision",  "renderRef", "lastAppliedAt", "resources",
                                         "waveCount", "hooks",     "waves"};
    for (size_t i = 0; i < COUNT(fields); i++)
        if (json_at(status, fields[i]))
            json_object_set(shown, fields[i], json_at(status, fields[i]));
}

static void copy_updates(json_t *shown, const json_t *release)
{
    static const char *const fields[] = {"version", "target", "available", "failed", "wariness"};
    const json_t *condition = json_condition(release, CONDITION_UP_TO_DATE);
    if (!condition)
        return;
    json_t *updates = json_ensure(shown, "updates");
    for (size_t i = 0; i < COUNT(fields); i++)
        if (json_at(json_at(release, "status.updates"), fields[i]))
            json_object_set(updates, fields[i],
                            json_at(json_at(release, "status.updates"), fields[i]));
    json_set_text(updates, "reason", json_str(condition, "reason"));
    json_set_text(updates, "message", json_str(condition, "message"));
}

static bool add_release(void *context, json_t *release)
{
    Listed *entry = entry_for(context, json_text(release, "metadata.namespace"),
                              json_text(release, "metadata.name"));
    entry->is_release = true;
    json_set_text(entry->shown, "managedBy", "controller");
    Gate gate = release_gate(release);
    set_gate(entry->shown, &gate);
    copy_progress(entry->shown, json_at(release, "status"));
    copy_updates(entry->shown, release);
    AUTO_JSON json_t *summary = object_summary(release);
    json_set_text(entry->shown, "appliedRevision", json_str(summary, "running"));
    json_set_text(entry->shown, "health", json_str(summary, "health.reason"));
    /* A gate that holds the next revision must not hide what has become of this one. */
    if (str_eq(json_str(summary, "health.state"), "failed") &&
        !str_contains(gate.message, json_text(summary, "health.message")))
        json_object_set_new(
            entry->shown, "message",
            json_sprintf("%s; meanwhile %s", gate.message, json_text(summary, "health.message")));
    return true;
}

static bool find_releases(Survey *survey, Err *err)
{
    AUTO_FREE char *fields = survey->name ? xasprintf("metadata.name=%s", survey->name) : NULL;
    Collection releases = {&resource_releases, survey->namespace, .fields = fields};
    return kube_list(survey->connection->kube, &releases, add_release, survey, NULL, err) ||
           err->status == HTTP_NOT_FOUND;
}

static bool find_inventories(Survey *survey, Err *err)
{
    AUTO_JSON json_t *found = inventory_list(survey->connection->kube, survey->namespace, err);
    for (size_t i = 0; i < json_array_size(found); i++) {
        const json_t *inventory = json_array_get(found, i);
        const char *name = json_text(inventory, "name");
        if (!survey->name || str_eq(name, survey->name))
            entry_for(survey, json_text(inventory, "namespace"), name)->has_inventory = true;
    }
    return found != NULL;
}

/* Many accounts may read only Releases, or only Secrets; they get the half that they may see. */
static bool find_entries(Survey *survey, Err *err)
{
    bool has_releases = find_releases(survey, err);
    if (!has_releases && err->status != HTTP_FORBIDDEN)
        return false;
    Err releases_err = has_releases ? (Err){0} : *err;
    if (!find_inventories(survey, err)) {
        if (err->status != HTTP_FORBIDDEN || survey->entries.count == 0)
            return false;
        log_warn("only Releases are shown: %s", err->text);
    }
    if (!has_releases)
        log_warn("Releases are not shown: %s", releases_err.text);
    return true;
}

static Gate observed_gate(Sync *sync)
{
    Gate gate = sync_recorded_gate(sync);
    if (gate.answer != GATE_GO)
        return gate;
    Verdict worst = sync_health(sync).worst;
    if (worst.health == HEALTH_HEALTHY)
        return gate;
    if (worst.health == HEALTH_DEGRADED)
        return gate_stop(health_name(worst.health), "%s", worst.message);
    return gate_wait(health_name(worst.health), NEVER, "%s", worst.message);
}

bool status_of_applied(const Connection *connection, const char *name, Gate *out)
{
    Inventory *inventory = inventory_open(connection->target, connection->namespace, name);
    Sync *sync = sync_new_observer(inventory, NULL);
    Err err;
    *out = sync_observe(sync, &err) ? observed_gate(sync) : gate_of_error(&err);
    bool exists = inventory_exists(inventory);
    sync_free(sync);
    inventory_close(inventory);
    return exists;
}

static void note_orphaned(json_t *shown, Gate *gate)
{
    json_set_text(shown, "managedBy", "nobody");
    message_format(gate->message, "orphaned: its Release was deleted with keepWorkloads%s%s",
                   *gate->message ? "; " : "", gate->message);
}

/* One that cannot be read says so in its own row, and hides no other. */
static bool observe(void *context, size_t index, Err *err)
{
    Survey *survey = context;
    const Listed *entry = map_get(&survey->entries, survey->keys.items[index]);
    if (!entry->has_inventory || (entry->is_release && !survey->name))
        return true;
    Inventory *inventory =
        inventory_open(survey->connection->target, json_text(entry->shown, "namespace"),
                       json_text(entry->shown, "name"));
    const SyncHost host = {0};
    Sync *sync = sync_new_observer(inventory, &host);
    bool seen = sync_observe(sync, err);
    /* Those of a remote Release are not ours to look at; its status has the rest. */
    bool remote = inventory_is_elsewhere(inventory);
    survey->incomplete |= !seen && !remote;
    if (!entry->is_release) {
        Gate gate = seen ? observed_gate(sync) : gate_of_error(err);
        if (seen && inventory_is_disowned(inventory))
            note_orphaned(entry->shown, &gate);
        set_gate(entry->shown, &gate);
        AUTO_JSON json_t *status = seen ? sync_status(sync) : NULL;
        copy_progress(entry->shown, status);
    } else if (!seen && !remote && !task_cancelled()) {
        log_warn("its objects are not shown: %s", err->text);
    }
    if (seen && survey->name) {
        json_t *objects = sync_objects(sync);
        if (!sync_name_added_fields(sync, objects, err) && !task_cancelled())
            log_warn("fields that others have added are not shown: %s", err->text);
        json_object_set_new(entry->shown, "objects", objects);
    }
    sync_free(sync);
    inventory_close(inventory);
    return !task_cancelled() || err_cancelled(err);
}

json_t *status_list(const Connection *connection, const char *namespace, const char *name,
                    bool *incomplete, Err *err)
{
    CLEANUP(survey_free) Survey survey = {connection, namespace, .name = name};
    if (!find_entries(&survey, err))
        return NULL;
    survey.keys = map_keys(&survey.entries);
    if (!task_each(survey.keys.count, OBSERVED_AT_ONCE, observe, &survey, err))
        return NULL;
    json_t *entries = json_array();
    for (size_t i = 0; i < survey.keys.count; i++)
        json_array_append(entries,
                          ((Listed *)map_get(&survey.entries, survey.keys.items[i]))->shown);
    *incomplete = survey.incomplete;
    return entries;
}
