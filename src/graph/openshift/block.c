/* One file of blocked-edges: it removes edges, or gives them a risk. */
#include "graph/openshift/parts.h"

/* A pattern that consists only of what Rust's regex crate and PCRE2 read alike. */
static const char portable[] =
    "^(?:\\\\[dDwWsSbBAz]|\\\\(?![<>])[[:punct:]]"                                    /* escapes */
    "|\\[\\^?+\\]?+(?:\\[:\\w+:\\]|\\\\[dDwWsS[:punct:]]|(?!&&|--|~~)[^][\\\\])*+\\]" /* classes */
    "|(?:[*+?]|\\{\\d+(?:,\\d*)?\\})(?!\\+)" /* repetition */
    "|\\((?:\\?i?:|\\?i\\)|(?![?*]))"        /* groups */
    "|[^\\\\[*+?{(])*+$";

Regex *openshift_pattern_compile(const char *pattern, Err *err)
{
    AUTO_REGEX Regex *regex = regex_compile(pattern, err);
    bool is_portable;
    if (!regex || !regex_search(portable, pattern, strlen(pattern), &is_portable, err))
        return NULL;
    if (is_portable)
        return TAKE(regex);
    err_input(err, "it uses syntax that is not supported, such as look-around or sets within [ ]");
    return NULL;
}

static bool required_text(const GraphDocument *document, const json_t *object, const char *key)
{
    const char *text = NULL;
    return document_require(document, object, key) && document_text(document, object, key, &text) &&
           (!str_empty(text) || document_fail(document, object, key, "empty"));
}

static bool check_rule(const Builder *builder, const GraphDocument *document, const json_t *rule)
{
    if (!required_text(document, rule, "type"))
        return false;
    const char *type = json_text(rule, "type");
    const json_t *promql = NULL;
    if (str_eq(type, "PromQL"))
        return document_require(document, rule, "promql") &&
               document_member(document, rule, "promql", JSON_OBJECT, &promql) &&
               required_text(document, promql, "promql");
    if (!str_eq(type, "Always"))
        openshift_warn(builder, "unknown-rule-type", openshift_origin(document, rule, "type"),
                       "type: clients skip %s; they know Always and PromQL", type);
    return true;
}

/* *risk stays NULL for a plain block. */
static bool read_risk(Builder *builder, const GraphDocument *document, const char **risk)
{
    static const char *const fields[] = {"url", "name", "message", "matchingRules"};
    const json_t *root = document->root, *rules = NULL;
    AUTO_JSON json_t *value = json_object();
    for (size_t i = 0; i < COUNT(fields); i++)
        if (document_has(root, fields[i]))
            json_object_set(value, fields[i], json_at(root, fields[i]));
    if (json_object_size(value) == 0)
        return true;
    /* No client could judge it, so the safe reading is a plain block. */
    if (!document_has(root, "matchingRules")) {
        openshift_warn(builder, "risk-without-rules", openshift_origin(document, root, "to"),
                       "there are no matchingRules, so these edges are removed for all");
        return true;
    }
    if (!required_text(document, root, "url") || !required_text(document, root, "name") ||
        !required_text(document, root, "message") ||
        !document_list(document, root, "matchingRules", OPENSHIFT_MAX_RISKS, &rules))
        return false;
    if (json_array_size(rules) == 0)
        return document_fail(document, root, "matchingRules", "empty");
    for (size_t i = 0; i < json_array_size(rules); i++)
        if (!check_rule(builder, document, json_array_get(rules, i)))
            return false;
    AUTO_FREE char *text = json_to_text(value);
    if (!map_get(&builder->risks, text)) {
        StrList *risks = &builder->graph->risks;
        strlist_add(risks, text);
        map_put(&builder->risks, text, risks->items[risks->count - 1]);
    }
    *risk = map_get(&builder->risks, text);
    return true;
}

/* False if the edge has too many. */
static bool add_risk(Builder *builder, ImageEdge *edge, const char *risk)
{
    OpenShiftGraph *graph = builder->graph;
    size_t held = 0;
    for (uint32_t set = edge->risks; set; set = graph->risk_sets[set - 1].rest, held++)
        if (graph->risk_sets[set - 1].risk == risk)
            return true;
    AUTO_FREE char *key = xasprintf("%u %p", edge->risks, (const void *)risk);
    uint32_t *set = map_get(&builder->risk_sets, key);
    if (!set) {
        *ARRAY_PUSH(graph->risk_sets, graph->risk_set_count) = (RiskSet){edge->risks, risk};
        set = NEW(uint32_t);
        *set = (uint32_t)graph->risk_set_count;
        map_put(&builder->risk_sets, key, set);
    }
    edge->risks = *set;
    return held < OPENSHIFT_MAX_RISKS;
}

static void warn_of_no_effect(const Builder *builder, const GraphDocument *document, bool known)
{
    const json_t *root = document->root;
    const char *to = json_text(root, "to"), *from = json_text(root, "from");
    if (!known)
        openshift_warn(builder, "unknown-version", openshift_origin(document, root, "to"),
                       "to: %s is not in the raw graph", to);
    else
        openshift_warn(builder, "pattern-matches-nothing", openshift_origin(document, root, "from"),
                       "from: %s matches no edge into %s%s", from, to,
                       str_ends(from, "$") ? "; versions end in +ARCH, which $ must allow for"
                                           : "");
}

static bool apply(Builder *builder, const GraphDocument *document, Regex *from, const char *risk)
{
    const OpenShiftGraph *graph = builder->graph;
    const char *to = json_text(document->root, "to");
    bool known = false, matched = false;
    EACH_IMAGE(builder, to, target)
    {
        known = true;
        for (size_t i = 0; i < target->in_count; i++) {
            ImageEdge *edge = &graph->edges[target->first_in + i];
            const char *version = graph->images[edge->from].version;
            bool found;
            Err problem;
            if (!regex_match(from, version, strlen(version), &found, &problem))
                return document_fail(document, document->root, "from", "%s", problem.text);
            if (!found)
                continue;
            matched = true;
            edge->blocked |= !risk;
            if (risk && !add_risk(builder, edge, risk))
                return document_fail(document, document->root, "to",
                                     "an edge has more than %d risks", OPENSHIFT_MAX_RISKS);
        }
    }
    if (!matched)
        warn_of_no_effect(builder, document, known);
    return true;
}

bool openshift_apply_block(Builder *builder, const OpenShiftFile *file)
{
    AUTO_DOCUMENT GraphDocument document = {0};
    const char *risk = NULL;
    if (!document_read(file->name, &file->bytes, &document, builder->err) ||
        !required_text(&document, document.root, "to") ||
        !required_text(&document, document.root, "from") || !read_risk(builder, &document, &risk))
        return false;
    if (!openshift_is_semver(json_text(document.root, "to")))
        return document_fail(&document, document.root, "to",
                             "not one SemVer version; only from is a pattern");
    Err problem;
    AUTO_REGEX Regex *from = openshift_pattern_compile(json_text(document.root, "from"), &problem);
    return from ? apply(builder, &document, from, risk)
                : document_fail(&document, document.root, "from", "bad pattern: %s", problem.text);
}
