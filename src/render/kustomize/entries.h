/* Stages what the paths of one kustomization name. For stage.c. */
#pragma once

#include "render/kustomize/fields.h"
#include "render/kustomize/stage.h"

/* Whose paths are being staged. */
typedef struct {
    Stage *stage;
    const Node *dir;
    const Node *user; /* if its output configures plugins, the folder from which those name files */
    bool is_top;
} Place;

/* For a Place. */
PathFieldFn stage_entry;
