/* From a Fleet, its templates and its Clusters to the Releases that it wants. */
#include "control/fleet/fleet.h"

#include "api/names.h"
#include "control/cluster/cluster.h"
#include "kube/selector.h"
#include "manifest/template.h"

/* Of the stage of the Clusters that no stage selects. */
#define LAST_STAGE "rest"
enum { LONGEST_NAME = 200, MOST_MEMBERS = 100000 };

static const char *name_in(const char *key)
{
    return strchr(key, '/') + 1;
}

static char *member_key(const json_t *fleet, const char *template, const char *cluster_key)
{
    AUTO_FREE char *name =
        xasprintf("%s-%s-%s", json_text(fleet, "metadata.name"), template, name_in(cluster_key));
    const char *namespace = json_text(fleet, "metadata.namespace");
    if (strlen(name) <= LONGEST_NAME)
        return xasprintf("%s/%s", namespace, name);
    return xasprintf("%s/%.*s%.12s", namespace, LONGEST_NAME - 12, name, digest_of_text(name).hex);
}

/* A block of the template stands in place of the Fleet's whole default. */
static json_t *combine(const json_t *fleet, const json_t *template)
{
    static const char *const defaults[] = {"syncPolicy",        "healthAssessment", "failurePolicy",
                                           "retentionPolicy",   "deletionPolicy",   "schedule",
                                           "serviceAccountName"};
    json_t *spec = json_copy(json_at(template, "spec"));
    for (size_t i = 0; i < COUNT(defaults); i++)
        if (!json_at(spec, defaults[i]) && json_at(json_at(fleet, "spec"), defaults[i]))
            json_object_set(spec, defaults[i], json_at(json_at(fleet, "spec"), defaults[i]));
    /* The Fleet's come last, so they have the last word. */
    AUTO_JSON json_t *mutations = json_array();
    json_array_extend(mutations, json_at(template, "mutations"));
    json_array_extend(mutations, json_at(fleet, "spec.commonMutations"));
    return json_pack("{s:o,s:O*,s:O*}", "spec", spec, "mutations",
                     json_array_size(mutations) ? mutations : NULL, "lifecycle",
                     json_at(template, "lifecycle"));
}

static void set_label(json_t *object, const char *key, const char *name)
{
    if (strlen(name) <= 63)
        json_set_text(json_ensure(object, "metadata.labels"), key, name);
}

json_t *fleet_release_object(const Controller *controller, const json_t *fleet,
                             const Member *member, Err *err)
{
    const Lineup *lineup = member->lineup;
    AUTO_FREE char *template_key =
        xasprintf("%s/%s", json_text(fleet, "metadata.namespace"), lineup->template);
    const Template *template = map_get(&controller->templates->objects, template_key);
    const Cluster *cluster = cluster_find(controller, member->cluster_key);
    if (!template || !cluster) {
        err_set(err, "its %s is gone", template ? "Cluster" : "ReleaseTemplate");
        return NULL;
    }
    AUTO_JSON json_t *combined = combine(fleet, template->object);
    json_t *release = template_fill(combined, cluster->facts, err);
    if (!release) {
        err_wrap(err, "ReleaseTemplate %s for Cluster %s", lineup->template,
                 name_in(member->cluster_key));
        return NULL;
    }
    json_set_text(json_ensure(release, "spec.clusterRef"), "name", name_in(member->cluster_key));
    json_set_text(release, "apiVersion", json_text(fleet, "apiVersion"));
    json_set_text(release, "kind", resource_releases.kind);
    json_object_set_new(release, "metadata",
                        json_pack("{s:s,s:[{s:s,s:s,s:s,s:s,s:b}]}", "name", name_in(member->key),
                                  "ownerReferences", "apiVersion", json_text(fleet, "apiVersion"),
                                  "kind", resource_fleets.kind, "name",
                                  json_text(fleet, "metadata.name"), "uid",
                                  json_text(fleet, "metadata.uid"), "controller", true));
    set_label(release, LABEL_FLEET, json_text(fleet, "metadata.name"));
    set_label(release, LABEL_TEMPLATE, lineup->template);
    set_label(release, LABEL_CLUSTER, name_in(member->cluster_key));
    AUTO_FREE char *text = json_to_text(release);
    json_set_text(json_ensure(release, "metadata.annotations"), ANNOTATION_FLEET_SPEC,
                  digest_of_text(text).hex);
    return release;
}

static const json_t *listed_stages(const FleetPlan *plan)
{
    return str_eq(json_str(plan->rollout, "strategy"), "staged") ? json_at(plan->rollout, "stages")
                                                                 : NULL;
}

static size_t stage_of(const FleetPlan *plan, const Cluster *cluster)
{
    size_t i;
    const json_t *stage;
    json_array_foreach (listed_stages(plan), i, stage) {
        const json_t *selector = json_at(stage, "clusterSelector");
        if (!selector || selector_matches(selector, json_at(cluster->facts, "metadata.labels")))
            return i;
    }
    return plan->stage_count - 1;
}

static bool read_stages(const FleetPlan *plan, Stage *stages, Err *err)
{
    size_t i;
    const json_t *stage;
    stages[plan->stage_count - 1].name = listed_stages(plan) ? LAST_STAGE : "all";
    json_array_foreach (listed_stages(plan), i, stage) {
        stages[i].name = json_text(stage, "name");
        stages[i].max_concurrent = (size_t)json_int(stage, "maxConcurrent", 0);
        if (!duration_at(stage, "soak", 0, &stages[i].soak, err))
            return err_wrap(err, "spec.rollout.stages[%zu]", i);
    }
    return true;
}

static bool add_lineup(const Controller *controller, const json_t *fleet, const char *template_key,
                       const StrList *clusters, FleetPlan *plan, Err *err)
{
    Lineup *lineup = &plan->lineups[plan->lineup_count++];
    *lineup = (Lineup){.template = xstrdup(name_in(template_key)),
                       .members = xcalloc(clusters->count, sizeof(Member)),
                       .stages = xcalloc(plan->stage_count, sizeof(Stage))};
    for (size_t i = 0; i < clusters->count; i++) {
        Member *member = &lineup->members[lineup->member_count++];
        member->lineup = lineup;
        member->cluster_key = xstrdup(clusters->items[i]);
        member->key = member_key(fleet, lineup->template, member->cluster_key);
        member->stage = stage_of(plan, cluster_find(controller, member->cluster_key));
        if (map_put(&plan->members, member->key, member))
            return err_input(err,
                             "two pairs of a template and a Cluster give the name %s; rename one",
                             name_in(member->key));
        Err problem;
        AUTO_JSON json_t *release = fleet_release_object(controller, fleet, member, &problem);
        member->spec = digest_parse(json_annotation(release, ANNOTATION_FLEET_SPEC));
        member->error = release ? NULL : xstrdup(problem.text);
    }
    plan->member_count += clusters->count;
    return read_stages(plan, lineup->stages, err);
}

static const json_t *cluster_labels(const Managed *managed)
{
    return json_at(((const Cluster *)managed)->facts, "metadata.labels");
}

static const json_t *template_labels(const Managed *managed)
{
    return json_at(((const Template *)managed)->object, "metadata.labels");
}

static void select_keys(const Reconciler *kind, const json_t *fleet, const char *field,
                        const json_t *(*labels_of)(const Managed *), StrList *out)
{
    AUTO_FREE char *prefix = xasprintf("%s/", json_text(fleet, "metadata.namespace"));
    MAP_EACH (&kind->objects, slot)
        if (str_starts(slot->key, prefix) &&
            selector_matches(json_at(fleet, field), labels_of(slot->value)))
            strlist_add(out, slot->key);
    strlist_sort(out);
}

bool fleet_plan_make(const Controller *controller, const json_t *fleet, FleetPlan *out, Err *err)
{
    AUTO_STRLIST StrList clusters = {0};
    AUTO_STRLIST StrList templates = {0};
    select_keys(controller->clusters, fleet, "spec.clusterSelector", cluster_labels, &clusters);
    select_keys(controller->templates, fleet, "spec.templateSelector", template_labels, &templates);
    *out = (FleetPlan){.rollout = json_incref(json_at(fleet, "spec.rollout")),
                       .lineups = xcalloc(templates.count, sizeof(Lineup))};
    out->stage_count = json_array_size(listed_stages(out)) + 1;
    int64_t budget = json_int(out->rollout, "maxFailures", listed_stages(out) ? 0 : -1);
    out->max_failures = budget < 0 ? SIZE_MAX : (size_t)budget;
    bool ok = clusters.count * templates.count <= MOST_MEMBERS ||
              err_input(err, "it would have %zu Releases; the limit is %d",
                        clusters.count * templates.count, MOST_MEMBERS);
    for (size_t i = 0; ok && i < templates.count; i++)
        ok = add_lineup(controller, fleet, templates.items[i], &clusters, out, err);
    if (!ok)
        fleet_plan_clear(out);
    return ok;
}

void fleet_plan_clear(FleetPlan *plan)
{
    for (size_t i = 0; i < plan->lineup_count; i++) {
        Lineup *lineup = &plan->lineups[i];
        for (size_t k = 0; k < lineup->member_count; k++) {
            free(lineup->members[k].key);
            free(lineup->members[k].cluster_key);
            free(lineup->members[k].error);
        }
        free(lineup->template);
        free(lineup->members);
        free(lineup->stages);
    }
    free(plan->lineups);
    map_free(&plan->members);
    json_decref(plan->rollout);
    *plan = (FleetPlan){0};
}
