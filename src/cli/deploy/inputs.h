/* The local content that apply, diff and check are given, and the Sync that it makes. */
#pragma once

#include "cli/deploy/runner.h"
#include "sync/produce/produce.h"

#define INPUT_USAGE                                                                                \
    "NAME (-f PATH... | -k DIR | --chart DIR [--values FILE]... | --jsonnet FILE) [flags]"

/* check takes the first table; apply and diff take both. */
extern const Flag content_flags[], input_flags[];

/* What content_flags name: one type of content, and its paths, which may not exist. Free *out in
 * either case. */
bool inputs_choose_content(const Options *options, Content *out, Err *err);

SyncPolicy inputs_policy(const Options *options);

/* Opens the runner, renders, and sets runner->sync. Otherwise it gives the Stop that says why not.
 */
Gate inputs_prepare(Runner *runner, const Options *options, LiveMode mode);

/* One YAML document from a file. */
json_t *inputs_read_yaml(const char *path, Err *err);
/* Appends the mapping in each file to values. */
bool inputs_read_values(const StrList *files, json_t *values, Err *err);
