#include "web/dashboard/answers.h"

#include "ops/status/summary.h"
#include "ops/status/why.h"
#include "web/dashboard/excerpts.h"

#define ANSWER_TIMEOUT (2 * MINUTE)
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789-."

const char *question_param(const Question *question, const char *name)
{
    return server_request_param(question->request, name).value;
}

static json_t *answer_about(Question *question, Err *err UNUSED)
{
    const DashboardSettings *settings = question->answerer->settings;
    json_t *about = json_pack("{sssb}", "version", CONVOY_VERSION, "readOnly", settings->read_only);
    json_set_text(about, "namespace", settings->flags->namespace);
    json_set_text(about, "user", question->viewer->name);
    if (question->viewer->name)
        return about;
    json_set_text(about, "server", kube_config(question->connection.kube)->server);
    json_set_text(about, "context", settings->flags->context);
    json_set_text(about, "kubeconfig", settings->flags->kubeconfig);
    return about;
}

/* Each link has a state, for when the page knows no more of its object. */
static json_t *answer_why(Question *question, Err *err)
{
    json_t *chain = why_chain(&question->connection, &question->subject, err), *link;
    size_t i;
    json_array_foreach (chain, i, link)
        json_set_text(link, "state",
                      json_bool(link, "ready", false) ? "ready"
                                                      : summary_state(json_text(link, "reason")));
    return chain;
}

typedef struct {
    const char *name;
    AnswerFn *answer;
    bool needs_subject;
    const char *kind; /* of the subject, if only one will do */
} Topic;

static const Topic topics[] = {
    {"about", answer_about, false, NULL},
    {"why", answer_why, true, NULL},
    {"release", answer_release, true, "Release"},
    {"diff", answer_diff, true, "Release"},
    {"tree", answer_tree, true, "Release"},
    {"inspect", answer_inspect, true, "Release"},
    {"offers", answer_offers, true, NULL},
    {"prediction", answer_prediction, true, "NodeGroup"},
    {"act", answer_act, true, NULL},
    {"calendar", answer_calendar, false, NULL},
    {"forecast", answer_forecast, true, "Fleet"},
    {"graph", answer_graph, true, "UpdateStream"},
    {"cycles", answer_cycles, false, NULL},
};

static bool is_name(const char *text)
{
    return *text && *text != '.' && !text[strspn(text, NAME_CHARACTERS)];
}

static bool read_subject(const Topic *topic, const ServerRequest *request, Subject *out, Err *err)
{
    const char *kind = server_request_param(request, "kind").value;
    *out = (Subject){watched_resource(kind), server_request_param(request, "namespace").value,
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
    Question question;
    const Topic *topic;
    json_t *answer;
    Err *err;
} Asking;

static void ask(void *context)
{
    Asking *asking = context;
    if (sight_check(asking->question.sight, asking->err))
        asking->answer = asking->topic->answer(&asking->question, asking->err);
}

json_t *dashboard_answer(Answerer *answerer, Viewer *viewer, const char *name,
                         const ServerRequest *request, Err *err)
{
    Asking asking = {{answerer, viewer, {answerer->model, &viewer->rights}, .request = request},
                     .err = err};
    for (size_t i = 0; i < COUNT(topics); i++)
        asking.topic = str_eq(name, topics[i].name) ? &topics[i] : asking.topic;
    err_input(err, "there is no such question");
    if (!asking.topic || !read_subject(asking.topic, request, &asking.question.subject, err))
        return NULL;
    /* A Target lists once, so each answer has its own. They share the client. */
    Connection *connection = &asking.question.connection;
    *connection = (Connection){
        viewer->kube, target_new(viewer->kube, LIVE_SNAPSHOT),
        str_or(asking.question.subject.namespace, kube_config(viewer->kube)->namespace),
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
