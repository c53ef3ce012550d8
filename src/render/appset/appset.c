/* From a set's items to its Applications. */
#include "render/appset/run.h"

#include "manifest/yaml/yaml.h"
#include "render/argocd/settings.h"

static void run_free(Run *run)
{
    strlist_free(&run->folders);
    strlist_free(&run->files);
    json_decref(run->secrets);
}

/* A generator's own template wins wherever it is not empty. */
static void override(json_t *template, const json_t *own)
{
    const char *key;
    const json_t *value;
    json_object_foreach ((json_t *)own, key, value) {
        if (json_is_object(value) && json_is_object(json_object_get(template, key)))
            override(json_object_get(template, key), value);
        else if (json_is_object(value) || json_is_true(value) || json_is_number(value) ||
                 json_string_length(value) || json_array_size(value))
            json_object_set_new(template, key, json_deep_copy(value));
    }
}

/* A strategic merge, in which only the finalizers are a list that merges. */
static bool apply_patch(json_t *app, const char *text, Err *err)
{
    AUTO_JSON json_t *patch = yaml_read_one_as_helm("templatePatch", text, strlen(text), err);
    if (!patch || json_is_null(patch))
        return patch != NULL;
    AUTO_FREE char *compact = json_to_text(patch);
    if (!json_is_object(patch) || str_contains(compact, "\"$patch\":"))
        return err_input(err, "templatePatch: must give a mapping, without $patch");
    json_array_extend(json_at(patch, "metadata.finalizers"), json_at(app, "metadata.finalizers"));
    /* It may not move the app to another project. */
    AUTO_FREE char *project = xstrdup(json_str(app, "spec.project"));
    argocd_merge_patch(app, patch);
    json_set_text(json_at(app, "spec"), "project", project);
    return true;
}

static bool add_apps(Run *run, const json_t *entry, const json_t *items, json_t *apps, Err *err)
{
    const json_t *spec = run->set->spec;
    const char *name;
    AUTO_JSON json_t *template = json_deep_copy(json_at(spec, "template"));
    override(template, json_at(appset_generator(entry, &name), "template"));
    AUTO_JSON json_t *both = json_pack("{sOss}", "template", template, "templatePatch",
                                       json_text(spec, "templatePatch"));
    AUTO_JSON json_t *filled = appset_fill(run, both, items, "spec", err);
    size_t i;
    const json_t *each;
    json_array_foreach (filled, i, each) {
        json_t *app = json_at(each, "template");
        if (!apply_patch(app, json_text(each, "templatePatch"), err))
            return false;
        json_set_text(app, "apiVersion", "argoproj.io/v1alpha1");
        json_set_text(app, "kind", "Application");
        /* Whatever the template says, or a set could reach into other namespaces. */
        json_set_text(json_ensure(app, "metadata"), "namespace", run->set->namespace);
        json_array_append(apps, app);
    }
    return filled != NULL;
}

json_t *appset_expand(const AppSet *set, Err *err)
{
    CLEANUP(run_free) Run run = {.set = set, .go = json_bool(set->spec, "goTemplate", false)};
    AUTO_JSON json_t *apps = json_array();
    size_t i;
    const json_t *entry;
    json_array_foreach (json_at(set->spec, "generators"), i, entry) {
        AUTO_JSON json_t *items = appset_items(&run, entry, NULL, err);
        if (!items || !add_apps(&run, entry, items, apps, err)) {
            err_wrap(err, "generators[%zu]", i);
            return NULL;
        }
    }
    return TAKE(apps);
}
