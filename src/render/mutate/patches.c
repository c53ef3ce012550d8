/* The mutations jsonPatch, strategicMergePatch and goTemplate. */
#include "base/str.h"
#include "manifest/field.h"
#include "manifest/yaml/yaml.h"
#include "render/mutate/type.h"

static bool check_list(const json_t *list, const char *name, Err *err)
{
    if (!field_expect(list, JSON_ARRAY, name, err))
        return false;
    if (json_array_size(list) == 0 || json_array_size(list) > PATCH_MAX_OPERATIONS)
        return err_input(err, "%s: takes from 1 to %d items", name, PATCH_MAX_OPERATIONS);
    return true;
}

/* A patch may spell out the namespace that the object would get anyway. */
static bool namespace_is_kept(const Mutant *mutant, const char *now)
{
    const char *before = json_text(mutant->identity, "namespace");
    return str_eq(now, before) || (!*before && str_eq(now, mutant->namespace));
}

bool mutant_check_identity(const Mutant *mutant, Err *err)
{
    static const char *const parts[][2] = {{"group", "apiVersion"},
                                           {"version", "apiVersion"},
                                           {"kind", "kind"},
                                           {"name", "metadata.name"}};
    AUTO_JSON json_t *now = target_naming(mutant->object);
    for (size_t i = 0; i < COUNT(parts); i++)
        if (!str_eq(json_str(now, parts[i][0]), json_str(mutant->identity, parts[i][0])))
            return err_input(err, "a patch may not change %s", parts[i][1]);
    return namespace_is_kept(mutant, json_str(now, "namespace")) ||
           err_input(err, "a patch may not change metadata.namespace");
}

static bool operations_check(const json_t *mutation, Err *err)
{
    static const char *const fields[] = {"op", "path", "from", "value"};
    const json_t *operations = json_object_get(mutation, "patches"), *operation;
    if (!check_list(operations, "patches", err))
        return false;
    size_t i;
    json_array_foreach (operations, i, operation) {
        if (!json_is_object(operation))
            return err_input(err, "patches[%zu]: %s, not a mapping", i, field_type_name(operation));
        if (!field_check_names(operation, "", fields, COUNT(fields), err) ||
            !json_patch_check(operation, err))
            return err_input(err, "patches[%zu].%s", i, err->text);
    }
    return mutation_has_target(mutation) || err_input(err, "target: missing; {} is every object");
}

static bool operations_apply(const json_t *mutation, Mutant *mutant, bool *matched, Err *err)
{
    *matched = true;
    size_t i;
    const json_t *operation;
    json_array_foreach (json_object_get(mutation, "patches"), i, operation)
        if (!json_patch_apply(operation, mutant->object, &mutant->budget, err) ||
            !mutant_check_identity(mutant, err))
            return err_wrap(err, "patches[%zu]", i);
    return true;
}

static void operations_describe(const json_t *mutation, Buf *out)
{
    const json_t *operations = json_object_get(mutation, "patches");
    const json_t *first = json_array_get(operations, 0);
    buf_addf(out, "%s %s", json_text(first, "op"), json_text(first, "path"));
    if (json_array_size(operations) > 1)
        buf_addf(out, " and %zu more", json_array_size(operations) - 1);
}

const MutationType mutation_json_patch = {"jsonPatch",         "patches",
                                          operations_check,    operations_apply,
                                          operations_describe, MUTATION_MAY_BE_TEMPLATED};

static bool collect(void *list, json_t *document, int line, Err *err)
{
    (void)line;
    (void)err;
    json_array_append_new(list, document);
    return true;
}

/* The patches of one item of inline: a string may hold several documents. */
static json_t *read_inline(const json_t *mutation, size_t index, Err *err)
{
    json_t *item = json_array_get(json_object_get(mutation, "inline"), index);
    if (!json_is_string(item))
        return json_pack("[O]", item);
    AUTO_JSON json_t *patches = json_array();
    AUTO_FREE char *place = xasprintf("inline[%zu]", index);
    bool ok = yaml_read_all(place, json_string_value(item), json_string_length(item), collect,
                            patches, err);
    return ok ? TAKE(patches) : NULL;
}

static size_t inline_count(const json_t *mutation)
{
    return json_array_size(json_object_get(mutation, "inline"));
}

static bool check_merge_patch(const json_t *patch, bool has_target, Err *err)
{
    if (!json_is_object(patch))
        return err_input(err, "%s, not a mapping", field_type_name(patch));
    if (!has_target && (!*json_text(patch, "kind") || !*json_text(patch, "metadata.name")))
        return err_input(err, "needs a kind and a metadata.name, as the mutation has no target");
    /* A merge into nothing finds what would fail on every object of the patch's kind. */
    AUTO_JSON json_t *blank = json_pack("{ssss}", "apiVersion", json_text(patch, "apiVersion"),
                                        "kind", json_text(patch, "kind"));
    return !json_at(patch, "apiVersion") || strategic_merge(patch, blank, &(PatchBudget){0}, err);
}

static bool inline_check(const json_t *mutation, Err *err)
{
    if (!check_list(json_object_get(mutation, "inline"), "inline", err))
        return false;
    for (size_t i = 0; i < inline_count(mutation); i++) {
        AUTO_JSON json_t *patches = read_inline(mutation, i, err);
        if (!patches)
            return false;
        if (json_array_size(patches) == 0)
            return err_input(err, "inline[%zu]: empty", i);
        for (size_t k = 0; k < json_array_size(patches); k++)
            if (!check_merge_patch(json_array_get(patches, k), mutation_has_target(mutation), err))
                return err_wrap(err, "inline[%zu]", i);
    }
    return true;
}

/* Saves parsing each patch once for each object of a large render. */
static bool may_name(const json_t *mutation, size_t index, const json_t *object)
{
    const char *text = json_string_value(json_array_get(json_at(mutation, "inline"), index));
    return !text || strchr(text, '\\') || str_contains(text, json_text(object, "metadata.name"));
}

static bool inline_apply(const json_t *mutation, Mutant *mutant, bool *matched, Err *err)
{
    bool has_target = mutation_has_target(mutation);
    for (size_t i = 0; i < inline_count(mutation); i++) {
        if (!has_target && !may_name(mutation, i, mutant->object))
            continue;
        AUTO_JSON json_t *patches = read_inline(mutation, i, err);
        if (!patches)
            return false;
        for (size_t k = 0; k < json_array_size(patches); k++) {
            const json_t *patch = json_array_get(patches, k);
            AUTO_JSON json_t *named = has_target ? NULL : target_naming(patch);
            if (!target_matches(named, mutant))
                continue;
            *matched = true;
            if (!strategic_merge(patch, mutant->object, &mutant->budget, err) ||
                !mutant_check_identity(mutant, err))
                return err_wrap(err, "inline[%zu]", i);
        }
    }
    return true;
}

static json_t *all_inline(const json_t *mutation)
{
    json_t *all = json_array();
    for (size_t i = 0; i < inline_count(mutation); i++) {
        AUTO_JSON json_t *patches = read_inline(mutation, i, &(Err){0});
        json_array_extend(all, patches);
    }
    return all;
}

void inline_describe_targets(const json_t *mutation, Buf *out)
{
    AUTO_JSON json_t *patches = all_inline(mutation);
    for (size_t i = 0; i < json_array_size(patches); i++) {
        AUTO_JSON json_t *named = target_naming(json_array_get(patches, i));
        buf_adds(out, i ? ", " : "");
        target_describe(named, out);
    }
}

static void inline_describe(const json_t *mutation, Buf *out)
{
    AUTO_JSON json_t *patches = all_inline(mutation);
    size_t count = json_array_size(patches);
    buf_addf(out, "merge %zu patch%s", count, count == 1 ? "" : "es");
}

const MutationType mutation_strategic_merge = {"strategicMergePatch", "inline",
                                               inline_check,          inline_apply,
                                               inline_describe,       MUTATION_MAY_BE_TEMPLATED};

static bool overlays_check(const json_t *mutation, Err *err)
{
    if (!check_list(json_object_get(mutation, "inline"), "inline", err))
        return false;
    for (size_t i = 0; i < inline_count(mutation); i++) {
        AUTO_JSON json_t *overlays = read_inline(mutation, i, err);
        if (!overlays)
            return false;
        for (size_t k = 0; k < json_array_size(overlays); k++)
            if (!json_is_object(json_array_get(overlays, k)))
                return err_input(err, "inline[%zu]: %s, not a mapping", i,
                                 field_type_name(json_array_get(overlays, k)));
    }
    return true;
}

static bool overlays_apply(const json_t *mutation, Mutant *mutant, bool *matched, Err *err)
{
    *matched = true;
    for (size_t i = 0; i < inline_count(mutation); i++) {
        AUTO_JSON json_t *overlays = read_inline(mutation, i, err);
        if (!overlays)
            return false;
        for (size_t k = 0; k < json_array_size(overlays); k++)
            if (!json_merge(json_array_get(overlays, k), mutant->object, &mutant->budget, err) ||
                !mutant_check_identity(mutant, err))
                return err_wrap(err, "inline[%zu]", i);
    }
    return true;
}

const MutationType mutation_go_template = {"goTemplate",   "inline",        overlays_check,
                                           overlays_apply, inline_describe, MUTATION_TEMPLATED};
