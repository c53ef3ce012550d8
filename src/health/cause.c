#include "health/cause.h"

#include "base/str.h"
#include "base/time.h"
#include "health/rules.h"

enum { LOG_LINES = 3, LOG_LINE_BYTES = 200 };

/* The newest Pod is of the newest revision. The name keeps the choice from flickering. */
static bool is_preferred(const json_t *pod, const json_t *other)
{
    Millis created = json_time(pod, "metadata.creationTimestamp");
    Millis other_created = json_time(other, "metadata.creationTimestamp");
    if (created != other_created)
        return created > other_created;
    return strcmp(json_text(pod, "metadata.name"), json_text(other, "metadata.name")) < 0;
}

bool cause_from_pods(const json_t *pods, Cause *out)
{
    *out = (Cause){0};
    const json_t *culprit = NULL;
    /* A container that is merely starting is no cause; an event may say what holds it. */
    Trouble worst = {.kind = TROUBLE_STARTING};
    for (size_t i = 0; i < json_array_size(pods); i++) {
        const json_t *pod = json_array_get(pods, i);
        if (json_is_being_deleted(pod))
            continue;
        Trouble trouble;
        pod_find_trouble(pod, &trouble);
        if (trouble.kind > worst.kind ||
            (culprit && trouble.kind == worst.kind && is_preferred(pod, culprit))) {
            worst = trouble;
            culprit = pod;
        }
    }
    if (!culprit)
        return false;
    const char *name = json_text(culprit, "metadata.name");
    message_format(out->text, "Pod %s: %s", name, worst.text);
    out->log_pod = worst.log_container ? name : NULL;
    out->log_container = worst.log_container;
    out->log_previous = worst.log_previous;
    return true;
}

/* Which of these an event carries depends on the API that recorded it. */
static Millis event_time(const json_t *event)
{
    static const char *const paths[] = {"series.lastObservedTime", "lastTimestamp", "eventTime",
                                        "metadata.creationTimestamp"};
    Millis instant = 0;
    for (size_t i = 0; i < COUNT(paths) && instant == 0; i++)
        instant = json_time(event, paths[i]);
    return instant;
}

bool cause_from_events(const json_t *events, Cause *out)
{
    *out = (Cause){0};
    const json_t *newest = NULL;
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        if (str_eq(json_str(event, "type"), "Warning") &&
            (!newest || event_time(event) >= event_time(newest)))
            newest = event;
    }
    if (!newest)
        return false;
    AUTO_FREE char *message =
        xstrdup(str_or(json_str(newest, "message"), json_text(newest, "reason")));
    message_format(out->text, "%s %s: %s", json_text(newest, "involvedObject.kind"),
                   json_text(newest, "involvedObject.name"), str_trim(message));
    return true;
}

/* Copies one line without the escape sequences that colour it. */
static char *plain_line(const char *start, const char *end)
{
    char *line = xstrndup(start, (size_t)(end - start)), *to = line;
    for (const char *from = line; *from;) {
        if (str_starts(from, "\x1b[")) {
            from += 2 + strspn(from + 2, "0123456789;");
            from += *from != '\0';
        } else {
            *to++ = *from++;
        }
    }
    *to = '\0';
    return str_trim(line);
}

void cause_add_log(Cause *cause, const char *log)
{
    AUTO_STRLIST StrList last_first = {0};
    log = str_or(log, "");
    for (const char *end = log + strlen(log); end > log && last_first.count < LOG_LINES;) {
        const char *line_break = memrchr(log, '\n', (size_t)(end - log));
        AUTO_FREE char *line = plain_line(line_break ? line_break + 1 : log, end);
        if (*line)
            strlist_addf(&last_first, "%.*s%s", LOG_LINE_BYTES, line,
                         strlen(line) > LOG_LINE_BYTES ? "..." : "");
        end = line_break ? line_break : log;
    }
    for (size_t i = last_first.count; i > 0; i--)
        message_format(cause->text, "%s%s%s", cause->text,
                       i == last_first.count ? "; last log lines: " : " | ",
                       last_first.items[i - 1]);
}
