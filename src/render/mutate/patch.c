#include "render/mutate/patch.h"

#include "manifest/yaml/reader.h"

enum { COST_OF_A_VALUE = 32 };

bool patch_spend(PatchBudget *budget, size_t amount, Err *err)
{
    budget->spent += amount;
    return budget->spent <= PATCH_BUDGET ||
           err_input(err, "the patches for one object add, move or compare over %zu MiB",
                     PATCH_BUDGET / MIB);
}

bool patch_admit(PatchBudget *budget, const json_t *value, size_t depth, Err *err)
{
    if (depth >= READER_MAX_DEPTH)
        return err_input(err, "the object would be nested over %d deep", READER_MAX_DEPTH);
    if (!patch_spend(budget, COST_OF_A_VALUE + json_string_length(value), err))
        return false;
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!patch_admit(budget, json_array_get(value, i), depth + 1, err))
            return false;
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)value, key, member)
        if (!patch_spend(budget, strlen(key), err) || !patch_admit(budget, member, depth + 1, err))
            return false;
    return true;
}

static void merge_members(const json_t *patch, json_t *object)
{
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)patch, key, value) {
        if (json_is_null(value)) {
            json_object_del(object, key);
        } else if (json_is_object(value)) {
            if (!json_is_object(json_object_get(object, key)))
                json_object_set_new(object, key, json_object());
            merge_members(value, json_object_get(object, key));
        } else
            json_object_set_new(object, key, json_deep_copy(value));
    }
}

bool json_merge(const json_t *patch, json_t *object, PatchBudget *budget, Err *err)
{
    if (!patch_admit(budget, patch, 0, err))
        return false;
    merge_members(patch, object);
    return true;
}
