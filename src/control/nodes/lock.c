#include "control/nodes/lock.h"

#include "api/resource.h"
#include "base/log.h"
#include "io/loop.h"

#include <unistd.h>

#define LOCK_NAME "cyclops-lock"
/* "NAME/PROCESS", or empty once it is given up. */
#define ANNOTATION_HOLDER "convoy.kumodo.io/holder"
#define ANNOTATION_RENEWED "convoy.kumodo.io/renewed-at"
/* Others wait the first, unchanged by their own clocks; its holder stops after the second. */
#define ABANDONED_AFTER (15 * SECOND)
#define TRUSTED_FOR (10 * SECOND)
#define REQUEST_TIMEOUT (3 * SECOND)

struct CyclingLock {
    Kube *kube;
    char *namespace, *path, *holder;
    const char *pod; /* our own, or NULL */
    json_t *owners;  /* so that the lock goes with that Pod, which is what Cyclops waits for */
    bool held, has_held;
    Millis renewed_at, seen_at;
    char *seen_version;
};

CyclingLock *cycling_lock_new(Kube *kube, const char *namespace)
{
    char host[256] = "", process[9];
    gethostname(host, sizeof host - 1);
    random_hex(process, sizeof process - 1);
    const char *pod = str_or(getenv("POD_NAME"), NULL);
    CyclingLock *lock = NEW(CyclingLock);
    *lock = (CyclingLock){.kube = kube,
                          .namespace = xstrdup(namespace),
                          .path = resource_path(&resource_config_maps, namespace, LOCK_NAME),
                          .holder = xasprintf("%s/%s", str_or(pod, host), process),
                          .pod = pod};
    str_make_printable(lock->holder);
    return lock;
}

void cycling_lock_free(CyclingLock *lock)
{
    json_decref(lock->owners);
    free(lock->namespace);
    free(lock->path);
    free(lock->holder);
    free(lock->seen_version);
    free(lock);
}

static json_t *call(const CyclingLock *lock, const char *method, const char *path,
                    const json_t *body, Err *err)
{
    KubeRequest request = {.method = method,
                           .path = path,
                           .body = body,
                           .timeout = REQUEST_TIMEOUT,
                           .once = true,
                           .urgent = true};
    return kube_call(lock->kube, &request, err);
}

static bool read_pod(const CyclingLock *lock, const char *name, json_t **out, Err *err)
{
    AUTO_FREE char *path = resource_path(&resource_pods, lock->namespace, name);
    *out = call(lock, "GET", path, NULL, err);
    return *out || err->status == HTTP_NOT_FOUND;
}

static bool find_owners(CyclingLock *lock, Err *err)
{
    AUTO_JSON json_t *pod = NULL;
    if (lock->owners)
        return true;
    if (lock->pod && !read_pod(lock, lock->pod, &pod, err) && err->status != HTTP_FORBIDDEN)
        return false;
    lock->owners = pod ? json_pack("[{s:s,s:s,s:s,s:s}]", "apiVersion", "v1", "kind", "Pod", "name",
                                   lock->pod, "uid", json_text(pod, "metadata.uid"))
                       : json_array();
    return true;
}

static bool cyclops_has_ended(const CyclingLock *lock, const json_t *owner, Err *err)
{
    const char *name = json_text(owner, "name");
    AUTO_JSON json_t *pod = NULL;
    if (!read_pod(lock, name, &pod, err))
        return false;
    const char *phase = json_text(pod, "status.phase");
    return str_eq(name, lock->pod) ||
           !str_eq(json_str(pod, "metadata.uid"), json_str(owner, "uid")) ||
           str_eq(phase, "Failed") || str_eq(phase, "Succeeded") ||
           err_set(err, "Cyclops holds it, in Pod %s", name);
}

static bool is_free(CyclingLock *lock, const json_t *found, Err *err)
{
    const char *holder = json_annotation(found, ANNOTATION_HOLDER);
    const json_t *owner = json_find(json_at(found, "metadata.ownerReferences"), "kind", "Pod");
    if (!holder && owner)
        return cyclops_has_ended(lock, owner, err);
    if (holder && (!*holder || str_eq(holder, lock->holder)))
        return true;
    /* A container is restarted only after the one before it has ended. */
    if (holder && lock->pod && !lock->has_held && str_starts(holder, lock->pod) &&
        holder[strlen(lock->pod)] == '/')
        return true;
    const char *version = json_text(found, "metadata.resourceVersion");
    if (!str_eq(version, lock->seen_version)) {
        str_assign(&lock->seen_version, version);
        lock->seen_at = clock_steady();
    }
    return clock_steady() - lock->seen_at >= ABANDONED_AFTER ||
           err_set(err, "%s holds it", str_or(holder, "someone unknown"));
}

/* found is NULL if there is none. */
static json_t *write_holder(const CyclingLock *lock, const json_t *found, const char *holder,
                            Err *err)
{
    /* To the millisecond, so that each renewal is a change. */
    AUTO_FREE char *now = xasprintf("%lld", (long long)clock_now());
    AUTO_JSON json_t *body =
        json_pack("{s:s,s:s,s:{s:s,s:s*,s:O,s:{s:s,s:s}}}", "apiVersion", "v1", "kind", "ConfigMap",
                  "metadata", "name", LOCK_NAME, "resourceVersion",
                  json_str(found, "metadata.resourceVersion"), "ownerReferences", lock->owners,
                  "annotations", ANNOTATION_HOLDER, holder, ANNOTATION_RENEWED, now);
    AUTO_FREE char *all = resource_path(&resource_config_maps, lock->namespace, NULL);
    return found ? call(lock, "PUT", lock->path, body, err) : call(lock, "POST", all, body, err);
}

bool cycling_lock_take(CyclingLock *lock, Err *err)
{
    Millis began_at = clock_steady();
    if (!find_owners(lock, err))
        return false;
    AUTO_JSON json_t *found = call(lock, "GET", lock->path, NULL, err);
    if (!found && err->status != HTTP_NOT_FOUND)
        return false;
    if (found && !is_free(lock, found, err)) {
        lock->held = false;
        return false;
    }
    AUTO_JSON json_t *written = write_holder(lock, found, lock->holder, err);
    if (!written)
        return false;
    lock->held = lock->has_held = true;
    lock->renewed_at = began_at;
    return true;
}

Millis cycling_lock_remaining(const CyclingLock *lock)
{
    return lock->held ? MAX(lock->renewed_at + TRUSTED_FOR - clock_steady(), 0) : 0;
}

static bool give_up(const CyclingLock *lock, Err *err)
{
    AUTO_JSON json_t *found = call(lock, "GET", lock->path, NULL, err);
    if (!found || !str_eq(json_annotation(found, ANNOTATION_HOLDER), lock->holder))
        return found || err->status == HTTP_NOT_FOUND;
    AUTO_JSON json_t *options = json_pack("{s:{s:s}}", "preconditions", "resourceVersion",
                                          json_text(found, "metadata.resourceVersion"));
    AUTO_JSON json_t *reply = call(lock, "DELETE", lock->path, options, err);
    /* Cyclops's role may not delete it. */
    if (!reply && err->status == HTTP_FORBIDDEN)
        reply = write_holder(lock, found, "", err);
    return reply != NULL;
}

void cycling_lock_release(CyclingLock *lock)
{
    if (!lock->held)
        return;
    lock->held = false;
    bool was_shielded = task_shield();
    Err err;
    if (!give_up(lock, &err))
        log_warn("cannot give up " LOCK_NAME ": %s", err.text);
    task_unshield(was_shielded);
}
