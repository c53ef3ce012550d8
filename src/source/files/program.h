/* The outside programs that fetch and render, and the bounds on their number and memory. */
#pragma once

#include "base/digest.h"
#include "io/process.h"

/* Counted apart, so that servers that hang cannot hold up rendering. */
typedef enum { PROGRAM_FETCHES, PROGRAM_RENDERS } ProgramRole;
/* Not counting those that seem to hang. */
enum { MAX_FETCHING_PROGRAMS = 16, MAX_RENDERING_PROGRAMS = 4 };
#define RENDERER_MAX_MEMORY (2048 * MIB)

bool program_installed(const char *name);
/* False once any run has lacked its program. For a command that goes on after a failed render,
 * which would otherwise blame the app for this machine. */
bool programs_were_found(Err *err);
/* Changes with the files of this program and of the renderers, as they were when first asked. */
Digest programs_identity(void);
/* process_run, once a slot is free. Slots are shared evenly among command->party, and no party
 * gets them all. A renderer that exits with an error gives ERR_INPUT. */
bool program_run(ProgramRole role, const Command *command, Buf *out, int *exit_code, Err *err);
