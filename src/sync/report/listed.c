#include "sync/report/listed.h"

#include "sync/report/report.h"

const char *inventory_cluster(const Inventory *inventory)
{
    return inventory->record.cluster;
}

json_t *inventory_objects(const Inventory *inventory)
{
    json_t *objects = json_array();
    AUTO_STRLIST StrList keys = map_keys(&inventory->record.entries);
    for (size_t i = 0; i < keys.count; i++) {
        const Entry *entry = map_get(&inventory->record.entries, keys.items[i]);
        json_t *object = report_object(entry->id, entry->wave);
        if (entry->hook)
            json_object_set_new(object, "hook", json_true());
        json_array_append_new(objects, object);
    }
    return objects;
}

void inventory_overlook(Inventory *inventory, const json_t *object)
{
    AUTO_FREE ObjectId *id = object_id_of_json(object);
    record_remove(&inventory->record, record_find(&inventory->record, id));
}
