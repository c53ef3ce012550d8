/* The local content that apply, diff and check are given, and the Sync that it makes. */
#pragma once

#include "cli/deploy/runner.h"
#include "cli/flags/schedule.h"
#include "ops/check/local.h"
#include "sync/produce/produce.h"

#define INPUT_USAGE                                                                                \
    "NAME (-f PATH... | -k DIR | --chart DIR [--values FILE]... | --jsonnet FILE) [flags]"

typedef struct {
    StrList files, values, set, tla, include, exclude;
    const char *kustomize, *chart, *jsonnet, *settings;
    LocalFlags local;
} ContentFlags;

/* The Options of apply and diff. */
typedef struct {
    RunOptions run;
    ContentFlags content;
    ScheduleFlags schedule;
    SyncPolicy policy;
    const char *rollback;
    const char *ignored; /* a file */
    bool rerender;
} InputOptions;

extern const Flag content_flags[], ignore_flags[];
/* These fill a SyncPolicy. */
extern const Flag input_flags[], deletion_flags[], hook_flags[];

/* What content_flags name: one type of content, and its paths, which may not exist. Free *out in
 * either case. */
bool inputs_choose_content(const ContentFlags *flags, Content *out, Err *err);

/* Opens the runner, renders, and sets runner->sync. Otherwise it gives the Stop that says why not.
 */
Gate inputs_prepare(Runner *runner, const InputOptions *options, LiveMode mode);
