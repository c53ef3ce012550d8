/* The bodies of Slack messages about a CycleNodeRequest. */
#include "nodes/cycle/slack.h"

#include "nodes/spec.h"

/* Slack refuses a field of over 2,000 characters. */
enum { LONGEST_TEXT = 1800 };

/* Text between our own markup. It cannot mention anyone, link, or close a code block. */
static json_t *markup(const char *before, const char *text, const char *after)
{
    AUTO_BUF Buf out = {0};
    buf_adds(&out, before);
    for (; *text && (out.len < LONGEST_TEXT || (*text & 0xC0) == 0x80); text++) {
        const char *escape = *text == '&'   ? "&amp;"
                             : *text == '<' ? "&lt;"
                             : *text == '>' ? "&gt;"
                             : *text == '`' ? "'"
                                            : NULL;
        buf_add(&out, escape ?: text, escape ? strlen(escape) : 1);
    }
    buf_addf(&out, "%s%s", *text ? "..." : "", after);
    str_make_printable(out.data);
    return json_pack("{s:s,s:s,s:b}", "type", "mrkdwn", "text", out.data, "verbatim", true);
}

static json_t *section(const char *key, json_t *content)
{
    return json_pack("{s:s,s:o}", "type", "section", key, content);
}

static json_t *groups_field(const json_t *request)
{
    AUTO_BUF Buf names = {0};
    buf_adds(&names, json_text(request, "spec.nodeGroupName"));
    size_t i;
    const json_t *name;
    json_array_foreach (json_at(request, "spec.nodeGroupsList"), i, name)
        buf_addf(&names, "%s%s", names.len ? "\n" : "", str_or(json_string_value(name), ""));
    bool several = strchr(buf_text(&names), '\n') != NULL;
    return markup(several ? "*Nodegroups:*\n" : "*Nodegroup:*\n", buf_text(&names), "");
}

json_t *slack_summary(const json_t *request, const char *cluster)
{
    size_t total = json_array_size(json_at(request, "status.nodesToTerminate"));
    size_t cycled = MIN((size_t)json_int(request, "status.numNodesCycled", 0), total);
    AUTO_FREE char *progress =
        total ? xasprintf("%zu/%zu (%zu%%)", cycled, total, cycled * 100 / total) : xstrdup("");
    AUTO_FREE char *concurrency =
        xasprintf("%lld", (long long)json_int(request, "spec.cycleSettings.concurrency", 0));
    json_t *fields =
        json_pack("[oooooo]", markup("*Name:*\n", json_text(request, "metadata.name"), ""),
                  markup("*Progress:*\n", progress, ""),
                  markup("*Cluster:*\n", str_or(json_str(request, "clusterName"), cluster), ""),
                  markup("*Method:*\n", json_text(request, "spec.cycleSettings.method"), ""),
                  groups_field(request), markup("*Concurrency:*\n", concurrency, ""));
    json_t *blocks = json_pack("[o]", section("fields", fields));
    const char *phase = json_text(request, "status.phase");
    const char *message = json_text(request, "status.message");
    bool failed = str_eq(phase, PHASE_FAILED);
    if (failed && *message)
        json_array_append_new(blocks, section("text", markup("```", message, "```")));
    const char *colour = failed                            ? "#e52023"
                         : str_eq(phase, PHASE_SUCCESSFUL) ? "#1dd32c"
                                                           : "#3a72f4";
    return json_pack("{s:[{s:s,s:o}]}", "attachments", "color", colour, "blocks", blocks);
}

static json_t *reply_of(json_t *fields)
{
    return json_pack("{s:[o]}", "blocks", section("fields", fields));
}

json_t *slack_phase_message(const char *phase)
{
    return reply_of(json_pack("[o]", markup("Entered the *", phase, "* phase")));
}

json_t *slack_nodes_message(const StrList *nodes)
{
    AUTO_BUF Buf names = {0};
    for (size_t i = 0; i < nodes->count; i++)
        buf_addf(&names, "%s%s", i ? "\n" : "", nodes->items[i]);
    return reply_of(json_pack("[oo]", markup("Nodes selected for cycling", "", ""),
                              markup("```", buf_text(&names), "```")));
}
