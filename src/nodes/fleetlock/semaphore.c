#include "nodes/fleetlock/semaphore.h"

#include "base/str.h"

enum { SEMAPHORE_FORMAT = 1, MOST_RESTING = 25, MOST_NAMED = 5 };

json_t *semaphore_new(const char *group)
{
    return json_pack("{siss s[]s[]}", "format", SEMAPHORE_FORMAT, "group", group, "holders",
                     "resting");
}

static bool is_whole(const json_t *semaphore)
{
    size_t i;
    const json_t *holder;
    json_array_foreach (json_at(semaphore, "holders"), i, holder)
        if (!*json_text(holder, "id") || !*json_text(holder, "ticket") ||
            !*json_text(holder, "state") || !json_time(holder, "since") ||
            (!holder_is(holder, HOLDER_GRANTED) && !*json_text(holder, "node")))
            return false;
    return json_is_array(json_at(semaphore, "holders")) &&
           json_is_array(json_at(semaphore, "resting")) &&
           lock_group_name_is_valid(json_text(semaphore, "group"));
}

json_t *semaphore_parse(const char *text, Err *err)
{
    AUTO_JSON json_t *semaphore = json_parse(text, strlen(text), err);
    int64_t format = json_int(semaphore, "format", 0);
    if (format > SEMAPHORE_FORMAT)
        err_set(err, "its format is %lld, and this convoy knows only %d", (long long)format,
                SEMAPHORE_FORMAT);
    else if (format != SEMAPHORE_FORMAT || !is_whole(semaphore))
        err_set(err, "its record of holders is damaged");
    else
        return TAKE(semaphore);
    return NULL;
}

json_t *semaphore_holder(const json_t *semaphore, const char *field, const char *value)
{
    return str_empty(value) ? NULL : json_find(json_at(semaphore, "holders"), field, value);
}

bool holder_is(const json_t *holder, const char *state)
{
    return str_eq(json_str(holder, "state"), state);
}

Gate semaphore_time_gate(const json_t *semaphore, const LockGroup *group, ZoneFn *zones, Millis now)
{
    const char *reason = json_text(semaphore, "paused.reason");
    if (json_at(semaphore, "paused"))
        return gate_wait(REASON_PAUSED, NEVER,
                         "group %s is paused until `convoy fleetlock resume`%s%s", group->name,
                         *reason ? ": " : "", reason);
    if (group->paused)
        return gate_wait(REASON_PAUSED, NEVER, "group %s is paused in the server's configuration",
                         group->name);
    return window_gate(&(Schedules){.release = group->schedule, .zones = zones}, 0, false, now);
}

Gate semaphore_room_gate(const json_t *semaphore, const LockGroup *group, const char *id,
                         Millis now)
{
    const json_t *rest = json_find(json_at(semaphore, "resting"), "id", id);
    if (now < json_time(rest, "until"))
        return gate_wait(REASON_DRAIN_FAILED, json_time(rest, "until"),
                         "%s; it may try again at %s", json_text(rest, "cause"),
                         json_text(rest, "until"));
    const json_t *holders = json_at(semaphore, "holders"), *holder;
    if ((int64_t)json_array_size(holders) < group->slots)
        return gate_go();
    AUTO_BUF Buf names = {0};
    size_t i;
    json_array_foreach (holders, i, holder)
        if (i < MOST_NAMED)
            buf_addf(&names, "%s%s is %s", i ? ", " : "",
                     str_or(json_str(holder, "node"), "a client"),
                     holder_is(holder, HOLDER_GRANTED) ? "rebooting" : json_text(holder, "state"));
    return gate_wait(REASON_WAITING_FOR_SLOT, NEVER,
                     "group %s has %lld slot%s and none is free: %s%s", group->name,
                     (long long)group->slots, str_plural((size_t)group->slots), buf_text(&names),
                     i > MOST_NAMED ? ", ..." : "");
}

void semaphore_forget_rested(json_t *semaphore, Millis now)
{
    json_t *resting = json_at(semaphore, "resting");
    for (size_t i = json_array_size(resting); i-- > 0;)
        if (json_time(json_array_get(resting, i), "until") <= now)
            json_array_remove(resting, i);
}

json_t *semaphore_take(json_t *semaphore, const char *id, const char *node, const char *ticket,
                       Millis now)
{
    semaphore_forget_rested(semaphore, now);
    json_t *holder = json_pack("{ssssssssss*}", "id", id, "ticket", ticket, "state",
                               node ? HOLDER_DRAINING : HOLDER_GRANTED, "since",
                               time_text(now).text, "node", node);
    json_array_append_new(json_at(semaphore, "holders"), holder);
    return holder;
}

void semaphore_release(json_t *semaphore, const char *ticket)
{
    json_t *holders = json_at(semaphore, "holders");
    const json_t *holder = semaphore_holder(semaphore, "ticket", ticket);
    for (size_t i = json_array_size(holders); i-- > 0;)
        if (json_array_get(holders, i) == holder)
            json_array_remove(holders, i);
}

void semaphore_rest(json_t *semaphore, const char *ticket, const char *cause, Millis until,
                    Millis now)
{
    const json_t *holder = semaphore_holder(semaphore, "ticket", ticket);
    json_t *resting = json_at(semaphore, "resting");
    if (holder)
        json_array_append_new(resting, json_pack("{ssssssss}", "id", json_text(holder, "id"),
                                                 "node", json_text(holder, "node"), "until",
                                                 time_text(until).text, "cause", cause));
    semaphore_forget_rested(semaphore, now);
    while (json_array_size(resting) > MOST_RESTING)
        json_array_remove(resting, 0);
    semaphore_release(semaphore, ticket);
}
