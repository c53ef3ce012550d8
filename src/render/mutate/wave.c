#include "manifest/wave.h"
#include "base/str.h"
#include "manifest/field.h"
#include "manifest/object.h"
#include "render/mutate/type.h"

#include <inttypes.h>

static bool sync_wave_check(const json_t *mutation, Err *err)
{
    const json_t *settings = json_object_get(mutation, "waveStrategy");
    static const char *const fields[] = {"wave", "strategy", "timeout"};
    if (!field_expect(settings, JSON_OBJECT, "waveStrategy", err) ||
        !field_check_names(settings, "waveStrategy.", fields, COUNT(fields), err) ||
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

static bool sync_wave_apply(const json_t *mutation, Mutant *mutant, bool *matched, Err *err)
{
    (void)err;
    *matched = true;
    const json_t *settings = json_object_get(mutation, "waveStrategy");
    json_t *annotations = json_at(mutant->object, "metadata.annotations");
    if (field_is_unset(annotations))
        annotations = json_ensure(mutant->object, "metadata.annotations");
    if (!json_is_object(annotations))
        return true; /* left for object_normalize to refuse */
    json_object_set_new(annotations, ANNOTATION_WAVE,
                        json_sprintf("%" PRId64, json_int(settings, "wave", 0)));
    json_set_text(annotations, ANNOTATION_STRATEGY, sync_wave_strategy(settings));
    json_set_text(annotations, ANNOTATION_TIMEOUT, json_str(settings, "timeout"));
    return true;
}

static void sync_wave_describe(const json_t *mutation, Buf *out)
{
    const json_t *settings = json_object_get(mutation, "waveStrategy");
    buf_addf(out, "wave %" PRId64 ", %s", json_int(settings, "wave", 0),
             sync_wave_strategy(settings));
    if (json_str(settings, "timeout"))
        buf_addf(out, ", timeout %s", json_text(settings, "timeout"));
}

const MutationType mutation_sync_wave = {"syncWave",      "waveStrategy",     sync_wave_check,
                                         sync_wave_apply, sync_wave_describe, MUTATION_FIXED};
