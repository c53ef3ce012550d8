#include "nodes/fleetlock/store.h"

#include "base/digest.h"
#include "io/loop.h"
#include "nodes/cordon.h"

#include <ctype.h>

#define REQUEST_TIMEOUT (10 * SECOND)
enum { MOST_TRIES = 30 };

char *lock_lease_name(const char *group)
{
    /* Group names may differ only in case, and in other ways that a Lease's name cannot show. */
    AUTO_FREE char *plain = xstrdup(group);
    for (char *at = plain; *at; at++)
        *at = (char)(*at == '.' ? '-' : tolower((unsigned char)*at));
    if (str_eq(plain, group) && !str_ends(group, "-"))
        return xasprintf("convoy-fleetlock-%s", group);
    return xasprintf("convoy-fleetlock-%sx.%.16s", plain, digest_of_text(group).hex);
}

Collection lock_leases(const LockStore *store)
{
    return (Collection){
        .resource = &resource_leases, .namespace = store->namespace, .labels = LOCK_MARK "=true"};
}

json_t *lock_semaphore_of(const json_t *lease, Err *err)
{
    json_t *semaphore = semaphore_parse(str_or(json_annotation(lease, LOCK_MARK), ""), err);
    if (!semaphore)
        err_wrap(err, "Lease %s", json_text(lease, "metadata.name"));
    return semaphore;
}

/* lease is NULL if there was none. */
static bool write_lease(const LockStore *store, const char *name, const json_t *lease,
                        const json_t *semaphore, Err *err)
{
    AUTO_FREE char *text = json_to_text(semaphore);
    AUTO_FREE char *path = resource_path(&resource_leases, store->namespace, lease ? name : NULL);
    AUTO_JSON json_t *body =
        json_pack("{s{ss ss* s{ss} s{ss}}}", "metadata", "name", name, "resourceVersion",
                  json_str(lease, "metadata.resourceVersion"), "labels", LOCK_MARK, "true",
                  "annotations", LOCK_MARK, text);
    KubeRequest request = {.method = lease ? "PATCH" : "POST",
                           .path = path,
                           .body = body,
                           .content_type = lease ? CONTENT_MERGE_PATCH : NULL,
                           .timeout = REQUEST_TIMEOUT};
    return kube_do(store->kube, &request, err);
}

static json_t *change_once(LockStore *store, const char *group, LockEdit *edit, void *context,
                           Err *err)
{
    AUTO_FREE char *name = lock_lease_name(group);
    AUTO_FREE char *path = resource_path(&resource_leases, store->namespace, name);
    AUTO_JSON json_t *lease =
        kube_call(store->kube, &(KubeRequest){.path = path, .timeout = REQUEST_TIMEOUT}, err);
    if (!lease && err->status != HTTP_NOT_FOUND)
        return NULL;
    AUTO_JSON json_t *before = lease ? lock_semaphore_of(lease, err) : semaphore_new(group);
    AUTO_JSON json_t *after = json_deep_copy(before);
    if (!before)
        return NULL;
    if (edit)
        edit(context, after);
    return json_equal(before, after) || write_lease(store, name, lease, after, err) ? TAKE(after)
                                                                                    : NULL;
}

json_t *lock_change(LockStore *store, const char *group, LockEdit *edit, void *context, Err *err)
{
    json_t *semaphore = change_once(store, group, edit, context, err);
    /* Those that lose go again one at a time, so that they race only with other replicas. */
    if (!semaphore && err->status == HTTP_CONFLICT && mutex_lock(&store->contended, err)) {
        for (unsigned tries = 1; tries <= MOST_TRIES; tries++) {
            semaphore = change_once(store, group, edit, context, err);
            if (semaphore || err->status != HTTP_CONFLICT ||
                !task_sleep(backoff_delay(tries, 4, 100)))
                break;
        }
        mutex_unlock(&store->contended);
    }
    if (!semaphore)
        err_wrap(err, "the slots of group %s", group);
    return semaphore;
}

char *lock_cordon_owner(const LockStore *store, const char *group, const char *ticket)
{
    return xasprintf("fleetlock/%s/%s/%s", store->namespace, group, ticket);
}

bool lock_restore_node(LockStore *store, Drainer *drainer, const char *group, const char *ticket,
                       const char *node, Err *err)
{
    /* The cordon goes last, as it is the mark by which an unfinished restoration is found. */
    AUTO_FREE char *owner = lock_cordon_owner(store, group, ticket);
    return (drain_undo(drainer, node, err) || err->status == HTTP_FORBIDDEN) &&
           node_uncordon(store->kube, node, owner, err);
}

static void drop_ticket(void *ticket, json_t *semaphore)
{
    semaphore_release(semaphore, ticket);
}

bool lock_release(LockStore *store, Drainer *drainer, const char *group, const json_t *holder,
                  Err *err)
{
    const char *ticket = json_text(holder, "ticket"), *node = json_str(holder, "node");
    AUTO_JSON json_t *semaphore = lock_change(store, group, drop_ticket, (void *)ticket, err);
    return semaphore && (!node || lock_restore_node(store, drainer, group, ticket, node, err));
}
