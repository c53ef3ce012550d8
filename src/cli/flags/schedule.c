#include "cli/flags/schedule.h"

#include "io/zones.h"

const Flag schedule_flags[] = {
    {"cron", 0, FLAG_TEXT, offsetof(ScheduleFlags, cron), "LINE",
     .help = "When windows open, as five cron fields"},
    {"duration", 0, FLAG_TEXT, offsetof(ScheduleFlags, duration), "DURATION",
     .help = "How long each stays open"},
    {"time-zone", 0, FLAG_TEXT, offsetof(ScheduleFlags, time_zone), "ZONE",
     .help = "A zone such as Europe/Berlin; a cron line is otherwise read in UTC"},
    {0},
};

json_t *schedule_of_flags(const ScheduleFlags *flags, Err *err)
{
    const struct {
        const char *field, *flag, *value;
    } parts[] = {{"timeZone", "--time-zone", flags->time_zone},
                 {"cron", "--cron", flags->cron},
                 {"duration", "--duration", flags->duration}};
    if (!flags->cron || !flags->duration) {
        err_input(err, "%s is missing", flags->cron ? "--duration" : "--cron");
        return NULL;
    }
    /* Each goes into a valid schedule in turn, so a fault is its own, and begins with its field. */
    AUTO_JSON json_t *schedule = json_pack("{ssss}", "cron", "@daily", "duration", "1h");
    for (size_t i = 0; i < COUNT(parts); i++) {
        if (parts[i].value)
            json_object_set_new(schedule, parts[i].field, json_string_nocheck(parts[i].value));
        if (!schedule_check(schedule, zone_load, err)) {
            err_input(err, "%s%s", parts[i].flag, err->text + strlen(parts[i].field));
            return NULL;
        }
    }
    return TAKE(schedule);
}
