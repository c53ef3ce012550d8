/* The flags of the commands that edit and sign an update stream. */
#pragma once

#include "base/str.h"

typedef struct {
    const char *key, *from;
    const char *start, *duration, *curve, *fraction, *since;
    const char *metadata, *payload;
    StrList steps, commits, images;
    bool create, at_once, release, undo, force, raise_serial;
} GraphEditOptions;

/* X(name) for each Command, in the order of help. */
#define GRAPH_EDIT_COMMANDS(X)                                                                     \
    X(graph_release_command)                                                                       \
    X(graph_rollout_command)                                                                       \
    X(graph_throttle_command)                                                                      \
    X(graph_pause_command)                                                                         \
    X(graph_resume_command)                                                                        \
    X(graph_block_command)                                                                         \
    X(graph_allow_command)                                                                         \
    X(graph_deadend_command)                                                                       \
    X(graph_barrier_command)                                                                       \
    X(graph_alias_command)                                                                         \
    X(graph_sign_command)                                                                          \
    X(graph_verify_command)
