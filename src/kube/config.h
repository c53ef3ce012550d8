/* Where a cluster is and who we are to it: kubeconfig as kubectl reads it, or a Pod's account. */
#pragma once

#include "base/json.h"
#include "base/str.h"
#include "base/time.h"

/* kubectl's connection flags. Zero is "none given". */
typedef struct {
    const char *kubeconfig, *context, *cluster, *user, *namespace;
    const char *server, *tls_server_name, *certificate_authority;
    const char *client_certificate, *client_key, *token, *username, *password;
    const char *as, *as_uid;
    StrList as_groups;
    const char *request_timeout;
    bool insecure_skip_tls_verify, disable_compression;
} KubeFlags;

/* Owns its strings; absent ones are NULL. */
typedef struct {
    char *server;    /* with a scheme, without a final slash; may have a path */
    char *namespace; /* never NULL */
    char *ca_pem, *tls_server_name, *proxy_url;
    bool insecure, disable_compression;
    bool sets_clock;        /* clock_now follows this server; never so for a stored kubeconfig */
    Millis probe_after;     /* how long a connection may be silent before it is probed; 0 for the
                               default */
    Millis request_timeout; /* 0 for the default */
    char *cert_pem, *key_pem, *cert_file, *key_file;
    char *token, *token_file, *username, *password;
    json_t *exec;                /* the user's exec stanza, with its command resolved */
    json_t *exec_cluster_config; /* the cluster's extension for exec plugins */
    StrList impersonation;       /* whole header lines */
} KubeConfig;

/* Errors are ERR_INPUT and name the file and field. */
bool kube_config_load(const KubeFlags *flags, KubeConfig *out, Err *err);
/* A kubeconfig that is stored in the cluster, at its current context; `where` names it in errors,
 * and server (optional) replaces its address. Nothing comes from the environment. Unless trusted,
 * exec plugins and paths of files are refused, as they would act with the controller's own rights.
 */
bool kube_config_parse(const char *where, const char *text, const char *server, bool trusted,
                       KubeConfig *out, Err *err);
void kube_config_free(KubeConfig *config);
