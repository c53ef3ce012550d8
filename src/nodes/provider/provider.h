/* What a provider implements, and what providers share. Private to this folder. */
#pragma once

#include "io/http.h"
#include "nodes/provider/cloud.h"

/* As in cloud.h, but no list is empty or has an item twice. */
typedef struct {
    bool (*describe)(Cloud *cloud, const StrList *names, CloudDetail detail, CloudGroups *out,
                     Err *err);
    bool (*existing)(Cloud *cloud, const StrList *ids, StrList *existing, Err *err);
    bool (*add_capacity)(Cloud *cloud, const char *group, const StrList *ids, Err *err);
    bool (*retire)(Cloud *cloud, const StrList *ids, Err *err);
    bool (*take_back)(Cloud *cloud, const char *group, const StrList *ids, Err *err);
    bool (*withdraw)(Cloud *cloud, const char *group, const StrList *ids, Err *err);
    bool (*check_version)(Cloud *cloud, const StrList *names, const json_t *version, Err *err);
    bool (*set_version)(Cloud *cloud, const char *group, const json_t *version, Err *err);
    /* Optional. */
    bool (*reimage)(Cloud *cloud, const char *group, const char *id, const char *token, Err *err);
    void (*close)(Cloud *cloud);
} CloudProvider;

/* The first member of each provider's own state. */
struct Cloud {
    const CloudProvider *provider;
};

typedef Cloud *CloudOpenFn(const CloudSettings *settings, Kube *cluster, Err *err);
CloudOpenFn cloud_open_aws, cloud_open_cluster_api, cloud_open_http;

/* One try. It may set *pause to how long the server asked to be left alone. */
typedef bool CloudTry(void *context, Millis *pause, Err *err);
/* Tries again after ERR_FAILED, up to four times in all. */
bool cloud_retry(CloudTry *attempt, void *context, Err *err);
/* http_send, but a failure that no try will mend is ERR_INPUT. */
bool cloud_send(HttpClient *http, const HttpRequest *request, HttpReply *reply, Err *err);
/* Whether a refusal with this HTTP status may pass by itself. */
bool cloud_status_passes(int status);
/* Marks a refusal for cloud_group_is_full. Returns false. */
bool cloud_mark_full(Err *err);

/* Copies the texts, and makes those that only people read printable. */
CloudGroup *cloud_add_group(CloudGroups *groups, const char *name);
CloudInstance *cloud_add_instance(CloudGroup *group, const char *provider_id, const char *state,
                                  MachineStage stage, int64_t weight);
/* By the words of AWS, which the HTTP provider shares. */
MachineStage cloud_stage_of(const char *state);
/* NULL without an image. */
json_t *cloud_version_new(const char *image, const char *kubernetes);

/* A token from a file, without white space around it. The caller frees it. */
char *cloud_read_token(const char *path, Err *err);

typedef enum { URL_INVALID, URL_TLS, URL_LOOPBACK, URL_PLAIN } UrlKind;
/* URL_LOOPBACK and URL_PLAIN are both http://. Unless the URL is invalid, *host is set if host is
 * not NULL, and the caller frees it. */
UrlKind cloud_url_kind(const char *url, char **host);
