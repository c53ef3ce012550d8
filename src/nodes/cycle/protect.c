/* Keeps the cluster autoscaler off new nodes, which look idle until the old ones are drained. */
#include "nodes/cycle/pass.h"

#include "base/log.h"
#include "base/metrics.h"
#include "kube/selector.h"

#define COUNTER(suffix, text, ...)                                                                 \
    {                                                                                              \
        .name = "cyclops_" suffix, .help = text, .type = METRIC_COUNTER, .labels = { __VA_ARGS__ } \
    }

static Metric added = COUNTER("annotation_add_success_total", "Nodes protected.", "nodegroup");
static Metric not_added = COUNTER("annotation_add_failure_total", "Failures to protect a node.",
                                  "nodegroup", "error_type");
static Metric removed =
    COUNTER("annotation_remove_success_total", "Protections lifted.", "nodegroup");
static Metric not_removed = COUNTER("annotation_remove_failure_total",
                                    "Failures to lift a protection.", "nodegroup", "error_type");
static Metric swept =
    COUNTER("node_cleanup_annotations_removed_total", "Protections lifted by the sweeper.", NULL);
static Metric sweeps =
    COUNTER("node_cleanup_reconciles_total", "Protected nodes that the sweeper met.", "result");
static Metric protected_nodes = {.name = "cyclops_nodes_with_scale_down_disabled_annotation",
                                 .help = "1 while a node is protected from the autoscaler.",
                                 .type = METRIC_GAUGE,
                                 .labels = {"nodegroup", "node_name"}};

static const char *error_type(const Err *err)
{
    if (err->status == HTTP_FORBIDDEN)
        return "permission_denied";
    return err->status == HTTP_CONFLICT ? "conflict" : "unknown";
}

static bool change_protection(CyclePass *pass, const char *node, bool wanted)
{
    AUTO_JSON json_t *which = json_pack("{s:s}", "name", node);
    AUTO_STRLIST StrList groups = {0};
    cycle_cloud_groups(pass->stored, &groups);
    const char *group = groups.count ? groups.items[0] : "";
    bool changed = false;
    Err err;
    if (!node_mark(pass->host->kube, which, wanted ? mark_protected : mark_unprotected, pass->name,
                   &changed, &err)) {
        SERIES(*(wanted ? &not_added : &not_removed), group, error_type(&err))->value++;
        pass_event(pass, true, "AnnotationWarning", "%s", err.text);
        return false;
    }
    if (changed) {
        SERIES(*(wanted ? &added : &removed), group)->value++;
        SERIES(protected_nodes, group, node)->value = wanted;
    }
    return true;
}

static bool protect_one(void *context, size_t index, Err *err UNUSED)
{
    const PassItems *work = context;
    change_protection(work->pass, json_string_value(json_array_get(work->items, index)), true);
    return true;
}

bool request_protect(CyclePass *pass, const json_t *arrived, Err *err)
{
    if (str_eq(json_annotation(cycle_group_of(pass->host, pass->stored), ANNOTATION_NO_PROTECTION),
               "true"))
        return true;
    AUTO_JSON json_t *exposed = json_array();
    size_t i;
    json_t *each;
    json_array_foreach (arrived, i, each)
        if (!json_bool(each, "protected", false))
            json_array_append(exposed, json_at(each, "name"));
    if (json_array_size(exposed) == 0)
        return true;
    if (!json_at(pass->status, "annotatedNodes"))
        json_object_set_new(pass->status, "annotatedNodes", json_array());
    json_t *recorded = json_at(pass->status, "annotatedNodes");
    json_array_foreach (exposed, i, each)
        if (!json_has_text(recorded, json_string_value(each)))
            json_array_append(recorded, each);
    return pass_save(pass, err) && pass_each(pass, exposed, protect_one, err);
}

static bool unprotect_one(void *context, size_t index, Err *err UNUSED)
{
    const PassItems *work = context;
    const json_t *name = json_array_get(work->items, index);
    if (!change_protection(work->pass, str_or(json_string_value(name), ""), false))
        return true;
    json_t *recorded = json_at(work->pass->status, "annotatedNodes");
    for (size_t i = json_array_size(recorded); i-- > 0;)
        if (json_array_get(recorded, i) == name)
            json_array_remove(recorded, i);
    return true;
}

void request_unprotect(CyclePass *pass)
{
    AUTO_JSON json_t *names = json_copy(json_at(pass->status, "annotatedNodes"));
    Err err;
    pass_each(pass, names, unprotect_one, &err);
    if (json_array_size(json_at(pass->status, "annotatedNodes")) == 0)
        json_object_del(pass->status, "annotatedNodes");
}

static bool collect_marked(void *context, json_t *node)
{
    if (str_eq(json_annotation(node, ANNOTATION_PROTECTION_MANAGED), "true"))
        json_array_append(context, node);
    return true;
}

static bool any_selects(const Informer *informer, const json_t *node)
{
    const json_t *labels = json_at(node, "metadata.labels");
    INFORMER_EACH (informer, object)
        if (!cycle_is_finished(object) && selector_matches(cycle_selector(object), labels))
            return true;
    return false;
}

static const char *sweep_node(CycleHost *host, const json_t *node)
{
    const char *owner = json_annotation(node, ANNOTATION_PROTECTED_BY);
    if (!owner && !any_selects(host->groups, node))
        return "no_nodegroup_skipped";
    if (any_selects(host->requests, node))
        return "active_cnr_skipped";
    AUTO_JSON json_t *which = json_pack("{s:s}", "name", json_text(node, "metadata.name"));
    bool changed = false;
    Err err;
    if (!node_mark(host->kube, which, mark_unprotected, owner, &changed, &err)) {
        log_warn("%s", err.text);
        return "error";
    }
    SERIES(swept, NULL)->value += changed;
    log_info("lifted the leftover autoscaler protection of node %s", json_text(which, "name"));
    return "cleaned";
}

bool protection_sweep(CycleHost *host)
{
    AUTO_JSON json_t *marked = json_array();
    Err err;
    SERIES(swept, NULL);
    if (!kube_list(host->kube, &(Collection){&resource_nodes, .metadata_only = true},
                   collect_marked, marked, NULL, &err)) {
        if (err.kind != ERR_CANCELLED)
            log_warn("cannot look for leftover autoscaler protection: %s", err.text);
        return false;
    }
    /* Or it would keep a series for every node that ever was. */
    if (json_array_size(marked) == 0)
        metric_clear(&protected_nodes);
    bool clean = true;
    size_t i;
    const json_t *node;
    json_array_foreach (marked, i, node) {
        const char *result = sweep_node(host, node);
        SERIES(sweeps, result)->value++;
        clean = clean && !str_eq(result, "error") && !str_eq(result, "active_cnr_skipped");
    }
    return clean;
}
