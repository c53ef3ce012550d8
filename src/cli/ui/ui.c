#include "cli/flags/command.h"
#include "cli/status/why_chain.h"
#include "cli/term/output.h"
#include "cli/ui/answers.h"
#include "web/dashboard_routes.h"

#define ANSWER_TIMEOUT (2 * MINUTE)
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789-."

static const Flag flags[] = {
    {"port", 0, FLAG_INTEGER, OPTION(ui.port), "PORT", "The port on 127.0.0.1; 0 takes any", "0"},
    {"namespace", 'n', FLAG_TEXT, OPTION(kube.namespace), "NAMESPACE",
     .help = "Show only this namespace, in place of all that you may read"},
    {"allow-file-sources", 0, FLAG_BOOL, OPTION(allow_file_sources),
     .help = "Let diffs and graphs come from file: URLs, which are read on this machine"},
    {0},
};

typedef struct {
    const Options *options;
    Kube *kube;
    DashboardModel *model;
    UiGraphs *graphs;
} Ui;

static json_t *answer_about(const UiQuestion *question, Err *err)
{
    (void)err;
    const KubeFlags *given = &question->options->kube;
    json_t *about = json_pack("{ss}", "version", CONVOY_VERSION);
    json_set_text(about, "server", kube_config(question->connection.kube)->server);
    json_set_text(about, "namespace", given->namespace);
    json_set_text(about, "context", given->context);
    json_set_text(about, "kubeconfig", given->kubeconfig);
    return about;
}

static json_t *answer_why(const UiQuestion *question, Err *err)
{
    return why_chain(&question->connection, &question->subject, err);
}

typedef struct {
    const char *name;
    UiAnswerFn *answer;
    bool needs_subject;
    const char *kind; /* of the subject, if only one will do */
} Topic;

static const Topic topics[] = {
    {"about", answer_about, false, NULL},          {"why", answer_why, true, NULL},
    {"record", ui_answer_record, true, "Release"}, {"diff", ui_answer_diff, true, "Release"},
    {"calendar", ui_answer_calendar, false, NULL}, {"graph", ui_answer_graph, true, "UpdateStream"},
    {"cycles", ui_answer_cycles, false, NULL},
};

static bool is_name(const char *text)
{
    return *text && *text != '.' && !text[strspn(text, NAME_CHARACTERS)];
}

static bool read_subject(const Topic *topic, const ServerRequest *request, Subject *out, Err *err)
{
    const char *kind = server_request_param(request, "kind").value;
    *out =
        (Subject){dashboard_model_resource(kind), server_request_param(request, "namespace").value,
                  server_request_param(request, "name").value};
    if (str_empty(kind) && !topic->needs_subject)
        return true;
    if (!out->resource || (topic->kind && !str_eq(kind, topic->kind)))
        return err_input(err, "%s does not take the kind \"%s\"", topic->name, kind);
    if (!is_name(out->name) ||
        (out->resource->namespaced ? !is_name(out->namespace) : *out->namespace != '\0'))
        return err_input(err, "that is not the namespace and name of a %s", kind);
    return true;
}

typedef struct {
    UiQuestion question;
    const Topic *topic;
    json_t *answer;
    Err *err;
} Asking;

static void ask(void *context)
{
    Asking *asking = context;
    asking->answer = asking->topic->answer(&asking->question, asking->err);
}

static json_t *answer(void *context, const char *name, const ServerRequest *request, Err *err)
{
    const Ui *ui = context;
    Asking asking = {{ui->options, ui->model, ui->graphs, .request = request}, .err = err};
    for (size_t i = 0; i < COUNT(topics); i++)
        asking.topic = str_eq(name, topics[i].name) ? &topics[i] : asking.topic;
    err_input(err, "there is no such question");
    if (!asking.topic || !read_subject(asking.topic, request, &asking.question.subject, err))
        return NULL;
    /* A Target lists once, so each answer has its own. They share the client. */
    Connection *connection = &asking.question.connection;
    *connection =
        (Connection){ui->kube, target_new(ui->kube, LIVE_SNAPSHOT),
                     str_or(asking.question.subject.namespace, kube_config(ui->kube)->namespace),
                     .timeout = ANSWER_TIMEOUT};
    connection_renew(connection);
    connection_confine(connection, ask, &asking);
    if (connection->timed_out) {
        json_decref(TAKE(asking.answer));
        err_set(err, "there was no answer within %s", duration_text(ANSWER_TIMEOUT).text);
    }
    task_stop(&connection->timer);
    target_free(connection->target);
    return asking.answer;
}

static void announce(const char *url, bool first)
{
    output_line("%s\n  %s",
                first
                    ? "The dashboard is at this address, which admits one browser. Ctrl-C ends it."
                    : "A browser has signed in. For another:",
                url);
}

static Outcome run(const Options *options)
{
    if (options->ui.port < 0 || options->ui.port > UINT16_MAX)
        return outcome_of_misuse("--port must be from 0 to %d", UINT16_MAX);
    Err err;
    KubeConfig config = {0};
    if (!kube_config_load(&options->kube, &config, &err))
        return outcome_of_error(&err);
    Ui ui = {options, kube_new(&config), .graphs = ui_graphs_new()};
    ui.model = dashboard_model_start(ui.kube, options->kube.namespace, ui_standing);
    DashboardOptions served = {(int)options->ui.port, ui.model, &ui, answer, announce};
    Dashboard *dashboard = dashboard_start(&served, &err);
    Outcome outcome = dashboard ? OUTCOME_DONE : outcome_of_error(&err);
    if (dashboard) {
        task_sleep(NEVER);
        dashboard_stop(dashboard);
    }
    dashboard_model_stop(ui.model);
    ui_graphs_free(ui.graphs);
    kube_free(ui.kube);
    return outcome;
}

const Command ui_command = {
    .path = "ui",
    .usage = "[--port PORT] [-n NAMESPACE] [flags]",
    .summary = "Watch Releases, windows, updates and node cycles in a browser",
    .description = "Serve the dashboard on loopback until stopped, and print an address that "
                   "admits one browser. It reads with your credentials and changes nothing: for "
                   "each action it shows the command.",
    .examples = "ui\n"
                "# One namespace, on a port that an SSH tunnel forwards\n"
                "ui -n shop --port 8765",
    .flags = {flags},
    .run = run,
};
