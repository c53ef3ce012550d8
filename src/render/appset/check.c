#include "render/appset/appset.h"

#include "base/str.h"

/* As in Argo CD, a matrix or a merge may hold another, which may hold no third. */
enum { DEEPEST_COMBINATION = 2 };

typedef struct {
    const char *name;
    json_type type; /* JSON_TRUE for a boolean */
} Field;

#define FIELDS(...)                                                                                \
    (const Field[])                                                                                \
    {                                                                                              \
        {"template", JSON_OBJECT}, __VA_ARGS__,                                                    \
        {                                                                                          \
            0                                                                                      \
        }                                                                                          \
    }

static const struct {
    const char *name;
    const Field *fields;
} generators[] = {
    {"list", FIELDS({"elements", JSON_ARRAY}, {"elementsYaml", JSON_STRING})},
    {"clusters",
     FIELDS({"selector", JSON_OBJECT}, {"values", JSON_OBJECT}, {"flatList", JSON_TRUE})},
    {"git", FIELDS({"repoURL", JSON_STRING}, {"revision", JSON_STRING}, {"directories", JSON_ARRAY},
                   {"files", JSON_ARRAY}, {"pathParamPrefix", JSON_STRING}, {"values", JSON_OBJECT},
                   {"requeueAfterSeconds", JSON_INTEGER})},
    {"matrix", FIELDS({"generators", JSON_ARRAY})},
    {"merge", FIELDS({"generators", JSON_ARRAY}, {"mergeKeys", JSON_ARRAY})},
};

static bool refuse(AppSetNeeds *out, const char *field, const char *key, const char *cause)
{
    out->bad_field = xasprintf("%s%s%s", field, key ? "." : "", str_or(key, ""));
    str_make_printable(out->bad_field);
    out->cause = cause;
    return false;
}

static bool check_fields(const json_t *block, const Field *fields, const char *field,
                         AppSetNeeds *out)
{
    if (!json_is_object(block))
        return refuse(out, field, NULL, "must be a mapping");
    const char *key;
    const json_t *value;
    json_object_foreach ((json_t *)block, key, value) {
        const Field *known = fields;
        while (known->name && !str_eq(known->name, key))
            known++;
        if (!known->name)
            return refuse(out, field, key, "convoy does not know this field");
        if (!json_is_null(value) &&
            (json_is_false(value) ? JSON_TRUE : json_typeof(value)) != known->type)
            return refuse(out, field, key, "it has the wrong type");
    }
    return true;
}

/* A mistyped one would select all. */
static bool check_selector(const json_t *holder, const char *field, AppSetNeeds *out)
{
    static const Field fields[] = {
        {"matchLabels", JSON_OBJECT}, {"matchExpressions", JSON_ARRAY}, {0}};
    const json_t *selector = json_at(holder, "selector");
    AUTO_FREE char *inner = xasprintf("%s.selector", field);
    return !selector || json_is_null(selector) || check_fields(selector, fields, inner, out);
}

static bool check_git(const json_t *git, const char *field, AppSetNeeds *out)
{
    static const Field fields[] = {{"path", JSON_STRING}, {"exclude", JSON_TRUE}, {0}};
    const char *list = json_array_size(json_at(git, "directories")) ? "directories" : "files";
    size_t i;
    const json_t *entry;
    json_array_foreach (json_at(git, list), i, entry) {
        AUTO_FREE char *inner = xasprintf("%s.%s[%zu]", field, list, i);
        if (!check_fields(entry, fields, inner, out))
            return false;
    }
    json_object_set(out->gits, field, (json_t *)git);
    return json_array_size(json_at(git, list)) ||
           refuse(out, field, NULL, "it needs directories or files");
}

static bool check_list(const json_t *holder, const char *field, int depth, AppSetNeeds *out);

static bool check_generator(const char *name, const json_t *block, const char *field, int depth,
                            AppSetNeeds *out)
{
    size_t kind = 0, parts = json_array_size(json_at(block, "generators"));
    while (kind < COUNT(generators) && !str_eq(generators[kind].name, name))
        kind++;
    if (kind == COUNT(generators))
        return refuse(out, field, NULL, "the generators are list, git, clusters, matrix and merge");
    if (!check_fields(block, generators[kind].fields, field, out) ||
        !check_selector(block, field, out))
        return false;
    out->clusters |= str_eq(name, "clusters");
    if (str_eq(name, "git"))
        return check_git(block, field, out);
    if (str_eq(name, "matrix") && parts != 2)
        return refuse(out, field, "generators", "a matrix needs exactly two");
    if (str_eq(name, "merge") && (parts < 2 || !json_array_size(json_at(block, "mergeKeys"))))
        return refuse(out, field, NULL, "it needs mergeKeys, and at least two generators");
    if (parts && depth == DEEPEST_COMBINATION)
        return refuse(out, field, NULL, "generators are combined more than two deep");
    return check_list(block, field, depth + 1, out);
}

static bool check_list(const json_t *holder, const char *field, int depth, AppSetNeeds *out)
{
    size_t i;
    json_t *entry;
    json_array_foreach (json_at(holder, "generators"), i, entry) {
        AUTO_FREE char *place = xasprintf("%s.generators[%zu]", field, i);
        if (json_object_size(entry) != (json_at(entry, "selector") ? 2 : 1))
            return refuse(out, place, NULL, "it must hold one generator");
        const char *name;
        const json_t *block;
        json_object_foreach (entry, name, block) {
            AUTO_FREE char *inner = xasprintf("%s.%s", place, name);
            if (!(str_eq(name, "selector") ? check_selector(entry, place, out)
                                           : check_generator(name, block, inner, depth, out)))
                return false;
        }
    }
    return true;
}

bool appset_check(const json_t *spec, AppSetNeeds *out)
{
    *out = (AppSetNeeds){.gits = json_object()};
    if (!json_is_array(json_at(spec, "generators")))
        return refuse(out, "spec", "generators", "must be a list");
    return check_list(spec, "spec", 0, out) &&
           (json_is_object(json_at(spec, "template")) ||
            refuse(out, "spec", "template", "must be a mapping"));
}

void appset_needs_free(AppSetNeeds *needs)
{
    json_decref(needs->gits);
    free(needs->bad_field);
}
