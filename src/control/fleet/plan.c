/* From a Fleet, its templates and its Clusters to the Releases that it wants. */
#include "control/fleet/fleet.h"

#include "api/names.h"
#include "control/cluster/cluster.h"
#include "control/fleet/stages.h"
#include "kube/selector.h"

enum { MOST_MEMBERS = 100000 };

static const char *name_in(const char *key)
{
    return strchr(key, '/') + 1;
}

/* Without generators a Cluster has one member, whose item is NULL. */
static size_t members_on(const json_t *items, const char *cluster_key)
{
    return items ? json_array_size(json_object_get(items, name_in(cluster_key))) : 1;
}

static bool add_member(const Controller *controller, const json_t *fleet, const Template *template,
                       Member *member, FleetPlan *plan, Err *err)
{
    const Cluster *cluster = cluster_find(controller, member->cluster_key);
    Err problem; /* making the Release finds it again */
    fleet_member_key(fleet, template->object, cluster->facts, member->item, &member->key, &problem);
    member->stage = stage_of_cluster(plan->rollout, cluster->facts);
    if (map_put(&plan->members, member->key, member))
        return err_input(err, "two Releases would get the name %s; rename %s", name_in(member->key),
                         member->item ? "an item, or set the template's releaseMetadata.name"
                                      : "a template or a Cluster");
    AUTO_JSON json_t *release = fleet_release_object(controller, fleet, member, &problem);
    member->spec = digest_parse(json_annotation(release, ANNOTATION_FLEET_SPEC));
    member->error = release ? NULL : xstrdup(problem.text);
    return true;
}

static bool add_lineup(const Controller *controller, const json_t *fleet, const char *template_key,
                       const StrList *clusters, const json_t *items, FleetPlan *plan, Err *err)
{
    Lineup *lineup = &plan->lineups[plan->lineup_count++];
    size_t count = 0;
    for (size_t i = 0; i < clusters->count; i++)
        count += members_on(items, clusters->items[i]);
    *lineup = (Lineup){.template = xstrdup(name_in(template_key)),
                       .members = xcalloc(count, sizeof(Member)),
                       .stages = xcalloc(plan->stage_count, sizeof(Stage))};
    const Template *template = map_get(&controller->templates->objects, template_key);
    for (size_t i = 0; i < clusters->count; i++) {
        const char *cluster = clusters->items[i];
        for (size_t k = 0; k < members_on(items, cluster); k++) {
            Member *member = &lineup->members[lineup->member_count++];
            member->lineup = lineup;
            member->cluster_key = xstrdup(cluster);
            member->item = json_incref(json_array_get(json_object_get(items, name_in(cluster)), k));
            if (!add_member(controller, fleet, template, member, plan, err))
                return false;
        }
    }
    plan->member_count += count;
    return stages_read(plan->rollout, lineup->stages, err);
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

json_t *fleet_selected_clusters(const Controller *controller, const json_t *fleet)
{
    AUTO_STRLIST StrList keys = {0};
    select_keys(controller->clusters, fleet, "spec.clusterSelector", cluster_labels, &keys);
    json_t *clusters = json_array();
    for (size_t i = 0; i < keys.count; i++)
        json_array_append(clusters, cluster_find(controller, keys.items[i])->facts);
    return clusters;
}

bool fleet_plan_make(const Controller *controller, const json_t *fleet, const json_t *items,
                     FleetPlan *out, Err *err)
{
    AUTO_STRLIST StrList clusters = {0};
    AUTO_STRLIST StrList templates = {0};
    select_keys(controller->clusters, fleet, "spec.clusterSelector", cluster_labels, &clusters);
    select_keys(controller->templates, fleet, "spec.templateSelector", template_labels, &templates);
    *out = (FleetPlan){.rollout = json_incref(json_at(fleet, "spec.rollout")),
                       .lineups = xcalloc(templates.count, sizeof(Lineup))};
    out->stage_count = stages_count(out->rollout);
    out->max_failures = stages_max_failures(out->rollout);
    size_t count = 0;
    for (size_t i = 0; i < clusters.count; i++)
        count += members_on(items, clusters.items[i]) * templates.count;
    bool ok = count <= MOST_MEMBERS ||
              err_input(err, "it would have %zu Releases; the limit is %d", count, MOST_MEMBERS);
    for (size_t i = 0; ok && i < templates.count; i++)
        ok = add_lineup(controller, fleet, templates.items[i], &clusters, items, out, err);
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
            json_decref(lineup->members[k].item);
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
