#include "nodes/observer/survey.h"

#include "io/loop.h"
#include "kube/informer.h"
#include "kube/list.h"
#include "nodes/spec.h"

static const Resource daemon_sets = {"apps", "v1", "DaemonSet", "daemonsets", true},
                      revisions = {"apps", "v1", "ControllerRevision", "controllerrevisions", true};

static bool look_at_daemons(Kube *kube, const char *namespace, json_t *stale, Err *err)
{
    static const char *const paths[] = {"metadata.generation",
                                        "metadata.labels",
                                        "metadata.ownerReferences",
                                        "metadata.deletionTimestamp",
                                        "spec.updateStrategy",
                                        "spec.nodeName",
                                        "status.observedGeneration",
                                        "status.phase",
                                        "revision",
                                        NULL};
    AUTO_JSON json_t *sets =
        kube_list_cut_down(kube, &(Collection){&daemon_sets, .namespace = namespace}, paths, err);
    bool any = false;
    for (size_t i = 0; i < json_array_size(sets); i++)
        any |= survey_watches_daemon_set(json_array_get(sets, i));
    if (!any)
        return sets;
    /* Pods before revisions, so that no Pod is of a revision newer than those listed. */
    Collection running = {&resource_pods, namespace, .labels = "controller-revision-hash",
                          .fields = "status.phase=Running"};
    AUTO_JSON json_t *pods = kube_list_cut_down(kube, &running, paths, err);
    AUTO_JSON json_t *history =
        pods ? kube_list_cut_down(kube, &(Collection){&revisions, .namespace = namespace}, paths,
                                  err)
             : NULL;
    survey_find_stale_daemons(sets, history, pods, stale);
    return history;
}

static bool look_at_cloud(Cloud *cloud, Survey *survey, Err *err)
{
    AUTO_STRLIST StrList names = {0};
    for (size_t i = 0; i < json_array_size(survey->groups); i++) {
        AUTO_STRLIST StrList own = {0};
        cycle_cloud_groups(json_array_get(survey->groups, i), &own);
        for (size_t j = 0; j < own.count; j++)
            strlist_add(&names, own.items[j]);
    }
    if (cloud_describe(cloud, &names, DESCRIBE_OUT_OF_DATE, &survey->cloud, err))
        return true;
    cloud_groups_free(&survey->cloud);
    survey->cloud_failure = xstrdup(err->text);
    return err->kind != ERR_CANCELLED;
}

bool survey_take(const Surveyor *surveyor, Survey *out, DetectorTimes *times, Err *err)
{
    static const char *const node_paths[] = {"metadata.labels",
                                             "metadata.annotations",
                                             "metadata.creationTimestamp",
                                             "metadata.deletionTimestamp",
                                             "spec.providerID",
                                             NULL};
    static const char *const own_paths[] = {"kind",
                                            "metadata.deletionTimestamp",
                                            "metadata.finalizers",
                                            "metadata.creationTimestamp",
                                            "metadata.annotations",
                                            "spec",
                                            "status",
                                            NULL};
    Kube *kube = surveyor->kube;
    out->stale_daemons = json_object();
    out->groups =
        kube_list_cut_down(kube, &(Collection){.resource = &resource_node_groups}, own_paths, err);
    if (!out->groups && err->status == HTTP_NOT_FOUND)
        return err_set(err, "the cluster has no NodeGroups; run `convoy install --crds-only`");
    if (json_array_size(out->groups) == 0)
        return out->groups;
    /* Requests first: one that ends during the survey must not leave its old nodes looking due. */
    Collection requests = {&resource_cycle_requests, .namespace = surveyor->namespace};
    out->requests = kube_list_cut_down(kube, &requests, own_paths, err);
    if (out->requests)
        out->nodes =
            kube_list_cut_down(kube, &(Collection){.resource = &resource_nodes}, node_paths, err);
    Millis start = clock_steady();
    if (!out->nodes || !look_at_cloud(surveyor->cloud, out, err))
        return false;
    Millis middle = clock_steady();
    for (size_t i = 0; i < surveyor->daemon_namespaces->count; i++)
        if (!look_at_daemons(kube, surveyor->daemon_namespaces->items[i], out->stale_daemons, err))
            return false;
    if (times)
        *times = (DetectorTimes){middle - start, clock_steady() - middle};
    return true;
}

void survey_free(Survey *survey)
{
    json_decref(survey->groups);
    json_decref(survey->nodes);
    json_decref(survey->requests);
    json_decref(survey->stale_daemons);
    cloud_groups_free(&survey->cloud);
    free(survey->cloud_failure);
    *survey = (Survey){0};
}
