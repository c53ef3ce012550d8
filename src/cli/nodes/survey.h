/* What `nodes status` and `nodes observe` share: the way to the cluster and to the cloud. */
#pragma once

#include "cli/flags/command.h"
#include "cli/nodes/cycling_flags.h"
#include "nodes/observer/survey.h"

/* The Options of both begin with this. cloud_flags fills its cloud. */
typedef struct {
    Args args;
    StrList namespaces;
    CloudSettings cloud;
} SurveyOptions;

extern const Flag survey_flags[];

/* Zero is closed. */
typedef struct {
    Connection connection;
    StrList namespaces;
    Surveyor surveyor;
} SurveyAccess;

/* Sends nothing. */
bool survey_access_open(SurveyAccess *access, const SurveyOptions *options, Err *err);
void survey_access_close(SurveyAccess *access);
#define AUTO_SURVEY_ACCESS CLEANUP(survey_access_close)
