#include "control/preview/release.h"

#include "base/log.h"
#include "control/cluster/cluster.h"
#include "control/preview/idle_controller.h"
#include "control/release/release.h"
#include "kube/list.h"

static bool take_listed(void *reconciler, json_t *object)
{
    reconciler_take(reconciler, object);
    return true;
}

static bool take_all(Reconciler *reconciler, const char *namespace, ListFn *take, Err *err)
{
    const Resource *resource = reconciler->ops->resource;
    return kube_list(reconciler->kube, &(Collection){.resource = resource, .namespace = namespace},
                     take, reconciler, NULL, err) ||
           err_wrap(err, "cannot list %s", resource->plural);
}

/* The rules decide no step of a plan, so an account that may not read them still gets one. */
static bool read_settings(Controller *controller, Pass *pass, Err *err)
{
    const json_t *object = pass->object;
    const json_t *assessment = json_at(object, "spec.healthAssessment");
    bool read = (!json_at(assessment, "localRuleSetSelector") ||
                 take_all(controller->local_rule_sets, json_text(object, "metadata.namespace"),
                          take_listed, err)) &&
                (!json_at(assessment, "globalRuleSetSelector") ||
                 take_all(controller->rule_sets, NULL, take_listed, err));
    if ((!read && err->status != HTTP_FORBIDDEN) || !pass_read_settings(pass, controller, err))
        return false;
    pass->policy.health |= !read;
    return true;
}

/* One that does not exist is left for the render to report. */
static bool list_own_source(Release *release, const json_t *object, Err *err)
{
    Reconciler *sources = sources_of_kind(release->managed.controller, release->spec.source_kind);
    const json_t *ref =
        json_object_get(json_at(object, "spec.source"), json_text(object, "spec.source.type"));
    AUTO_JSON json_t *found = NULL;
    if (!idle_fetch_referent(sources, object, ref, &found, err))
        return false;
    if (found) {
        Source *source = (Source *)reconciler_take(sources, found);
        source_want(source, release->managed.key, release_selector(release, object));
        source_list_now(source, found);
    }
    return true;
}

static bool list_repository(void *context, const json_t *ref, Err *err)
{
    const Pass *pass = context;
    Reconciler *repositories = pass->release->managed.controller->git_repositories;
    AUTO_JSON json_t *found = NULL;
    if (!idle_fetch_referent(repositories, pass->object, ref, &found, err))
        return false;
    Source *source = found ? (Source *)reconciler_take(repositories, found) : NULL;
    if (source && !source->tried_at)
        source_list_now(source, found);
    return true;
}

static bool take_registry(void *reconciler, json_t *object)
{
    idle_read_login((Source *)reconciler_take(reconciler, object), object);
    return true;
}

static bool read_sources(const Pass *pass, Err *err)
{
    Release *release = pass->release;
    const json_t *object = pass->object;
    const Controller *controller = release->managed.controller;
    const char *namespace = json_text(object, "metadata.namespace");
    bool ok = list_own_source(release, object, err) &&
              idle_each_file_source(pass, list_repository, (void *)pass, err);
    if (!str_eq(json_str(object, "spec.content.helm.dependencyMode"), "resolve"))
        return ok;
    SOURCE_SETS_EACH (controller, set)
        ok = ok && (!set->kind->serves_charts ||
                    take_all(set->reconciler, namespace, take_registry, err));
    return ok;
}

/* An account that may not read the Cluster gets a plan for its own; if the Release's objects are
 * elsewhere, its inventory says so. */
static Connection *connect_to_cluster(const Release *release, const json_t *object, Err *err)
{
    Controller *controller = release->managed.controller;
    AUTO_JSON json_t *found = NULL;
    if (!idle_fetch_referent(controller->clusters, object, json_at(object, "spec.clusterRef"),
                             &found, err) &&
        err->status != HTTP_FORBIDDEN)
        return NULL;
    Cluster *cluster = found ? (Cluster *)reconciler_take(controller->clusters, found) : NULL;
    if (!cluster || !cluster->remote)
        return own_connection(controller);
    return cluster_connect(cluster, found, err) ? cluster->connection : NULL;
}

static Gate failure(const Err *err)
{
    return gate_stop(err->kind == ERR_INPUT ? REASON_INVALID : REASON_CLUSTER_ERROR, "%s",
                     err->text);
}

/* On Go, release->runs.next is the sync. */
static Gate make_next(Pass *pass, const PreviewOptions *options)
{
    Release *release = pass->release;
    Err err;
    if (options->rollback_to) {
        SyncHost host = release_host(release);
        release_set_next(release,
                         sync_new_stored(release->link.inventory, STORED_ROLLBACK,
                                         options->rollback_to, &pass->policy, &host, &err));
        return release->runs.next ? gate_go() : failure(&err);
    }
    if (json_at(pass->object, "pin"))
        return release_pin(pass);
    Gate placed = release_updates_place(release, pass->object);
    if (placed.answer != GATE_GO)
        return placed;
    if (!read_sources(pass, &err))
        return failure(&err);
    release_trust_listing(release);
    return release_render(pass);
}

static json_t *preview(Controller *controller, json_t *object, const PreviewOptions *options,
                       Gate *gate)
{
    Err err;
    CLEANUP(pass_clear) Pass pass = {.object = object, .rerender = options->rerender};
    if (!read_settings(controller, &pass, &err)) {
        *gate = failure(&err);
        return NULL;
    }
    pass.policy.allow_mass_prune = options->allow_mass_prune;
    Release *release = pass.release = (Release *)reconciler_take(controller->releases, object);
    Connection *connection = connect_to_cluster(release, object, &err);
    if (!connection) {
        *gate = failure(&err);
        return NULL;
    }
    release_open(release, object, connection);
    /* The flags stand in for any request. */
    sync_request_end(&release->state, release->spec.sync_request);
    *gate = make_next(&pass, options);
    bool made = gate->answer == GATE_GO;
    if (made && options->content)
        *options->content = release->render.content;
    json_t *plan = !made                ? NULL
                   : options->manifests ? sync_manifests(release->runs.next)
                                        : sync_preview(release->runs.next, gate, &err);
    if (made && !plan)
        *gate = failure(&err);
    if (json_str(release->outbox.notes, REASON_WARNING))
        log_warn("%s", json_text(release->outbox.notes, REASON_WARNING));
    return plan;
}

json_t *release_preview(Target *target, json_t *object, const PreviewOptions *options, Gate *gate)
{
    if (json_at(object, "metadata.deletionTimestamp")) {
        *gate = gate_stop(REASON_DELETING, "it is being deleted, and will not be synced again");
        return NULL;
    }
    Err err;
    Controller *controller = idle_controller_new(target->kube, options->allow_file_sources, &err);
    if (!controller) {
        *gate = failure(&err);
        return NULL;
    }
    json_t *plan = preview(controller, object, options, gate);
    idle_controller_free(controller);
    return plan;
}
