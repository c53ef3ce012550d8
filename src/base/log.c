#include "base/log.h"

#include "base/json.h"
#include "base/time.h"

#include <stdio.h>
#include <time.h>

static LogLevel least_shown = LOG_WARN;
static bool with_time, as_json;
static void (*clear_display)(void *context);
static void *display;

void log_configure(LogLevel least, bool timestamps)
{
    least_shown = least;
    with_time = timestamps;
}

void log_as_json(void)
{
    as_json = true;
}

void log_before_each_line(void (*clear)(void *context), void *context)
{
    clear_display = clear;
    display = context;
}

void log_write(LogLevel level, const char *format, ...)
{
    static const char *const names[] = {"debug", "info", "warning", "error"};
    if (level < least_shown)
        return;
    char text[MESSAGE_SIZE];
    va_list args;
    va_start(args, format);
    message_vformat(text, format, args);
    va_end(args);
    if (clear_display)
        clear_display(display);
    if (as_json) {
        AUTO_JSON json_t *entry =
            json_pack("{s:s,s:s,s:s}", "time", time_text(time(NULL) * SECOND).text, "level",
                      names[level], "message", text);
        AUTO_FREE char *line = json_to_text(entry);
        fprintf(stderr, "%s\n", line);
        return;
    }
    if (!with_time) {
        fprintf(stderr, "%s: %s\n", names[level], text);
        return;
    }
    for (char *at = text; *at; at++)
        if (*at == '\n')
            *at = ' ';
    fprintf(stderr, "%s %s: %s\n", time_text(time(NULL) * SECOND).text, names[level], text);
}
