/* Runs a renderer's program once for Releases that give it equal inputs, as a Fleet's do. */
#pragma once

#include "base/digest.h"
#include "base/json.h"
#include "io/process.h"

/* After its last use. */
#define SHARED_RUNS_KEPT_FOR (10 * SECOND)

typedef struct {
    Digest inputs; /* of all that the program is given */
    bool may_vary; /* then a result is shared only after a second run has given the same */
    /* Sets *own if the result depends on more than the inputs. The caller may not change it. */
    json_t *(*make)(void *context, bool *own, Err *err);
    void *context;
} SharedRun;

/* A failure is never shared. */
json_t *shared_run(const SharedRun *run, Err *err);
/* program_run for a renderer that reads only the files of which inputs is the digest, with its
 * arguments. */
bool shared_program_run(const Digest *inputs, const Command *command, Buf *out, Err *err);
/* Forgets all results that nobody is waiting for. */
void shared_runs_forget(void);
