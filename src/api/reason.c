#include "api/reason.h"

#include "base/str.h"

#define ROW(symbol, name, ...) const char REASON_##symbol[] = name;
#include "api/reason_rows.h"
#undef ROW

static const Reason reasons[] = {
#define ROW(symbol, name, topic, state, severity, ...)                                             \
    {REASON_##symbol, TOPIC_##topic, STATE_##state, SEVERITY_##severity, __VA_ARGS__},
#include "api/reason_rows.h"
#undef ROW
};

const Reason *reason_find(const char *name)
{
    static const Reason none = {"", TOPIC_EVENT, STATE_DONE, SEVERITY_NORMAL, 0, 0, "", ""};
    static const Reason other = {"", TOPIC_EVENT, STATE_STOPPED, SEVERITY_ALERT, 1, 0, "", ""};
    if (str_empty(name))
        return &none;
    for (size_t i = 0; i < COUNT(reasons); i++)
        if (*name == *reasons[i].name && str_eq(name, reasons[i].name))
            return &reasons[i];
    return &other;
}

bool reason_has(const char *name, unsigned any_trait)
{
    return reason_find(name)->traits & any_trait;
}

bool reason_is_about(const char *name, ReasonTopic topic)
{
    return reason_find(name)->topic == topic;
}

bool reason_is_warning(const char *name)
{
    return reason_find(name)->severity != SEVERITY_NORMAL;
}

static const char introduction[] =
    "<!-- Written by `make generate`, from src/api/reason_rows.h. -->\n"
    "# Troubleshooting\n\n"
    "Whenever convoy waits or stops, it gives a reason and a message that names the cause. Start\n"
    "with `convoy why release/NAME`, which follows the waits down to their cause, and look the\n"
    "reason up here. `convoy manual troubleshooting` prints this page.\n\n"
    "| State | Means |\n|---|---|\n"
    "| done | Nothing is left to do. |\n"
    "| in progress, waiting | convoy goes on by itself. A Release or Fleet is `Reconciling`. |\n"
    "| stopped | It takes a commit or a person. A Release or Fleet is `Stalled`. |\n\n"
    "The exit code is that of a command which ends with the reason. `diff` gives 2 in place of "
    "1.\n";

void reasons_write_page(Buf *page)
{
    static const char *const topics[] = {[TOPIC_CONTENT] = "Sources and content",
                                         [TOPIC_SYNC] = "Syncs",
                                         [TOPIC_HEALTH] = "Health",
                                         [TOPIC_ROLLBACK] = "Rollbacks and pins",
                                         [TOPIC_GUARD] = "Guards",
                                         [TOPIC_ORDER] = "Waves",
                                         [TOPIC_TIME] = "Windows and pauses",
                                         [TOPIC_STAGE] = "Stages",
                                         [TOPIC_FLEET] = "Fleets",
                                         [TOPIC_PATH] = "Update graphs",
                                         [TOPIC_CLUSTER] = "Clusters",
                                         [TOPIC_NODES] = "Nodes",
                                         [TOPIC_COMMAND] = "Commands",
                                         [TOPIC_EVENT] = "Events"};
    static const char *const states[] = {[STATE_DONE] = "done",
                                         [STATE_MOVING] = "in progress",
                                         [STATE_WAITING] = "waiting",
                                         [STATE_STOPPED] = "stopped"};
    buf_addf(page, "%s", introduction);
    for (const Reason *row = reasons; row < reasons + COUNT(reasons); row++) {
        if (row == reasons || row->topic != row[-1].topic)
            buf_addf(page,
                     "\n## %s\n\n| Reason | State | Exit code | Means | What to do |\n"
                     "|---|---|---|---|---|\n",
                     topics[row->topic]);
        buf_addf(page, "| `%s` | %s | %d | %s | %s |\n", row->name, states[row->state],
                 row->exit_code, row->meaning, row->remedy);
    }
}
