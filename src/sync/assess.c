/* The health of what a sync has applied. */

#include "io/loop.h"
#include "sync/observe/kinds.h"
#include "sync/observe/observe.h"
#include "sync/run.h"
#include "sync/state/hands_off.h"

#include <stdio.h>

/* Most objects turn healthy before anyone would want a cause. */
#define FIRST_LOOKUP_AFTER ((Millis)300)
/* A lookup lists Pods and events. One bad commit can make a thousand Releases want one. */
#define LOOKUP_EVERY ((Millis)200)
enum { LOOKUP_BURST = 20, MOST_EXPLAINED = 32 };

static Verdict verdict_of(Health health, bool final, const char *message)
{
    Verdict verdict = {.health = health, .final = final};
    if (message)
        message_format(verdict.message, "%s", message);
    return verdict;
}

/* A Verdict without the text, which for thousands of objects on each wake would cost more than the
 * rest. */
typedef struct {
    Health health;
    bool final;
    const char *message;
    Millis changes_at; /* by itself; 0 for never */
    Millis passed_limit;
    bool lacks_status;
} ItemHealth;

static Millis wall_time_of_write(const Item *item)
{
    return clock_now() - (clock_steady() - item->written_at);
}

/* A command gives every object its whole time; the controller goes by the record. */
static Millis applied_at(const Sync *sync, const Item *item)
{
    const Run *run = &sync_record(sync)->run;
    if (item->written_at)
        return wall_time_of_write(item);
    if (sync->policy.one_shot)
        return sync->opened_at;
    for (size_t i = 0; i < run->waves_started; i++)
        if (run->waves[i].number == item->rule.number)
            return MAX(run->tried_at, run->waves[i].completed_at ?: run->waves[i].started_at);
    return run->tried_at;
}

static ItemHealth within_timeout(const Sync *sync, const Item *item, ItemHealth found)
{
    Millis timeout = item->timeout ?: item->definition ? item->definition->timeout : 0;
    if (!timeout || found.final || found.health <= HEALTH_SUSPENDED ||
        (!sync->policy.one_shot && sync_record(sync)->run.healthy_at))
        return found;
    Millis limit = plan_deadline(&sync_record(sync)->run, applied_at(sync, item), timeout);
    if (clock_now() >= limit)
        return (ItemHealth){HEALTH_DEGRADED, true, found.message, .passed_limit = timeout};
    found.changes_at = limit;
    return found;
}

static ItemHealth live_health(const Sync *sync, const Item *item, const Entry *entry,
                              const LiveObject *live)
{
    if (item->is_self)
        return (ItemHealth){.message = "it is ready when this Release is"};
    if (live->ignores_health && !item->is_hook)
        return (ItemHealth){.message = "it is annotated ignore-healthcheck"};
    if (item->explanation && live->item.version &&
        item->explanation->excused_version == live->item.version)
        return (ItemHealth){.message = "it is bound when its first Pod is scheduled"};
    if (sync->policy.no_built_in_rules && !item->is_hook && !track_has_rule(item->track) &&
        !item_is_awaited(sync, item))
        return (ItemHealth){0};
    if (item->has_status && live->unreported_since) {
        /* Our own create is timed by our own clock, which the server's may lag. */
        bool made_here = item->written_at && entry && !entry->adopted &&
                         entry->since == sync_record(sync)->run.number;
        Millis limit =
            (made_here ? wall_time_of_write(item) : live->unreported_since) + FIRST_STATUS_WITHIN;
        if (clock_now() < limit)
            return (ItemHealth){HEALTH_PROGRESSING, false,
                                "it is new, and its controller has 30s to write a status", limit,
                                .lacks_status = true};
    }
    return within_timeout(sync, item,
                          (ItemHealth){live->health, live->final, .message = live->message});
}

static ItemHealth item_health(const Sync *sync, const Item *item)
{
    const Entry *entry = record_find(sync_record(sync), item->id);
    const LiveObject *live = item_live(item);
    if (item_is_left_alone(sync, item))
        return live && !item->ignored ? live_health(sync, item, entry, live)
                                      : (ItemHealth){.message = "it is annotated to be left alone"};
    ObjectState state = item_state(sync, item);
    bool any_uid = item->borrowed || sync->policy.reports_drift || item->allows_drift ||
                   (live && live->allows_drift);
    const char *absence = state == STATE_PENDING       ? "it is not applied yet"
                          : state == STATE_MISSING     ? "it is missing"
                          : state == STATE_TERMINATING ? "it is being deleted"
                          : live && !any_uid && !str_eq(live->uid, entry->uid)
                              ? "it is not the object that was applied"
                              : NULL;
    if (absence)
        return (ItemHealth){HEALTH_PROGRESSING, .message = absence};
    if (live && !live->deleting)
        return live_health(sync, item, entry, live);
    return entry && entry->failed
               ? (ItemHealth){HEALTH_DEGRADED, true,
                              .message = "it failed, and its time to live has removed it"}
               : (ItemHealth){HEALTH_HEALTHY, .final = true};
}

bool span_only_lacks_status(const Sync *sync, Span span)
{
    for (size_t i = 0; i < span.count; i++) {
        ItemHealth found = item_health(sync, &span.items[i]);
        if (found.health != HEALTH_HEALTHY && !found.lacks_status)
            return false;
    }
    return true;
}

Verdict item_verdict(const Sync *sync, const Item *item)
{
    ItemHealth found = item_health(sync, item);
    Health health = found.health;
    Verdict verdict = verdict_of(health, found.final, found.message);
    if (found.passed_limit)
        message_format(verdict.message, "not healthy within its timeout of %s: %s",
                       duration_text(found.passed_limit).text, verdict.message);
    const char *cause =
        health != HEALTH_HEALTHY && item->explanation ? item->explanation->text : NULL;
    if (cause && !str_contains(verdict.message, cause))
        message_format(verdict.message, "%s%s%s", verdict.message, *verdict.message ? "; " : "",
                       cause);
    if (*verdict.message)
        redactor_apply(&sync->redactor, verdict.message);
    return verdict;
}

static bool can_explain(const Sync *sync, const Item *item)
{
    const LiveObject *live = item_live(item);
    return live && live->health != HEALTH_HEALTHY && live->health != HEALTH_SUSPENDED &&
           item_state(sync, item) != STATE_PENDING;
}

static void explain_in_background(void *context)
{
    Sync *sync = context;
    explain_item(sync, sync->explaining);
    sync->explaining = NULL;
    /* Also when nothing changed: the host has to learn when to look again. */
    if (!task_cancelled())
        sync_wake(sync);
}

static Millis take_lookup_turn(Target *target, Millis now)
{
    Millis turn = MAX(target->next_lookup_at, now - LOOKUP_BURST * LOOKUP_EVERY);
    target->next_lookup_at = turn + LOOKUP_EVERY;
    return turn;
}

/* Gives the time to look again. */
static Millis schedule_explanation(Sync *sync, Item *item, bool final)
{
    Millis now = clock_now();
    if (!item->explanation) {
        /* A claim may only be waiting for its Pod, and then the gate must not wait for it. */
        bool at_once = final || object_id_is(item->id, "", "PersistentVolumeClaim");
        item->explanation = NEW(Explanation);
        item->explanation->due = at_once ? now : now + FIRST_LOOKUP_AFTER;
        item->explanation->has_turn = at_once;
    }
    if (sync->explaining)
        return NEVER;
    Explanation *explanation = item->explanation;
    bool may_wait = !final || explanation->of_final;
    if (may_wait && now >= explanation->due && !explanation->has_turn) {
        explanation->due = take_lookup_turn(sync->inventory->target, now);
        explanation->has_turn = true;
    }
    if (may_wait && now < explanation->due)
        return explanation->due;
    explanation->has_turn = false;
    task_stop(&sync->explainer); /* it has ended, so this does not wait */
    explanation->began_final = final;
    sync->explaining = item;
    sync->explainer = task_start(explain_in_background, sync);
    return NEVER;
}

SyncHealth span_health(Sync *sync, Span span)
{
    SyncHealth result = {.total = span.count, .look_again = NEVER};
    Item *worst = NULL;
    int worst_rank = 0;
    for (size_t i = 0; i < span.count; i++) {
        Item *item = &span.items[i];
        ItemHealth found = item_health(sync, item);
        int rank = found.health == HEALTH_HEALTHY ? 0 : 2 * (int)found.health + found.final;
        result.look_again = MIN(result.look_again, found.changes_at ?: NEVER);
        result.healthy += rank == 0;
        if (rank == 0 && item->explanation && !item->explanation->excused_version)
            explanation_free(TAKE(item->explanation));
        if (rank > worst_rank) {
            worst = item;
            worst_rank = rank;
        }
    }
    if (!worst)
        return result;
    result.worst = item_verdict(sync, worst);
    if (can_explain(sync, worst) && live_is_watching(sync->inventory->target->live)) {
        Millis due = schedule_explanation(sync, worst, result.worst.final);
        result.look_again = MIN(result.look_again, due);
        /* Those who give up on a final verdict should have its cause to show. */
        result.worst.final = result.worst.final && worst->explanation->of_final;
    }
    size_t others = result.total - result.healthy - 1;
    char more[48] = "";
    if (others)
        snprintf(more, sizeof more, " (with %zu more)", others);
    message_format(result.worst.message, "%s%s is %s%s%s", object_name(worst->id).text, more,
                   health_name(result.worst.health), *result.worst.message ? ": " : "",
                   result.worst.message);
    return result;
}

SyncHealth sync_health(Sync *sync)
{
    SyncHealth result = span_health(sync, sync->all);
    if (sync->overtaken)
        result.worst = verdict_of(HEALTH_DEGRADED, true, "another sync has replaced this one");
    else if (result.worst.health != HEALTH_HEALTHY)
        observe_while_waiting(sync);
    return result;
}

typedef struct {
    Sync *sync;
    Item *items[MOST_EXPLAINED];
} Unhealthy;

static bool explain_one(void *context, size_t index, Err *err)
{
    (void)err;
    const Unhealthy *unhealthy = context;
    Item *item = unhealthy->items[index];
    if (!item->explanation)
        item->explanation = NEW(Explanation);
    explain_item(unhealthy->sync, item);
    return true;
}

bool sync_observe(Sync *sync, Err *err)
{
    if (!observe_all(sync, err))
        return false;
    Unhealthy unhealthy = {.sync = sync};
    size_t count = 0;
    for (size_t i = 0; i < sync->all.count && count < MOST_EXPLAINED; i++)
        if (can_explain(sync, &sync->all.items[i]))
            unhealthy.items[count++] = &sync->all.items[i];
    /* A cause may quote a log, and an observer has no render to know the secret values by. */
    if (count > 0 && sync->purpose == SYNC_OBSERVE &&
        !inventory_learn_secrets(sync->inventory, &sync->redactor, err))
        return !task_cancelled();
    return task_each(count, 8, explain_one, &unhealthy, err);
}
