#include "base/log.h"
#include "cli/flags/cloud.h"
#include "cli/flags/command.h"
#include "cli/nodes/survey.h"
#include "io/loop.h"
#include "io/probes.h"
#include "nodes/observer/observer.h"

#define LONGEST_WAIT_OF_ONE_PASS (5 * SECOND)

enum { DEBUG_VERBOSITY = 4 };

static const Flag flags[] = {
    {"check-interval", 0, FLAG_DURATION, OPTION(observer.check_interval), "DURATION",
     "From one pass to the next", "5m"},
    {"wait-interval", 0, FLAG_DURATION, OPTION(observer.wait_interval), "DURATION",
     "Let a change settle this long before making its request", "2m"},
    {"now", 0, FLAG_BOOL, OPTION(observer.now), .help = "Make the first pass at once"},
    {"once", 0, FLAG_BOOL, OPTION(observer.once),
     .help = "Make one pass at once, wait 5s at most for changes to settle, and exit"},
    {"dry", 0, FLAG_BOOL, OPTION(dry_run),
     .help = "Have the server check requests and not store them"},
    {"addr", 0, FLAG_TEXT, OPTION(observer.address), "ADDR",
     "Serve metrics and probes at HOST:PORT or :PORT; \"\" for nowhere", ":8080"},
    {"prometheus-address", 0, FLAG_TEXT, OPTION(observer.prometheus), "URL",
     "Ask it when the cluster autoscaler last scaled up; \"\" to not ask", "prometheus"},
    {"node-startup-time", 0, FLAG_DURATION, OPTION(observer.node_startup_time), "DURATION",
     "Make no request until this long after that", "2m"},
    {"v", 'v', FLAG_INTEGER, OPTION(observer.verbosity), "LEVEL",
     .help = "From 4 on, also log each stale node and each group that is up to date"},
    {"skip_headers", 0, FLAG_BOOL, OPTION(observer.skip_headers), .help = "Log without the time"},
    {0},
};

#define IGNORED_TEXT(name)                                                                         \
    {                                                                                              \
        name, 0, FLAG_TEXT, .offset = OPTION(observer.ignored_text)                                \
    }
#define IGNORED_SWITCH(name)                                                                       \
    {                                                                                              \
        name, 0, FLAG_BOOL, .offset = OPTION(observer.ignored_switch)                              \
    }

static const Flag ignored_flags[] = {
    {"prometheus-scrape-interval", 0, FLAG_DURATION, .offset = OPTION(observer.ignored_duration)},
    IGNORED_SWITCH("add_dir_header"),
    IGNORED_SWITCH("alsologtostderr"),
    IGNORED_TEXT("log_backtrace_at"),
    IGNORED_TEXT("log_dir"),
    IGNORED_TEXT("log_file"),
    IGNORED_TEXT("log_file_max_size"),
    IGNORED_SWITCH("logtostderr"),
    IGNORED_SWITCH("one_output"),
    IGNORED_SWITCH("skip_log_headers"),
    IGNORED_TEXT("stderrthreshold"),
    IGNORED_TEXT("vmodule"),
    {0},
};

static void observe_until_stopped(const Observer *observer, const ObserverFlags *given)
{
    for (Millis pause = given->now ? 0 : given->check_interval; task_sleep(pause);) {
        Millis next = clock_steady() + given->check_interval, window_opens;
        observer_pass(observer, &window_opens);
        pause = MAX(MIN(next - clock_steady(), clock_until(window_opens)), 0);
    }
}

static Outcome run(const Options *options)
{
    const ObserverFlags *given = &options->observer;
    if (!given->once && given->check_interval == 0)
        return outcome_of_misuse("--check-interval must be more than 0");
    Err err;
    AUTO_SURVEY_ACCESS SurveyAccess access = {0};
    if (!survey_access_open(&access, options, &err))
        return outcome_of_error(&err);
    log_configure(given->verbosity >= DEBUG_VERBOSITY ? LOG_DEBUG : LOG_INFO, !given->skip_headers);
    if (options_given(options, "log_file") || options_given(options, "log_dir"))
        log_warn("the log goes to standard error only");
    Probes probes = {0};
    HttpServer *server = NULL;
    if (!str_empty(given->address) && !(server = probes_start(given->address, &probes, &err)))
        return outcome_of_error(&err);

    Observer observer = {
        .surveyor = access.surveyor,
        .wait_interval = MIN(given->wait_interval, given->once ? LONGEST_WAIT_OF_ONE_PASS : NEVER),
        .node_startup_time = given->node_startup_time,
        .prometheus = given->prometheus,
        .dry_run = options->dry_run};
    bool ok = true;
    if (given->once)
        ok = observer_pass(&observer, &(Millis){0});
    else
        observe_until_stopped(&observer, given);
    if (server)
        http_server_stop(server);
    return ok ? OUTCOME_DONE : OUTCOME_FAILED;
}

const Command nodes_observe_command = {
    .path = "nodes observe",
    .program = "cyclops-observer",
    .usage = "[flags]",
    .summary = "Request a cycle whenever nodes become stale",
    .description = "Look for nodes whose machine differs from what its group launches now, or that "
                   "run an old Pod of an OnDelete DaemonSet, and make a CycleNodeRequest for them, "
                   "in the order of their NodeGroups' priorities. The controller does the cycling.",
    .examples = "# See what one pass would request\n"
                "nodes observe --once --dry\n"
                "nodes observe --now --namespaces kube-system,monitoring",
    .flags = {flags, survey_flags, cloud_flags, ignored_flags},
    .run = run,
};
