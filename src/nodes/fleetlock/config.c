#include "nodes/fleetlock/config.h"

#include "graph/model/document.h"
#include "nodes/spec.h"

#include <strings.h>

enum { MOST_GROUPS = 1000, MOST_PERIODS = 100, MINUTES_OF_WEEK = 7 * 24 * 60 };

bool lock_group_name_is_valid(const char *name)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-";
    size_t len = strlen(name);
    return len > 0 && len <= LOCK_LONGEST_GROUP && strspn(name, allowed) == len;
}

static bool read_flag(const GraphDocument *file, const json_t *from, const char *key, json_t *to)
{
    json_t *value = json_object_get(from, key);
    if (!document_has(from, key))
        return true;
    json_object_set(to, key, value);
    return json_is_boolean(value) || document_fail(file, from, key, "neither true nor false");
}

static bool read_period(const GraphDocument *file, const json_t *from, const char *key,
                        Millis least, json_t *to)
{
    const char *text = NULL;
    Millis period;
    Err why;
    if (!document_text(file, from, key, &text) || !text)
        return !document_has(from, key);
    if (!duration_parse(text, &period, &why))
        return document_fail(file, from, key, "%s", why.text);
    json_object_set_new(to, key, json_integer(period));
    return period >= least || document_fail(file, from, key, "must be more than 0");
}

static bool read_words(const GraphDocument *file, const json_t *from, const char *key, json_t *to)
{
    const json_t *list = NULL;
    if (!document_member(file, from, key, JSON_ARRAY, &list))
        return false;
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!json_is_string(json_array_get(list, i)))
            return document_fail(file, from, key, "entry %zu is not a string; quote it", i + 1);
    if (list)
        json_object_set_new(to, key, json_deep_copy(list));
    return true;
}

static bool read_ignored_labels(const GraphDocument *file, const json_t *from, json_t *to)
{
    const json_t *labels = NULL, *values;
    const char *label;
    if (!document_member(file, from, "ignorePodsLabels", JSON_OBJECT, &labels))
        return false;
    json_object_foreach ((json_t *)labels, label, values)
        if (!read_words(file, labels, label, json_ensure(to, "ignorePodsLabels")))
            return false;
    return true;
}

static bool add_days(const GraphDocument *file, const json_t *window, Buf *cron)
{
    static const char *const days[] = {"sunday",   "monday", "tuesday", "wednesday",
                                       "thursday", "friday", "saturday"};
    const json_t *list = json_object_get(window, "days");
    if (json_array_size(list) == 0)
        return document_fail(file, window, "days", "not a list of days");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name = str_or(json_string_value(json_array_get(list, i)), "");
        size_t day = 0;
        while (day < COUNT(days) && strncasecmp(name, days[day], strlen(name) == 3 ? 3 : 16) != 0)
            day++;
        if (day == COUNT(days))
            return document_fail(file, window, "days", "\"%s\" is not a day of the week", name);
        buf_addf(cron, "%s%zu", i ? "," : "", day);
    }
    return true;
}

static bool parse_clock(const char *text, int64_t *hour, int64_t *minute)
{
    size_t digits = strspn(text, "0123456789");
    if (digits < 1 || digits > 2 || text[digits] != ':' || strlen(text) != digits + 3 ||
        strspn(text + digits + 1, "0123456789") != 2)
        return false;
    AUTO_FREE char *hours = xstrndup(text, digits);
    return str_to_int(hours, hour) && str_to_int(text + digits + 1, minute) && *hour < 24 &&
           *minute < 60;
}

static bool add_window(const GraphDocument *file, const json_t *window, const char *zone,
                       json_t *to)
{
    static const char *const known[] = {"days", "start_time", "length_minutes", NULL};
    const char *start = "";
    int64_t hour, minute, length = 0;
    if (!document_only(file, window, known) || !document_text(file, window, "start_time", &start) ||
        !document_require(file, window, "length_minutes") ||
        !document_integer(file, window, "length_minutes", 1, &length))
        return false;
    if (!parse_clock(start, &hour, &minute))
        return document_fail(file, window, "start_time", "not a time such as \"23:30\"");
    if (length > MINUTES_OF_WEEK)
        return document_fail(file, window, "length_minutes", "more than a week");
    AUTO_BUF Buf cron = {0};
    buf_addf(&cron, "%d %d * * ", (int)minute, (int)hour);
    if (!add_days(file, window, &cron))
        return false;
    /* For Zincati the last minute is inside. */
    json_array_append_new(to,
                          json_pack("{ssssss}", "cron", buf_text(&cron), "duration",
                                    duration_text((length + 1) * MINUTE).text, "timeZone", zone));
    return true;
}

/* Zincati's [updates.periodic], as further windows of the schedule. */
static bool add_periodic(const GraphDocument *file, const json_t *group, ZoneFn *zones, json_t *to)
{
    static const char *const known[] = {"time_zone", "window", NULL};
    const json_t *periodic = NULL, *list = NULL;
    const char *zone = "UTC";
    Err why;
    if (!document_member(file, group, "periodic", JSON_OBJECT, &periodic) || !periodic)
        return !document_has(group, "periodic");
    if (!document_only(file, periodic, known) ||
        !document_word(file, periodic, "time_zone", &zone) ||
        !document_list(file, periodic, "window", MOST_PERIODS, &list))
        return false;
    if (json_array_size(list) == 0)
        return document_fail(file, periodic, "window", "needs at least one entry");
    if (!zones(zone, &why))
        return document_fail(file, periodic, "time_zone", "%s", why.text);
    json_t *schedule = json_ensure(to, "schedule");
    if (!json_is_array(json_at(schedule, "windows")))
        json_object_set_new(schedule, "windows", json_array());
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!add_window(file, json_array_get(list, i), zone, json_at(schedule, "windows")))
            return false;
    return schedule_check(schedule, zones, &why) ||
           document_fail(file, group, "periodic", "%s", why.text);
}

static bool read_schedule(const GraphDocument *file, const json_t *group, ZoneFn *zones, json_t *to)
{
    const json_t *schedule = json_object_get(group, "schedule");
    Err why;
    if (!schedule_check(schedule, zones, &why))
        return document_fail(file, group, "schedule", "%s", why.text);
    if (json_is_object(schedule))
        json_object_set_new(to, "schedule", json_deep_copy(schedule));
    return add_periodic(file, group, zones, to);
}

static bool read_method(const GraphDocument *file, const json_t *group, json_t *to)
{
    const char *method = "Drain";
    if (!document_word(file, group, "method", &method))
        return false;
    json_set_text(to, "method", method);
    return str_eq(method, "Drain") || str_eq(method, "Wait") || str_eq(method, "None") ||
           document_fail(file, group, "method", "\"%s\" is not Drain, Wait or None", method);
}

static bool read_group(const GraphDocument *file, const json_t *group, ZoneFn *zones,
                       json_t *config)
{
    static const char *const known[] = {"name",
                                        "slots",
                                        "paused",
                                        "schedule",
                                        "periodic",
                                        "method",
                                        "surge",
                                        "drainTimeout",
                                        "retryAfter",
                                        "volumeDetachTimeout",
                                        "unhealthyPodTimeout",
                                        "labelsToRemove",
                                        "ignoreNamespaces",
                                        "ignorePodsLabels",
                                        NULL};
    const char *name = "";
    int64_t slots = 1;
    if (!document_only(file, group, known) || !document_require(file, group, "name") ||
        !document_word(file, group, "name", &name) ||
        !document_integer(file, group, "slots", 1, &slots))
        return false;
    if (!lock_group_name_is_valid(name))
        return document_fail(file, group, "name", "not up to %d letters, digits, dots and hyphens",
                             LOCK_LONGEST_GROUP);
    if (json_object_get(config, name))
        return document_fail(file, group, "name", "there is another group %s", name);
    if (slots > LOCK_MOST_SLOTS)
        return document_fail(file, group, "slots", "more than %d", LOCK_MOST_SLOTS);
    json_t *to = json_pack("{sI}", "slots", (json_int_t)slots);
    json_object_set_new(config, name, to);
    return read_flag(file, group, "paused", to) && read_flag(file, group, "surge", to) &&
           read_method(file, group, to) && read_schedule(file, group, zones, to) &&
           read_period(file, group, "drainTimeout", 1, to) &&
           read_period(file, group, "retryAfter", 0, to) &&
           read_period(file, group, "volumeDetachTimeout", 0, to) &&
           read_period(file, group, "unhealthyPodTimeout", 0, to) &&
           read_words(file, group, "labelsToRemove", to) &&
           read_words(file, group, "ignoreNamespaces", to) && read_ignored_labels(file, group, to);
}

json_t *lock_config_parse(const char *file, const Buf *bytes, ZoneFn *zones, Err *err)
{
    static const char *const known[] = {"format", "groups", NULL};
    AUTO_DOCUMENT GraphDocument document = {0};
    const json_t *groups = NULL;
    if (!document_read(file, bytes, &document, err))
        return NULL;
    const json_t *root = document.root;
    if (json_int(root, "format", 0) != 1) {
        document_fail(&document, root, "format", "must be 1");
        return NULL;
    }
    if (!document_only(&document, root, known) || !document_require(&document, root, "groups") ||
        !document_list(&document, root, "groups", MOST_GROUPS, &groups))
        return NULL;
    AUTO_JSON json_t *config = json_object();
    for (size_t i = 0; i < json_array_size(groups); i++)
        if (!read_group(&document, json_array_get(groups, i), zones, config))
            return NULL;
    return TAKE(config);
}

json_t *lock_config_default(int64_t slots)
{
    return json_pack("{s{sI}}", LOCK_DEFAULT_GROUP, "slots", (json_int_t)slots);
}

bool lock_config_group(const json_t *config, const char *name, LockGroup *out)
{
    const json_t *group = json_object_get(config, name);
    *out = (LockGroup){
        .name = name,
        .slots = json_int(group, "slots", 0),
        .paused = json_bool(group, "paused", false),
        .schedule = json_at(group, "schedule"),
        .drain = !str_eq(json_str(group, "method"), "None"),
        .rules = {.settings = group,
                  .waits = str_eq(json_str(group, "method"), "Wait"),
                  .unhealthy_after = json_int(group, "unhealthyPodTimeout", 0),
                  .surge = json_bool(group, "surge", false)},
        .drain_timeout = json_int(group, "drainTimeout", HOUR),
        .retry_after = json_int(group, "retryAfter", 15 * MINUTE),
        .volume_timeout = json_int(group, "volumeDetachTimeout", VOLUME_DETACH_DEFAULT_TIMEOUT),
    };
    return group != NULL;
}
