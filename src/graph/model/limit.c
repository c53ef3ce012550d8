#include "graph/model/limit.h"

#include <math.h>

static double step_level(const Limit *limit, int64_t elapsed)
{
    double level = 0;
    for (size_t i = 0; i < limit->step_count && limit->steps[i].after <= elapsed; i++)
        level = limit->steps[i].fraction;
    return level;
}

static double limit_level(const Limit *limit, Epoch now)
{
    if (now < limit->start)
        return 0;
    if (limit->curve == CURVE_FIXED)
        return limit->fraction;
    /* In its last second a linear rollout follows the formula, which may fall just short of 1. */
    Epoch last = limit->start + limit->duration - (limit->curve != CURVE_LINEAR);
    if (limit->duration && now > last)
        return 1;
    int64_t elapsed = now - limit->start;
    double duration = (double)limit->duration, first = limit->fraction;
    if (limit->curve == CURVE_STEPS)
        return step_level(limit, elapsed);
    if (limit->curve == CURVE_EXPONENTIAL)
        return pow(first, 1 - (double)elapsed / duration);
    /* volatile rules out a fused multiply-add, whose rounding differs from other servers'. */
    volatile double rise = ((1 - first) / duration) * (double)elapsed;
    return MIN(first + rise, 1);
}

Epoch limit_end(const Limit *limit)
{
    if (limit->curve == CURVE_FIXED)
        return NEVER;
    return limit->start +
           (limit->duration ? limit->duration : limit->steps[limit->step_count - 1].after);
}

/* Of those that hold at now, the one that ends last. */
static const GraphPause *pause_at(const Valve *valve, Epoch now)
{
    const GraphPause *found = NULL;
    for (size_t i = 0; i < valve->pause_count; i++) {
        const GraphPause *pause = valve->pauses[i];
        bool holds = pause->until == NEVER || (pause->since <= now && now < pause->until);
        if (holds && (!found || pause->until > found->until))
            found = pause;
    }
    return found;
}

/* Pauses may overlap, and each second counts once. */
static int64_t seconds_paused(const Valve *valve, Epoch from, Epoch to)
{
    int64_t total = 0;
    for (size_t i = 0; i < valve->pause_count; i++) {
        Epoch begin = MAX(valve->pauses[i]->since, from), end = MIN(valve->pauses[i]->until, to);
        if (begin < end) {
            total += end - begin;
            from = end;
        }
    }
    return total;
}

static double level_on_own_clock(const Valve *valve, const Limit *limit, Epoch now)
{
    return limit_level(limit, now - seconds_paused(valve, limit->start, now));
}

/* This never falls as now rises. */
static double lowest_level(const Valve *valve, Epoch now, const Limit **lowest)
{
    double level = 1;
    for (size_t i = 0; i < valve->limit_count; i++) {
        double own = level_on_own_clock(valve, valve->limits[i], now);
        if (own < level) {
            level = own;
            if (lowest)
                *lowest = valve->limits[i];
        }
    }
    return level;
}

double valve_level(const Valve *valve, Epoch now)
{
    return pause_at(valve, now) ? LEVEL_PAUSED : lowest_level(valve, now, NULL);
}

static Epoch first_open(const Valve *valve, double wariness, Epoch now)
{
    Epoch low = now, high = MAX(now, LAST_EPOCH);
    if (wariness > lowest_level(valve, high, NULL))
        return NEVER;
    while (low < high) {
        Epoch middle = low + (high - low) / 2;
        if (wariness > lowest_level(valve, middle, NULL))
            low = middle + 1;
        else
            high = middle;
    }
    for (const GraphPause *pause; low != NEVER && (pause = pause_at(valve, low));)
        low = pause->until;
    return low;
}

EdgeState valve_state(const Valve *valve, double wariness, Epoch now)
{
    const GraphPause *pause = pause_at(valve, now);
    if (pause)
        return (EdgeState){EDGE_PAUSED, LEVEL_PAUSED, first_open(valve, wariness, now),
                           pause->reason};
    const Limit *limit = NULL;
    double level = lowest_level(valve, now, &limit);
    if (!limit || wariness <= level)
        return (EdgeState){EDGE_OPEN, level, now, NULL};
    Epoch opens = first_open(valve, wariness, now);
    /* To wait for a rollout is no use where another limit will still hold the client back. */
    if (opens == NEVER)
        for (size_t i = 0; i < valve->limit_count; i++)
            if (wariness > limit_level(valve->limits[i], LAST_EPOCH))
                limit = valve->limits[i];
    bool throttled = limit->curve == CURVE_FIXED && opens == NEVER;
    return (EdgeState){throttled ? EDGE_THROTTLED : EDGE_ROLLOUT, level, opens, limit->reason};
}

Epoch valve_settles(const Valve *valve)
{
    Epoch last = INT64_MIN;
    for (size_t i = 0; i < valve->pause_count; i++) {
        if (valve->pauses[i]->until == NEVER)
            return NEVER;
        last = MAX(last, valve->pauses[i]->until);
    }
    for (size_t i = 0; i < valve->limit_count; i++) {
        const Limit *limit = valve->limits[i];
        Epoch end = limit->curve == CURVE_FIXED ? limit->start : MIN(limit_end(limit), LAST_EPOCH);
        if (limit->curve != CURVE_FIXED)
            end += seconds_paused(valve, limit->start, LAST_EPOCH) + 1;
        last = MAX(last, end);
    }
    return last > 0 ? MIN(last, LAST_EPOCH) : NEVER;
}
