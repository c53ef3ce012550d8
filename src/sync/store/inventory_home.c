/* Inventories and their namespace: which it holds, and when they outlast its deletion. */
#include "sync/store/store.h"

void inventory_belongs_to_release(Inventory *inventory)
{
    inventory->has_release = true;
}

bool inventory_find_release(Inventory *inventory, ReleaseSign *out, Err *err)
{
    AUTO_FREE char *path = resource_path(&resource_releases, inventory->namespace, inventory->name);
    KubeRequest request = {.path = path, .accept = ACCEPT_METADATA};
    bool exists = kube_do(inventory->target->store, &request, err);
    inventory->release_is_gone = !exists && err->status == HTTP_NOT_FOUND;
    *out = exists ? RELEASE_EXISTS : RELEASE_NONE;
    if (exists || inventory->release_is_gone)
        return true;
    /* An account that only ever runs apply has no rights to Releases. */
    if (err->status != HTTP_FORBIDDEN || !inventory_load(inventory, err))
        return false;
    *out = inventory->record.of_release ? RELEASE_WROTE_LAST : RELEASE_NONE;
    return true;
}

static bool reaches_elsewhere(const Inventory *inventory)
{
    const Record *record = &inventory->record;
    if (record->cluster || record->run.has_delete_hooks)
        return true;
    MAP_EACH (&record->entries, slot)
        if (!str_eq(((const Entry *)slot->value)->id->namespace, inventory->namespace))
            return true;
    return false;
}

bool inventory_wants_finalizer(const Inventory *inventory)
{
    /* inventory_forget leaves a run without a number. */
    if (inventory->record.disowned || inventory->record.run.number == 0)
        return false;
    /* To take it off a Secret that is deleted would lose the record in mid-sync. */
    if (inventory->release_is_gone)
        return inventory->in_use && inventory->deleted;
    return inventory->in_use ||
           (inventory->has_release && !inventory->deleted && reaches_elsewhere(inventory));
}

BlobHome inventory_home(const Inventory *inventory)
{
    /* Only its hooks make a deletion read the stored render. */
    bool needed = inventory->record.run.has_delete_hooks && inventory_wants_finalizer(inventory);
    return (BlobHome){inventory->target->store, inventory->namespace, &inventory->owner,
                      needed ? inventory->release : NULL};
}

bool inventory_mark_parts(const Inventory *inventory, Err *err)
{
    const Record *record = &inventory->record;
    bool wanted = inventory_wants_finalizer(inventory), needed = inventory->overflow.parts > 0;
    for (size_t age = 0; age <= record->history_count; age++)
        needed |= record_run(record, age)->has_delete_hooks;
    if (!needed || wanted == inventory->in_use || !inventory_exists(inventory) ||
        record->run.number == 0)
        return true;
    BlobHome home = inventory_home(inventory);
    home.in_use_by = wanted ? inventory->release : NULL;
    return blob_mark_all(&home, err);
}

bool inventory_namespace_is_ending(Inventory *inventory)
{
    AUTO_JSON json_t *namespace = NULL;
    Err err;
    if (!inventory->namespace_ends &&
        kube_read(inventory->target->store, &resource_namespaces, NULL, inventory->namespace,
                  ACCEPT_METADATA, &namespace, &err))
        inventory->namespace_ends = json_is_being_deleted(namespace);
    return inventory->namespace_ends;
}

static bool add_listed(void *context, json_t *secret)
{
    const char *namespace = json_text(secret, "metadata.namespace");
    const char *release = json_annotation(secret, ANNOTATION_RELEASE);
    if (str_starts(release, namespace) && release[strlen(namespace)] == '/')
        json_array_append_new(context, json_pack("{s:s,s:s}", "namespace", namespace, "name",
                                                 release + strlen(namespace) + 1));
    return true;
}

json_t *inventory_list(Kube *kube, const char *namespace, Err *err)
{
    AUTO_JSON json_t *found = json_array();
    Collection collection = {&resource_secrets, namespace, LABEL_INVENTORY, NULL,
                             .metadata_only = true};
    return kube_list(kube, &collection, add_listed, found, NULL, err) ? TAKE(found) : NULL;
}
