/* celTransform: each expression gives a map, which is merged into the object. */
#include "expr/expr.h"
#include "manifest/field.h"
#include "render/mutate/type.h"

static bool transform_check(const json_t *mutation, Err *err)
{
    static const char *const variables[] = {"object", "release", "self", "cluster", NULL};
    const json_t *list = json_at(mutation, "inline"), *item;
    if (json_array_size(list) == 0)
        return err_input(err, "inline: not a list of one or more expressions");
    size_t i;
    json_array_foreach (list, i, item) {
        if (!json_is_string(item))
            return err_input(err, "inline[%zu]: %s, not a string; quote the expression", i,
                             field_type_name(item));
        if (!expr_check(json_string_value(item), variables, err))
            return err_wrap(err, "inline[%zu]", i);
    }
    return true;
}

static bool merge_overlay(const json_t *overlay, Mutant *mutant, Err *err)
{
    if (!json_is_object(overlay))
        return err_input(err, "it gives %s, not a map", field_type_name(overlay));
    return json_merge(overlay, mutant->object, &mutant->budget, err) &&
           mutant_check_identity(mutant, err);
}

/* All expressions of one mutation see the object as it was before any of them. */
static bool transform_apply(const json_t *mutation, Mutant *mutant, bool *matched, Err *err)
{
    *matched = true;
    AUTO_JSON json_t *variables = json_pack("{s:{},s:{},s:{},s:o}", "cluster", "release", "self",
                                            "object", json_deep_copy(mutant->object));
    json_object_update(variables, (json_t *)mutant->context);
    json_set_text(json_at(variables, "object.metadata"), "namespace", mutant->namespace);
    size_t i;
    const json_t *item;
    json_array_foreach (json_at(mutation, "inline"), i, item) {
        AUTO_JSON json_t *overlay = expr_eval(json_string_value(item), variables, err);
        if (!overlay || !merge_overlay(overlay, mutant, err))
            return err_wrap(err, "inline[%zu]", i);
    }
    return true;
}

static void transform_describe(const json_t *mutation UNUSED, Buf *out)
{
    buf_adds(out, "merge what an expression gives");
}

const MutationType mutation_cel_transform = {"celTransform",     "inline",
                                             transform_check,    transform_apply,
                                             transform_describe, MUTATION_READS_CONTEXT};
