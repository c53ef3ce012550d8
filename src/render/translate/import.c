#include "base/dns.h"
#include "manifest/object.h"
#include "render/translate/work.h"

#define LAST_APPLIED "kubectl.kubernetes.io/last-applied-configuration"

static const struct {
    const char *group;
    const char *kind;                /* NULL for all that are left */
    void (*convert)(Origin *origin); /* NULL for what is no app */
    const char *unused;              /* said of it, unless another has used it */
} kinds[] = {
    {"argoproj.io", "Application", import_application, NULL},
    {"argoproj.io", "ApplicationSet", NULL, "import its Applications from the cluster"},
    {"argoproj.io", "AppProject", NULL, "it has no equal"},
    {"helm.toolkit.fluxcd.io", "HelmRelease", import_helm_release, NULL},
    {"kustomize.toolkit.fluxcd.io", "Kustomization", import_kustomization, NULL},
    {FLUX_SOURCE_GROUP, NULL, NULL, "nothing that was converted uses it"},
    {"notification.toolkit.fluxcd.io", NULL, NULL, "it has no equal"},
    {"image.toolkit.fluxcd.io", NULL, NULL, "it has no equal"},
    {"fleet.cattle.io", "GitRepo", import_git_repo, NULL},
    {"fleet.cattle.io", NULL, NULL, "only GitRepos are converted"},
};

/* Its index in kinds, or their count. */
static size_t kind_of(const json_t *object)
{
    size_t i = 0;
    while (i < COUNT(kinds) &&
           !object_is(object, kinds[i].group, str_or(kinds[i].kind, json_text(object, "kind"))))
        i++;
    return i;
}

Import *import_new(const ImportRules *rules)
{
    Import *import = NEW(Import);
    import->rules = rules;
    import->names = json_object();
    return import;
}

void import_free(Import *import)
{
    for (size_t i = 0; i < import->count; i++) {
        Origin *origin = import->origins[i];
        json_t *const owned[] = {origin->spec, origin->taken, origin->notes, origin->made,
                                 origin->details};
        for (size_t k = 0; k < COUNT(owned); k++)
            json_decref(owned[k]);
        free(origin->needs);
        free(origin->title);
        free(origin->place);
        free(origin);
    }
    free(import->origins);
    map_free(&import->by_name);
    json_decref(import->names);
    free(import);
}

static char *key_of(const char *group, const char *kind, const char *namespace, const char *name)
{
    return xasprintf("%s/%s/%s/%s", group, kind, namespace, name);
}

Origin *import_find(const Import *import, const char *group, const char *kind,
                    const char *namespace, const char *name)
{
    AUTO_FREE char *key = key_of(group, kind, namespace, name);
    return map_get(&import->by_name, key);
}

bool import_add(Import *import, const json_t *object, const char *place, bool for_reference,
                Err *err)
{
    size_t index = kind_of(object);
    if (index == COUNT(kinds))
        return true;
    const char *group = kinds[index].group, *kind = json_text(object, "kind");
    const char *namespace =
        str_or(json_str(object, "metadata.namespace"), import->rules->namespace);
    const char *name = json_text(object, "metadata.name");
    const Origin *earlier = import_find(import, group, kind, namespace, name);
    if (earlier)
        return json_equal(earlier->object, object) ||
               err_input(err,
                         "%s: %s differs from the one at %s; if one patches the other, import what "
                         "'kustomize build' prints",
                         place, earlier->title, earlier->place);
    Origin *origin = *ARRAY_PUSH(import->origins, import->count) = NEW(Origin);
    *origin = (Origin){import,
                       object,
                       group,
                       kind,
                       namespace,
                       name,
                       .title = xasprintf("%s %s/%s", kind, namespace, name),
                       .place = xstrdup(place),
                       .for_reference = for_reference,
                       .spec = json_deep_copy(json_at(object, "spec")) ?: json_object(),
                       .taken = json_array(),
                       .notes = json_array(),
                       .made = json_array()};
    AUTO_FREE char *key = key_of(group, kind, namespace, name);
    map_put(&import->by_name, key, origin);
    return true;
}

/* A copied label could make the old tool take a Release for its own, and prune it. */
static void note_metadata(Origin *origin)
{
    const json_t *metadata = json_at(origin->object, "metadata");
    const json_t *annotations = json_at(metadata, "annotations");
    if (!json_at(metadata, "namespace"))
        import_note(origin, EFFECT_NOTE, "metadata.namespace", "it has none; -n chooses it");
    if (json_object_size(json_at(metadata, "labels")))
        import_note(origin, EFFECT_NOTE, "metadata.labels", "left out");
    if (json_object_size(annotations) > (json_object_get(annotations, LAST_APPLIED) ? 1 : 0))
        import_note(origin, EFFECT_NOTE, "metadata.annotations", "left out");
    if (json_array_size(json_at(metadata, "ownerReferences")))
        import_note(origin, EFFECT_NOTE, "metadata.ownerReferences", "its owner may make it again");
}

static void convert_app(Origin *origin, void (*convert)(Origin *origin))
{
    origin->visited = true;
    if (!is_dns_subdomain(origin->name) || !is_dns_subdomain(origin->namespace))
        import_note(origin, EFFECT_SKIPPED, "metadata", "its name or namespace is not valid");
    else if (json_at(origin->object, "metadata.deletionTimestamp"))
        import_note(origin, EFFECT_SKIPPED, "metadata.deletionTimestamp", "it is being deleted");
    else
        convert(origin);
}

/* Applies what the notes have come to, to the objects that act. */
static void restrain(Origin *origin)
{
    for (size_t i = 0; i < origin->need_count; i++)
        if (origin->needs[i]->skipped)
            import_note(origin, EFFECT_MANUAL, "spec.dependsOn", "%s is not converted",
                        origin->needs[i]->title);
    size_t i;
    json_t *object;
    json_array_foreach (origin->made, i, object) {
        const char *kind = json_text(object, "kind");
        if (origin->manual && str_starts(kind, "Release"))
            import_set(object, "spec.syncPolicy", "automatic", json_false());
        if (origin->suspended && (str_eq(kind, "Release") || str_eq(kind, "Fleet")))
            import_set(object, "spec", "paused", json_true());
    }
}

/* What a Release needs comes before it, so that it starts at once. */
static void gather(const Origin *origin, Map *seen, json_t *objects)
{
    for (int pass = 0; pass < 2; pass++) {
        size_t i;
        json_t *object;
        json_array_foreach (origin->made, i, object) {
            const char *kind = json_text(object, "kind");
            AUTO_FREE char *key = key_of("", kind, json_text(object, "metadata.namespace"),
                                         json_text(object, "metadata.name"));
            bool acts = str_starts(kind, "Release") || str_eq(kind, "Fleet");
            if (acts == (pass == 1) && !map_put(seen, key, object))
                json_array_append(objects, object);
        }
    }
}

static int64_t wave_of(const Origin *origin)
{
    const json_t *release = json_find(origin->made, "kind", "Release");
    return json_int(release, "spec.syncPolicy.waveStrategy.wave", 0);
}

/* Only Releases that exist are waited for, so they must be created in the order of their waves. */
static int by_wave(const void *left, const void *right)
{
    const Origin *a = *(Origin *const *)left, *b = *(Origin *const *)right;
    return wave_of(a) != wave_of(b) ? (wave_of(a) < wave_of(b) ? -1 : 1)
                                    : strcmp(a->title, b->title);
}

static void add_notes(Origin *origin, json_t *notes)
{
    if (!origin->visited && !origin->for_reference)
        import_note(origin, EFFECT_NOTE, "", "left out: %s", kinds[kind_of(origin->object)].unused);
    if (origin->visited && !origin->skipped)
        note_metadata(origin);
    size_t i;
    json_t *note;
    json_array_foreach (origin->notes, i, note)
        if (!origin->skipped || str_eq(json_str(note, "effect"), EFFECT_SKIPPED))
            json_array_append(notes, note);
}

json_t *import_run(Import *import)
{
    for (size_t i = 0; i < import->count; i++) {
        Origin *origin = import->origins[i];
        void (*convert)(Origin *) = kinds[kind_of(origin->object)].convert;
        if (convert)
            convert_app(origin, convert);
    }
    if (import->count)
        qsort(import->origins, import->count, sizeof(Origin *), by_wave);
    json_t *objects = json_array(), *notes = json_array();
    AUTO_MAP Map seen = {0};
    int converted = 0, manual = 0, skipped = 0;
    for (size_t i = 0; i < import->count; i++) {
        Origin *origin = import->origins[i];
        bool is_app = kinds[kind_of(origin->object)].convert;
        if (is_app && !origin->skipped) {
            restrain(origin);
            gather(origin, &seen, objects);
            converted++;
            manual += origin->manual;
        }
        skipped += is_app && origin->skipped;
        add_notes(origin, notes);
    }
    return json_pack("{sososisisi}", "objects", objects, "notes", notes, "converted", converted,
                     "manual", manual, "skipped", skipped);
}
