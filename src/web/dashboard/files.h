/* The files of dashboard/, which the build compiles in. */
#pragma once

typedef struct {
    const char *path, *text;
} DashboardFile;

/* Ends with a zero row. */
extern const DashboardFile dashboard_files[];
