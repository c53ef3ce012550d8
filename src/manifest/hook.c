#include "manifest/hook.h"

#include "base/digest.h"
#include "manifest/object.h"

#include <strings.h>

#define ARGO "argocd.argoproj.io/"
#define HELM "helm.sh/"
#define LIFECYCLE_TIMEOUT (10 * MINUTE)
enum { ON_SYNC = ON_INSTALL | ON_UPGRADE, ALWAYS = ON_SYNC | ON_ROLLBACK };
/* A Job's name becomes a label; this leaves room for the suffix of a run. */
enum { LONGEST_NAME = 56 };

static const char *const point_names[HOOK_POINTS] = {"preSync",    "sync",      "postSync",
                                                     "syncFailed", "preDelete", "postDelete"};

const char *hook_point_name(HookPoint point)
{
    return point_names[point];
}

static bool add_event(HookRule *rule, const char *word)
{
    static const struct {
        const char *word;
        HookPoint point;
        uint8_t occasions;
    } events[] = {
        {"PreSync", HOOK_PRE_SYNC, ON_SYNC},
        {"Sync", HOOK_SYNC, ON_SYNC},
        {"PostSync", HOOK_POST_SYNC, ON_SYNC},
        {"SyncFail", HOOK_SYNC_FAILED, ON_SYNC},
        {"PreDelete", HOOK_PRE_DELETE, ALWAYS},
        {"PostDelete", HOOK_POST_DELETE, ALWAYS},
        {"pre-install", HOOK_PRE_SYNC, ON_INSTALL},
        {"post-install", HOOK_POST_SYNC, ON_INSTALL},
        {"pre-upgrade", HOOK_PRE_SYNC, ON_UPGRADE},
        {"post-upgrade", HOOK_POST_SYNC, ON_UPGRADE},
        {"pre-rollback", HOOK_PRE_SYNC, ON_ROLLBACK},
        {"post-rollback", HOOK_POST_SYNC, ON_ROLLBACK},
        {"pre-delete", HOOK_PRE_DELETE, ALWAYS},
        {"post-delete", HOOK_POST_DELETE, ALWAYS},
        /* Helm itself ignores the last, which charts keep for Helm 2. */
        {"test", HOOK_SYNC, 0},
        {"test-success", HOOK_SYNC, 0},
        {"test-failure", HOOK_SYNC, 0},
        {"crd-install", HOOK_SYNC, 0},
    };
    for (size_t i = 0; i < COUNT(events); i++) {
        if (strcasecmp(word, events[i].word) == 0) {
            rule->occasions[events[i].point] |= events[i].occasions;
            return true;
        }
    }
    return false;
}

static bool add_delete_policy(HookRule *rule, const char *word)
{
    bool *policy =
        !strcasecmp(word, "BeforeHookCreation") || !strcasecmp(word, "before-hook-creation")
            ? &rule->delete_before
        : !strcasecmp(word, "HookSucceeded") || !strcasecmp(word, "hook-succeeded")
            ? &rule->delete_on_success
        : !strcasecmp(word, "HookFailed") || !strcasecmp(word, "hook-failed")
            ? &rule->delete_on_failure
            : NULL;
    if (policy)
        *policy = true;
    return policy != NULL;
}

static void read_words(const json_t *object, const char *key, bool (*add)(HookRule *, const char *),
                       HookRule *rule, StrList *unknown)
{
    AUTO_FREE char *list = xstrdup(json_annotation(object, key));
    char *rest = list;
    for (char *word; (word = strsep(&rest, ","));)
        if (*str_trim(word) && !add(rule, word))
            strlist_addf(unknown, "annotation %s: \"%s\" is unknown", key, word);
}

static void read_weight(const json_t *object, const char *key, HookRule *rule, StrList *faults)
{
    const char *text = json_annotation(object, key);
    int64_t weight = 0;
    if (!str_empty(text) && !str_to_int(text, &weight))
        strlist_addf(faults, "annotation %s: \"%s\" is not an integer", key, text);
    else
        rule->weight = (int32_t)MAX(INT32_MIN, MIN(weight, INT32_MAX));
}

/* Argo CD's annotation counts where a chart has both, as it does there. */
static const char *choose_key(const json_t *object, const char *argo, const char *helm)
{
    return json_annotation(object, argo) ? argo : helm;
}

/* tolerated gets the faults that Helm passes over, so that real charts have them. */
static void read_annotations(const json_t *object, HookRule *out, StrList *faults,
                             StrList *tolerated)
{
    const char *events = choose_key(object, ARGO "hook", HELM "hook");
    const char *policy = choose_key(object, ARGO "hook-delete-policy", HELM "hook-delete-policy");
    const char *weight = choose_key(object, ARGO "sync-wave", HELM "hook-weight");
    *out = (HookRule){.timeout = NEVER, .needs_health = str_starts(events, ARGO)};
    read_words(object, events, add_event, out, faults);
    read_words(object, policy, add_delete_policy, out,
               str_starts(policy, HELM) ? tolerated : faults);
    read_weight(object, weight, out, str_starts(weight, HELM) ? tolerated : faults);
    /* The default of both tools, but nobody has asked for a volume's data to go. */
    out->delete_before |= !json_annotation(object, policy) &&
                          !object_is(object, "", "PersistentVolumeClaim") &&
                          !object_is(object, "", "PersistentVolume");
}

bool hook_from_annotations(const json_t *object, HookRule *out, Err *err)
{
    AUTO_STRLIST StrList faults = {0};
    AUTO_STRLIST StrList tolerated = {0};
    read_annotations(object, out, &faults, &tolerated);
    return faults.count == 0 || err_input(err, "%s", faults.items[0]);
}

void hook_warnings(const json_t *object, StrList *out)
{
    AUTO_STRLIST StrList faults = {0};
    AUTO_STRLIST StrList tolerated = {0};
    read_annotations(object, &(HookRule){0}, &faults, &tolerated);
    for (size_t i = 0; i < tolerated.count; i++)
        strlist_addf(out, "%s, and is ignored, as in Helm", tolerated.items[i]);
}

bool hook_is_helms(const json_t *object)
{
    return json_annotation(object, HELM "hook") != NULL;
}

static char *lifecycle_name(const char *release_name, const char *hook_name)
{
    AUTO_FREE char *name = xasprintf("%s-%s", release_name, hook_name);
    for (char *at = name; (at = strchr(at, '.'));)
        *at = '-';
    if (strlen(name) <= LONGEST_NAME)
        return TAKE(name);
    return xasprintf("%.*s-%.8s", LONGEST_NAME - 9, name, digest_of_text(name).hex);
}

static bool read_lifecycle_rule(const json_t *hook, HookPoint point, HookRule *rule, Err *err)
{
    const char *cleanup = str_or(json_str(hook, "cleanup"), "OnSuccess");
    *rule = (HookRule){.weight = (int32_t)json_int(hook, "weight", 0),
                       .timeout = LIFECYCLE_TIMEOUT,
                       .needs_health =
                           point == HOOK_POST_SYNC && str_eq(json_str(hook, "runAfter"), "Healthy"),
                       .may_fail = str_eq(json_str(hook, "onFailure"), "Continue"),
                       .delete_before = json_bool(hook, "deleteBeforeCreation", true),
                       .delete_on_success = !str_eq(cleanup, "Never"),
                       .delete_on_failure = str_eq(cleanup, "OnCompletion")};
    bool wanted;
    if (!lifecycle_hook_is_wanted(hook, &wanted, err))
        return false;
    if (wanted)
        rule->occasions[point] = point >= HOOK_PRE_DELETE ? ALWAYS : ON_SYNC;
    const char *timeout = json_str(hook, "timeout");
    if (timeout && !duration_parse(timeout, &rule->timeout, err))
        return err_wrap(err, "timeout");
    rule->timeout = rule->timeout ? rule->timeout : NEVER;
    return true;
}

static json_t *lifecycle_object(const json_t *hook, const HookRule *rule, const char *release_name,
                                Err *err)
{
    bool pod = str_eq(json_str(hook, "type"), "Pod") ||
               (!json_at(hook, "type") && json_at(hook, "podTemplate"));
    const char *field = pod ? "podTemplate" : "jobTemplate";
    AUTO_JSON json_t *object = json_deep_copy(json_at(hook, field));
    json_t *pod_spec = json_at(object, pod ? "spec" : "spec.template.spec");
    if (!json_is_object(pod_spec)) {
        err_input(err, "%s.%s: missing", field, pod ? "spec" : "spec.template.spec");
        return NULL;
    }
    if (str_eq(json_str(pod_spec, "restartPolicy"), "Always")) {
        err_input(err, "%s: restartPolicy: a hook has to end, so it cannot be Always", field);
        return NULL;
    }
    json_set_text(pod_spec, "restartPolicy", str_or(json_str(pod_spec, "restartPolicy"), "Never"));
    json_set_text(object, "apiVersion", pod ? "v1" : "batch/v1");
    json_set_text(object, "kind", pod ? "Pod" : "Job");
    /* One that is not deleted before its next run needs a name for each. */
    AUTO_FREE char *name = lifecycle_name(release_name, json_text(hook, "name"));
    AUTO_FREE char *prefix = xasprintf("%s-", name);
    json_t *metadata = json_ensure(object, "metadata");
    json_set_text(metadata, "name", rule->delete_before ? name : NULL);
    json_set_text(metadata, "generateName", rule->delete_before ? NULL : prefix);
    return TAKE(object);
}

bool lifecycle_each(const json_t *lifecycle, const char *release_name, LifecycleFn *each,
                    void *context, Err *err)
{
    for (HookPoint point = 0; point < HOOK_POINTS; point++) {
        size_t i;
        const json_t *hook;
        json_array_foreach (json_object_get(lifecycle, point_names[point]), i, hook) {
            AUTO_FREE char *position = xasprintf("lifecycle.%s[%zu]", point_names[point], i);
            HookRule rule;
            json_t *object = read_lifecycle_rule(hook, point, &rule, err)
                                 ? lifecycle_object(hook, &rule, release_name, err)
                                 : NULL;
            if (!object)
                return err_wrap(err, "%s", position);
            if (!each(context, object, &rule, position, err))
                return false;
        }
    }
    return true;
}
