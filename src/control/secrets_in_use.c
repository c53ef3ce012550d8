#include "control/secrets_in_use.h"

#include "base/log.h"
#include "control/cluster/cluster.h"
#include "sync/store/in_use.h"
#include "sync/store/store.h"

#define RETRY_AFTER (5 * SECOND)

typedef struct {
    InformerItem item;
    char *release; /* whose inventory or part it is; NULL for a Cluster's credentials */
    bool deleted;
    bool with_namespace; /* it is known to be deleted only because its namespace is */
} Held;

struct SecretsInUse {
    Controller *controller;
    Informer *informer;
    Task *task;
    Map held; /* by "namespace/name" */
    Signal wakeup;
    bool due;
    KindListener releases, clusters;
};

static void held_free(Held *held)
{
    if (held)
        free(held->release);
    free(held);
}

static void recheck(SecretsInUse *secrets)
{
    secrets->due = true;
    signal_notify(&secrets->wakeup);
}

static void on_user(void *context, const Managed *user, Notice notice)
{
    if (notice == NOTICE_EDITED && (user->gone || user->reconciler == user->controller->clusters))
        recheck(context);
}

static void on_remove(void *secrets, const char *key, InformerItem *old, json_t *last)
{
    (void)secrets, (void)key, (void)last;
    held_free((Held *)old);
}

static InformerItem *on_update(void *context, const char *key, InformerItem *old, json_t *secret)
{
    (void)key;
    SecretsInUse *secrets = context;
    held_free((Held *)old);
    bool stores = json_label(secret, LABEL_INVENTORY) || json_label(secret, LABEL_PART_OF);
    Held *held = NEW(Held);
    held->release =
        stores ? xstrdup(str_or(json_annotation(secret, ANNOTATION_RELEASE), "")) : NULL;
    held->deleted = json_is_being_deleted(secret);
    if (held->deleted || !stores ||
        !map_get(&secrets->controller->releases->objects, held->release))
        recheck(secrets);
    return &held->item;
}

/* One that a person deletes goes, as it would without us. */
static bool is_still_needed(SecretsInUse *secrets, const char *key, bool has_user, bool *needed,
                            Err *err)
{
    Kube *kube = secrets->controller->kube;
    const Held *held = map_get(&secrets->held, key);
    bool deleted = held->deleted;
    AUTO_FREE char *release = has_user ? NULL : xstrdup(held->release);
    AUTO_JSON json_t *user = NULL;
    AUTO_JSON json_t *namespace = NULL;
    /* Another replica may have seen the Release before we have. */
    if (release && strchr(release, '/') &&
        !metadata_by_key(kube, &resource_releases, release, &user, err))
        return false;
    has_user |= user != NULL;
    if (has_user && deleted && !metadata_by_key(kube, &resource_namespaces, key, &namespace, err))
        return false;
    *needed = has_user && (!deleted || json_is_being_deleted(namespace));
    Held *now = map_get(&secrets->held, key);
    if (now)
        now->with_namespace = json_is_being_deleted(namespace);
    return true;
}

static bool look_at(SecretsInUse *secrets, const char *key, bool has_user, Err *err)
{
    Kube *kube = secrets->controller->kube;
    bool needed = true;
    if (map_get(&secrets->held, key) && !is_still_needed(secrets, key, has_user, &needed, err))
        return false;
    AUTO_JSON json_t *secret = NULL;
    return needed || (metadata_by_key(kube, &resource_secrets, key, &secret, err) &&
                      secret_set_in_use(kube, secret, false, NULL, err));
}

static bool look_at_all(SecretsInUse *secrets)
{
    const Controller *controller = secrets->controller;
    AUTO_MAP Map credentials = {0};
    MAP_EACH (&controller->clusters->objects, slot)
        if (((const Cluster *)slot->value)->secret_key)
            map_put(&credentials, ((const Cluster *)slot->value)->secret_key, secrets);
    AUTO_STRLIST StrList unused = {0};
    AUTO_STRLIST StrList deleted = {0};
    MAP_EACH (&secrets->held, slot) {
        const Held *held = slot->value;
        if (held->release ? !map_get(&controller->releases->objects, held->release)
                          : !map_get(&credentials, slot->key))
            strlist_add(&unused, slot->key);
        else if (held->deleted && !held->with_namespace)
            strlist_add(&deleted, slot->key);
    }
    bool ok = true;
    for (size_t i = 0; i < unused.count + deleted.count && !task_cancelled(); i++) {
        bool has_user = i >= unused.count;
        Err err;
        if (look_at(secrets, has_user ? deleted.items[i - unused.count] : unused.items[i], has_user,
                    &err))
            continue;
        if (ok && !task_cancelled())
            log_warn("%s", err.text);
        ok = false;
    }
    return ok;
}

static void run(void *context)
{
    SecretsInUse *secrets = context;
    while (!task_cancelled()) {
        if (!secrets->due) {
            signal_wait(&secrets->wakeup, NEVER);
        } else if (!controller_holds(secrets->controller, 0)) {
            signal_wait(&secrets->controller->held_changed, NEVER);
        } else {
            secrets->due = false;
            if (!look_at_all(secrets))
                secrets->due = task_sleep(RETRY_AFTER);
        }
    }
}

SecretsInUse *secrets_in_use_start(Controller *controller)
{
    SecretsInUse *secrets = NEW(SecretsInUse);
    secrets->controller = controller;
    Collection collection = {&resource_secrets, NULL, IN_USE, .metadata_only = true};
    InformerStore store = {&secrets->held, secrets, on_update, .remove = on_remove};
    secrets->informer =
        informer_start(controller->kube, &collection, &(InformerOptions){.store = store});
    secrets->task = task_start(run, secrets);
    secrets->releases = secrets->clusters = (KindListener){on_user, .context = secrets};
    kind_listen(controller->releases, &secrets->releases);
    kind_listen(controller->clusters, &secrets->clusters);
    return secrets;
}

void secrets_in_use_stop(SecretsInUse *secrets)
{
    kind_unlisten(&secrets->releases);
    kind_unlisten(&secrets->clusters);
    task_stop(&secrets->task);
    informer_stop(secrets->informer);
    MAP_FREE_VALUES(&secrets->held, held_free);
    free(secrets);
}
