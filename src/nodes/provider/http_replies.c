#include "nodes/provider/http_replies.h"

#include "base/map.h"
#include "nodes/provider/provider.h"

static bool read_instance(const json_t *instance, CloudGroup *group, Err *err)
{
    const char *id = json_text(instance, "providerID"), *state = json_text(instance, "state");
    const json_t *out_of_date = json_at(instance, "outOfDate");
    if (str_empty(id) || str_empty(state))
        return err_input(err, "%s: not a string, or empty", str_empty(id) ? "providerID" : "state");
    if (out_of_date && !json_is_null(out_of_date) && !json_is_string(out_of_date))
        return err_input(err, "outOfDate: not a string");
    CloudInstance *added = cloud_add_instance(group, id, state, cloud_stage_of(state), 1);
    added->out_of_date = str_printable_copy(str_or(json_string_value(out_of_date), NULL));
    added->version = cloud_version_new(json_str(instance, "image"), NULL);
    return true;
}

static bool read_group(const json_t *from, CloudGroup *group, Err *err)
{
    const json_t *instances = json_at(from, "instances");
    group->desired = json_int(from, "desiredSize", -1);
    group->min_size = json_int(from, "minSize", 0);
    group->max_size = json_int(from, "maxSize", -1);
    group->version = cloud_version_new(json_str(from, "image"), NULL);
    group->obstacle = str_printable_copy(str_or(json_str(from, "obstacle"), NULL));
    if (group->desired < 0 || group->max_size < 0)
        return err_input(err, "%s: not a count", group->desired < 0 ? "desiredSize" : "maxSize");
    if (!json_is_array(instances))
        return err_input(err, "instances: not a list");
    AUTO_MAP Map seen = {0};
    for (size_t i = 0; i < json_array_size(instances); i++) {
        if (!read_instance(json_array_get(instances, i), group, err))
            return err_wrap(err, "instances[%zu]", i);
        if (map_put(&seen, group->instances[i].provider_id, group))
            return err_input(err, "instances[%zu]: listed twice", i);
    }
    return true;
}

bool replies_read_groups(const json_t *reply, const StrList *asked, CloudGroups *out, Err *err)
{
    const json_t *groups = json_at(reply, "groups");
    if (!json_is_array(groups))
        return err_input(err, "groups: not a list");
    for (size_t i = 0; i < json_array_size(groups); i++) {
        const json_t *group = json_array_get(groups, i);
        const char *name = json_str(group, "name");
        if (!name)
            return err_input(err, "groups[%zu]: name: not a string", i);
        if (cloud_find_group(out, name))
            return err_input(err, "groups[%zu]: listed twice", i);
        if (strlist_has(asked, name) && !read_group(group, cloud_add_group(out, name), err))
            return err_wrap(err, "groups[%zu]", i);
    }
    return true;
}

bool replies_read_existing(const json_t *reply, const StrList *asked, StrList *out, Err *err)
{
    const json_t *ids = json_at(reply, "providerIDs");
    if (!json_is_array(ids))
        return err_input(err, "providerIDs: not a list");
    AUTO_MAP Map named = {0};
    for (size_t i = 0; i < json_array_size(ids); i++) {
        const char *id = json_string_value(json_array_get(ids, i));
        if (!id)
            return err_input(err, "providerIDs[%zu]: not a string", i);
        map_put(&named, id, &named);
    }
    for (size_t i = 0; i < asked->count; i++)
        if (map_get(&named, asked->items[i]))
            strlist_add(out, asked->items[i]);
    return true;
}
