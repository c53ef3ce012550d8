#include "render/mutate/mutation.h"

#include "base/str.h"
#include "manifest/field.h"
#include "manifest/object.h"
#include "render/mutate/type.h"

static const char *const target_fields[] = {"group", "version", "kind", "name", "namespace"};

static const MutationType *const types[] = {&mutation_sync_wave, &mutation_json_patch,
                                            &mutation_strategic_merge, &mutation_go_template,
                                            &mutation_cel_transform};

const MutationType *mutation_type_of(const json_t *mutation)
{
    for (size_t i = 0; i < COUNT(types); i++)
        if (str_eq(json_str(mutation, "type"), types[i]->name))
            return types[i];
    return NULL;
}

TemplateChoice mutation_template_choice(const MutationType *type)
{
    return type->input == MUTATION_TEMPLATED ? TEMPLATES_ALL : TEMPLATES_OURS;
}

bool mutation_is_templated(const json_t *mutation)
{
    const MutationType *type = mutation_type_of(mutation);
    return type &&
           (type->input == MUTATION_TEMPLATED || type->input == MUTATION_MAY_BE_TEMPLATED) &&
           templates_exist(json_object_get(mutation, type->field), mutation_template_choice(type));
}

static bool fail_on_type(const json_t *mutation, Err *err)
{
    if (!field_require_word(json_object_get(mutation, "type"), "type", err))
        return false;
    AUTO_BUF Buf choices = {0};
    for (size_t i = 0; i < COUNT(types); i++)
        buf_addf(&choices, "%s%s", i ? " or " : "", types[i]->name);
    return err_input(err, "type: \"%s\" is not %s", json_text(mutation, "type"),
                     buf_text(&choices));
}

static bool check_target(const json_t *target, Err *err)
{
    if (!field_expect(target, JSON_OBJECT, "target", err) ||
        !field_check_names(target, "target.", target_fields, COUNT(target_fields), err))
        return false;
    for (size_t i = 0; i < COUNT(target_fields); i++)
        if (!field_expect(json_object_get(target, target_fields[i]), JSON_STRING, target_fields[i],
                          err))
            return err_input(err, "target.%s", err->text);
    return true;
}

static bool check_from(const json_t *from, const MutationType *type, Err *err)
{
    static const char *const fields[] = {"kind", "name", "namespace", "path", "ref"};
    static const char *const kinds[] = {"ConfigMap", "Secret", "GitRepository"};
    if (!from)
        return true;
    if (!str_eq(type->field, "inline"))
        return err_input(err, "from: a %s has only %s", type->name, type->field);
    return field_expect(from, JSON_OBJECT, "from", err) &&
           field_check_names(from, "from.", fields, COUNT(fields), err) &&
           field_require_word(json_at(from, "name"), "from.name", err) &&
           field_require_word(json_at(from, "path"), "from.path", err) &&
           (STR_IN(json_str(from, "kind"), kinds) ||
            err_input(err, "from.kind: not ConfigMap, Secret or GitRepository"));
}

static bool check_mutation(const json_t *mutation, Err *err)
{
    const MutationType *type = mutation_type_of(mutation);
    if (!type)
        return fail_on_type(mutation, err);
    /* The last two are added on the way to a stored render. */
    const char *const fields[] = {"type", "target", type->field, "from", "context", "filled"};
    bool expanded = json_at(mutation, "context") || json_at(mutation, "filled");
    if (!field_check_names(mutation, "", fields, COUNT(fields) - (expanded ? 0 : 2), err) ||
        !check_target(json_object_get(mutation, "target"), err) ||
        !check_from(json_at(mutation, "from"), type, err))
        return false;
    const json_t *settings = json_object_get(mutation, type->field);
    if (field_is_unset(settings))
        return json_at(mutation, "from") || err_input(err, "%s: missing", type->field);
    /* A template is checked once it is filled. */
    return mutation_is_templated(mutation) ? field_expect(settings, JSON_ARRAY, type->field, err)
                                           : type->check(mutation, err);
}

bool mutations_check_one(const json_t *mutations, size_t index, Err *err)
{
    const json_t *mutation = json_array_get(mutations, index);
    if (!json_is_object(mutation))
        return err_input(err, "mutations[%zu]: %s, not a mapping", index,
                         field_type_name(mutation));
    return check_mutation(mutation, err) || err_input(err, "mutations[%zu].%s", index, err->text);
}

bool mutations_check(const json_t *mutations, Err *err)
{
    if (!field_expect(mutations, JSON_ARRAY, "mutations", err))
        return false;
    for (size_t i = 0; i < json_array_size(mutations); i++)
        if (!mutations_check_one(mutations, i, err))
            return false;
    return true;
}

/* Only for the group does "" mean something; elsewhere it is how Go clients write "absent". */
static bool field_matches(const json_t *target, const char *field, const char *actual)
{
    const char *wanted = json_str(target, field);
    return str_empty(wanted) || str_eq(wanted, actual);
}

bool target_matches(const json_t *target, const Mutant *mutant)
{
    const json_t *object = mutant->object;
    const char *api_version = json_text(object, "apiVersion"), *kind = json_text(object, "kind");
    const char *group = json_str(target, "group");
    return field_matches(target, "kind", kind) && (!group || object_is(object, group, kind)) &&
           field_matches(target, "version", api_version_version(api_version)) &&
           field_matches(target, "name", json_str(object, "metadata.name")) &&
           field_matches(target, "namespace", mutant->namespace);
}

json_t *target_naming(const json_t *object)
{
    const char *api_version = json_str(object, "apiVersion");
    AUTO_FREE char *group = api_version ? api_version_group(api_version) : NULL;
    return json_pack("{ss*ss*ss*ss*ss*}", "group", group, "version",
                     api_version ? api_version_version(api_version) : NULL, "kind",
                     json_str(object, "kind"), "name", json_str(object, "metadata.name"),
                     "namespace", json_str(object, "metadata.namespace"));
}

bool mutation_has_target(const json_t *mutation)
{
    return !field_is_unset(json_object_get(mutation, "target"));
}

char *filled_key(const json_t *object)
{
    AUTO_FREE char *group = api_version_group(json_text(object, "apiVersion"));
    const char *namespace = json_text(object, "metadata.namespace");
    return xasprintf(
        "%s%s%s %s%s%s", json_text(object, "kind"), *group ? "." : "", group, namespace,
        *namespace ? "/" : "",
        str_or(json_str(object, "metadata.name"), json_text(object, "metadata.generateName")));
}

json_t *mutation_with(const json_t *mutation, json_t *settings)
{
    json_t *copy = json_copy((json_t *)mutation);
    json_object_set(copy, mutation_type_of(mutation)->field, settings);
    return copy;
}

static bool apply_one(const MutationType *type, const json_t *mutation, const char *key,
                      Mutant *mutant, bool *matched, Err *err)
{
    mutant->context = json_at(mutation, "context");
    const json_t *filled = json_at(mutation, "filled");
    if (!filled)
        return type->apply(mutation, mutant, matched, err);
    json_t *settings = json_object_get(filled, FILLED_FOR_ALL) ?: json_object_get(filled, key);
    if (!settings)
        return err_input(err, "%s: it has not been filled in for this object", type->field);
    *matched |= mutation_has_target(mutation);
    AUTO_JSON json_t *plain = mutation_with(mutation, settings);
    return type->apply(plain, mutant, matched, err);
}

bool mutations_apply(const json_t *mutations, json_t *object, const char *namespace, bool *matched,
                     Err *err)
{
    AUTO_JSON json_t *identity = json_array_size(mutations) ? target_naming(object) : NULL;
    AUTO_FREE char *key = identity ? filled_key(object) : NULL;
    Mutant mutant = {.object = object, .namespace = namespace, .identity = identity};
    for (size_t i = 0; i < json_array_size(mutations); i++) {
        const json_t *mutation = json_array_get(mutations, i);
        const MutationType *type = mutation_type_of(mutation);
        if (type && target_matches(json_object_get(mutation, "target"), &mutant) &&
            !apply_one(type, mutation, key, &mutant, &matched[i], err))
            return err_input(err, "mutations[%zu].%s", i, err->text);
    }
    return true;
}

void target_describe(const json_t *target, Buf *out)
{
    const char *kind = json_text(target, "kind"), *name = json_text(target, "name");
    const char *group = json_str(target, "group"), *version = json_text(target, "version");
    if (*name)
        buf_addf(out, "%s %s", str_or(kind, "any object named"), name);
    else
        buf_addf(out, "every %s", str_or(kind, "object"));
    if (!*kind && group)
        buf_addf(out, " of group %s", str_or(group, "core"));
    if (!*kind && *version)
        buf_addf(out, " at version %s", version);
    if (*json_text(target, "namespace"))
        buf_addf(out, " in %s", json_text(target, "namespace"));
}

void mutation_describe_target(const json_t *mutation, Buf *out)
{
    if (mutation_type_of(mutation) == &mutation_strategic_merge && !mutation_has_target(mutation) &&
        (json_at(mutation, "from") || mutation_is_templated(mutation)))
        buf_adds(out, "the objects that it names");
    else if (mutation_type_of(mutation) == &mutation_strategic_merge &&
             !mutation_has_target(mutation))
        inline_describe_targets(mutation, out);
    else
        target_describe(json_object_get(mutation, "target"), out);
}

void mutation_describe_change(const json_t *mutation, Buf *out)
{
    const MutationType *type = mutation_type_of(mutation);
    if (type && json_at(mutation, "from"))
        buf_addf(out, "%s in %s %s", json_text(mutation, "from.path"),
                 json_text(mutation, "from.kind"), json_text(mutation, "from.name"));
    else if (type && str_eq(type->field, "inline") && mutation_is_templated(mutation))
        buf_adds(out, "merge what a template prints");
    else if (type)
        type->describe(mutation, out);
    else
        buf_adds(out, "unknown type");
}
