#include "render/nested/nested.h"

#include "manifest/object.h"
#include "render/translate/import.h"

extern const Renderer app_renderer;

bool nested_is_followed(const json_t *release)
{
    return json_bool(release, "spec.nestedApps.follow", false);
}

static json_t *parse_all(const Render *render)
{
    json_t *objects = json_array();
    for (size_t i = 0; i < render->count; i++)
        json_array_append_new(objects, json_loads(render->objects[i].json, JSON_ALLOW_NUL, NULL));
    return objects;
}

static bool scales_one_of(const json_t *object, const StrList *workloads)
{
    return object_is(object, "autoscaling", "HorizontalPodAutoscaler") &&
           strlist_has(workloads, json_text(object, "spec.scaleTargetRef.name"));
}

static json_t *find_originals(const Render *render, const json_t *objects)
{
    AUTO_STRLIST StrList workloads = {0};
    size_t i;
    const json_t *object;
    json_array_foreach (objects, i, object)
        if (runs_old_tool(object))
            strlist_add(&workloads, json_text(object, "metadata.name"));
    json_t *originals = json_array();
    json_array_foreach (objects, i, object) {
        bool left_out = runs_old_tool(object) || scales_one_of(object, &workloads);
        if (!left_out && !import_replaces(object))
            continue;
        AUTO_FREE char *place = str_printable_copy(render->objects[i].place);
        json_array_append_new(originals, json_pack("{sIsssOsb}", "index", (json_int_t)i, "place",
                                                   place, "object", object, "leftOut", left_out));
    }
    return originals;
}

static json_t *run_import(const Nesting *nesting, const Render *render, const json_t *objects,
                          Err *err)
{
    const Content *content = nesting->content;
    const json_t *release = content->release;
    ImportFiles files = {content->root, content->commit};
    ImportRules rules = {.namespace = content->namespace,
                         .forces_namespace = nesting->forces_namespace,
                         .cluster_namespace = str_or(json_str(release, "spec.clusterRef.namespace"),
                                                     json_text(release, "metadata.namespace")),
                         .cluster_name = json_text(release, "spec.clusterRef.name"),
                         .options = json_at(release, "spec.nestedApps"),
                         .parent = release,
                         .content = content,
                         .files = content->renderer == &app_renderer ? &files : NULL};
    Import *import = import_new(&rules);
    bool ok = true;
    for (size_t i = 0; ok && i < render->count; i++) {
        AUTO_FREE char *place = str_printable_copy(render->objects[i].place);
        /* A chart's tests are not deployed. */
        const json_t *object = json_array_get(objects, i);
        ok = object_hook(object) == HOOK_SKIP || import_add(import, object, place, false, err);
    }
    AUTO_JSON json_t *result = ok ? import_run(import) : NULL;
    ok = ok && !import_has_failed(import, err);
    import_free(import);
    return ok ? TAKE(result) : NULL;
}

static bool hold_apps(const Nesting *nesting, json_t *result, Err *err)
{
    const json_t *apps = json_at(result, "apps"), *app;
    size_t i;
    bool any = false;
    json_array_foreach (apps, i, app)
        any |= json_at(app, "message") != NULL;
    if (!any)
        return true;
    nested_find_places(nesting->content->root, json_at(result, "apps"));
    AUTO_RENDER Render last = {0};
    if (nesting->last_render && !nesting->last_render(nesting->context, &last, err))
        return false;
    AUTO_JSON json_t *before = parse_all(&last);
    nested_hold(nesting->content->release, apps, before, json_at(result, "objects"));
    return true;
}

static void note_left_out(const json_t *originals, json_t *notes)
{
    size_t i;
    const json_t *original;
    json_array_foreach (originals, i, original)
        if (json_bool(original, "leftOut", false))
            json_array_append_new(
                notes, json_pack("{sossssss}", "object",
                                 json_sprintf("%s %s", json_text(original, "object.kind"),
                                              json_text(original, "object.metadata.name")),
                                 "field", "", "effect", EFFECT_NOTE, "message",
                                 "left out: it would bring the old tool back"));
}

/* What the parent's events say: each app that is held, and in one line all that is left out. */
static json_t *warnings_of(const json_t *result)
{
    json_t *warnings = json_array(), *each;
    AUTO_BUF Buf left_out = {0};
    size_t i;
    json_array_foreach (json_at(result, "apps"), i, each) {
        AUTO_FREE char *message = nested_hold_message(each);
        if (json_at(each, "message"))
            json_array_append_new(warnings, json_sprintf("not translated: %s", message));
    }
    json_array_foreach (json_at(result, "notes"), i, each)
        if (!*json_text(each, "field") && str_eq(json_str(each, "effect"), EFFECT_NOTE))
            buf_addf(&left_out, "%s%s",
                     left_out.len ? ", " : "left out: ", json_text(each, "object"));
    if (left_out.len)
        json_array_append_new(warnings, json_string(buf_text(&left_out)));
    return warnings;
}

static void remove_originals(Render *render, const json_t *originals)
{
    size_t kept = 0, next = 0;
    for (size_t i = 0; i < render->count; i++) {
        RenderedObject *object = &render->objects[i];
        if (json_int(json_array_get(originals, next), "index", -1) != (int64_t)i) {
            render->objects[kept++] = *object;
            continue;
        }
        next++;
        render->bytes -= strlen(object->json);
        free(object->json);
        free(object->place);
    }
    render->count = kept;
}

/* An empty render is refused, and would keep all that depends on it waiting. */
static json_t *stand_in(const json_t *release)
{
    const char *name = json_text(release, "metadata.name");
    return json_pack("{sssss{soss}s{ss}}", "apiVersion", "v1", "kind", "ConfigMap", "metadata",
                     "name", json_sprintf("convoy-%s", digest_of_text(name).hex), "namespace",
                     json_text(release, "metadata.namespace"), "data", "release", name);
}

static bool add_made(Render *render, const json_t *result, Err *err)
{
    AUTO_JSON json_t *places = json_object();
    size_t i;
    json_t *each;
    json_array_foreach (json_at(result, "apps"), i, each)
        json_object_set(places, json_text(each, "from"), json_at(each, "place"));
    json_array_foreach (json_at(result, "objects"), i, each) {
        const char *from = str_or(json_annotation(each, ANNOTATION_TRANSLATED_FROM), "");
        const char *place = json_string_value(json_object_get(places, from));
        if (!render_add_document(render, each, str_or(place, "spec.nestedApps"), err))
            return false;
    }
    return true;
}

json_t *nested_translate(const Nesting *nesting, Render *render, Err *err)
{
    AUTO_JSON json_t *objects = parse_all(render);
    AUTO_JSON json_t *originals = find_originals(render, objects);
    if (json_array_size(originals) == 0)
        return json_null();
    AUTO_JSON json_t *result = run_import(nesting, render, objects, err);
    if (!result || !hold_apps(nesting, result, err))
        return NULL;
    json_t *made = json_at(result, "objects");
    remove_originals(render, originals);
    if (render->count + json_array_size(made) == 0)
        json_array_append_new(made, stand_in(nesting->content->release));
    if (!add_made(render, result, err))
        return NULL;
    note_left_out(originals, json_at(result, "notes"));
    return json_pack("{sOsIsOsOso}", "originals", originals, "added",
                     (json_int_t)json_array_size(made), "apps", json_at(result, "apps"), "notes",
                     json_at(result, "notes"), "warnings", warnings_of(result));
}

bool nested_undo(Render *render, const json_t *result, Err *err)
{
    const json_t *originals = json_at(result, "originals");
    if (!originals)
        return true;
    size_t kept = render->count - MIN(render->count, (size_t)json_int(result, "added", 0));
    AUTO_RENDER Render whole = {.inputs = render->inputs};
    for (size_t own = 0, next = 0; own < kept || next < json_array_size(originals);) {
        const json_t *original = json_array_get(originals, next);
        if (original && (own == kept || json_int(original, "index", 0) <= (int64_t)whole.count)) {
            next++;
            if (!render_add_document(&whole, json_at(original, "object"),
                                     json_text(original, "place"), err))
                return false;
            continue;
        }
        const RenderedObject *object = &render->objects[own++];
        whole.bytes += strlen(object->json);
        *ARRAY_PUSH(whole.objects, whole.count) =
            (RenderedObject){xstrdup(object->json), xstrdup(object->place), object->shared_crd};
    }
    render_free(render);
    *render = whole;
    whole = (Render){0};
    return true;
}
