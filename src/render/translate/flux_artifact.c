/* The ExternalArtifacts that an ArtifactGenerator puts together from the folders of a source. */
#include "render/translate/flux.h"

#define INTO_ARTIFACT "@artifact/"

static const json_t *find_artifact(const Import *import, FluxSource wanted,
                                   const Origin **generator)
{
    for (size_t i = 0; i < import->count; i++) {
        *generator = import->origins[i];
        if (!str_eq((*generator)->group, FLUX_GENERATOR_GROUP) ||
            !str_eq((*generator)->namespace, wanted.namespace))
            continue;
        const json_t *artifact =
            json_find(json_at((*generator)->object, "spec.artifacts"), "name", wanted.name);
        if (artifact)
            return artifact;
    }
    return NULL;
}

/* Gives the field that has no equal, or NULL. All steps must have the same *alias. */
static const char *convert_step(const json_t *step, char **alias, json_t *steps)
{
    const char *from = json_text(step, "from"), *to = json_text(step, "to");
    const char *path = strchr(from, '/');
    if (from[0] != '@' || !path)
        return "from";
    AUTO_FREE char *own = xstrndup(from + 1, (size_t)(path++ - from - 1));
    if (*alias && !str_eq(*alias, own))
        return "from, which names a second source,";
    str_assign(alias, own);
    const char *pattern = strpbrk(path, "*?[]");
    if (pattern && !(str_eq(pattern, "**") && pattern[-1] == '/'))
        return "from, which is a pattern other than FOLDER/**,";
    if (!str_starts(to, INTO_ARTIFACT))
        return "to";
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)step, key, value)
        if (!str_eq(key, "from") && !str_eq(key, "to") &&
            !(str_eq(key, "strategy") && str_eq(json_string_value(value), "Overwrite")))
            return key;
    json_array_append_new(steps, json_pack("{ssss}", "from", str_or(path, "**"), "to",
                                           str_or(to + strlen(INTO_ARTIFACT), "./")));
    return NULL;
}

json_t *flux_resolve_artifact(Origin *origin, FluxSource *source, const char *field)
{
    const Origin *generator;
    const json_t *artifact = find_artifact(origin->import, *source, &generator), *step;
    if (!artifact) {
        import_note(origin, EFFECT_SKIPPED, field,
                    "no ArtifactGenerator beside it or in a parent's render makes %s/%s",
                    source->namespace, source->name);
        return NULL;
    }
    AUTO_JSON json_t *steps = json_array();
    AUTO_FREE char *alias = NULL;
    size_t i;
    json_array_foreach (json_at(artifact, "copy"), i, step) {
        const char *fault = convert_step(step, &alias, steps);
        if (fault) {
            import_note(origin, EFFECT_SKIPPED, field, "%s: copy[%zu].%s is not carried over",
                        generator->title, i, fault);
            return NULL;
        }
    }
    json_t *reference = json_deep_copy(
        json_find(json_at(generator->object, "spec.sources"), "alias", str_or(alias, "")));
    json_array_append_new(origin->taken, reference);
    json_object_del(reference, "alias");
    return flux_take_source(origin, reference, field, generator->namespace, source) ? TAKE(steps)
                                                                                    : NULL;
}
