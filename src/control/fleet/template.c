/* From a ReleaseTemplate, a Cluster and an item to one Release. */
#include "control/fleet/template.h"

#include "api/names.h"
#include "base/dns.h"
#include "control/cluster/cluster.h"
#include "control/fleet/fleet.h"
#include "kube/selector.h"
#include "manifest/template.h"

enum { LONGEST_NAME = 200 };

static const char *name_in(const char *key)
{
    return strchr(key, '/') + 1;
}

static char *default_key(const json_t *fleet, const json_t *template, const json_t *cluster,
                         const json_t *item)
{
    const char *part = json_text(item, "name");
    AUTO_FREE char *name = xasprintf("%s-%s-%s%s%s", json_text(fleet, "metadata.name"),
                                     json_text(template, "metadata.name"), part, *part ? "-" : "",
                                     json_text(cluster, "metadata.name"));
    const char *namespace = json_text(fleet, "metadata.namespace");
    if (strlen(name) <= LONGEST_NAME)
        return xasprintf("%s/%s", namespace, name);
    return xasprintf("%s/%.*s%.12s", namespace, LONGEST_NAME - 12, name, digest_of_text(name).hex);
}

bool fleet_member_key(const json_t *fleet, const json_t *template, const json_t *cluster,
                      const json_t *item, char **key, Err *err)
{
    const json_t *wanted = json_at(template, "releaseMetadata.name");
    AUTO_JSON json_t *filled =
        wanted ? template_fill_item(wanted, cluster, json_at(item, "item"), err) : NULL;
    const char *name = str_or(json_string_value(filled), "");
    bool fits = is_dns_subdomain(name) && strlen(name) <= LONGEST_NAME;
    *key = fits ? xasprintf("%s/%s", json_text(fleet, "metadata.namespace"), name)
                : default_key(fleet, template, cluster, item);
    if (filled && !fits)
        err_input(err, "\"%s\" is not a name of up to %d lowercase letters, digits, - and .", name,
                  LONGEST_NAME);
    return !wanted || fits || err_wrap(err, "releaseMetadata.name");
}

static const json_t *template_named(const void *context, const json_t *fleet, const char *name)
{
    const Controller *controller = context;
    AUTO_FREE char *key = xasprintf("%s/%s", json_text(fleet, "metadata.namespace"), name);
    const Template *template = map_get(&controller->templates->objects, key);
    return template ? template->object : NULL;
}

/* A name in spec.dependsOn that is a template's becomes that of the sibling. */
static bool name_siblings(const ReleaseParts *parts, json_t *release, Err *err)
{
    const json_t *fleet = parts->fleet;
    size_t i;
    json_t *entry;
    json_array_foreach (json_at(release, "spec.dependsOn"), i, entry) {
        const json_t *sibling =
            parts->template_named(parts->context, fleet, json_text(entry, "name"));
        if (!sibling || json_at(entry, "namespace") ||
            !selector_matches(json_at(fleet, "spec.templateSelector"),
                              json_at(sibling, "metadata.labels")))
            continue;
        AUTO_FREE char *key = NULL;
        if (!fleet_member_key(fleet, sibling, parts->cluster, parts->item, &key, err))
            return err_wrap(err, "spec.dependsOn[%zu]", i);
        json_set_text(entry, "name", name_in(key));
    }
    return true;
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
    return json_pack("{s:O*,s:o,s:O*,s:O*}", "releaseMetadata",
                     json_at(template, "releaseMetadata"), "spec", spec, "mutations",
                     json_array_size(mutations) ? mutations : NULL, "lifecycle",
                     json_at(template, "lifecycle"));
}

static void set_label(json_t *object, const char *key, const char *name)
{
    if (strlen(name) <= 63)
        json_set_text(json_ensure(object, "metadata.labels"), key, name);
}

json_t *fleet_release_of(const ReleaseParts *parts, Err *err)
{
    const json_t *fleet = parts->fleet, *template = parts->template;
    const char *template_name = json_text(template, "metadata.name");
    const char *cluster_name = json_text(parts->cluster, "metadata.name");
    AUTO_JSON json_t *combined = combine(fleet, template);
    AUTO_FREE char *key = NULL;
    json_t *release =
        template_fill_item(combined, parts->cluster, json_at(parts->item, "item"), err);
    if (!release || !fleet_member_key(fleet, template, parts->cluster, parts->item, &key, err) ||
        !name_siblings(parts, release, err)) {
        json_decref(release);
        const char *item = json_text(parts->item, "name");
        err_wrap(err, "ReleaseTemplate %s for Cluster %s%s%s", template_name, cluster_name,
                 *item ? " and item " : "", item);
        return NULL;
    }
    json_set_text(json_ensure(release, "spec.clusterRef"), "name", cluster_name);
    json_set_text(release, "apiVersion", json_text(fleet, "apiVersion"));
    json_set_text(release, "kind", resource_releases.kind);
    json_object_set_new(release, "metadata",
                        json_pack("{s:s,s:[{s:s,s:s,s:s,s:s,s:b}]}", "name",
                                  name_in(parts->key ?: key), "ownerReferences", "apiVersion",
                                  json_text(fleet, "apiVersion"), "kind", resource_fleets.kind,
                                  "name", json_text(fleet, "metadata.name"), "uid",
                                  json_text(fleet, "metadata.uid"), "controller", true));
    json_object_update_missing(json_at(release, "metadata"), json_at(release, "releaseMetadata"));
    json_object_del(release, "releaseMetadata");
    if (parts->item)
        json_object_set_new(json_ensure(release, "metadata.annotations"), ANNOTATION_GENERATOR,
                            json_sprintf("%d", (int)json_int(parts->item, "generator", 0)));
    set_label(release, LABEL_FLEET, json_text(fleet, "metadata.name"));
    set_label(release, LABEL_TEMPLATE, template_name);
    set_label(release, LABEL_CLUSTER, cluster_name);
    AUTO_FREE char *text = json_to_text(release);
    json_set_text(json_ensure(release, "metadata.annotations"), ANNOTATION_FLEET_SPEC,
                  digest_of_text(text).hex);
    return release;
}

json_t *fleet_release_object(const Controller *controller, const json_t *fleet,
                             const Member *member, Err *err)
{
    const Lineup *lineup = member->lineup;
    const json_t *template = template_named(controller, fleet, lineup->template);
    const Cluster *cluster = cluster_find(controller, member->cluster_key);
    if (!template || !cluster) {
        err_set(err, "its %s is gone", template ? "Cluster" : "ReleaseTemplate");
        return NULL;
    }
    return fleet_release_of(&(ReleaseParts){fleet, template, cluster->facts, member->item,
                                            template_named, controller, member->key},
                            err);
}
