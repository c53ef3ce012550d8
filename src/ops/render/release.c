/* One Release's render, from what the World has. */
#include "manifest/object.h"
#include "manifest/values.h"
#include "ops/render/world.h"
#include "render/common/cluster_view.h"
#include "render/common/source_ignore.h"
#include "render/helm/chart.h"
#include "render/inputs/values_from.h"
#include "render/inputs/variables.h"
#include "sync/produce/fleet_file.h"

typedef struct {
    Visit *visit;
    Holders holders;
    SourceFiles files;
    Decryption *decryption;
    bool lacks_keys;
    Variables *variables;
    json_t *values, *project;
    Content content;
    Bundle bundle;
} Job;

static void job_free(Job *job)
{
    bundle_free(&job->bundle);
    content_free(&job->content);
    json_decref(job->values);
    json_decref(job->project);
    variables_free(&job->variables);
    decryption_free(&job->decryption);
    source_files_close(&job->files);
}

static bool get_holder(void *visit, const char *kind, const char *name, json_t **out,
                       Err *err UNUSED)
{
    *out = json_deep_copy(visit_find(visit, kind, NULL, name));
    return true;
}

/* One that is optional and not here may still be in the cluster, so it is noted too. */
static bool has_holder(Visit *visit, const char *kind, const char *name)
{
    return visit_find(visit, kind, NULL, name) ||
           visit_lacks(visit, &(Err){0}, "%s %s/%s", kind,
                       json_text(visit->object, "metadata.namespace"), name);
}

static bool open_decryption(Job *job, Err *err)
{
    World *world = job->visit->world;
    const json_t *spec = json_at(job->visit->object, "spec.content.decryption");
    const json_t *keys = visit_find(job->visit, "Secret", NULL, json_text(spec, "secretRef.name"));
    if (!spec)
        return true;
    job->decryption = world->options->decrypt ? decryption_of_user(&world->secrets)
                      : keys && json_array_size(job->visit->missing) == 0
                          ? decryption_read(spec, &job->holders, &world->secrets, err)
                      : world->options->to_mask ? decryption_for_comparing(&job->lacks_keys)
                                                : decryption_without_keys(&job->lacks_keys);
    return job->decryption || err_wrap(err, "spec.content.decryption");
}

static bool open_variables(Job *job, Err *err)
{
    AUTO_JSON json_t *spec = json_deep_copy(json_at(job->visit->object, "spec.content.postBuild"));
    size_t i;
    json_t *ref;
    json_array_foreach (json_at(spec, "substituteFrom"), i, ref) {
        if (has_holder(job->visit, json_text(ref, "kind"), json_text(ref, "name")))
            continue;
        json_object_set_new(ref, "optional", json_true());
        json_object_set_new(spec, "allowUnset", json_true());
    }
    return !spec ||
           (job->variables =
                variables_read(spec, &job->holders, &job->visit->world->secrets, err)) ||
           err_wrap(err, "spec.content.postBuild");
}

static bool add_values_files(Job *job, json_t *ref, Err *err)
{
    AUTO_JSON json_t *source = json_pack("{sssO}", "type", "gitRepository", "gitRepository", ref);
    AUTO_SOURCE_FILES SourceFiles files = {0};
    if (!source_files_open(job->visit, source, &files, err))
        return false;
    size_t i;
    const json_t *path;
    json_array_foreach (json_at(ref, "paths"), i, path) {
        AUTO_NODE Node file = {0};
        AUTO_BUF Buf text = {0};
        bool found = node_find(files.root, str_or(json_string_value(path), ""), &file, err);
        if (!found && file.missing && json_bool(ref, "optional", false))
            continue;
        AUTO_JSON json_t *values = found && node_read(&file, MANIFEST_MAX_BYTES, &text, err)
                                       ? decrypt_values(job->decryption, file.shown, &text, err)
                                       : NULL;
        if (!values)
            return false;
        if (json_is_object(values))
            json_array_append(job->values, values);
    }
    return true;
}

static bool give_holder(void *found, const char *kind UNUSED, const char *name UNUSED, json_t **out,
                        Err *err UNUSED)
{
    *out = json_deep_copy(found);
    return true;
}

static bool add_cluster_values(Job *job, const json_t *entry, const json_t *ref, Err *err)
{
    const char *kind = json_at(entry, "secret") ? "Secret" : "ConfigMap";
    const char *namespace = json_text(ref, "clusterNamespace"), *name = json_text(ref, "name");
    const json_t *found = visit_find(job->visit, kind, namespace, name);
    if (!found)
        visit_lacks(job->visit, &(Err){0}, "%s %s/%s", kind, namespace, name);
    return !found || values_from_holder(entry, &(Holders){give_holder, (void *)found}, NULL,
                                        &job->visit->world->secrets, job->values, err);
}

static bool add_values(Job *job, const json_t *entry, Err *err)
{
    const char *type = json_text(entry, "type");
    json_t *block = json_object_get(entry, type);
    if (str_eq(type, "gitRepository"))
        return add_values_files(job, block, err);
    if (!str_eq(type, "inline") && json_str(block, "clusterNamespace"))
        return add_cluster_values(job, entry, block, err);
    if (str_eq(type, "configMap") || str_eq(type, "secret"))
        return !has_holder(job->visit, str_eq(type, "secret") ? "Secret" : "ConfigMap",
                           json_text(block, "name")) ||
               values_from_holder(entry, &job->holders, job->decryption,
                                  &job->visit->world->secrets, job->values, err);
    if (!str_eq(type, "inline"))
        json_array_append_new(job->values, helm_values_step(entry));
    else if (json_is_object(block))
        json_array_append(job->values, block);
    return true;
}

static bool read_values(Job *job, Err *err)
{
    size_t i;
    const json_t *entry;
    json_array_foreach (json_at(job->content.spec, "values"), i, entry)
        if (!add_values(job, entry, err))
            return err_wrap(err, "spec.content.%s.values[%zu]", job->content.renderer->type, i);
    return true;
}

static bool read_project(Job *job, Err *err)
{
    const json_t *ref = json_at(job->content.spec, "projectRef");
    return (ref && !json_bool(ref, "optional", false) &&
            !has_holder(job->visit, "ConfigMap", json_text(ref, "name"))) ||
           project_read(job->content.spec, &job->holders, &job->project, err);
}

static json_t *list_objects(void *visit, const Resource *resource, const char *namespace,
                            Err *err UNUSED)
{
    json_t *objects = visit_list(visit, resource->kind, namespace);
    for (size_t i = json_array_size(objects); i-- > 0;)
        if (!object_is(json_array_get(objects, i), resource->group, resource->kind))
            json_array_remove(objects, i);
    return objects;
}

static bool scope_of(void *context UNUSED, const char *group UNUSED, const char *kind UNUSED,
                     KindScope *out, Err *err UNUSED)
{
    *out = SCOPE_EITHER;
    return true;
}

static bool render_chart(void *context, const HelmInput *input, Err *err)
{
    Job *job = context;
    HelmInput offline = *input;
    offline.kube_version = job->visit->world->options->kube_version;
    return helm_render_once(&offline, &job->bundle.render, err);
}

static bool produce(Job *job, Err *err)
{
    Visit *visit = job->visit;
    Content content = job->content;
    DependencyResolver resolver = {visit->world->cache, anonymous_registry, NULL};
    content.root = job->files.root;
    content.checkout = job->files.checkout;
    content.commit = job->files.revision.id;
    content.name = json_text(visit->object, "metadata.name");
    content.release = visit->object;
    content.values = job->values;
    content.decryption = job->decryption;
    content.variables = job->variables;
    content.resolver = &resolver;
    content.project = job->project;
    content.cluster = &(ClusterView){list_objects, scope_of, visit};
    content.schedule = &job->bundle.schedule;
    content.render_in_cluster = render_chart;
    content.context = job;
    job->bundle.namespace = xstrdup(content.namespace);
    if (!fleet_file_read(&content, &job->bundle, err))
        return false;
    content.namespace = job->bundle.namespace;
    return content_render(&content, &job->bundle.render, err) &&
           bundle_follow_apps(NULL, &content, &job->bundle, err);
}

static void describe(const Job *job, json_t *app)
{
    json_set_text(app, "targetNamespace", job->bundle.namespace);
    json_object_set(app, "notes", json_at(job->bundle.nested, "notes"));
    json_t *replaced = json_array(), *original;
    size_t i;
    json_array_foreach (json_at(job->bundle.nested, "originals"), i, original)
        json_array_append(replaced, json_at(original, "object"));
    json_object_set_new(app, "replaced", replaced);
}

bool visit_release(Visit *visit, json_t *app, Err *err)
{
    const json_t *spec = json_at(visit->object, "spec");
    const char *type = json_text(spec, "content.type");
    CLEANUP(job_free)
    Job job = {.visit = visit,
               .holders = {get_holder, visit},
               .values = json_array(),
               .content = content_of_spec(type, json_object_get(json_at(spec, "content"), type))};
    if (!str_eq(job.content.renderer->type, type))
        return err_input(err, "spec.content.type: it is missing or unknown");
    if (!source_files_open(visit, json_at(spec, "source"), &job.files, err))
        return false;
    content_ignore_by_source(&job.content, json_str(job.files.object, "spec.ignore"));
    if (!job.files.checkout)
        json_set_text(app, "checkout", job.files.root);
    bool ok = open_decryption(&job, err) && open_variables(&job, err) && read_values(&job, err) &&
              read_project(&job, err) && produce(&job, err);
    if (job.lacks_keys) {
        visit_lacks(visit, &(Err){0}, "the keys in Secret %s/%s",
                    json_text(visit->object, "metadata.namespace"),
                    json_text(spec, "content.decryption.secretRef.name"));
        json_object_set_new(app, "lacksKeys", json_true());
    }
    if (!ok || json_object_set_new(app, "objects", visit_mutate(visit, &job.bundle, err)) != 0)
        return false;
    describe(&job, app);
    return true;
}
