#include "sync/report/added.h"

#include "sync/object/fields.h"
#include "sync/report/report.h"

typedef struct {
    Sync *sync;
    json_t *objects;
} Survey;

void added_fields_report(const Sync *sync, const json_t *object, json_t *report)
{
    json_t *added = fields_added(object), *writer, *field;
    size_t i, j;
    json_array_foreach (added, i, writer) {
        json_array_foreach (json_at(writer, "fields"), j, field) {
            AUTO_FREE char *masked = redactor_mask(&sync->redactor, json_string_value(field));
            json_string_set(field, masked);
        }
    }
    if (added)
        json_object_set_new(report, "addedFields", added);
}

bool added_fields_read(Sync *sync, const Item *item, json_t *report, Err *err)
{
    const LiveObject *live = item_live(item);
    if (!live || !live->edited || item->borrowed)
        return true;
    AUTO_JSON json_t *object = NULL;
    if (!sync_read(sync, track_resource(item->track), item->id, ACCEPT_METADATA, &object, err))
        return err_wrap(err, "%s", object_name(item->id).text);
    added_fields_report(sync, object, report);
    return true;
}

static bool read_one(void *context, size_t index, Err *err)
{
    const Survey *survey = context;
    return added_fields_read(survey->sync, &survey->sync->all.items[index],
                             json_array_get(survey->objects, index), err);
}

bool sync_name_added_fields(Sync *sync, json_t *objects, Err *err)
{
    return task_each(sync->all.count, KUBE_WINDOW, read_one, &(Survey){sync, objects}, err);
}
