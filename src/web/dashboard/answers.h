/* What the dashboard's pages ask for beyond the watched objects. */
#pragma once

#include "io/server.h"
#include "ops/kube/subject.h"
#include "web/dashboard/model.h"
#include "web/dashboard/viewers.h"

typedef struct {
    const KubeFlags *flags; /* that the dashboard's own client was made from */
    bool allow_file_sources, read_only;
    const char *controller_namespace, *cycle_namespace;
} DashboardSettings;

/* What all questions share. */
typedef struct {
    const DashboardSettings *settings;
    Kube *keeper; /* the dashboard's own client */
    DashboardModel *model;
    Map acting_on; /* actions.c: the objects with an action under way */
} Answerer;

/* Runs in a task. Gives a new value, or NULL with an error: ERR_INPUT is the asker's fault. */
json_t *dashboard_answer(Answerer *answerer, Viewer *viewer, const char *name,
                         const ServerRequest *request, Err *err);

/* Borrowed for one answer. */
typedef struct {
    Answerer *answerer;
    Viewer *viewer;
    Sight sight;
    const ServerRequest *request;
    Connection connection; /* as the viewer, in the subject's namespace; it has seen nothing yet */
    Subject subject;       /* its resource is NULL if the question names none */
} Question;

typedef json_t *AnswerFn(Question *question, Err *err);

/* "" if absent. */
const char *question_param(const Question *question, const char *name) NEVER_NULL;

/* release.c. {release, history or historyMissing} */
AnswerFn answer_release;
/* {steps: [{action, object, wave, note?, rows?}], unchanged, made, content?, reason?, message?} */
AnswerFn answer_diff;
/* As deployed_tree and deployed_inspect. */
AnswerFn answer_tree, answer_inspect;
/* actions.c. {offers, refused}: those of offers_of that the viewer may take, and how many not. */
AnswerFn answer_offers;
/* As cycle_preview. */
AnswerFn answer_prediction;
/* Takes {offer: ID, reason?, content?} in the body, and gives {message}. */
AnswerFn answer_act;
/* calendar.c. {zone, days, rows: [{owners, open, frozen, isOpen, next, lastStart, pauses, cut} or
 * {owners, error}]}, for the subject, or else for all that has a schedule. Instants are in
 * milliseconds. */
AnswerFn answer_calendar;
/* forecast.c. {from, to, done, assumptions, schedules: [{open, frozen}], rows}: a row for each of a
 * Fleet's Releases that has something to do, as in timing_of, with {key, cluster, template,
 * schedule}. */
AnswerFn answer_forecast;
/* nodes.c. {"NAMESPACE/NAME" of a request: {groups, nodes: [{name, state, step, detail}]}} */
AnswerFn answer_cycles;
/* graph.c. {svg} */
AnswerFn answer_graph;
