#include "manifest/mutation.h"

#include "base/str.h"
#include "manifest/field.h"
#include "manifest/object.h"
#include "manifest/wave.h"

#include <inttypes.h>

/* Each type keeps its settings in one field beside type and target. */
typedef struct {
    const char *name, *field;
    /* Errors begin with field. */
    bool (*check)(const json_t *settings, Err *err);
    void (*apply)(const json_t *settings, json_t *object);
    void (*describe)(const json_t *settings, Buf *out);
} MutationType;

static const char *const target_fields[] = {"group", "version", "kind", "name", "namespace"};

static bool check_known_fields(const json_t *object, const char *prefix, const char *const *known,
                               size_t count, Err *err)
{
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)object, key, value) {
        size_t i = 0;
        while (i < count && !str_eq(key, known[i]))
            i++;
        if (i < count)
            continue;
        AUTO_BUF Buf choices = {0};
        for (i = 0; i < count; i++)
            buf_addf(&choices, "%s%s", i ? ", " : "", known[i]);
        return err_input(err, "%s%s: unknown field; the fields are %s", prefix, key,
                         buf_text(&choices));
    }
    return true;
}

static bool sync_wave_check(const json_t *settings, Err *err)
{
    static const char *const fields[] = {"wave", "strategy", "timeout"};
    if (!field_expect(settings, JSON_OBJECT, "waveStrategy", err) ||
        !check_known_fields(settings, "waveStrategy.", fields, COUNT(fields), err) ||
        !field_expect(json_at(settings, "strategy"), JSON_STRING, "waveStrategy.strategy", err) ||
        !field_expect(json_at(settings, "timeout"), JSON_STRING, "waveStrategy.timeout", err))
        return false;
    int64_t wave = json_int(settings, "wave", INT64_MAX);
    if (!field_is_unset(json_at(settings, "wave")) && (wave < INT32_MIN || wave > INT32_MAX))
        return err_input(err, "waveStrategy.wave: not a 32-bit integer");
    WaveRule rule;
    const char *strategy = json_str(settings, "strategy"), *timeout = json_str(settings, "timeout");
    if (strategy && !wave_strategy_parse(strategy, &rule.strategy, err))
        return err_wrap(err, "waveStrategy.strategy");
    if (timeout && !wave_read_timeout(timeout, &rule.timeout, err))
        return err_wrap(err, "waveStrategy.timeout");
    return true;
}

static const char *sync_wave_strategy(const json_t *settings)
{
    return str_or(json_str(settings, "strategy"), "waitForApplied");
}

static void sync_wave_apply(const json_t *settings, json_t *object)
{
    json_t *annotations = json_at(object, "metadata.annotations");
    if (field_is_unset(annotations))
        annotations = json_ensure(object, "metadata.annotations");
    if (!json_is_object(annotations))
        return; /* left for object_normalize to refuse */
    json_object_set_new(annotations, ANNOTATION_WAVE,
                        json_sprintf("%" PRId64, json_int(settings, "wave", 0)));
    json_set_text(annotations, ANNOTATION_STRATEGY, sync_wave_strategy(settings));
    json_set_text(annotations, ANNOTATION_TIMEOUT, json_str(settings, "timeout"));
}

static void sync_wave_describe(const json_t *settings, Buf *out)
{
    buf_addf(out, "wave %" PRId64 ", %s", json_int(settings, "wave", 0),
             sync_wave_strategy(settings));
    if (json_str(settings, "timeout"))
        buf_addf(out, ", timeout %s", json_text(settings, "timeout"));
}

static const MutationType types[] = {
    {"syncWave", "waveStrategy", sync_wave_check, sync_wave_apply, sync_wave_describe},
};

static const MutationType *type_of(const json_t *mutation)
{
    for (size_t i = 0; i < COUNT(types); i++)
        if (str_eq(json_str(mutation, "type"), types[i].name))
            return &types[i];
    return NULL;
}

static bool fail_on_type(const json_t *mutation, Err *err)
{
    if (!field_require_word(json_object_get(mutation, "type"), "type", err))
        return false;
    AUTO_BUF Buf choices = {0};
    for (size_t i = 0; i < COUNT(types); i++)
        buf_addf(&choices, "%s%s", i ? " or " : "", types[i].name);
    return err_input(err, "type: \"%s\" is not %s", json_text(mutation, "type"),
                     buf_text(&choices));
}

static bool check_target(const json_t *target, Err *err)
{
    if (!field_expect(target, JSON_OBJECT, "target", err) ||
        !check_known_fields(target, "target.", target_fields, COUNT(target_fields), err))
        return false;
    for (size_t i = 0; i < COUNT(target_fields); i++)
        if (!field_expect(json_object_get(target, target_fields[i]), JSON_STRING, target_fields[i],
                          err))
            return err_input(err, "target.%s", err->text);
    return true;
}

static bool check_mutation(const json_t *mutation, Err *err)
{
    const MutationType *type = type_of(mutation);
    if (!type)
        return fail_on_type(mutation, err);
    const char *const fields[] = {"type", "target", type->field};
    if (!check_known_fields(mutation, "", fields, COUNT(fields), err) ||
        !check_target(json_object_get(mutation, "target"), err))
        return false;
    const json_t *settings = json_object_get(mutation, type->field);
    if (field_is_unset(settings))
        return err_input(err, "%s: missing", type->field);
    return type->check(settings, err);
}

bool mutations_check(const json_t *mutations, Err *err)
{
    if (!field_expect(mutations, JSON_ARRAY, "mutations", err))
        return false;
    for (size_t i = 0; i < json_array_size(mutations); i++) {
        const json_t *mutation = json_array_get(mutations, i);
        if (!json_is_object(mutation))
            return err_input(err, "mutations[%zu]: %s, not a mapping", i,
                             field_type_name(mutation));
        if (!check_mutation(mutation, err))
            return err_input(err, "mutations[%zu].%s", i, err->text);
    }
    return true;
}

/* Only for the group does "" mean something; elsewhere it is how Go clients write "absent". */
static bool field_matches(const json_t *target, const char *field, const char *actual)
{
    const char *wanted = json_str(target, field);
    return str_empty(wanted) || str_eq(wanted, actual);
}

static bool target_matches(const json_t *target, const json_t *object, const char *namespace)
{
    const char *api_version = json_text(object, "apiVersion"), *kind = json_text(object, "kind");
    const char *group = json_str(target, "group");
    return field_matches(target, "kind", kind) && (!group || object_is(object, group, kind)) &&
           field_matches(target, "version", api_version_version(api_version)) &&
           field_matches(target, "name", json_str(object, "metadata.name")) &&
           field_matches(target, "namespace", namespace);
}

void mutations_apply(const json_t *mutations, json_t *object, const char *namespace, bool *matched)
{
    for (size_t i = 0; i < json_array_size(mutations); i++) {
        const json_t *mutation = json_array_get(mutations, i);
        const MutationType *type = type_of(mutation);
        if (type && target_matches(json_object_get(mutation, "target"), object, namespace)) {
            type->apply(json_object_get(mutation, type->field), object);
            matched[i] = true;
        }
    }
}

void mutation_describe_target(const json_t *mutation, Buf *out)
{
    const json_t *target = json_object_get(mutation, "target");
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

void mutation_describe_change(const json_t *mutation, Buf *out)
{
    const MutationType *type = type_of(mutation);
    if (type)
        type->describe(json_object_get(mutation, type->field), out);
    else
        buf_adds(out, "unknown type");
}
