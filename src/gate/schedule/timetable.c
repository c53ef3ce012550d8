#include "gate/schedule/timetable.h"

#include "base/str.h"

enum { LONGEST_LIST = 100 };

/* Each ends with NULL. */
static const char *const schedule_fields[] = {"cron",    "duration", "timeZone",
                                              "windows", "freezes",  NULL};
static const char *const window_fields[] = {"cron", "duration", "timeZone", NULL};
static const char *const freeze_fields[] = {"from",     "to",     "cron", "duration",
                                            "timeZone", "reason", NULL};

/* The schedule that is being read. */
typedef struct {
    const json_t *schedule;
    ZoneFn *zones;
} Source;

typedef bool EntryFn(const Source *source, const json_t *entry, Period *out, Err *err);

static const json_t *member(const json_t *object, const char *field)
{
    const json_t *value = json_object_get(object, field);
    return json_is_null(value) ? NULL : value;
}

static bool check_fields(const json_t *object, const char *const *known, Err *err)
{
    const char *key;
    const json_t *value;
    json_object_foreach ((json_t *)object, key, value) {
        const char *const *field = known;
        while (*field && strcmp(*field, key) != 0)
            field++;
        if (*field)
            continue;
        AUTO_BUF Buf names = {0};
        for (field = known; *field; field++)
            buf_addf(&names, "%s%s", field == known ? "" : field[1] ? ", " : " and ", *field);
        return err_input(err, "%s: unknown field; there are %s", key, buf_text(&names));
    }
    return true;
}

static const char *read_text(const json_t *object, const char *field, Err *err)
{
    const json_t *value = member(object, field);
    const char *text = json_string_value(value);
    if (text && strlen(text) == json_string_length(value))
        return text;
    err_input(err, "%s: %s", field, value ? "must be a string" : "is missing");
    return NULL;
}

/* The entry's own zone, or else the schedule's. */
static bool read_zone(const Source *source, const json_t *entry, const Zone **out, Err *err)
{
    const json_t *owner = member(entry, "timeZone") ? entry : source->schedule;
    *out = zone_utc();
    if (!member(owner, "timeZone"))
        return true;
    const char *name = read_text(owner, "timeZone", err);
    if (!name)
        return false;
    *out = source->zones(name, err);
    return *out || err_wrap(err, "timeZone");
}

static bool read_cron(const Source *source, const json_t *entry, Period *out, Err *err)
{
    const char *line = read_text(entry, "cron", err);
    char zone[CRON_ZONE_SIZE];
    if (!line)
        return false;
    if (!cron_parse(line, &out->cron, zone, err))
        return err_wrap(err, "cron");
    if (*zone)
        out->zone = source->zones(zone, err);
    return out->zone || err_wrap(err, "cron: CRON_TZ");
}

static bool read_duration(const json_t *entry, Millis *out, Err *err)
{
    const char *text = read_text(entry, "duration", err);
    if (!text)
        return false;
    if (!duration_parse(text, out, err))
        return err_wrap(err, "duration");
    return *out > 0 || err_input(err, "duration: must be more than 0");
}

static bool read_recurring(const Source *source, const json_t *entry, Period *out, Err *err)
{
    out->recurs = true;
    return read_zone(source, entry, &out->zone, err) && read_cron(source, entry, out, err) &&
           read_duration(entry, &out->duration, err);
}

static bool read_instant(const json_t *entry, const char *field, Millis *out, Err *err)
{
    const char *text = read_text(entry, field, err);
    return text && (time_parse(text, out) ||
                    err_input(err, "%s: \"%s\" is not a time such as 2027-12-24T00:00:00+01:00",
                              field, text));
}

static bool read_once(const Source *source, const json_t *entry, Period *out, Err *err)
{
    if (member(entry, "cron") || member(entry, "duration"))
        return err_input(err, "%s: give from and to, or cron and duration, not both",
                         member(entry, "cron") ? "cron" : "duration");
    if (!read_instant(entry, "from", &out->once.start, err) ||
        !read_instant(entry, "to", &out->once.end, err))
        return false;
    if (out->once.end <= out->once.start)
        return err_input(err, "to: must be later than from");
    return read_zone(source, entry, &out->zone, err);
}

static bool read_window(const Source *source, const json_t *entry, Period *out, Err *err)
{
    return check_fields(entry, window_fields, err) && read_recurring(source, entry, out, err);
}

static bool read_freeze(const Source *source, const json_t *entry, Period *out, Err *err)
{
    if (!check_fields(entry, freeze_fields, err))
        return false;
    if (member(entry, "reason")) {
        out->reason = read_text(entry, "reason", err);
        if (!out->reason)
            return false;
    }
    bool recurs = !member(entry, "from") && !member(entry, "to") &&
                  (member(entry, "cron") || member(entry, "duration"));
    return (recurs ? read_recurring : read_once)(source, entry, out, err);
}

static bool read_list(const Source *source, const char *field, EntryFn *read_entry, Periods *out,
                      Err *err)
{
    const json_t *list = member(source->schedule, field);
    if (list && !json_is_array(list))
        return err_input(err, "%s: must be a list", field);
    if (json_array_size(list) > LONGEST_LIST)
        return err_input(err, "%s: has more than %d entries", field, LONGEST_LIST);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *entry = json_array_get(list, i);
        if (!json_is_object(entry))
            return err_input(err, "%s[%zu]: must be a mapping", field, i);
        Period period = {0};
        if (!read_entry(source, entry, &period, err))
            return err_input(err, "%s[%zu].%s", field, i, err->text);
        *ARRAY_PUSH(out->items, out->count) = period;
    }
    return true;
}

static bool read_windows(const Source *source, Periods *out, Err *err)
{
    const json_t *schedule = source->schedule;
    Period period = {0};
    if (member(schedule, "cron") || member(schedule, "duration")) {
        if (!read_recurring(source, schedule, &period, err))
            return false;
        *ARRAY_PUSH(out->items, out->count) = period;
    } else if (!read_zone(source, schedule, &period.zone, err)) {
        return false;
    }
    return read_list(source, "windows", read_window, out, err);
}

static bool add_schedule(const Source *source, bool ignore_windows, Timetable *out, Err *err)
{
    if (!source->schedule || json_is_null(source->schedule))
        return true;
    if (!json_is_object(source->schedule))
        return err_input(err, "must be a mapping, with cron and duration, windows or freezes");
    /* Even where windows are ignored, as the unknown field may be a misspelt "freezes". */
    if (!check_fields(source->schedule, schedule_fields, err))
        return false;
    size_t earlier = out->windows.count;
    if (!ignore_windows && !read_windows(source, &out->windows, err))
        return false;
    if (earlier > 0)
        out->windows.count = earlier;
    return read_list(source, "freezes", read_freeze, &out->freezes, err);
}

bool schedule_check(const json_t *schedule, ZoneFn *zones, Err *err)
{
    AUTO_TIMETABLE Timetable timetable = {0};
    return add_schedule(&(Source){schedule, zones}, false, &timetable, err);
}

bool timetable_read(const Schedules *schedules, bool ignore_windows, Timetable *out, Err *err)
{
    const struct {
        const json_t *schedule;
        const char *title;
    } layers[] = {
        {schedules->release, "schedule"},
        {schedules->content, "the schedule in fleet.yaml"},
        {schedules->cluster, "the Cluster's deploymentSchedule"},
    };
    *out = (Timetable){0};
    for (size_t i = 0; i < COUNT(layers); i++)
        if (!add_schedule(&(Source){layers[i].schedule, schedules->zones}, ignore_windows, out,
                          err))
            return err_wrap(err, "%s", layers[i].title);
    return true;
}

void timetable_free(Timetable *timetable)
{
    free(timetable->windows.items);
    free(timetable->freezes.items);
    *timetable = (Timetable){0};
}

const Zone *timetable_zone(const Timetable *timetable)
{
    if (timetable->windows.count > 0)
        return timetable->windows.items[0].zone;
    return timetable->freezes.count > 0 ? timetable->freezes.items[0].zone : zone_utc();
}
