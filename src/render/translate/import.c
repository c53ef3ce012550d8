#include "base/dns.h"
#include "manifest/check/own_schema.h"
#include "render/translate/work.h"

enum { MOST_ORIGINS = 100000 };
#define LARGEST_OBJECT MIB

Import *import_new(const ImportRules *rules)
{
    Import *import = NEW(Import);
    import->rules = rules;
    import->names = json_object();
    import->references = json_array();
    return import;
}

void import_free(Import *import)
{
    for (size_t i = 0; i < import->count; i++) {
        Origin *origin = import->origins[i];
        json_t *const owned[] = {origin->spec, origin->taken, origin->notes, origin->made};
        for (size_t k = 0; k < COUNT(owned); k++)
            json_decref(owned[k]);
        free(origin->title);
        free(origin->place);
        free(origin);
    }
    free(import->origins);
    map_free(&import->by_name);
    json_decref(import->names);
    free(import->failure);
    json_decref(import->cluster);
    json_decref(import->references);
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

static const char *namespace_of(const Import *import, const json_t *object, bool is_rendered)
{
    const char *own = json_str(object, "metadata.namespace");
    return is_rendered && import->rules->forces_namespace ? import->rules->namespace
                                                          : str_or(own, import->rules->namespace);
}

static Origin *find_namesake(const Import *import, const json_t *object, bool is_rendered)
{
    return import_find(import, import_kind_of(object)->group, json_text(object, "kind"),
                       namespace_of(import, object, is_rendered),
                       json_text(object, "metadata.name"));
}

static Origin *add_origin(Import *import, const json_t *object, const char *place, bool is_rendered)
{
    const ImportKind *row = import_kind_of(object);
    const char *kind = json_text(object, "kind"), *name = json_text(object, "metadata.name");
    const char *namespace = namespace_of(import, object, is_rendered);
    Origin *origin = *ARRAY_PUSH(import->origins, import->count) = NEW(Origin);
    *origin = (Origin){.import = import,
                       .row = row,
                       .object = object,
                       .group = row->group,
                       .kind = kind,
                       .namespace = namespace,
                       .name = name,
                       .title = xasprintf("%s %s/%s", kind, namespace, name),
                       .place = xstrdup(place),
                       .spec = json_deep_copy(json_at(object, "spec")) ?: json_object(),
                       .taken = json_pack("[O]", object),
                       .notes = json_array(),
                       .made = json_array()};
    AUTO_FREE char *key = key_of(row->group, kind, namespace, name);
    map_put(&import->by_name, key, origin);
    return origin;
}

bool import_add(Import *import, const json_t *object, const char *place, bool for_reference,
                Err *err)
{
    if (!import_kind_of(object))
        return true;
    Origin *earlier = find_namesake(import, object, !for_reference);
    if (!earlier)
        add_origin(import, object, place, !for_reference)->for_reference = for_reference;
    else if (for_reference || json_equal(earlier->object, object))
        return true;
    else if (import->rules->parent)
        import_note(earlier, EFFECT_SKIPPED, "metadata.name", "the one at %s has it too", place);
    else
        return err_input(err,
                         "%s: %s differs from the one at %s; if one patches the other, import what "
                         "'kustomize build' prints",
                         place, earlier->title, earlier->place);
    return true;
}

void import_generate(Origin *generator, json_t *object)
{
    Import *import = generator->import;
    json_array_append_new(generator->taken, object);
    if (!json_at(object, "metadata.namespace"))
        import_set(object, "metadata", "namespace", json_string(generator->namespace));
    const Origin *earlier = find_namesake(import, object, false);
    if (import->count >= MOST_ORIGINS)
        import_note(generator, EFFECT_SKIPPED, "spec", "it gives over %d apps", MOST_ORIGINS);
    else if (earlier && earlier->generator)
        import_note(generator, EFFECT_SKIPPED, "spec", "%s is generated twice", earlier->title);
    else if (earlier && !earlier->for_reference)
        import_note(generator, EFFECT_NOTE, "spec", "the %s at %s is used", earlier->title,
                    earlier->place);
    else
        add_origin(import, object, generator->place, false)->generator = generator;
}

void import_visit(Origin *origin)
{
    if (origin->visited || !origin->row->convert)
        return;
    origin->visited = true;
    import_leave_out(origin);
    if (!is_dns_subdomain(origin->name) || !is_dns_label(origin->namespace))
        import_note(origin, EFFECT_SKIPPED, "metadata", "its name or namespace is not valid");
    else if (json_at(origin->object, "metadata.deletionTimestamp"))
        import_note(origin, EFFECT_SKIPPED, "metadata.deletionTimestamp", "it is being deleted");
    else if (!origin->skipped)
        origin->row->convert(origin);
}

/* One Cluster serves all, as a parent gives its own to the apps in it and that cannot be changed.
 * It stands where the old tool keeps its roots. */
static json_t *local_cluster(const Import *import)
{
    static const char *const usual[] = {"argocd", "fleet-local", "flux-system"};
    const char *home = NULL;
    for (size_t i = 0; i < import->count; i++) {
        const Origin *origin = import->origins[i];
        const char *each = origin->namespace;
        if (!origin->row->convert || origin->for_reference || !is_dns_label(each))
            continue;
        if (!home || (STR_IN(each, usual) != STR_IN(home, usual) ? STR_IN(each, usual)
                                                                 : strcmp(each, home) < 0))
            home = each;
    }
    return json_pack("{sssss{ssss}s{ss}}", "apiVersion", CORE_API, "kind", "Cluster", "metadata",
                     "name", "local", "namespace", str_or(home, import->rules->namespace), "spec",
                     "connectionMode", "inCluster");
}

static void collect_references(Import *import)
{
    size_t i;
    const json_t *inherited;
    json_array_foreach (json_at(import->rules->options, "references"), i, inherited)
        import_add(import, inherited, "spec.nestedApps.references", true, &(Err){0});
    for (i = 0; i < import->count; i++) {
        const Origin *origin = import->origins[i];
        bool is_inherited = str_eq(origin->place, "spec.nestedApps.references");
        json_t *reference = !origin->row->reference ? NULL
                            : is_inherited          ? json_deep_copy(origin->object)
                                                    : origin->row->reference(origin->object);
        if (!reference)
            continue;
        json_set_text(reference, "apiVersion", json_str(origin->object, "apiVersion"));
        json_set_text(reference, "kind", origin->kind);
        import_set(reference, "metadata", "name", json_string(origin->name));
        import_set(reference, "metadata", "namespace", json_string(origin->namespace));
        json_array_append_new(import->references, reference);
    }
}

/* Both are held. If the newer won, it would take the Release of the other, and prune its objects.
 */
static void hold_namesakes(const Import *import)
{
    AUTO_MAP Map by_release = {0};
    for (size_t i = 0; i < import->count; i++) {
        Origin *origin = import->origins[i];
        AUTO_FREE char *name = import_release_name(origin->kind, origin->name);
        AUTO_FREE char *key = key_of("", "", origin->namespace, name);
        Origin *other = import_is_app(origin->object) ? map_put(&by_release, key, origin) : NULL;
        if (!other)
            continue;
        import_note(origin, EFFECT_SKIPPED, "metadata.name", "%s has it too", other->title);
        import_note(other, EFFECT_SKIPPED, "metadata.name", "%s has it too", origin->title);
    }
}

/* What a generator has given is no better than the generator. */
static bool is_abandoned(const Origin *origin)
{
    const Origin *generator = origin->generator;
    return generator && (generator->skipped || generator->manual || is_abandoned(generator));
}

/* One object that the API server refuses would stop all that is beside it. */
static void check_made(Origin *origin)
{
    size_t i;
    const json_t *object;
    json_array_foreach (origin->made, i, object) {
        Err err;
        AUTO_FREE char *text = json_to_text(object);
        if (strlen(text) > LARGEST_OBJECT)
            import_note(origin, EFFECT_SKIPPED, "spec", "its %s would be over 1 MiB",
                        json_text(object, "kind"));
        else if (!own_schema_check(object, &err))
            import_note(origin, EFFECT_SKIPPED, "spec", "its %s would be invalid: %s",
                        json_text(object, "kind"), err.text);
    }
}

/* What a Release needs comes before it, so that it starts at once. */
static void gather(const Origin *origin, bool actors, Map *seen, json_t *objects)
{
    size_t i;
    json_t *object;
    json_array_foreach (origin->made, i, object) {
        const char *kind = json_text(object, "kind");
        AUTO_FREE char *key = key_of("", kind, json_text(object, "metadata.namespace"),
                                     json_text(object, "metadata.name"));
        bool acts = str_starts(kind, "Release") || str_eq(kind, "Fleet");
        if (acts == actors && !map_put(seen, key, object))
            json_array_append(objects, object);
    }
}

static void add_notes(Origin *origin, json_t *notes)
{
    if (!origin->visited && !origin->for_reference && origin->row->unused)
        import_note(origin, EFFECT_NOTE, "", "left out: %s", origin->row->unused);
    size_t i;
    json_t *note;
    json_array_foreach (origin->notes, i, note)
        if (!origin->skipped || !str_eq(json_str(note, "effect"), EFFECT_NOTE))
            json_array_append(notes, note);
}

static json_t *describe(const Origin *origin)
{
    const json_t *cause = json_find(origin->notes, "effect", EFFECT_SKIPPED)
                              ?: json_find(origin->notes, "effect", EFFECT_MANUAL);
    bool is_app = import_is_app(origin->object);
    AUTO_FREE char *from = import_lineage(origin);
    AUTO_FREE char *name =
        is_app ? import_release_name(origin->kind, origin->name) : xstrdup(origin->name);
    return json_pack("{sssssssbs{ss*ssss}sO*sO*}", "object", origin->title, "from", from, "place",
                     origin->place, "isApp", is_app, "becomes", "kind", origin->row->becomes,
                     "namespace", origin->namespace, "name", name, "field", json_at(cause, "field"),
                     "message", json_at(cause, "message"));
}

static int by_title(const void *left, const void *right)
{
    return strcmp((*(Origin *const *)left)->title, (*(Origin *const *)right)->title);
}

json_t *import_run(Import *import)
{
    if (!import->rules->cluster_name)
        import->cluster = local_cluster(import);
    collect_references(import);
    /* So that no result depends on the order of files. */
    if (import->count)
        qsort(import->origins, import->count, sizeof(Origin *), by_title);
    hold_namesakes(import);
    for (size_t i = 0; i < import->count; i++)
        if (!import->origins[i]->for_reference && !is_abandoned(import->origins[i]))
            import_visit(import->origins[i]);
    json_t *objects = json_array(), *notes = json_array(), *apps = json_array();
    AUTO_JSON json_t *actors = json_array();
    AUTO_MAP Map seen = {0};
    int converted = 0, manual = 0, skipped = 0;
    for (size_t i = 0; i < import->count; i++) {
        Origin *origin = import->origins[i];
        if (is_abandoned(origin))
            continue;
        origin->skipped |= origin->manual && import->rules->parent;
        if (origin->visited && !origin->skipped) {
            import_inherit(origin);
            check_made(origin);
        }
        if (origin->visited && !origin->skipped) {
            gather(origin, false, &seen, objects);
            gather(origin, true, &seen, actors);
        }
        if (origin->visited)
            json_array_append_new(apps, describe(origin));
        if (origin->visited && import_is_app(origin->object)) {
            converted += !origin->skipped;
            manual += !origin->skipped && origin->manual;
            skipped += origin->skipped;
        }
        add_notes(origin, notes);
    }
    json_array_extend(objects, actors);
    return json_pack("{sosososisisi}", "objects", objects, "notes", notes, "apps", apps,
                     "converted", converted, "manual", manual, "skipped", skipped);
}
