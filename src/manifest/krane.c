#include "manifest/krane.h"

#include "manifest/json_path.h"

#define LONGEST_TIMEOUT (24 * HOUR)

static bool blame(const json_t *object, Mark mark, Err *err)
{
    return err_wrap(err, "annotation %s", mark_find(object, mark, NULL)->key);
}

/* ISO 8601 in any case, or only the part after its T. Months and weeks are past the limit. */
static bool parse_duration(const char *text, Millis *out)
{
    AUTO_FREE char *copy = str_lower(xstrdup(text));
    char *time = str_trim(copy);
    if (str_eq(time, "p1d")) {
        *out = 24 * HOUR;
        return true;
    }
    time += str_starts(time, "pt") ? 2 : str_starts(time, "p0dt") ? 4 : 0;
    return duration_parse(time, out, &(Err){0});
}

bool krane_timeout(const json_t *object, Mark mark, Millis *out, Err *err)
{
    const char *text = mark_value(object, mark);
    *out = 0;
    if (!text || (parse_duration(text, out) && *out >= SECOND && *out <= LONGEST_TIMEOUT))
        return true;
    *out = 0;
    err_input(err, "\"%s\" is not a duration from 1s to 24h, such as 45s or PT0.25H", text);
    return blame(object, mark, err);
}

bool krane_required_rollout(const json_t *object, RequiredRollout *out, Err *err)
{
    const char *text = mark_value(object, MARK_REQUIRED_ROLLOUT);
    *out = (RequiredRollout){.kind = str_eq(text, "full")             ? ROLLOUT_FULL
                                     : str_eq(text, "none")           ? ROLLOUT_NONE
                                     : str_eq(text, "maxUnavailable") ? ROLLOUT_MAX_UNAVAILABLE
                                                                      : ROLLOUT_UNSET};
    if (!text || out->kind != ROLLOUT_UNSET)
        return true;
    AUTO_FREE char *digits = xstrndup(text, strcspn(text, "%"));
    int64_t percent;
    if (str_eq(text + strlen(digits), "%") && str_to_int(digits, &percent) && percent >= 0 &&
        percent <= 100) {
        *out = (RequiredRollout){ROLLOUT_PERCENT, (int)percent};
        return true;
    }
    err_input(err, "\"%s\" is not full, none, maxUnavailable or a percentage", text);
    return blame(object, MARK_REQUIRED_ROLLOUT, err);
}

static bool check_conditions(const json_t *all, const char *field, bool required, Err *err)
{
    const json_t *list = json_object_get(all, field);
    if (required ? json_array_size(list) == 0 : list && !json_is_array(list) && !json_is_null(list))
        return err_input(err, "%s: not a list of one or more conditions", field);
    size_t i;
    const json_t *condition;
    json_array_foreach (list, i, condition) {
        const char *message_path = json_str(condition, "error_msg_path");
        if (!json_str(condition, "path") || !json_object_get(condition, "value"))
            return err_input(err, "%s[%zu]: needs a path and a value", field, i);
        if (!json_path_check(json_text(condition, "path"), err) ||
            (message_path && !json_path_check(message_path, err)))
            return err_wrap(err, "%s[%zu]", field, i);
    }
    return true;
}

bool krane_rollout_conditions(const json_t *crd, json_t **out, Err *err)
{
    const char *text = mark_value(crd, MARK_INSTANCE_CONDITIONS);
    if (!text)
        return true;
    AUTO_JSON json_t *conditions =
        list_count(text, "true") && !strchr(text, ',')
            ? json_pack("{s:[{s:s,s:s}],s:[{s:s,s:s,s:s}]}", "success_conditions", "path",
                        "status.conditions[?(@.type=='Ready')].status", "value", "True",
                        "failure_conditions", "path",
                        "status.conditions[?(@.type=='Failed')].status", "value", "True",
                        "error_msg_path", "status.conditions[?(@.type=='Failed')].message")
            : json_parse(text, strlen(text), err);
    if (!conditions)
        err_input(err, "neither \"true\" nor JSON: %s", err->text);
    if (!conditions || !check_conditions(conditions, "success_conditions", true, err) ||
        !check_conditions(conditions, "failure_conditions", false, err))
        return blame(crd, MARK_INSTANCE_CONDITIONS, err);
    *out = TAKE(conditions);
    return true;
}

bool krane_check(const json_t *object, Err *err)
{
    Millis timeout;
    RequiredRollout rollout;
    AUTO_JSON json_t *conditions = NULL;
    if (!krane_timeout(object, MARK_TIMEOUT, &timeout, err) ||
        !krane_timeout(object, MARK_INSTANCE_TIMEOUT, &timeout, err) ||
        !krane_required_rollout(object, &rollout, err) ||
        !krane_rollout_conditions(object, &conditions, err))
        return false;
    if (rollout.kind != ROLLOUT_MAX_UNAVAILABLE ||
        !str_eq(json_str(object, "spec.strategy.type"), "Recreate"))
        return true;
    err_input(err, "maxUnavailable needs the strategy RollingUpdate");
    return blame(object, MARK_REQUIRED_ROLLOUT, err);
}
