#include "web/fleetlock_routes.h"

#include "base/metrics.h"
#include "io/probes.h"
#include "nodes/fleetlock/semaphore.h"

enum { BODY_LIMIT = 16384, LONGEST_ID = 256, MOST_CALLS = 1024, HTTP_LOCKED = 423 };

static Metric requests_metric = {"convoy_fleetlock_requests_total",
                                 "Calls of the protocol, by their result: ok, or the error's kind.",
                                 METRIC_COUNTER, .labels = {"call", "result"}};

/* Clients use kinds as labels of their metrics, so these are few and fixed. */
typedef struct {
    const char *reason;
    int status;
    const char *kind;
} Refusal;

static Refusal refusal_for(const Gate *gate)
{
    static const Refusal refusals[] = {
        {REASON_WAITING_FOR_SLOT, HTTP_LOCKED, "failed_lock_semaphore_full"},
        {REASON_PAUSED, HTTP_LOCKED, "paused"},
        {REASON_WAITING_FOR_WINDOW, HTTP_LOCKED, "outside_window"},
        {REASON_INVALID_SCHEDULE, HTTP_LOCKED, "outside_window"},
        {REASON_DRAIN_FAILED, HTTP_LOCKED, "drain_failed"},
        {REASON_UNKNOWN_GROUP, 400, "unknown_group"},
        {REASON_UNKNOWN_NODE, 400, "unknown_node"},
        {REASON_INVALID, 503, "invalid_config"},
        {REASON_CLUSTER_ERROR, 503, "cluster_error"},
    };
    for (size_t i = 0; i < COUNT(refusals); i++)
        if (str_eq(gate->reason, refusals[i].reason))
            return refusals[i];
    return (Refusal){.status = HTTP_LOCKED, .kind = "draining"};
}

static const char *refuse(ServerReply *reply, int status, const char *kind, const char *value)
{
    server_reply_error(reply, status, kind, value);
    return kind;
}

static bool is_valid_id(const json_t *id)
{
    size_t len = json_string_length(id);
    for (size_t i = 0; i < len; i++)
        if ((unsigned char)json_string_value(id)[i] < ' ')
            return false;
    return len > 0 && len <= LONGEST_ID;
}

json_t *fleetlock_read_params(const char *body, size_t len, Err *err)
{
    AUTO_JSON json_t *root = json_parse(body ?: "", len, err);
    json_t *id = json_at(root, "client_params.id"), *given = json_at(root, "client_params.group");
    const char *group =
        given && !json_is_null(given) ? json_text(root, "client_params.group") : LOCK_DEFAULT_GROUP;
    if (!root)
        err_input(err, "the body is not JSON");
    else if (!is_valid_id(id))
        err_input(err,
                  "client_params.id must be a string of 1 to %d bytes, with no control character",
                  LONGEST_ID);
    else if (!lock_group_name_is_valid(group) || json_string_length(given) > strlen(group))
        err_input(err, "client_params.group must be 1 to %d letters, digits, dots and hyphens",
                  LOCK_LONGEST_GROUP);
    else
        return json_pack("{sOss}", "id", id, "group", group);
    return NULL;
}

typedef Gate CallFn(FleetLock *lock, const char *group, const char *id);

/* Gives the result, for the metric. */
static const char *answer(FleetLock *lock, CallFn *call, const ServerRequest *request,
                          ServerReply *reply)
{
    if (!str_eq(request->method, "POST")) {
        server_reply_header(reply, "Allow", "POST");
        return refuse(reply, 405, "method_not_allowed", "the method must be POST");
    }
    if (!str_eq(server_request_header(request, "fleet-lock-protocol"), "true"))
        return refuse(reply, 400, "missing_header", "the header fleet-lock-protocol must be true");
    Err err;
    AUTO_JSON json_t *params = fleetlock_read_params(request->body, request->body_len, &err);
    if (!params)
        return refuse(reply, 400, "invalid_params", err.text);
    Gate gate = call(lock, json_text(params, "group"), json_text(params, "id"));
    if (gate.answer == GATE_GO)
        return "ok";
    Refusal refusal = refusal_for(&gate);
    return refuse(reply, refusal.status, refusal.kind, str_or(gate.message, refusal.kind));
}

static const char *why_not_ready(void *lock)
{
    return fleetlock_why_not_ready(lock);
}

static void route(void *lock, const ServerRequest *request, ServerReply *reply)
{
    CallFn *call = str_eq(request->path, "/v1/pre-reboot")     ? fleetlock_pre_reboot
                   : str_eq(request->path, "/v1/steady-state") ? fleetlock_steady_state
                                                               : NULL;
    if (call) {
        const char *result = answer(lock, call, request, reply);
        SERIES(requests_metric, request->path + strlen("/v1/"), result)->value++;
    } else if (!probes_answer(&(Probes){why_not_ready, lock}, request, reply)) {
        refuse(reply, 404, "does_not_exist", "the paths are /v1/pre-reboot and /v1/steady-state");
    }
}

HttpServer *fleetlock_listen(FleetLock *lock, const char *address, Err *err)
{
    ServerOptions options = {.address = address,
                             .handler = route,
                             .context = lock,
                             .body_limit = BODY_LIMIT,
                             .connection_limit = MOST_CALLS,
                             .any_method = true,
                             .may_wait = true};
    return http_server_start(&options, err);
}
