#include "control/cluster/identity.h"

#include "base/digest.h"
#include "io/loop.h"

#define ANNOTATION_CONFIRMED "convoy.kumodo.io/confirmed-identity"

static const char *identity_name(const json_t *identity)
{
    return json_str(identity, "uid") ?: json_text(identity, "endpointDigest");
}

static bool uids_compare(const json_t *known, const json_t *seen)
{
    return json_str(known, "uid") && json_str(seen, "uid");
}

json_t *identity_accept(const json_t *known, const json_t *seen, const char *confirmed)
{
    const char *field = uids_compare(known, seen) ? "uid" : "endpointDigest";
    if (known && str_eq(json_str(known, field), json_str(seen, field)))
        return json_deep_copy(json_str(seen, "uid") ? seen : known);
    return !known || str_eq(confirmed, identity_name(seen)) ? json_deep_copy(seen) : NULL;
}

/* Clusters behind one gateway share a CA, and differ in a path or a server name. */
static Digest endpoint_digest(const KubeConfig *config)
{
    Digest digest = digest_of_text(config->server);
    digest_add_text(&digest, str_or(config->tls_server_name, ""));
    digest_add_text(&digest, str_or(config->ca_pem, ""));
    return digest;
}

bool identity_check(Kube *kube, const json_t *cluster, json_t **identity, bool *changed, Err *err)
{
    if (json_at(cluster, "status.identity")) {
        json_decref(*identity);
        *identity = json_deep_copy(json_at(cluster, "status.identity"));
    }
    Millis asked_at = clock_steady();
    AUTO_FREE char *uid = NULL;
    if (!kube_cluster_uid(kube, &uid, err))
        return false;
    AUTO_JSON json_t *seen = json_pack("{s:s*,s:s}", "uid", uid, "endpointDigest",
                                       endpoint_digest(kube_config(kube)).hex);
    json_t *accepted =
        identity_accept(*identity, seen, json_annotation(cluster, ANNOTATION_CONFIRMED));
    *changed = !accepted;
    if (*changed)
        return err_set(
            err,
            "%s. If that is meant, run: kubectl annotate --overwrite -n %s "
            "clusters.core.convoy.kumodo.io/%s " ANNOTATION_CONFIRMED "=%s",
            uids_compare(*identity, seen)
                ? "the Cluster's kubeconfig leads to another cluster than before"
                : "the Cluster's address or CA has changed, and without the right to get the "
                  "namespace kube-system it cannot be told from another cluster",
            json_text(cluster, "metadata.namespace"), json_text(cluster, "metadata.name"),
            identity_name(seen));
    json_decref(*identity);
    *identity = accepted;
    kube_expect_uid(kube, uid, asked_at);
    return true;
}
