#include "nodes/spec.h"

#include "base/dns.h"
#include "base/semver.h"
#include "kube/selector.h"
#include "nodes/provider/cloud.h"
#include "nodes/request.h"

#include <ctype.h>

#define ATLASSIAN "atlassian.com", "v1"
#define LABEL_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_."

#define WORKLOAD_DEFAULT_TIMEOUT (15 * MINUTE)
enum { STATE_FORMAT = 1 };

const Resource resource_node_groups = {ATLASSIAN, "NodeGroup", "nodegroups", false};
const Resource resource_cycle_requests = {ATLASSIAN, "CycleNodeRequest", "cyclenoderequests", true};
const Resource resource_cycle_statuses = {ATLASSIAN, "CycleNodeStatus", "cyclenodestatuses", true};
const Resource resource_nodes = {"", "v1", "Node", "nodes", false};

bool cycle_is_finished(const json_t *object)
{
    const char *phase = json_str(object, "status.phase");
    return str_eq(phase, PHASE_SUCCESSFUL) || str_eq(phase, PHASE_FAILED);
}

bool cycle_is_rollback(const json_t *request)
{
    return str_eq(json_annotation(request, ANNOTATION_ROLLBACK), "true");
}

json_t *cycle_state(const json_t *object)
{
    const char *text = json_annotation(object, ANNOTATION_CYCLE_STATE);
    Err ignored;
    AUTO_JSON json_t *state = text ? json_parse(text, strlen(text), &ignored) : NULL;
    if (json_int(state, "format", 0) != STATE_FORMAT)
        return json_object();
    json_object_del(state, "format");
    return TAKE(state);
}

char *cycle_state_text(const json_t *state)
{
    if (json_object_size(state) == 0)
        return NULL;
    AUTO_JSON json_t *stored = json_copy((json_t *)state);
    json_object_set_new(stored, "format", json_integer(STATE_FORMAT));
    return json_to_text(stored);
}

const char *node_managed_by(const json_t *node)
{
    if (json_label(node, "karpenter.sh/nodepool") ||
        json_label(node, "karpenter.sh/provisioner-name"))
        return "Karpenter manages it; change the image in its NodeClass, and set the pace with its "
               "NodePool's disruption budgets";
    return json_label(node, "eks.amazonaws.com/nodegroup") ? MANAGED_BY_EKS : NULL;
}

bool cycle_duration_parse(const char *text, Millis *out, Err *err)
{
    bool negative = text[0] == '-' && text[1] != '+';
    if (!duration_parse(text + negative, out, err))
        return false;
    *out = negative ? -*out : *out;
    return true;
}

bool cycle_settings_parse(const json_t *object, CycleSettings *out, Err *err)
{
    const json_t *settings = json_at(object, "spec.cycleSettings");
    const char *method = json_text(settings, "method");
    *out = (CycleSettings){
        .wait = str_eq(method, "Wait"),
        .surge = json_bool(settings, "surge", false),
        .in_place = json_bool(settings, "inPlace", false),
        .workload_timeout = WORKLOAD_DEFAULT_TIMEOUT,
        .concurrency = json_int(settings, "concurrency", 0),
        .volume_detach_timeout = VOLUME_DETACH_DEFAULT_TIMEOUT,
    };
    if (!out->wait && !str_eq(method, "Drain"))
        return err_input(err, "spec.cycleSettings.method: must be Drain or Wait");
    const char *timeout = json_str(settings, "cyclingTimeout");
    if (timeout && !cycle_duration_parse(timeout, &out->timeout, err))
        return err_wrap(err, "spec.cycleSettings.cyclingTimeout");
    const char *detach = json_str(settings, "volumeDetachTimeout");
    if (detach && !duration_parse(detach, &out->volume_detach_timeout, err))
        return err_wrap(err, "spec.cycleSettings.volumeDetachTimeout");
    const char *recovery = json_str(settings, "workloadTimeout");
    if (recovery && !duration_parse(recovery, &out->workload_timeout, err))
        return err_wrap(err, "spec.cycleSettings.workloadTimeout");
    return !out->in_place || out->concurrency > 0 ||
           err_input(err,
                     "spec.cycleSettings.concurrency: inPlace needs one, or all nodes would be "
                     "down at once");
}

void cycle_cloud_groups(const json_t *object, StrList *out)
{
    AUTO_STRLIST StrList named = {0};
    strlist_add(&named, json_text(object, "spec.nodeGroupName"));
    size_t i;
    const json_t *name;
    json_array_foreach (json_at(object, "spec.nodeGroupsList"), i, name)
        strlist_add(&named, str_or(json_string_value(name), ""));
    strlist_sort(&named);
    for (i = 0; i < named.count; i++)
        if (!str_eq(named.items[i], i ? named.items[i - 1] : ""))
            strlist_add(out, named.items[i]);
}

bool cycle_same_group(const json_t *a, const json_t *b)
{
    AUTO_STRLIST StrList of_a = {0};
    AUTO_STRLIST StrList of_b = {0};
    cycle_cloud_groups(a, &of_a);
    cycle_cloud_groups(b, &of_b);
    bool same = of_a.count == of_b.count;
    for (size_t i = 0; same && i < of_a.count; i++)
        same = str_eq(of_a.items[i], of_b.items[i]);
    return same;
}

bool cycle_groups_overlap(const json_t *a, const json_t *b)
{
    AUTO_STRLIST StrList of_a = {0}, of_b = {0};
    cycle_cloud_groups(a, &of_a);
    cycle_cloud_groups(b, &of_b);
    for (size_t i = 0; i < of_a.count; i++)
        if (strlist_has(&of_b, of_a.items[i]))
            return true;
    return false;
}

const json_t *cycle_selector(const json_t *object)
{
    const json_t *of_group = json_at(object, "spec.nodeSelector");
    return of_group ? of_group : json_at(object, "spec.selector");
}

static bool is_label_value(const char *text)
{
    size_t len = strlen(text);
    return len == 0 || (len <= LONGEST_DNS_LABEL && strspn(text, LABEL_CHARACTERS) == len &&
                        isalnum((unsigned char)text[0]) && isalnum((unsigned char)text[len - 1]));
}

static bool is_label_key(const char *text)
{
    const char *slash = strchr(text, '/'), *name = slash ? slash + 1 : text;
    AUTO_FREE char *prefix = slash ? xstrndup(text, (size_t)(slash - text)) : NULL;
    return *name && is_label_value(name) && (!prefix || is_dns_subdomain(prefix));
}

static bool check_label(const char *key, const json_t *value, Err *err)
{
    if (!is_label_key(key))
        return err_input(err, "\"%s\" is not a label's key", key);
    if (value && (!json_is_string(value) || !is_label_value(json_string_value(value))))
        return err_input(err, "%s: \"%s\" is not a label's value", key,
                         str_or(json_string_value(value), ""));
    return true;
}

static bool check_expression(const json_t *expression, Err *err)
{
    const char *key = json_text(expression, "key"), *test = json_text(expression, "operator");
    const json_t *values = json_at(expression, "values"), *value;
    bool lists = str_eq(test, "In") || str_eq(test, "NotIn");
    if (!lists && !str_eq(test, "Exists") && !str_eq(test, "DoesNotExist"))
        return err_input(err, "\"%s\" is not a valid label selector operator", test);
    if (lists != (json_array_size(values) > 0))
        return err_input(err, "%s: %s %s values", key, test, lists ? "needs" : "takes no");
    size_t i;
    json_array_foreach (values, i, value)
        if (!check_label(key, value, err))
            return false;
    return check_label(key, NULL, err);
}

/* A selector also travels as text, where a comma in a value would select other nodes. */
static bool check_selector(const json_t *selector, Err *err)
{
    json_t *labels = json_at(selector, "matchLabels");
    const json_t *expressions = json_at(selector, "matchExpressions"), *value;
    if (json_object_size(labels) + json_array_size(expressions) == 0)
        return err_input(err, "selector cannot be empty");
    bool ok = true;
    const char *key;
    json_object_foreach (labels, key, value)
        ok = ok && check_label(key, value, err);
    size_t i;
    json_array_foreach (expressions, i, value)
        ok = ok && check_expression(value, err);
    return ok || err_wrap(err, "failed to parse node label selectors");
}

static bool check_periods(const json_t *object, const char *list, const char *field, Err *err)
{
    size_t i;
    const json_t *check;
    Millis period;
    json_array_foreach (json_at(object, list), i, check)
        if (!cycle_duration_parse(json_text(check, field), &period, err))
            return err_wrap(err, "%s[%zu].%s", list, i, field);
    return true;
}

bool cycle_spec_check(const json_t *object, Err *err)
{
    CycleSettings settings;
    if (!check_selector(cycle_selector(object), err) ||
        !cycle_settings_parse(object, &settings, err))
        return false;
    AUTO_STRLIST StrList groups = {0};
    cycle_cloud_groups(object, &groups);
    if (groups.count == 0)
        return err_input(err, "spec: nodeGroupName and nodeGroupsList are both empty");
    return check_periods(object, "spec.healthChecks", "waitPeriod", err) &&
           check_periods(object, "spec.preTerminationChecks", "healthCheck.waitPeriod", err);
}

/* A request's name becomes the value of labels. */
static bool check_request_name(const char *name, Err *err)
{
    if (strlen(name) > LONGEST_DNS_LABEL)
        return err_input(err, "name is not valid: must be no more than 63 characters");
    if (!is_dns_label(name) || !isalpha((unsigned char)name[0]))
        return err_input(err, "name is not valid: a DNS-1035 label must consist of lower case "
                              "letters, digits and '-', start with a letter and not end in '-'");
    return true;
}

static bool check_client_version(const json_t *request, Err *err)
{
    const char *text = json_annotation(request, ANNOTATION_CLIENT_VERSION);
    if (str_empty(text) || str_eq(text, "undefined"))
        return true;
    Version client, oldest = {.parts = {1, 0, 0}};
    if (version_parse(text, &client) && version_compare(&client, &oldest) >= 0)
        return true;
    return err_input(err, "Client API version %s does not match controller API version %s", text,
                     CYCLE_CLIENT_VERSION);
}

bool cycle_request_check(const json_t *request, Err *err)
{
    return check_client_version(request, err) &&
           check_request_name(json_text(request, "metadata.name"), err) &&
           cycle_spec_check(request, err);
}

static bool check_name_label(const json_t *object, Err *err)
{
    const char *label = json_label(object, LABEL_CYCLE_NAME);
    return !label || is_dns_label(label) ||
           err_input(err, "label value is not valid: it must be at most 63 lower case letters, "
                          "digits and '-', with no '-' at either end");
}

/* The controller makes up for what these lack; those who create requests do not. */
static bool check_explicit_settings(const json_t *object, Err *err)
{
    CycleSettings settings;
    if (!cycle_settings_parse(object, &settings, err))
        return false;
    if (settings.concurrency < 0)
        return err_input(err, "concurrency cannot be less than 0");
    if (settings.concurrency == 0)
        return err_input(err, "concurrency set to 0");
    return settings.timeout >= 0 || err_input(err, "cyclingTimeout cannot be less than 0 seconds");
}

static bool check_nodes(const json_t *object, const json_t *nodes, Err *err)
{
    AUTO_JSON json_t *selected = json_object();
    size_t i;
    const json_t *each;
    json_array_foreach (nodes, i, each) {
        if (!selector_matches(cycle_selector(object), json_at(each, "metadata.labels")))
            continue;
        if (node_managed_by(each))
            return err_input(err, "node %s: %s", json_text(each, "metadata.name"),
                             node_managed_by(each));
        json_object_set_new(selected, json_text(each, "metadata.name"), json_true());
    }
    if (json_object_size(selected) == 0)
        return err_input(err, "node group is scaled to 0");
    json_array_foreach (json_at(object, "spec.nodeNames"), i, each) {
        const char *name = str_or(json_string_value(each), "");
        if (!json_object_get(selected, name))
            return err_input(
                err, "the node \"%s\" does not exist in the nodegroup but it is specified to cycle",
                name);
    }
    return true;
}

bool node_group_check(const json_t *group, const json_t *nodes, Err *err)
{
    return check_name_label(group, err) && check_explicit_settings(group, err) &&
           cycle_spec_check(group, err) && check_nodes(group, nodes, err);
}

bool cycle_request_check_form(const json_t *request, Err *err)
{
    AUTO_FREE char *name = cycle_request_example_name(request);
    return check_name_label(request, err) && check_request_name(name, err) &&
           check_explicit_settings(request, err) && cycle_spec_check(request, err);
}

bool cycle_request_check_new(const json_t *request, const json_t *nodes, Err *err)
{
    return cycle_request_check_form(request, err) && check_nodes(request, nodes, err);
}
