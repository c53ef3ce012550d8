#include "ops/plan/report.h"

#include "api/names.h"
#include "control/plan/plan.h"
#include "io/zones.h"
#include "manifest/object.h"
#include "ops/plan/timing.h"

json_t *report_new(Millis at)
{
    return json_pack("{sssbs[]s[]s[]}", "at", time_text(at).text, "changed", false, "releases",
                     "problems", "assumptions");
}

static bool restarts_pods(const json_t *step)
{
    static const char *const workloads[] = {"Deployment", "StatefulSet", "DaemonSet", "Rollout"};
    const json_t *before = json_at(step, "before.spec.template");
    const json_t *after = json_at(step, "after.spec.template");
    return STR_IN(json_str(step, "kind"), workloads) && before && after &&
           !json_equal(before, after) &&
           !str_eq(json_str(step, "after.spec.updateStrategy.type"), "OnDelete");
}

static json_t *describe(const json_t *object, const char *place)
{
    const char *cluster = json_text(object, "spec.clusterRef.name"), *fleet = fleet_name_of(object);
    return json_pack("{ssssssss*ss*}", "namespace", json_text(object, "metadata.namespace"), "name",
                     json_text(object, "metadata.name"), "cluster",
                     place && str_eq(cluster, "local") ? place : cluster, "fleet", fleet,
                     "template", fleet ? json_label(object, LABEL_TEMPLATE) : NULL);
}

static void add_entry(json_t *release, const json_t *entry)
{
    static const char *const shown[] = {"change",   "checked", "reason", "message",
                                        "revision", "updates", "note"};
    for (size_t i = 0; i < COUNT(shown); i++)
        json_object_set(release, shown[i], json_at(entry, shown[i]));
    bool is_changed = !str_eq(json_str(entry, "change"), "none");
    json_object_set_new(release, "changed",
                        json_bool(entry, "checked", true) ? json_boolean(is_changed) : json_null());
    json_t *steps = json_incref(json_at(entry, "steps")) ?: json_array(), *step;
    size_t i;
    json_array_foreach (steps, i, step)
        if (restarts_pods(step))
            json_object_set_new(step, "restartsPods", json_true());
    json_object_set_new(release, "steps", steps);
}

bool report_concerns(const json_t *release)
{
    return !json_is_false(json_at(release, "changed"));
}

/* The end is known only if that of each is. */
static void sum_up(json_t *report)
{
    const char *end = "";
    bool is_changed = false;
    size_t i;
    const json_t *release;
    json_array_foreach (json_at(report, "releases"), i, release) {
        if (!report_concerns(release))
            continue;
        is_changed = true;
        const char *own = json_str(release, "endsAt");
        end = !end || !own ? NULL : strcmp(own, end) > 0 ? own : end;
    }
    json_object_set_new(report, "changed", json_boolean(is_changed));
    json_set_text(report, "endsAt", end);
}

void report_add(json_t *report, json_t *outlook, const char *place)
{
    AUTO_JSON json_t *timing = timing_of(outlook, zone_load, json_time(report, "at"));
    bool is_of_present = !json_at(outlook, "revision");
    AUTO_STRLIST StrList keys = {0};
    const char *key;
    json_t *each;
    json_object_foreach (json_at(outlook, "objects"), key, each)
        if (str_starts(key, "Release/"))
            strlist_add(&keys, key);
    strlist_sort(&keys);
    for (size_t i = 0; i < keys.count; i++) {
        const json_t *object = json_object_get(json_at(outlook, "objects"), keys.items[i]);
        key = strchr(keys.items[i], '/') + 1;
        const json_t *entry = json_object_get(json_at(outlook, "entries"), key);
        json_t *times = json_object_get(timing, key);
        if (!entry && !(times && is_of_present))
            continue;
        json_t *release = describe(object, place);
        json_object_set_new(release, "changed", json_true());
        json_set_text(release, "revision", entry ? NULL : json_str(object, "status.revision"));
        if (entry)
            add_entry(release, entry);
        json_object_update(release, times);
        if (json_at(release, "reason") && json_bool(entry, "checked", true))
            json_object_del(release, "waitsFor");
        json_array_append_new(json_at(report, "releases"), release);
    }
    size_t i;
    json_array_extend(json_at(report, "problems"), json_at(outlook, "problems"));
    json_array_foreach (json_at(outlook, "assumptions"), i, each)
        outlook_assume(report, "%s", json_string_value(each));
    json_object_set(report, "revision", json_at(outlook, "revision"));
    json_object_set(report, "into", json_at(outlook, "into"));
    sum_up(report);
}

static bool is_in_scope(const json_t *release, const json_t *outlook, const ReportScope *scope,
                        const char *namespace)
{
    AUTO_FREE char *key =
        xasprintf("Release/%s/%s", json_text(release, "namespace"), json_text(release, "name"));
    const json_t *object = json_object_get(json_at(outlook, "objects"), key);
    const json_t *source = json_at(object, "spec.source.gitRepository");
    if (scope->source)
        return str_eq(json_str(source, "name"), scope->source) &&
               str_eq(json_str(source, "namespace") ?: json_str(release, "namespace"), namespace);
    return (!scope->namespace || str_eq(json_str(release, "namespace"), scope->namespace)) &&
           (!scope->fleet || str_eq(json_str(release, "fleet"), scope->fleet));
}

json_t *report_of_present(const Connection *connection, ReportScope scope, Millis at, Err *err)
{
    AUTO_JSON json_t *outlook = outlook_of_present(connection->kube, connection->namespace, err);
    if (!outlook)
        return NULL;
    json_t *report = report_new(at), *releases = json_at(report, "releases");
    report_add(report, outlook, NULL);
    for (size_t i = json_array_size(releases); i-- > 0;)
        if (!is_in_scope(json_array_get(releases, i), outlook, &scope, connection->namespace))
            json_array_remove(releases, i);
    sum_up(report);
    return report;
}

Gate report_verdict(const json_t *report)
{
    const json_t *const lists[] = {json_at(report, "releases"), json_at(report, "problems")};
    Gate verdict = gate_go();
    for (size_t k = 0; k < COUNT(lists); k++) {
        size_t i;
        const json_t *each;
        json_array_foreach (lists[k], i, each) {
            const char *reason = json_str(each, "reason");
            /* Without a cluster, much cannot be checked, and the report says so. */
            bool is_expected = json_at(report, "base") && !json_bool(each, "checked", true);
            if (reason && !is_expected &&
                (verdict.answer == GATE_GO || (reason_is_about(reason, TOPIC_GUARD) &&
                                               !reason_is_about(verdict.reason, TOPIC_GUARD))))
                verdict = gate_stop(reason_find(reason)->name, "%s %s/%s: %s",
                                    str_or(json_str(each, "kind"), "Release"),
                                    json_text(each, "namespace"), json_text(each, "name"),
                                    json_text(each, "message"));
        }
    }
    return verdict;
}
