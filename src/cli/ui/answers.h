/* What the dashboard's pages ask for beyond the watched objects. */
#pragma once

#include "cli/kube/subject.h"
#include "io/server.h"
#include "web/dashboard_model.h"

typedef struct UiGraphs UiGraphs;

/* Borrowed for one answer. */
typedef struct {
    const Options *options;
    const DashboardModel *model;
    UiGraphs *graphs;
    const ServerRequest *request;
    Connection connection; /* in the subject's namespace; it has seen nothing of the cluster yet */
    Subject subject;       /* its resource is NULL if the question names none */
} UiQuestion;

/* Runs in a task. A new value, or NULL with an error. */
typedef json_t *UiAnswerFn(const UiQuestion *question, Err *err);

/* ui_release.c. {history, objects?, objectsMissing?}: as history_list and sync_objects. */
UiAnswerFn ui_answer_record;
/* {steps: [{action, object, wave, note?, difference}], unchanged, reason?, message?} */
UiAnswerFn ui_answer_diff;

/* ui_calendar.c. {zone, days, rows: [{owners, open, frozen, next, cut} or {owners, error}]}, for
 * the subject, or else for all that has a schedule. Instants are in milliseconds. */
UiAnswerFn ui_answer_calendar;

/* ui_graph.c. {svg} */
UiAnswerFn ui_answer_graph;
/* The graphs that were loaded, so that one is not fetched again whenever a Release moves. */
UiGraphs *ui_graphs_new(void);
void ui_graphs_free(UiGraphs *graphs);

/* ui_nodes.c. {"NAMESPACE/NAME" of a request: {groups, nodes: [{name, state, step, detail}]}} */
UiAnswerFn ui_answer_cycles;

/* ui_standing.c. {state: ready | moving | waiting | failed, reason, message, until?} */
StandingFn ui_standing;
/* Whether a gate with that reason only waits for work that is under way. */
bool ui_is_progress(const char *reason);
