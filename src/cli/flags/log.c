#include "cli/flags/log.h"

#include "base/log.h"
#include "kube/credentials_exec.h"

const Flag log_flags[] = {
    {"log-level", 0, FLAG_CHOICE, OPTION(log_level), "debug|info|warning|error",
     "The least severe messages to log", "info"},
    {"log-format", 0, FLAG_CHOICE, OPTION(log_format), "text|json", "The form of the log", "text"},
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

void log_configure_from(const Options *options)
{
    log_configure(log_level_named(options->log_level), true);
    credentials_exec_pass_stderr(false);
    if (str_eq(options->log_format, "json"))
        log_as_json();
}
