/* The outside programs that fetch and render, and the bound on how many run at once. */
#pragma once

#include "io/process.h"

/* Counted apart, so that servers that hang cannot hold up rendering. */
typedef enum { PROGRAM_FETCHES, PROGRAM_RENDERS } ProgramRole;
enum { MAX_FETCHING_PROGRAMS = 16, MAX_RENDERING_PROGRAMS = 4 };

bool program_installed(const char *name);
/* process_run, once a place is free. A renderer that exits with an error gives ERR_INPUT. */
bool program_run(ProgramRole role, const Command *command, Buf *out, int *exit_code, Err *err);
