#include "ops/plan/compare.h"

#include "api/reason.h"
#include "control/plan/plan.h"
#include "manifest/annotation.h"
#include "manifest/object.h"
#include "manifest/render.h"
#include "ops/render/render.h"
#include "sync/report/report.h"

static json_t *apps_by_key(const json_t *report)
{
    json_t *apps = json_object(), *app;
    size_t i;
    json_array_foreach (json_at(report, "apps"), i, app) {
        AUTO_FREE char *key = xasprintf("%s/%s/%s", json_text(app, "kind"),
                                        json_text(app, "namespace"), json_text(app, "name"));
        json_object_set(apps, key, app);
    }
    return apps;
}

static ObjectId *id_in(const json_t *app, const json_t *object)
{
    AUTO_FREE char *group = api_version_group(json_text(object, "apiVersion"));
    return object_id_new(
        group, json_text(object, "kind"),
        str_or(json_str(object, "metadata.namespace"), json_text(app, "targetNamespace")),
        json_str(object, "metadata.name") ?: json_text(object, "metadata.generateName"));
}

static json_t *objects_by_key(const json_t *app)
{
    json_t *objects = json_object(), *object;
    size_t i;
    json_array_foreach (json_at(app, "objects"), i, object) {
        AUTO_FREE ObjectId *id = id_in(app, object);
        json_object_set(objects, id->key, object);
    }
    return objects;
}

/* A copy of after, with the values of before wherever a second render of that gave others. */
static json_t *without_random(json_t *before, const json_t *again, json_t *after)
{
    if (!again || !before || json_equal(before, again))
        return json_deep_copy(after);
    if (json_typeof(before) != json_typeof(after) ||
        !(json_is_object(after) || json_is_array(after)))
        return json_deep_copy(before);
    json_t *copy = json_copy(after), *member;
    const char *key;
    size_t i;
    json_object_foreach (after, key, member)
        json_object_set_new(
            copy, key,
            without_random(json_object_get(before, key), json_object_get(again, key), member));
    json_array_foreach (after, i, member)
        json_array_set_new(
            copy, i, without_random(json_array_get(before, i), json_array_get(again, i), member));
    return copy;
}

static json_t *new_step(const json_t *app, const json_t *object, const char *action)
{
    AUTO_FREE ObjectId *id = id_in(app, object);
    AUTO_FREE ObjectId *written =
        object_id_new(id->group, id->kind, json_text(object, "metadata.namespace"), id->name);
    WaveRule wave = {0};
    object_wave(object, &wave, &(Err){0});
    json_t *step = report_object(written, wave.number);
    json_set_text(step, "action", action);
    return step;
}

static const char *why_it_stays(const json_t *release, const json_t *object, bool release_goes)
{
    const json_t *prune = json_at(release, "spec.syncPolicy.prune");
    if (object_has_mark(object, MARK_KEEP) ||
        (release_goes && object_has_mark(object, MARK_KEEP_ON_DELETE)))
        return "it is marked to be kept";
    if (release_goes ? json_bool(release, "spec.deletionPolicy.keepWorkloads", false)
                     : !json_bool(prune, "orphaned", false))
        return release_goes ? "its Release keeps its objects" : "pruning is off";
    bool is_spared =
        (object_is(object, "", "Namespace") && !json_bool(prune, "includeNamespaces", false)) ||
        (str_eq(json_str(object, "kind"), "CustomResourceDefinition") &&
         !json_bool(prune, "includeCRDs", false));
    return is_spared ? "its kind is not pruned" : NULL;
}

/* The versions of one app, and of its Release. */
typedef struct {
    const json_t *base, *again, *head;
    const json_t *old_release, *release;
    const json_t *rendered; /* as keys, all objects of the new commit, after their Cluster's name */
} Pair;

static void add_removals(const Pair *pair, json_t *old, const json_t *fresh, json_t *steps)
{
    const json_t *release = pair->release ?: pair->old_release;
    const char *key;
    json_t *object;
    json_object_foreach (old, key, object) {
        if (json_object_get(fresh, key) || object_hook(object) != HOOK_NONE)
            continue;
        AUTO_FREE char *placed =
            xasprintf("%s %s", json_text(release, "spec.clusterRef.name"), key);
        const char *why = json_object_get(pair->rendered, placed)
                              ? "another Release has it now"
                              : why_it_stays(release, object, !pair->head);
        json_t *step = new_step(pair->base, object, why ? "keep" : "prune");
        json_set_text(step, "note", why);
        json_array_append_new(steps, step);
    }
}

static json_t *steps_between(const Pair *pair)
{
    AUTO_JSON json_t *old = objects_by_key(pair->base);
    AUTO_JSON json_t *again = objects_by_key(pair->again);
    AUTO_JSON json_t *fresh = objects_by_key(pair->head);
    AUTO_JSON json_t *hooks = json_array();
    json_t *steps = json_array(), *object;
    const char *key;
    json_object_foreach (fresh, key, object) {
        json_t *before = json_object_get(old, key);
        AUTO_JSON json_t *after = without_random(before, json_object_get(again, key), object);
        if (object_hook(object) != HOOK_NONE) {
            json_t *step = new_step(pair->head, object, "hook");
            json_set_text(step, "note", "its");
            json_array_append_new(json_equal(before, after) ? hooks : steps, step);
        } else if (!json_equal(before, after)) {
            json_t *step = new_step(pair->head, object, before ? "update" : "create");
            json_object_set_new(step, "before", json_deep_copy(before));
            json_object_set(step, "after", after);
            json_array_append_new(steps, step);
        }
    }
    add_removals(pair, old, fresh, steps);
    if (json_array_size(steps))
        json_array_extend(steps, hooks);
    return steps;
}

static void set_reason(json_t *entry, const char *reason, const char *message)
{
    json_set_text(entry, "reason", reason);
    json_set_text(entry, "message", message);
}

static void judge(const Pair *pair, json_t *entry)
{
    size_t pruned = 0, i;
    const json_t *step;
    json_array_foreach (json_at(entry, "steps"), i, step)
        pruned += str_eq(json_str(step, "action"), "prune");
    size_t had = json_array_size(json_at(pair->base, "objects"));
    if (!pair->head)
        return;
    if (had && json_array_size(json_at(pair->head, "objects")) == 0)
        set_reason(entry, REASON_EMPTY_RENDER, "the render has no objects");
    else if (prune_is_massive(pruned, had))
        set_reason(entry, REASON_MASS_PRUNE, "it would prune over half of its objects");
    if (json_at(entry, "reason"))
        json_object_set_new(entry, "isRefused", json_true());
}

static bool is_edited(const Pair *pair)
{
    return !json_equal(pair->old_release, pair->release) ||
           !json_equal(json_at(pair->base, "asked"), json_at(pair->head, "asked"));
}

/* For one that does not render. If that is no news, the commit may still change what it reads. */
static void explain_absence(const Pair *pair, json_t *entry)
{
    const json_t *app = pair->head ?: pair->base;
    const char *state = json_text(app, "state"), *message = json_str(app, "message");
    bool is_unavailable = str_eq(state, APP_UNAVAILABLE) || !pair->head;
    bool is_old_news = pair->base && pair->head && !is_edited(pair) &&
                       str_eq(json_str(pair->base, "message"), message);
    if (is_old_news && is_unavailable && !json_at(app, "checkout")) {
        json_set_text(entry, "note", message);
        json_set_text(entry, "change", "none");
        return;
    }
    AUTO_FREE char *words = xasprintf(
        "%s%s", is_old_news ? "it renders in neither commit, nor do its nested apps: " : "",
        str_or(message, ""));
    json_object_set_new(entry, "checked", json_boolean(!is_old_news && !is_unavailable));
    set_reason(entry,
               is_unavailable            ? REASON_SOURCE_FAILED
               : str_eq(state, APP_HELD) ? REASON_NOT_TRANSLATED
                                         : REASON_RENDER_FAILED,
               words);
}

/* No app's render shows the edit of a root. */
static void add_own_edit(const Pair *pair, json_t *steps)
{
    if (!pair->base || !pair->head || json_at(pair->head, "parent") ||
        json_equal(pair->old_release, pair->release))
        return;
    json_t *step = new_step(pair->head, pair->release, "update");
    json_object_set_new(step, "before", json_deep_copy(pair->old_release));
    json_object_set_new(step, "after", json_deep_copy(pair->release));
    json_array_append_new(steps, step);
}

static json_t *entry_of(const Pair *pair)
{
    const json_t *app = pair->head ?: pair->base;
    const char *change = !pair->base ? "create" : !pair->head ? "delete" : "update";
    json_t *entry = json_pack("{sssb}", "change", change, "checked", true);
    const char *parent = strchr(json_text(app, "parent"), '/');
    if (str_starts(json_str(app, "parent"), "Release/") && is_edited(pair))
        json_set_text(entry, "maker", parent + 1);
    if (!json_at(app, "objects")) {
        explain_absence(pair, entry);
        return entry;
    }
    json_object_set_new(entry, "steps", steps_between(pair));
    add_own_edit(pair, json_at(entry, "steps"));
    if (pair->base && !json_at(pair->base, "objects"))
        json_set_text(entry, "note", "it could not be rendered before, so all of it shows as new");
    if (pair->base && pair->head && json_array_size(json_at(entry, "steps")) == 0)
        json_set_text(entry, "change", "none");
    judge(pair, entry);
    return entry;
}

/* Keeps which of a Secret's keys change. */
static void mask_entries(json_t *entries, const Renders *renders)
{
    static const char *const fields[] = {"data", "stringData"};
    AUTO_JSON json_t *apps = json_array();
    AUTO_JSON json_t *changed = json_array();
    const char *key, *name;
    json_t *entry, *step, *value;
    size_t i;
    json_object_foreach (entries, key, entry) {
        json_array_append(apps, entry);
        json_array_foreach (json_at(entry, "steps"), i, step) {
            json_t *before = json_at(step, "before"), *after = json_at(step, "after");
            json_array_append(apps, step);
            json_array_append_new(apps, json_pack("{s[O*O*]}", "objects", before, after));
            for (size_t k = 0; k < COUNT(fields) && object_is(before, "", "Secret"); k++)
                json_object_foreach (json_at(after, fields[k]), name, value) {
                    const json_t *old = json_object_get(json_at(before, fields[k]), name);
                    if (old && !json_equal(old, value))
                        json_array_append_new(changed, json_pack("[Oss]", after, fields[k], name));
                }
        }
    }
    AUTO_JSON json_t *whole = json_pack("{sO}", "apps", apps);
    report_mask(whole, renders->secrets);
    json_array_foreach (changed, i, entry)
        json_set_text(
            json_at(json_array_get(entry, 0), json_string_value(json_array_get(entry, 1))),
            json_string_value(json_array_get(entry, 2)), "*** (new value)");
}

static json_t *declared(const json_t *report, const char *key)
{
    return json_at(json_object_get(json_at(report, "world"), key), "object");
}

static json_t *all_rendered(const json_t *report, json_t *apps)
{
    json_t *rendered = json_object(), *app, *object;
    const char *key, *id;
    json_object_foreach (apps, key, app) {
        AUTO_JSON json_t *objects = objects_by_key(app);
        json_object_foreach (objects, id, object) {
            AUTO_FREE char *placed =
                xasprintf("%s %s", json_text(declared(report, key), "spec.clusterRef.name"), id);
            json_object_set_new(rendered, placed, json_true());
        }
    }
    return rendered;
}

static void add_objects(json_t *outlook, const json_t *report)
{
    const char *key;
    json_t *entry;
    json_object_foreach (json_at(report, "world"), key, entry)
        outlook_add_object(outlook, json_at(entry, "object"));
}

static void add_fleet_problem(json_t *outlook, const Pair *pair)
{
    const char *message = json_str(pair->head, "message");
    if (message && !str_eq(json_str(pair->base, "message"), message))
        json_array_append_new(json_at(outlook, "problems"),
                              json_pack("{ssssssssss}", "kind", "Fleet", "namespace",
                                        json_text(pair->head, "namespace"), "name",
                                        json_text(pair->head, "name"), "reason", REASON_INVALID,
                                        "message", message));
}

/* What an app has made stays, if that app no longer renders, or does not prune it. */
static bool is_left_standing(const json_t *app, const json_t *base_apps, const json_t *head_apps,
                             const json_t *head)
{
    for (size_t depth = json_object_size(base_apps); app && depth > 0; depth--) {
        const char *key = json_text(app, "parent");
        const json_t *parent = json_object_get(head_apps, key);
        if (parent)
            return !json_at(parent, "objects") ||
                   (str_starts(key, "Release/") &&
                    !json_bool(declared(head, key), "spec.syncPolicy.prune.orphaned", false));
        app = json_object_get(base_apps, key);
    }
    return false;
}

json_t *outlook_of_renders(const Renders *renders)
{
    json_t *outlook = outlook_new(), *entries = json_at(outlook, "entries"), *unused;
    AUTO_JSON json_t *base = apps_by_key(renders->base);
    AUTO_JSON json_t *again = apps_by_key(renders->again);
    AUTO_JSON json_t *head = apps_by_key(renders->head);
    AUTO_JSON json_t *rendered = all_rendered(renders->head, head);
    AUTO_JSON json_t *all = json_copy(base);
    json_object_update(all, head);
    json_object_set_new(outlook, "isPartial", json_true());
    add_objects(outlook, renders->base);
    add_objects(outlook, renders->head);
    const char *key;
    json_object_foreach (all, key, unused) {
        Pair pair = {json_object_get(base, key),   json_object_get(again, key),
                     json_object_get(head, key),   declared(renders->base, key),
                     declared(renders->head, key), rendered};
        if (str_starts(key, "Fleet/"))
            add_fleet_problem(outlook, &pair);
        else if (pair.head || !is_left_standing(pair.base, base, head, renders->head))
            json_object_set_new(entries, strchr(key, '/') + 1, entry_of(&pair));
    }
    mask_entries(entries, renders);
    return outlook;
}
