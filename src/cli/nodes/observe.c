#include "base/log.h"
#include "cli/flags/command.h"
#include "cli/nodes/survey.h"
#include "io/loop.h"
#include "io/probes.h"
#include "nodes/observer/observer.h"

#define LONGEST_WAIT_OF_ONE_PASS (5 * SECOND)

enum { DEBUG_VERBOSITY = 4 };

typedef struct {
    SurveyOptions survey;
    Observer observer;
    Millis check_interval;
    const char *address;
    int64_t verbosity;
    bool now, once, skip_headers;
} Options;

static const Flag flags[] = {
    {"check-interval", 0, FLAG_DURATION, OPTION(check_interval), "DURATION",
     "From one pass to the next", "5m"},
    {"wait-interval", 0, FLAG_DURATION, OPTION(observer.wait_interval), "DURATION",
     "Let a change settle this long before making its request", "2m"},
    {"now", 0, FLAG_BOOL, OPTION(now), .help = "Make the first pass at once"},
    {"once", 0, FLAG_BOOL, OPTION(once),
     .help = "Make one pass at once, wait 5s at most for changes to settle, and exit"},
    {"dry", 0, FLAG_BOOL, OPTION(observer.dry_run),
     .help = "Have the server check requests and not store them"},
    {"addr", 0, FLAG_TEXT, OPTION(address), "ADDR",
     "Serve metrics and probes at HOST:PORT or :PORT; \"\" for nowhere", ":8080"},
    {"prometheus-address", 0, FLAG_TEXT, OPTION(observer.prometheus), "URL",
     "Ask it when the cluster autoscaler last scaled up; \"\" to not ask", "prometheus"},
    {"node-startup-time", 0, FLAG_DURATION, OPTION(observer.node_startup_time), "DURATION",
     "Make no request until this long after that", "2m"},
    {"v", 'v', FLAG_INTEGER, OPTION(verbosity), "LEVEL",
     .help = "From 4 on, also log each stale node and each group that is up to date"},
    {"skip_headers", 0, FLAG_BOOL, OPTION(skip_headers), .help = "Log without the time"},
    {0},
};

static const Flag ignored_flags[] = {
    {"prometheus-scrape-interval", 0, FLAG_DURATION, .offset = NOWHERE},
    {"add_dir_header", 0, FLAG_BOOL, .offset = NOWHERE},
    {"alsologtostderr", 0, FLAG_BOOL, .offset = NOWHERE},
    {"log_backtrace_at", 0, FLAG_TEXT, .offset = NOWHERE},
    {"log_dir", 0, FLAG_TEXT, .offset = NOWHERE},
    {"log_file", 0, FLAG_TEXT, .offset = NOWHERE},
    {"log_file_max_size", 0, FLAG_TEXT, .offset = NOWHERE},
    {"logtostderr", 0, FLAG_BOOL, .offset = NOWHERE},
    {"one_output", 0, FLAG_BOOL, .offset = NOWHERE},
    {"skip_log_headers", 0, FLAG_BOOL, .offset = NOWHERE},
    {"stderrthreshold", 0, FLAG_TEXT, .offset = NOWHERE},
    {"vmodule", 0, FLAG_TEXT, .offset = NOWHERE},
    {0},
};

static void observe_until_stopped(const Observer *observer, const Options *options)
{
    for (Millis pause = options->now ? 0 : options->check_interval; task_sleep(pause);) {
        Millis next = clock_steady() + options->check_interval, window_opens;
        observer_pass(observer, &window_opens);
        pause = MAX(MIN(next - clock_steady(), clock_until(window_opens)), 0);
    }
}

static Outcome run(const Args *args)
{
    const Options *options = (const Options *)args;
    if (!options->once && options->check_interval == 0)
        return outcome_of_misuse("--check-interval must be more than 0");
    Err err;
    AUTO_SURVEY_ACCESS SurveyAccess access = {0};
    if (!survey_access_open(&access, &options->survey, &err))
        return outcome_of_error(&err);
    log_configure(options->verbosity >= DEBUG_VERBOSITY ? LOG_DEBUG : LOG_INFO,
                  !options->skip_headers);
    if (args_given(args, "log_file") || args_given(args, "log_dir"))
        log_warn("the log goes to standard error only");
    Probes probes = {0};
    HttpServer *server = NULL;
    if (!str_empty(options->address) && !(server = probes_start(options->address, &probes, &err)))
        return outcome_of_error(&err);

    Observer observer = options->observer;
    observer.surveyor = access.surveyor;
    if (options->once)
        observer.wait_interval = MIN(observer.wait_interval, LONGEST_WAIT_OF_ONE_PASS);
    bool ok = true;
    if (options->once)
        ok = observer_pass(&observer, &(Millis){0});
    else
        observe_until_stopped(&observer, options);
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
    .flags = {FLAGS(flags), FLAGS(survey_flags), FLAGS_AT(cloud_flags, survey.cloud),
              FLAGS(ignored_flags)},
    .options_size = sizeof(Options),
    .run = run,
};
