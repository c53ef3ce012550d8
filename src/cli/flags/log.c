#include "cli/flags/log.h"

#include "base/log.h"
#include "kube/credentials_exec.h"

const Flag log_flags[] = {
    {"log-level", 0, FLAG_CHOICE, offsetof(LogFlags, level), "debug|info|warning|error",
     "The least severe messages to log", "info"},
    {"log-format", 0, FLAG_CHOICE, offsetof(LogFlags, format), "text|json", "The form of the log",
     "text"},
    {0},
};

static LogLevel log_level_named(const char *name)
{
    if (str_eq(name, "debug"))
        return LOG_DEBUG;
    if (str_eq(name, "warning"))
        return LOG_WARN;
    return str_eq(name, "error") ? LOG_ERROR : LOG_INFO;
}

void log_configure_from(const LogFlags *flags)
{
    log_configure(log_level_named(flags->level), true);
    credentials_exec_pass_stderr(false);
    if (str_eq(flags->format, "json"))
        log_as_json();
}
