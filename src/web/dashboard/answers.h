/* What the dashboard's pages ask for beyond the watched objects. */
#pragma once

#include "base/map.h"
#include "io/server.h"
#include "ops/kube/subject.h"
#include "web/dashboard/model.h"

/* What lasts from one question to the next. */
typedef struct {
    Kube *kube;
    const KubeFlags *flags; /* that it was made from */
    bool allow_file_sources;
    DashboardModel *model;
    Map graphs; /* kept, so that one is not fetched again whenever a Release moves */
} Answerer;

/* Runs in a task. Gives a new value, or NULL with an error: ERR_INPUT is the asker's fault. */
json_t *dashboard_answer(Answerer *answerer, const char *name, const ServerRequest *request,
                         Err *err);

/* Borrowed for one answer. */
typedef struct {
    Answerer *answerer;
    const ServerRequest *request;
    Connection connection; /* in the subject's namespace; it has seen nothing of the cluster yet */
    Subject subject;       /* its resource is NULL if the question names none */
} Question;

typedef json_t *AnswerFn(const Question *question, Err *err);

/* calendar.c. {zone, days, rows: [{owners, open, frozen, next, cut} or {owners, error}]}, for
 * the subject, or else for all that has a schedule. Instants are in milliseconds. */
AnswerFn answer_calendar;
/* nodes.c. {"NAMESPACE/NAME" of a request: {groups, nodes: [{name, state, step, detail}]}} */
AnswerFn answer_cycles;
/* graph.c. {svg} */
AnswerFn answer_graph;
void answerer_free_graphs(Answerer *answerer);
