#include "web/dashboard/answers.h"

#include "ops/diff/diff.h"
#include "ops/diff/difference.h"
#include "ops/status/status.h"
#include "ops/status/summary.h"
#include "ops/status/why.h"

#define ANSWER_TIMEOUT (2 * MINUTE)
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789-."

static json_t *answer_about(const Question *question, Err *err UNUSED)
{
    const KubeFlags *given = question->answerer->flags;
    json_t *about = json_pack("{ss}", "version", CONVOY_VERSION);
    json_set_text(about, "server", kube_config(question->connection.kube)->server);
    json_set_text(about, "namespace", given->namespace);
    json_set_text(about, "context", given->context);
    json_set_text(about, "kubeconfig", given->kubeconfig);
    return about;
}

/* Each link has a state, for when the page knows no more of its object. */
static json_t *answer_why(const Question *question, Err *err)
{
    json_t *chain = why_chain(&question->connection, &question->subject, err), *link;
    size_t i;
    json_array_foreach (chain, i, link)
        json_set_text(link, "state",
                      json_bool(link, "ready", false) ? "ready"
                                                      : summary_state(json_text(link, "reason")));
    return chain;
}

static json_t *answer_record(const Question *question, Err *err)
{
    return status_record(&question->connection, &question->subject, err);
}

/* Only the difference is sent, as the terminal would show it, and not the objects. */
static json_t *step_for_page(const json_t *step)
{
    AUTO_TEXT Text difference = {0};
    if (json_at(step, "after"))
        difference_render(json_at(step, "before"), json_at(step, "after"), 0, &difference);
    return json_pack("{sssssIss*ss}", "action", json_text(step, "action"), "object",
                     json_text(step, "object"), "wave", (json_int_t)json_int(step, "wave", 0),
                     "note", json_str(step, "note"), "difference", buf_text(&difference.buf));
}

/* {steps: [{action, object, wave, note?, difference}], unchanged, reason?, message?} */
static json_t *diff_for_page(const Question *question, json_t *release, const Inventory *inventory)
{
    Gate gate;
    PreviewOptions asked = {.allow_file_sources = question->answerer->allow_file_sources};
    AUTO_JSON json_t *plan =
        diff_of_release(&question->connection, inventory, release, &asked, &gate);
    json_t *steps = json_array();
    for (size_t i = 0; i < json_array_size(plan); i++)
        if (!str_eq(json_str(json_array_get(plan, i), "action"), "unchanged"))
            json_array_append_new(steps, step_for_page(json_array_get(plan, i)));
    json_t *diff = json_pack("{sosI}", "steps", steps, "unchanged",
                             (json_int_t)(json_array_size(plan) - json_array_size(steps)));
    if (gate.answer != GATE_GO) {
        json_set_text(diff, "reason", gate.reason);
        json_set_text(diff, "message", gate.message);
    }
    return diff;
}

static json_t *answer_diff(const Question *question, Err *err)
{
    const Subject *subject = &question->subject;
    AUTO_JSON json_t *release = subject_get(question->connection.kube, subject, err);
    Inventory *inventory =
        inventory_open(question->connection.target, subject->namespace, subject->name);
    json_t *diff = release && inventory_load(inventory, err)
                       ? diff_for_page(question, release, inventory)
                       : NULL;
    inventory_close(inventory);
    return diff;
}

typedef struct {
    const char *name;
    AnswerFn *answer;
    bool needs_subject;
    const char *kind; /* of the subject, if only one will do */
} Topic;

static const Topic topics[] = {
    {"about", answer_about, false, NULL},       {"why", answer_why, true, NULL},
    {"record", answer_record, true, "Release"}, {"diff", answer_diff, true, "Release"},
    {"calendar", answer_calendar, false, NULL}, {"graph", answer_graph, true, "UpdateStream"},
    {"cycles", answer_cycles, false, NULL},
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
    Question question;
    const Topic *topic;
    json_t *answer;
    Err *err;
} Asking;

static void ask(void *context)
{
    Asking *asking = context;
    asking->answer = asking->topic->answer(&asking->question, asking->err);
}

json_t *dashboard_answer(Answerer *answerer, const char *name, const ServerRequest *request,
                         Err *err)
{
    Asking asking = {{answerer, .request = request}, .err = err};
    for (size_t i = 0; i < COUNT(topics); i++)
        asking.topic = str_eq(name, topics[i].name) ? &topics[i] : asking.topic;
    err_input(err, "there is no such question");
    if (!asking.topic || !read_subject(asking.topic, request, &asking.question.subject, err))
        return NULL;
    /* A Target lists once, so each answer has its own. They share the client. */
    Connection *connection = &asking.question.connection;
    *connection = (Connection){
        answerer->kube, target_new(answerer->kube, LIVE_SNAPSHOT),
        str_or(asking.question.subject.namespace, kube_config(answerer->kube)->namespace),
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
