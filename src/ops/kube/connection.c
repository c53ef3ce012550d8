#include "ops/kube/connection.h"

#include "io/loop.h"

static void cancel_when_late(void *context)
{
    Connection *connection = context;
    /* No longer than the timeout at a time, as a hold may end meanwhile. */
    for (Millis left; (left = connection->deadline - clock_steady()) > 0;)
        if (!task_sleep(MIN(left, connection->timeout)))
            return;
    connection->timed_out = true;
    if (!task_done(connection->owner))
        task_cancel(connection->owner);
}

void connection_renew(Connection *connection)
{
    task_stop(&connection->timer);
    connection->timed_out = false;
    connection->deadline = clock_steady() + connection->timeout;
    if (connection->timeout)
        connection->timer = task_start(cancel_when_late, connection);
}

void connection_hold(Connection *connection, bool held)
{
    if (held)
        connection->deadline = NEVER;
    else if (connection->deadline == NEVER)
        connection->deadline = clock_steady() + connection->timeout;
}

void connection_confine(Connection *connection, TaskFn *body, void *context)
{
    connection->owner = task_start(body, context);
    task_join(connection->owner);
    connection->owner = task_current();
}

bool connection_open(Connection *connection, const KubeFlags *flags, Millis timeout, LiveMode mode,
                     Err *err)
{
    KubeConfig config = {0};
    if (!kube_config_load(flags, &config, err))
        return false;
    connection->kube = kube_new(&config);
    connection->target = target_new(connection->kube, mode);
    connection->namespace = kube_config(connection->kube)->namespace;
    connection->timeout = timeout;
    connection->owner = task_current();
    connection_renew(connection);
    return true;
}

void connection_close(Connection *connection)
{
    task_stop(&connection->timer);
    if (connection->target)
        target_free(connection->target);
    kube_free(connection->kube);
    *connection = (Connection){0};
}

Gate connection_cut_short(const Connection *connection, const char *awaited)
{
    if (!connection->timed_out)
        return gate_stop(REASON_INTERRUPTED, "interrupted%s%s", *awaited ? ": " : "", awaited);
    TimeText limit = duration_text(connection->timeout);
    if (*awaited)
        return gate_stop(REASON_TIMED_OUT, "timed out after %s: %s", limit.text, awaited);
    return gate_stop(REASON_TIMED_OUT, "timed out after %s while waiting for an answer from %s",
                     limit.text, kube_config(connection->kube)->server);
}

Gate connection_failure(const Connection *connection, const Err *err)
{
    return task_cancelled() ? connection_cut_short(connection, "") : gate_of_error(err);
}

Gate gate_of_error(const Err *err)
{
    if (err->kind == ERR_CANCELLED)
        return gate_stop(REASON_INTERRUPTED, "interrupted");
    return gate_stop(err->kind == ERR_INPUT ? REASON_INVALID : REASON_CLUSTER_ERROR, "%s",
                     err->text);
}

Gate gate_done(const char *format, ...)
{
    Gate gate = gate_go();
    va_list args;
    va_start(args, format);
    message_vformat(gate.message, format, args);
    va_end(args);
    return gate;
}

char *connection_user(const Connection *connection, Err *err)
{
    AUTO_JSON json_t *question =
        json_pack("{ssss}", "apiVersion", "authentication.k8s.io/v1", "kind", "SelfSubjectReview");
    KubeRequest request = {.method = "POST",
                           .path = "/apis/authentication.k8s.io/v1/selfsubjectreviews",
                           .body = question};
    AUTO_JSON json_t *review = kube_call(connection->kube, &request, err);
    return review ? xstrdup(json_text(review, "status.userInfo.username")) : NULL;
}
