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
