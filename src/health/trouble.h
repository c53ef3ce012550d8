/* What is wrong with one Pod. Private to this folder. */
#pragma once

#include "base/json.h"

/* From the least telling to the most. */
typedef enum {
    TROUBLE_NONE,
    TROUBLE_STARTING,
    TROUBLE_POD_FAILED, /* evicted, say; such Pods linger long after they were replaced */
    TROUBLE_NOT_READY,
    TROUBLE_UNSCHEDULABLE,
    TROUBLE_EXIT,
    TROUBLE_CONFIGURATION,
    TROUBLE_IMAGE,
} TroubleKind;

typedef struct {
    TroubleKind kind;
    char text[MESSAGE_SIZE];
    size_t own_words; /* where text goes on with what the container itself said; 0 if it does not */
    const char *log_container; /* borrowed; set if its log would explain more */
    bool log_previous;
} Trouble;

void pod_find_trouble(const json_t *pod, Trouble *out);
