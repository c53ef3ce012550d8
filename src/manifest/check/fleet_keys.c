#include "manifest/check/fleet_keys.h"

#include "base/str.h"
#include "base/suggest.h"

#include <strings.h>

/* The keys of a mapping, or of each mapping in a list. */
typedef struct Shape {
    const char *plain; /* with a scalar or a list of scalars; a space between each two */
    const char *free;  /* with any value */
    const char *maps;  /* with a mapping of any keys to scalars */
    const struct Nested {
        const char *key;
        const struct Shape *shape;
    } * nested; /* ends with a NULL key */
    const struct Shape *also;
} Shape;

#define NESTED(...) .nested = ((const struct Nested[]){__VA_ARGS__, {0}})

static const Shape requirement = {.plain = "key operator values"};
static const Shape selector = {.maps = "matchLabels", NESTED({"matchExpressions", &requirement})};
static const Shape clusters = {
    .plain = "name clusterName clusterGroup",
    NESTED({"clusterSelector", &selector}, {"clusterGroupSelector", &selector})};
static const Shape partition = {.plain = "maxUnavailable", .also = &clusters};
static const Shape rollout = {.plain = "maxUnavailable maxUnavailablePartitions autoPartitionSize "
                                       "autoPartitionThreshold maxNew",
                              NESTED({"partitions", &partition})};
static const Shape key_reference = {.plain = "name namespace key"};
static const Shape values_from = {
    NESTED({"configMapKeyRef", &key_reference}, {"secretKeyRef", &key_reference})};
static const Shape helm = {
    .plain = "chart repo version releaseName valuesFiles timeoutSeconds force takeOwnership "
             "maxHistory waitForJobs atomic disablePreProcess disableDNS skipSchemaValidation "
             "disableDependencyUpdate",
    .free = "values",
    .maps = "templateValues",
    NESTED({"valuesFrom", &values_from})};
static const Shape operation = {.plain = "op path", .free = "value"};
static const Shape compare_patch = {.plain = "apiVersion kind name namespace jsonPointers",
                                    NESTED({"operations", &operation})};
static const Shape diff = {NESTED({"comparePatches", &compare_patch})};
static const Shape kustomize = {.plain = "dir"}, yaml = {.plain = "overlays"};
static const Shape ignore = {.free = "conditions"};
static const Shape correct_drift = {.plain = "enabled force keepFailHistory"};
static const Shape downstream = {.plain = "kind name"};
static const Shape deployment = {
    .plain = "defaultNamespace namespace serviceAccount createNamespace deleteNamespace "
             "forceSyncGeneration keepResources deleteCRDResources",
    .free = "overwrites",
    .maps = "namespaceLabels namespaceAnnotations",
    NESTED({"helm", &helm}, {"kustomize", &kustomize}, {"yaml", &yaml}, {"diff", &diff},
           {"ignore", &ignore}, {"correctDrift", &correct_drift},
           {"downstreamResources", &downstream}, {"allowedTargetNamespaceSelector", &selector})};
static const Shape target = {
    .plain = "name clusterName clusterGroup doNotDeploy",
    NESTED({"clusterSelector", &selector}, {"clusterGroupSelector", &selector}),
    .also = &deployment};
static const Shape dependency = {.plain = "name acceptedStates", NESTED({"selector", &selector})};
static const Shape named = {.plain = "name"};
static const Shape semver = {.plain = "range"}, alphabetical = {.plain = "order"};
static const Shape image_policy = {NESTED({"semver", &semver}, {"alphabetical", &alphabetical})};
static const Shape image_scan = {.plain = "name tagName gitrepoName image interval suspend",
                                 NESTED({"secretRef", &named}, {"policy", &image_policy})};
static const Shape top = {
    .plain = "name paused targetCustomizationMode finalizers contentsId valuesHash",
    .free = "schedule resources helmOpOptions",
    .maps = "labels annotations",
    NESTED({"targetCustomizations", &target}, {"targets", &target}, {"overrideTargets", &clusters},
           {"targetRestrictions", &clusters}, {"rolloutStrategy", &rollout},
           {"dependsOn", &dependency}, {"imageScans", &image_scan}),
    .also = &deployment};

static const Shape no_keys = {0}, any_value = {0}, any_keys = {0};

static const char *const read_by_convoy[] = {"schedule", "namespace", "defaultNamespace"};
static const char schedule_keys[] = "cron duration timeZone windows freezes";

/* A key has the same type wherever it stands. Other plain keys take text. */
static const char switches[] =
    "paused doNotDeploy createNamespace deleteNamespace keepResources deleteCRDResources force "
    "takeOwnership waitForJobs atomic disablePreProcess disableDNS skipSchemaValidation "
    "disableDependencyUpdate enabled keepFailHistory suspend";
static const char counts[] =
    "timeoutSeconds maxHistory forceSyncGeneration autoPartitionThreshold maxNew";
static const char lists[] =
    "values valuesFiles valuesFrom overlays jsonPointers acceptedStates finalizers partitions "
    "matchExpressions operations comparePatches downstreamResources targetCustomizations targets "
    "overrideTargets targetRestrictions dependsOn imageScans";

static void add_words(const char *words, StrList *out)
{
    AUTO_FREE char *copy = xstrdup(words);
    for (char *rest = copy; rest;)
        strlist_add(out, strsep(&rest, " "));
}

/* Fleet matches keys in any case. */
static const char *find_word(const char *words, const char *key)
{
    for (size_t len; words && *words; words += len + (words[len] == ' ')) {
        len = strcspn(words, " ");
        if (len == strlen(key) && strncasecmp(words, key, len) == 0)
            return words;
    }
    return NULL;
}

static bool has_word(const char *words, const char *key)
{
    return find_word(words, key) != NULL;
}

/* NULL if the key is unknown. */
static const Shape *shape_of_member(const Shape *shape, const char *key)
{
    if (shape == &any_keys)
        return &no_keys;
    for (size_t i = 0; shape == &top && i < COUNT(read_by_convoy); i++)
        if (strcasecmp(key, read_by_convoy[i]) == 0 && !str_eq(key, read_by_convoy[i]))
            return NULL;
    for (; shape; shape = shape->also) {
        if (has_word(shape->plain, key))
            return &no_keys;
        if (has_word(shape->free, key))
            return &any_value;
        if (has_word(shape->maps, key))
            return &any_keys;
        for (const struct Nested *nested = shape->nested; nested && nested->key; nested++)
            if (strcasecmp(nested->key, key) == 0)
                return nested->shape;
    }
    return NULL;
}

typedef struct {
    const char **key;
    const json_t **value;
} Fault;

static bool refuse_key(const Shape *shape, const char *path, const char *key, Err *err)
{
    if (has_word(schedule_keys, key))
        return err_input(err, "%s: unknown field; it belongs directly under schedule", path);
    if (shape != &top && shape_of_member(&top, key))
        return err_input(err, "%s: unknown field; it belongs at the top of the file", path);
    AUTO_STRLIST StrList known = {0};
    for (const Shape *part = shape; part; part = part->also) {
        add_words(part->plain, &known);
        add_words(part->free, &known);
        add_words(part->maps, &known);
        for (const struct Nested *nested = part->nested; nested && nested->key; nested++)
            strlist_add(&known, nested->key);
    }
    const char *meant =
        shape == &top && strcasestr(key, "sched") ? "schedule" : suggest(key, &known);
    return meant ? err_input(err, "%s: unknown field; did you mean %s?", path, meant)
                 : err_input(err, "%s: unknown field; check its spelling and indentation", path);
}

static bool check_value(const Shape *shape, const char *path, const json_t *value, Fault fault,
                        Err *err)
{
    if (shape == &any_value)
        return true;
    for (size_t i = 0; i < json_array_size(value); i++) {
        AUTO_FREE char *item_path = xasprintf("%s[%zu]", path, i);
        if (!check_value(shape, item_path, json_array_get(value, i), fault, err))
            return false;
    }
    const char *key;
    const json_t *member;
    json_object_foreach ((json_t *)value, key, member) {
        AUTO_FREE char *member_path = xasprintf("%s%s%s", path, *path ? "." : "", key);
        const Shape *inner = shape_of_member(shape, key);
        if (!inner) {
            *fault.key = key;
            *fault.value = member;
            return refuse_key(shape, member_path, key, err);
        }
        if (!check_value(inner, member_path, member, fault, err))
            return false;
    }
    return true;
}

/* `freezes: []` says that there are none on purpose. */
static bool is_empty_schedule(const json_t *schedule)
{
    const char *key;
    const json_t *member;
    json_object_foreach ((json_t *)schedule, key, member)
        if (!json_is_null(member) && !str_eq(key, "timeZone"))
            return false;
    return json_is_object(schedule) || json_is_null(schedule);
}

bool fleet_keys_check(const json_t *document, const char **key, const json_t **value, Err *err)
{
    if (!check_value(&top, "", document, (Fault){key, value}, err))
        return false;
    *key = "schedule";
    *value = json_object_get(document, *key);
    return !is_empty_schedule(*value) ||
           err_input(err, "schedule: empty; give it a window or a freeze, or remove it");
}

/* key is one that the shape has. The caller frees the result. */
static char *spelling_of(const Shape *shape, const char *key)
{
    for (; shape; shape = shape->also) {
        const char *word = find_word(shape->plain, key) ?: find_word(shape->free, key);
        word = word ?: find_word(shape->maps, key);
        for (const struct Nested *nested = shape->nested; nested && nested->key; nested++)
            word = word ?: find_word(nested->key, key);
        if (word)
            return xstrndup(word, strlen(key));
    }
    return xstrdup(key);
}

/* Fleet takes `version: 2` and `gpu: true` for text. */
static json_t *as_text(const json_t *value)
{
    return json_is_string(value)    ? json_copy((json_t *)value)
           : json_is_real(value)    ? json_sprintf("%g", json_real_value(value))
           : json_is_integer(value) ? json_sprintf("%lld", json_integer_value(value))
           : json_is_boolean(value) ? json_string(json_is_true(value) ? "true" : "false")
                                    : NULL;
}

/* A member of the document. */
typedef struct {
    const char *path, *key;
    const json_t *value;
} Member;

static json_t *refuse_type(Member member, const char *wanted, Fault fault, Err *err)
{
    *fault.key = member.key;
    *fault.value = member.value;
    err_input(err, "%s: must be %s", member.path, wanted);
    return NULL;
}

static json_t *typed_mapping(const Shape *shape, Member member, Fault fault, Err *err);

static json_t *typed_item(const Shape *shape, Member member, Fault fault, Err *err)
{
    return shape != &no_keys ? typed_mapping(shape, member, fault, err)
                             : as_text(member.value) ?: refuse_type(member, "text", fault, err);
}

static json_t *typed_member(const Shape *shape, Member member, Fault fault, Err *err)
{
    json_t *value = (json_t *)member.value, *item;
    if (shape == &any_value)
        return json_is_object(value) || !has_word("values", member.key)
                   ? json_deep_copy(value)
                   : refuse_type(member, "a mapping", fault, err);
    if (has_word(switches, member.key))
        return json_is_boolean(value) ? value : refuse_type(member, "true or false", fault, err);
    if (has_word(counts, member.key))
        return json_is_integer(value) ? json_copy(value)
                                      : refuse_type(member, "a whole number", fault, err);
    if (!has_word(lists, member.key))
        return typed_item(shape, member, fault, err);
    if (!json_is_array(value))
        return refuse_type(member, "a list", fault, err);
    AUTO_JSON json_t *list = json_array();
    size_t i;
    json_array_foreach (value, i, item) {
        AUTO_FREE char *path = xasprintf("%s[%zu]", member.path, i);
        if (!json_is_null(item) &&
            json_array_append_new(list,
                                  typed_item(shape, (Member){path, member.key, item}, fault, err)))
            return NULL;
    }
    return TAKE(list);
}

static json_t *typed_mapping(const Shape *shape, Member member, Fault fault, Err *err)
{
    if (!json_is_object(member.value))
        return refuse_type(member, "a mapping", fault, err);
    AUTO_JSON json_t *mapping = json_object();
    const char *key;
    const json_t *value;
    json_object_foreach ((json_t *)member.value, key, value) {
        AUTO_FREE char *path = xasprintf("%s%s%s", member.path, *member.path ? "." : "", key);
        AUTO_FREE char *spelled = spelling_of(shape, key);
        Member inner = {path, key, value};
        if (shape != &any_keys && json_is_null(value))
            continue;
        json_t *typed = shape != &any_keys
                            ? typed_member(shape_of_member(shape, key), inner, fault, err)
                        : json_is_null(value) ? json_string("")
                                              : typed_item(&no_keys, inner, fault, err);
        if (json_object_set_new(mapping, spelled, typed))
            return NULL;
    }
    return TAKE(mapping);
}

json_t *fleet_keys_typed(const json_t *document, const char **key, const json_t **value, Err *err)
{
    return fleet_keys_check(document, key, value, err)
               ? typed_mapping(&top, (Member){"", "", document}, (Fault){key, value}, err)
               : NULL;
}
