/* Reading all that tells which nodes are stale. It only lists, and keeps nothing between calls. */
#pragma once

#include "kube/client.h"
#include "nodes/observer/survey_decide.h"

typedef struct {
    Kube *kube;
    Cloud *cloud;
    const char *namespace;            /* of requests */
    const StrList *daemon_namespaces; /* of DaemonSets */
} Surveyor;

typedef struct {
    Millis cloud, k8s;
} DetectorTimes;

/* A provider that fails is noted in the survey, and is no failure. times is optional. Free *out in
 * either case. */
bool survey_take(const Surveyor *surveyor, Survey *out, DetectorTimes *times, Err *err);
void survey_free(Survey *survey);
#define AUTO_SURVEY CLEANUP(survey_free)
