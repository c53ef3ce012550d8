/* What `convoy check` has found. */
#pragma once

#include "base/json.h"
#include "gate/gate.h"

typedef struct {
    const char *reason; /* REASON_INVALID, REASON_WARNING, or a guard's */
    char *file, *object, *message;
    int line; /* 0 if the finding has none, as file and object may be NULL */
    size_t serial;
} Finding;

/* Zero is empty. */
typedef struct {
    Finding *items;
    size_t count;
} Findings;

/* position is "file:line", and like object may be NULL. */
void findings_add(Findings *findings, const char *reason, const char *position, const char *object,
                  const char *format, ...) PRINTF(5, 6);
/* For an error of reading, which may begin with its position. */
void findings_add_error(Findings *findings, const char *error);
/* Sorts them, and gives what check_run does. */
json_t *findings_report(Findings *findings, size_t objects);
void findings_free(Findings *findings);
