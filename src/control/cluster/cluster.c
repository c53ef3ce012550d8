#include "control/cluster/cluster.h"

#include "api/names.h"
#include "base/codec.h"
#include "base/log.h"
#include "control/cluster/identity.h"
#include "control/runtime/publish.h"
#include "control/runtime/tenants.h"
#include "gate/schedule/window.h"
#include "io/loop.h"
#include "io/zones.h"
#include "sync/store/in_use.h"

#define CHECK_EVERY (10 * MINUTE)
#define CHECK_TIMEOUT (10 * SECOND)
#define LONGEST_RETRY (30 * SECOND)
#define LEAST_BETWEEN_CHECKS (2 * SECOND)
#define SUSPICIOUS_SILENCE (5 * SECOND)
#define PLACEMENT_RETRY ((Millis)50)
#define SECRET_REF "spec.agentless.auth.kubeconfig.secretRef"

Connection *own_connection(const Controller *controller)
{
    return ((const Clusters *)controller->clusters->shared)->own;
}

Cluster *cluster_find(const Controller *controller, const char *key)
{
    return map_get(&controller->clusters->objects, key);
}

void cluster_doubt(Cluster *cluster)
{
    Millis soon = cluster->checked_at + LEAST_BETWEEN_CHECKS;
    if (!cluster->remote || !cluster->reachable || cluster->check_due <= soon)
        return;
    cluster->check_due = soon;
    managed_wake(&cluster->managed);
}

void cluster_note_long_step(Cluster *cluster, Connection *connection, Millis lasted)
{
    Kube *kube = connection_kube(connection);
    if (!cluster->remote || connection == own_connection(cluster->managed.controller) ||
        MIN(lasted, kube_silent_for(kube)) < SUSPICIOUS_SILENCE)
        return;
    if (connection == cluster->connection)
        cluster_doubt(cluster);
    else
        kube_suspend(kube);
}

bool cluster_is_untried(const Cluster *cluster)
{
    return !cluster->reachable && !cluster->trouble;
}

void cluster_recheck(Cluster *cluster)
{
    /* The change may be the cure, and must not wait for a probe to time out. */
    if (cluster->probing && !cluster->reachable)
        kube_reconnect(connection_kube(cluster->connection));
    managed_wake(&cluster->managed);
}

static bool has_news(const Cluster *cluster)
{
    return cluster->edited || cluster->secret_newest > cluster->secret_read;
}

static json_t *facts_of(const json_t *object)
{
    return json_pack(
        "{s:{s:s,s:s,s:O*},s:{s:O*}}", "metadata", "name", json_text(object, "metadata.name"),
        "namespace", json_text(object, "metadata.namespace"), "labels",
        json_at(object, "metadata.labels"), "spec", "metadata", json_at(object, "spec.metadata"));
}

static void cluster_changed(Managed *managed, const json_t *object)
{
    Cluster *cluster = (Cluster *)managed;
    AUTO_JSON json_t *before = TAKE(cluster->facts);
    bool was_deleting = cluster->deleting;
    cluster->facts = facts_of(object);
    cluster->deleting = managed->deleting;
    if (!json_equal(before, cluster->facts) || was_deleting != cluster->deleting)
        managed_notify(managed, NOTICE_CONTENT);
    if (!object)
        return;
    cluster->remote = str_eq(json_str(object, "spec.connectionMode"), "agentless");
    free(cluster->secret_key);
    cluster->secret_key = cluster->remote
                              ? xasprintf("%s/%s", json_text(object, "metadata.namespace"),
                                          json_text(object, SECRET_REF ".name"))
                              : NULL;
    cluster->paused = json_bool(object, "spec.paused", false);
    cluster->keeps_workloads =
        cluster->deleting && str_eq(json_str(object, "spec.deletionPolicy.workloads"), "keep");
    cluster->abandons = cluster->deleting &&
                        str_eq(json_str(object, "spec.deletionPolicy.onUnreachable"), "abandon");
    str_assign(&cluster->pause_reason, json_annotation(object, ANNOTATION_PAUSE_REASON));
    json_decref(cluster->schedule);
    cluster->schedule = json_incref(json_at(object, "spec.deploymentSchedule"));
    cluster->edited = true;
    cluster_recheck(cluster);
    if (!cluster->remote && !cluster->connection) {
        cluster->connection = connection_ref(own_connection(managed->controller));
        cluster->reachable = true;
    }
}

static void cluster_seen(Managed *managed, const json_t *object)
{
    Cluster *cluster = (Cluster *)managed;
    Placement placement = placement_of(managed->controller, object);
    if (placement.shard != cluster->placement.shard ||
        placement.settled != cluster->placement.settled)
        shards_note_move(managed->controller);
    cluster->placement = placement;
    if (!placement.settled)
        managed_wake(managed);
}

static size_t cluster_shard(const Managed *managed)
{
    return ((const Cluster *)managed)->placement.shard;
}

/* The later ones are those of Cluster API and Flux. */
static const char *usual_key(const json_t *data)
{
    static const char *const keys[] = {"kubeconfig", "value", "value.yaml"};
    for (size_t i = 0; i < COUNT(keys); i++)
        if (json_object_get(data, keys[i]))
            return keys[i];
    return keys[0];
}

static bool read_kubeconfig(Cluster *cluster, const json_t *object, const char *where, Buf *out,
                            Err *err)
{
    AUTO_JSON json_t *secret = NULL;
    if (!kube_read(cluster->managed.controller->kube, &resource_secrets,
                   json_text(object, "metadata.namespace"), json_text(object, SECRET_REF ".name"),
                   NULL, &secret, err))
        return err_wrap(err, "%s", where);
    cluster->secret_read = MAX(cluster->secret_read, object_version(secret));
    cluster->secret_in_use = !secret || secret_is_in_use(secret) || json_is_being_deleted(secret);
    const char *key = json_str(object, SECRET_REF ".key") ?: usual_key(json_at(secret, "data"));
    const char *encoded = json_string_value(json_object_get(json_at(secret, "data"), key));
    return (encoded && base64_decode(encoded, out)) ||
           err_input(err, SECRET_REF ": %s %s%s", where, secret ? "has no key " : "does not exist",
                     secret ? key : "");
}

/* Makes a new connection if the credentials have changed. */
static bool use_credentials(Cluster *cluster, const json_t *object, Err *err)
{
    Controller *controller = cluster->managed.controller;
    const char *namespace = json_text(object, "metadata.namespace");
    AUTO_FREE char *where =
        xasprintf("Secret %s/%s", namespace, json_text(object, SECRET_REF ".name"));
    AUTO_BUF Buf text = {0};
    if (!read_kubeconfig(cluster, object, where, &text, err))
        return false;
    const char *server = json_str(object, "spec.agentless.server");
    Digest credentials = digest_of(text.data, text.len);
    digest_add_text(&credentials, server);
    if (digest_eq(&credentials, &cluster->credentials))
        return true;
    KubeConfig config = {0};
    if (!kube_config_parse(where, buf_text(&text), server, controller->trusts_kubeconfigs, &config,
                           err))
        return false;
    cluster->server = digest_of_text(config.server);
    Connection *old = cluster->connection;
    cluster->connection =
        connection_to_remote_cluster(cluster->managed.key, &config, controller->kube,
                                     controller->watches ? LIVE_NAMESPACES : LIVE_SNAPSHOT);
    cluster->credentials = credentials;
    cluster->reachable = false;
    cluster->reason = NULL;
    cluster->failures = 0;
    free(TAKE(cluster->trouble));
    connection_unref(old);
    return true;
}

static bool identify(Cluster *cluster, const json_t *object, Err *err)
{
    return identity_check(connection_kube(cluster->connection), object, &cluster->identity,
                          &cluster->is_another, err);
}

bool cluster_connect(Cluster *cluster, const json_t *object, Err *err)
{
    return use_credentials(cluster, object, err) && identify(cluster, object, err);
}

/* /version is open to anyone, so /api is what shows that the credentials are good. */
static bool probe(Cluster *cluster, Err *err)
{
    Kube *kube = connection_kube(cluster->connection);
    KubeRequest request = {.path = "/api", .timeout = CHECK_TIMEOUT, .urgent = true, .once = true};
    if (cluster->remote && !kube_do(kube, &request, err)) {
        if (err->status || !cluster->reachable)
            return false;
        /* The connection may be dead while the cluster is not. */
        kube_reconnect(kube);
        if (!kube_do(kube, &request, err))
            return false;
    }
    request.path = "/version";
    AUTO_JSON json_t *version = kube_call(kube, &request, err);
    if (version)
        str_assign(&cluster->version, json_str(version, "gitVersion"));
    return version != NULL;
}

static bool reach(Cluster *cluster, const json_t *object, Err *err)
{
    if (!cluster->remote)
        return probe(cluster, err);
    cluster_secrets_follow(cluster, json_text(object, "metadata.namespace"),
                           json_text(object, SECRET_REF ".name"));
    bool ok = use_credentials(cluster, object, err);
    Err unheld; /* the next check tries again */
    if (ok && !cluster->secret_in_use) {
        if (!cluster_secrets_hold(cluster, &unheld) && !task_cancelled())
            log_warn("%s", unheld.text);
        /* Or our own finalizer would pass for new credentials, and abort the probe. */
        ok = cluster_connect(cluster, object, err);
    }
    /* A fault of the controller's own cluster must not break syncs that are under way. */
    if (!ok && err->kind != ERR_INPUT)
        return false;
    cluster->probing = ok;
    ok = ok && probe(cluster, err) && identify(cluster, object, err);
    cluster->probing = false;
    /* Requests that hang would keep their Releases, and those their workers. */
    if (cluster->connection)
        (ok ? kube_resume : kube_suspend)(connection_kube(cluster->connection));
    return ok;
}

static void check(Cluster *cluster, const json_t *object)
{
    cluster->edited = cluster->is_another = false;
    cluster->secret_read = MAX(cluster->secret_read, cluster->secret_newest);
    Err err;
    bool ok = reach(cluster, object, &err);
    if (task_cancelled() || (!ok && has_news(cluster)))
        return;
    cluster->failures = ok ? 0 : cluster->failures + 1;
    cluster->checked_at = clock_steady();
    cluster->check_due =
        cluster->checked_at + (ok ? backoff_delay(1, CHECK_EVERY, CHECK_EVERY)
                                  : backoff_delay(cluster->failures, 500, LONGEST_RETRY));
    const char *reason =
        ok                    ? NULL
        : cluster->is_another ? REASON_IDENTITY_CHANGED
        : err.kind == ERR_INPUT || err.status == HTTP_UNAUTHORIZED || err.status == HTTP_FORBIDDEN
            ? REASON_INVALID_CREDENTIALS
            : REASON_UNREACHABLE;
    /* The first words of an outage stand, as libcurl's differ at each try. */
    bool is_outage = !ok && err.kind != ERR_INPUT && !cluster->is_another;
    if (str_eq(reason, cluster->reason) &&
        (ok ? cluster->reachable : is_outage || str_eq(err.text, cluster->trouble)))
        return;
    cluster->reason = reason;
    cluster->reachable = ok || !cluster->remote;
    str_assign(&cluster->trouble, ok ? NULL : err.text);
    managed_notify(&cluster->managed, NOTICE_STATE);
}

/* Fills in what the deletion waits for, or leaves message empty. */
static bool wind_up(Cluster *cluster, const json_t *object, char message[MESSAGE_SIZE], Err *err)
{
    size_t count = 0;
    AUTO_FREE Managed **releases = NULL;
    REFERRERS_EACH (&cluster->managed, user)
        if (referrer_is_allowed(user, &cluster->managed, json_at(object, "spec.allowedNamespaces")))
            *ARRAY_PUSH(releases, count) = user->from;
    managed_sort(releases, count);
    if (count == 0)
        return true;
    bool cascades = str_eq(json_str(object, "spec.deletionPolicy.releases"), "cascade") ||
                    json_bool(object, "spec.deletionPolicy.pruneReleases", false);
    message_format(message, "deletion waits for %zu Release%s, such as %s%s", count,
                   str_plural(count), releases[0]->key,
                   cascades ? "" : "; delete them, or set deletionPolicy.releases to cascade");
    size_t left = 0;
    for (size_t i = 0; cascades && i < count; i++)
        if (!releases[i]->deleting)
            releases[left++] = releases[i];
    return managed_delete_all(releases, left, err);
}

static bool publish(Cluster *cluster, json_t *object, const char *deletion, Err *err)
{
    Err invalid;
    bool valid = !cluster->schedule || schedule_check(cluster->schedule, zone_load, &invalid) ||
                 err_wrap(&invalid, "spec.deploymentSchedule");
    const char *reason = *deletion         ? REASON_DELETING
                         : cluster->reason ? cluster->reason
                         : valid           ? NULL
                                           : REASON_INVALID_SCHEDULE;
    char message[MESSAGE_SIZE];
    message_format(message, "%s",
                   *deletion         ? deletion
                   : cluster->reason ? cluster->trouble
                   : valid           ? "the API server answers"
                                     : invalid.text);
    const char *before = json_str(json_condition(object, "Ready"), "reason");
    bool news = !str_eq(str_or(before, REASON_CONNECTED), str_or(reason, REASON_CONNECTED));
    AUTO_JSON json_t *status = status_new(object);
    json_set_text(status, "kubernetesVersion",
                  str_or(cluster->version, json_str(object, "status.kubernetesVersion")));
    json_object_set(status, "identity", cluster->identity ?: json_at(object, "status.identity"));
    cluster->owes_placement =
        !placement_write(cluster->managed.controller, object, cluster->server.hex, status);
    status_add_condition(status, object, "Ready", reason ? CONDITION_FALSE : CONDITION_TRUE,
                         str_or(reason, REASON_CONNECTED), message);
    if (!managed_write_status(&cluster->managed, object, status, err))
        return false;
    if (news)
        managed_event(&cluster->managed, object, str_or(reason, REASON_CONNECTED), message);
    return true;
}

static Millis cluster_reconcile(Managed *managed, json_t *object)
{
    Cluster *cluster = (Cluster *)managed;
    Err err;
    char deletion[MESSAGE_SIZE] = "";
    bool ok = !cluster->deleting || wind_up(cluster, object, deletion, &err);
    if (cluster->deleting && !*deletion)
        return cluster_secrets_release(cluster, &err) &&
                       managed_set_finalizer(managed, object, false, &err)
                   ? NEVER
                   : clock_now() + SECOND;
    if (!cluster->deleting)
        ok = managed_set_finalizer(managed, object, true, &err);
    if (has_news(cluster) || clock_steady() >= cluster->check_due)
        check(cluster, object);
    if (cluster_is_untried(cluster))
        return NEVER; /* what cut the check short has woken it again */
    ok = publish(cluster, object, deletion, &err) && ok;
    if (ok && cluster->owes_placement)
        return clock_now() + PLACEMENT_RETRY;
    return clock_now() +
           MIN(cluster->check_due - clock_steady(), ok ? CHECK_EVERY : LEAST_BETWEEN_CHECKS);
}

static void cluster_clear(Managed *managed)
{
    Cluster *cluster = (Cluster *)managed;
    cluster_secrets_unfollow(cluster);
    connection_unref(cluster->connection);
    json_decref(cluster->schedule);
    json_decref(cluster->facts);
    json_decref(cluster->identity);
    free(cluster->pause_reason);
    free(cluster->secret_key);
    free(cluster->trouble);
    free(cluster->version);
}

static void clusters_open(Reconciler *kind)
{
    ((Clusters *)kind->shared)->own = connection_to_own_cluster(
        kind->kube, kind->controller->watches ? LIVE_CLUSTER : LIVE_SNAPSHOT);
}

static void clusters_close(Reconciler *kind)
{
    cluster_secrets_stop(kind->shared);
    connection_unref(((Clusters *)kind->shared)->own);
}

/* A cluster that does not answer holds its worker for CHECK_TIMEOUT. */
const KindOps cluster_ops = {.resource = &resource_clusters,
                             .size = sizeof(Cluster),
                             .shared_size = sizeof(Clusters),
                             .workers = 512,
                             .open = clusters_open,
                             .close = clusters_close,
                             .changed = cluster_changed,
                             .seen = cluster_seen,
                             .shard = cluster_shard,
                             .reconcile = cluster_reconcile,
                             .clear = cluster_clear};
