#include "cli/flags/schedule.h"

#include "io/loop.h"
#include "io/zones.h"

const Flag schedule_flags[] = {
    {"cron", 0, FLAG_TEXT, OPTION(cron), "LINE", .help = "When windows open, as five cron fields"},
    {"duration", 0, FLAG_TEXT, OPTION(duration), "DURATION", .help = "How long each stays open"},
    {"time-zone", 0, FLAG_TEXT, OPTION(time_zone), "ZONE",
     .help = "A zone such as Europe/Berlin; a cron line is otherwise read in UTC"},
    {0},
};

const Flag at_flags[] = {
    {"at", 0, FLAG_TEXT, OPTION(at), "TIME",
     .help = "Look from this time (RFC 3339), not from now"},
    {0},
};

json_t *schedule_of_flags(const Options *options, Err *err)
{
    const struct {
        const char *field, *flag, *value;
    } parts[] = {{"cron", "--cron", options->cron},
                 {"duration", "--duration", options->duration},
                 {"timeZone", "--time-zone", options->time_zone}};
    if (!options->cron || !options->duration) {
        err_input(err, "%s is missing", options->cron ? "--duration" : "--cron");
        return NULL;
    }
    AUTO_JSON json_t *schedule = json_object();
    for (size_t i = 0; i < COUNT(parts); i++)
        if (parts[i].value)
            json_object_set_new(schedule, parts[i].field, json_string_nocheck(parts[i].value));
    if (schedule_check(schedule, zone_load, err))
        return TAKE(schedule);
    for (size_t i = 0; i < COUNT(parts); i++)
        if (str_starts(err->text, parts[i].field))
            err_input(err, "%s%s", parts[i].flag, err->text + strlen(parts[i].field));
    return NULL;
}

bool instant_of_flags(const Options *options, Millis *out, Err *err)
{
    *out = clock_now();
    return !options->at || time_parse(options->at, out) ||
           err_input(err, "--at: \"%s\" is not a time such as 2027-03-14T09:00:00Z", options->at);
}

json_t *window_json(Window window)
{
    TimeText end = time_text(window.end);
    return json_pack("{ssss?}", "start", time_text(window.start).text, "end",
                     window.end == NEVER ? NULL : end.text);
}
