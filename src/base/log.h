/* One line per message on standard error. */
#pragma once

#include "base/mem.h"

typedef enum { LOG_DEBUG, LOG_INFO, LOG_WARN, LOG_ERROR } LogLevel;

/* A command shows warnings and errors, bare. The controller shows more, with the time. */
void log_configure(LogLevel least, bool timestamps);
/* Each line becomes a JSON object with time, level and message. */
void log_as_json(void);
/* Has clear called before each line, so that a display on the same terminal can make room. */
void log_before_each_line(void (*clear)(void *context), void *context);
void log_write(LogLevel level, const char *format, ...) PRINTF(2, 3);

#define log_debug(...) log_write(LOG_DEBUG, __VA_ARGS__)
#define log_info(...) log_write(LOG_INFO, __VA_ARGS__)
#define log_warn(...) log_write(LOG_WARN, __VA_ARGS__)
#define log_error(...) log_write(LOG_ERROR, __VA_ARGS__)
