#include "graph/model/wording.h"

#include <inttypes.h>
#include <stdio.h>

TimeText percent_text(double fraction)
{
    TimeText out;
    snprintf(out.text, sizeof out.text, "%.3g%%", 100 * (fraction < 1 ? MIN(fraction, 0.999) : 1));
    return out;
}

TimeText epoch_text(Epoch epoch)
{
    TimeText out;
    if (epoch >= 0 && epoch <= LAST_EPOCH)
        return time_text(epoch * SECOND);
    snprintf(out.text, sizeof out.text, "second %" PRId64, epoch);
    return out;
}

static TimeText seconds_text(int64_t seconds)
{
    return duration_text(MIN(seconds, LAST_EPOCH) * SECOND);
}

static void describe_limit(const Limit *limit, Buf *out)
{
    if (limit->curve == CURVE_FIXED) {
        buf_addf(out, "throttled to %.12g%%", 100 * limit->fraction);
    } else if (limit->curve == CURVE_STEPS) {
        buf_adds(out, "in steps (");
        for (size_t i = 0; i < limit->step_count; i++)
            buf_addf(out, "%s%.12g%% after %s", i ? ", " : "", 100 * limit->steps[i].fraction,
                     seconds_text(limit->steps[i].after).text);
        buf_adds(out, ")");
    } else {
        buf_adds(out, limit->curve == CURVE_LINEAR ? "linear" : "exponential");
        if (limit->fraction > 0)
            buf_addf(out, " from %.12g%%", 100 * limit->fraction);
    }
    if (limit->duration)
        buf_addf(out, " over %s", seconds_text(limit->duration).text);
    if (limit->start || limit->curve != CURVE_FIXED)
        buf_addf(out, " starting %s", epoch_text(limit->start).text);
}

void valve_describe(const Valve *valve, Buf *out)
{
    const char *separator = "";
    for (size_t i = 0; i < valve->limit_count; i++, separator = ", ") {
        buf_adds(out, separator);
        describe_limit(valve->limits[i], out);
    }
    for (size_t i = 0; i < valve->pause_count; i++, separator = ", ") {
        const GraphPause *pause = valve->pauses[i];
        buf_addf(out, "%spaused", separator);
        if (pause->since != NEVER)
            buf_addf(out, " since %s", epoch_text(pause->since).text);
        if (pause->until != NEVER)
            buf_addf(out, " until %s", epoch_text(pause->until).text);
    }
    if (!*separator)
        buf_adds(out, "open to all");
}
