#include "sync/produce/chart.h"

#include "io/task.h"
#include "manifest/check/normalize.h"
#include "render/helm/chart.h"
#include "render/nested/nested.h"
#include "source/files/trail.h"
#include "sync/produce/chart_proxy.h"
#include "sync/produce/random_values.h"
#include "sync/store/store.h"

typedef struct {
    Inventory *inventory;
    HelmInput input;
    Digest inputs;
    HelmChart chart;   /* opened when it is first needed */
    ChartProxy *proxy; /* likewise */
    bool without_secrets;
} Job;

static void job_free(Job *job)
{
    chart_proxy_stop(&job->proxy);
    helm_chart_close(&job->chart);
}

static bool open_chart(Job *job, Err *err)
{
    return job->chart.dir || helm_chart_open(&job->input, &job->chart, err);
}

/* A chart may quote what it looked up, and so may a message about what it rendered. */
static bool blame_run(const Job *job, Err *err)
{
    if (chart_proxy_failure(job->proxy))
        *err = *chart_proxy_failure(job->proxy);
    CLEANUP(redactor_free) Redactor secrets = {0};
    chart_proxy_secrets(job->proxy, NULL, &secrets);
    redactor_apply(&secrets, err->text);
    return false;
}

static bool has_looked_up(void *context)
{
    const Job *job = context;
    AUTO_JSON json_t *notes = chart_proxy_notes(job->proxy);
    return json_array_size(notes) > 0 || chart_proxy_failure(job->proxy);
}

static bool run_helm(Job *job, const ChartFacts *facts, Render *out, Err *err)
{
    AUTO_STRLIST StrList api_versions = {0};
    chart_proxy_api_versions(job->proxy, &api_versions);
    HelmInput input = job->input;
    if (job->chart.traits.cluster && !(input.api_server = chart_proxy_listen(job->proxy, err)))
        return false;
    input.kube_version = chart_proxy_kube_version(job->proxy);
    input.api_versions = &api_versions;
    input.upgrade = facts->upgrade;
    input.revision = facts->revision;
    chart_proxy_begin_run(job->proxy);
    render_free(out);
    return (helm_chart_render(&job->chart, &input, out, err) && !chart_proxy_failure(job->proxy)) ||
           blame_run(job, err);
}

/* `helm install` makes the CRDs in crds/ before it renders, so the chart sees their kinds. Which
 * subcharts are turned on shows only in the result, which then takes a second run. */
static bool render_with(Job *job, const ChartFacts *facts, Render *out, Err *err)
{
    if (!open_chart(job, err) ||
        !(job->proxy =
              job->proxy ?: chart_proxy_start(job->inventory->target, &job->inventory->owner, err)))
        return false;
    if (job->without_secrets)
        chart_proxy_hide_secrets(job->proxy);
    bool sees_crds = !facts->upgrade && job->chart.traits.cluster;
    AUTO_RENDER Render crds = {0};
    if (sees_crds)
        helm_chart_crds(&job->chart, &crds);
    chart_proxy_expect(job->proxy, &crds);
    render_free(&crds);
    return run_helm(job, facts, out, err) &&
           (!sees_crds || !chart_proxy_expect(job->proxy, out) || run_helm(job, facts, out, err));
}

static void note_own_lookups(json_t *notes, const Render *render, const char *namespace)
{
    AUTO_MAP Map rendered = {0};
    for (size_t i = 0; notes && i < render->count; i++) {
        AUTO_JSON json_t *object =
            render->objects[i].shared_crd ? NULL : json_loads(render->objects[i].json, 0, NULL);
        AUTO_FREE char *group = api_version_group(json_text(object, "apiVersion"));
        const char *homes[] = {str_or(json_str(object, "metadata.namespace"), namespace), ""};
        for (size_t k = 0; object && k < COUNT(homes); k++) {
            AUTO_FREE ObjectId *id = object_id_new(group, json_text(object, "kind"), homes[k],
                                                   json_text(object, "metadata.name"));
            map_put(&rendered, id->key, notes);
        }
    }
    size_t i;
    json_t *note;
    json_array_foreach (notes, i, note) {
        AUTO_FREE ObjectId *id = object_id_of_json(note);
        if (*id->name && map_get(&rendered, id->key))
            lookup_set_own(note);
    }
}

/* Of the last run of helm. */
static void take_lookups(const Job *job, Bundle *out)
{
    json_decref(out->chart.lookups);
    out->chart.lookups = chart_proxy_notes(job->proxy);
    note_own_lookups(out->chart.lookups, &out->render, out->namespace);
}

/* revision is 0 for the next one. */
static bool render_anew(Job *job, uint32_t revision, Bundle *out, Err *err)
{
    const Inventory *inventory = job->inventory;
    AUTO_FREE char *name = helm_release_name(job->input.release_name);
    uint32_t helms = 0;
    if (!open_chart(job, err) ||
        (job->chart.traits.history &&
         !helm_recorded_revision(inventory->target->kube, out->namespace, name, &helms, err)))
        return false;
    const Record *record = &inventory->record;
    bool here = !inventory_is_elsewhere(inventory);
    /* Before revisions were recorded, every render had the first. */
    uint32_t ours = here ? record->chart_revision ?: record->run.number > 0 : 0;
    out->chart.revision = revision ?: MAX(ours, helms) + 1;
    out->chart.upgrade = (here && record->installed) || helms;
    if (!render_with(job, &out->chart, &out->render, err))
        return false;
    if (job->chart.traits.history && !ours && !helms) {
        if (!helm_evident_revision(inventory, &out->render, out->namespace, name, &helms, err))
            return false;
        out->chart = (ChartFacts){.revision = helms + 1, .upgrade = helms > 0};
        if (helms && !render_with(job, &out->chart, &out->render, err))
            return false;
    }
    take_lookups(job, out);
    chart_proxy_secrets(job->proxy, &out->render, &out->secrets);
    return true;
}

/* Helm, or Flux, would have left the release as it is, so a takeover gives it no new passwords. */
static bool keep_helms_random_values(Job *job, Bundle *out, Err *err)
{
    const Inventory *inventory = job->inventory;
    if (!job->chart.traits.random || inventory->record.run.applied_at ||
        inventory->record.history_count)
        return true;
    AUTO_JSON json_t *deployed = NULL;
    if (!helm_deployed_objects(inventory->target->kube, &job->chart, &job->input,
                               inventory->namespace, &deployed, err))
        return false;
    if (!deployed)
        return true;
    /* In another second, so that what `now` gives counts as random too. */
    if (!task_sleep(SECOND))
        return err_cancelled(err);
    AUTO_RENDER Render twin = {0};
    if (!render_with(job, &out->chart, &twin, err))
        return false;
    random_values_keep(&out->render, &twin, deployed);
    return true;
}

static const Run *newest_sync(const Record *record)
{
    for (size_t age = 0; age <= record->history_count; age++)
        if (record_run(record, age)->kind == RUN_SYNC)
            return record_run(record, age);
    return NULL;
}

static bool is_rejected(const Job *job)
{
    const Record *record = &job->inventory->record;
    const Run *synced = newest_sync(record);
    return synced && digest_eq(&synced->id, &record->rejected) &&
           digest_eq(&synced->inputs, &job->inputs);
}

/* The stored render of these inputs. *latest tells whether no other inputs have been synced since.
 */
static bool find_stored(const Job *job, Bundle *out, bool *latest, Err *err)
{
    const Record *record = &job->inventory->record;
    const Run *synced = newest_sync(record), *run = NULL;
    for (size_t age = record->history_count + 1; age-- > 0;)
        if (digest_eq(&record_run(record, age)->inputs, &job->inputs))
            run = record_run(record, age);
    if (!run || record->run.state == RUN_REMOVING)
        return true;
    *latest = run == synced || run == &record->run;
    /* After a rollback of what a changed lookup gave, it is still that which the chart offers. */
    if (synced && synced != run && digest_eq(&synced->inputs, &job->inputs)) {
        if (!inventory_load_bundle(job->inventory, synced, out, err))
            return false;
        if (out->chart.lookups)
            return true;
        bundle_free(out);
    }
    return inventory_load_bundle(job->inventory, run, out, err);
}

/* A change to what was looked up counts only if it changes the result. Otherwise each heartbeat of
 * a Node would give a new revision, and new random values. */
static bool lookups_matter(Job *job, Bundle *stored, bool *matter, Err *err)
{
    const Inventory *inventory = job->inventory;
    LookupChange change;
    if (!lookups_compare(&(LookupReader){inventory->target->kube, .owner = &inventory->owner},
                         stored->chart.lookups, &change, err))
        return false;
    *matter = false;
    if (change == LOOKUP_SAME)
        return true;
    AUTO_RENDER Render fresh = {0};
    AUTO_RENDER Render twin = {0};
    if (!render_with(job, &stored->chart, &fresh, err))
        return false;
    *matter = render_differs(&stored->render, &fresh, NULL);
    if (*matter && change == LOOKUP_TOUCHED) {
        /* In another second, so that what `now` gives counts as random too. */
        if (!task_sleep(SECOND))
            return err_cancelled(err);
        if (!render_with(job, &stored->chart, &twin, err))
            return false;
        *matter = render_differs(&stored->render, &fresh, &twin);
    }
    take_lookups(job, stored);
    return true;
}

static bool would_be_undone(const Job *job, const Bundle *stored, const json_t *note, bool *out,
                            Err *err)
{
    const Inventory *inventory = job->inventory;
    AUTO_JSON json_t *without_others = json_deep_copy(note);
    json_object_del(without_others, "others");
    for (size_t i = 0; i < stored->render.count && !*out; i++) {
        AUTO_JSON json_t *object = json_loads(stored->render.objects[i].json, 0, NULL);
        if (str_eq(json_str(object, "kind"), json_str(note, "kind")) &&
            str_eq(json_str(object, "metadata.name"), json_str(note, "name")) &&
            object_normalize(object, err) &&
            !lookup_would_undo(&(LookupReader){inventory->target->kube, .owner = &inventory->owner},
                               without_others, object, out, err))
            return false;
    }
    return true;
}

/* A render that was stored without its lookups stays, unless it would write over someone's change
 * to an object that its chart looks up. Only helm can tell which those are. */
static bool learn_lookups(Job *job, Bundle *stored, bool *matter, Err *err)
{
    ChartFacts facts = {.revision = 1, .upgrade = job->inventory->record.installed};
    AUTO_RENDER Render unused = {0};
    *matter = false;
    if (!open_chart(job, err))
        return false;
    if (!job->chart.traits.lookup)
        return true;
    if (!render_with(job, &facts, &unused, err))
        return err->kind == ERR_INPUT || err->status == HTTP_FORBIDDEN;
    stored->chart = facts;
    take_lookups(job, stored);
    size_t i;
    const json_t *note;
    json_array_foreach (stored->chart.lookups, i, note)
        if (lookup_is_own(note) && !would_be_undone(job, stored, note, matter, err))
            return false;
    return true;
}

static bool is_outdated(Job *job, Bundle *stored, bool latest, bool *outdated, Err *err)
{
    if (latest)
        return (stored->chart.revision ? lookups_matter : learn_lookups)(job, stored, outdated,
                                                                         err);
    /* Going back to earlier inputs gives their random values again, unless the chart can tell. */
    bool ok = open_chart(job, err);
    *outdated = job->chart.traits.history || job->chart.traits.lookup;
    return ok;
}

bool chart_produce(void *context, const HelmInput *input, Err *err)
{
    const ChartTarget *target = context;
    Inventory *inventory = target->inventory;
    Bundle *out = target->out;
    CLEANUP(job_free)
    Job job = {.inventory = inventory,
               .input = *input,
               .without_secrets = target->rerender.without_secrets};
    AUTO_BUNDLE Bundle stored = {0};
    bool latest = false;
    if (!helm_input_digest(input, &job.inputs, err) || !inventory_load(inventory, err) ||
        !find_stored(&job, &stored, &latest, err) ||
        !nested_undo(&stored.render, stored.nested, err))
        return false;
    bool outdated = !stored.revision;
    bool stays_rejected = target->rerender.unasked && latest && is_rejected(&job);
    if (!outdated && !stays_rejected && !is_outdated(&job, &stored, latest, &outdated, err))
        return false;
    if (outdated || target->rerender.always) {
        /* The inputs are also the same where a kill came before their render was stored. */
        uint32_t revision = !latest            ? 0
                            : !stored.revision ? inventory->record.chart_revision
                            : outdated         ? 0
                                               : MAX(stored.chart.revision, 1);
        /* Only here: the other runs are to find out what differs from one to the next. */
        job.input.has_looked_up = target->rerender.always ? NULL : has_looked_up;
        job.input.context = &job;
        if (!render_anew(&job, revision, out, err))
            return false;
        job.input.has_looked_up = NULL;
        if (!target->rerender.always && !keep_helms_random_values(&job, out, err))
            return false;
    } else {
        out->render = stored.render;
        out->chart = stored.chart;
        redactor_add_all(&out->secrets, &stored.secrets);
        stored.render = (Render){0};
        stored.chart = (ChartFacts){0};
    }
    out->render.inputs = job.inputs;
    return true;
}

bool chart_ask_cluster(void *context, Capabilities *out, Err *err)
{
    trail_doubt();
    Inventory *inventory = ((const ChartTarget *)context)->inventory;
    CLEANUP(chart_proxy_stop)
    ChartProxy *proxy = chart_proxy_start(inventory->target, &inventory->owner, err);
    if (!proxy)
        return false;
    out->kube_version = xstrdup(chart_proxy_kube_version(proxy));
    chart_proxy_api_versions(proxy, &out->api_versions);
    return true;
}
