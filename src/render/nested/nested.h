/* Following nested apps: the last step of a render, which puts convoy's objects in the place of
 * another tool's. */
#pragma once

#include "render/common/renderer.h"

typedef struct {
    const Content *content; /* with its release */
    bool forces_namespace;
    /* Optional. Gives the render that was last synced, or none. Asked only if an app is held. */
    bool (*last_render)(void *context, Render *out, Err *err);
    void *context;
} Nesting;

/* Whether a Release's render is translated. Takes NULL. */
bool nested_is_followed(const json_t *release);

/* Gives {originals: [{index, place, object, leftOut}], added, apps, notes, warnings}, or JSON null
 * if there was nothing to translate. apps and notes are as from import_run. An app that cannot be
 * translated is held, and is no error. */
json_t *nested_translate(const Nesting *nesting, Render *render, Err *err);
/* Gives the render back as it was before that result. */
bool nested_undo(Render *render, const json_t *result, Err *err);

/* held.c. Adds what stands for the held ones among apps to objects: what they had in last (an
 * array), and placeholders. */
void nested_hold(const json_t *release, const json_t *apps, const json_t *last, json_t *objects);
/* "apps/web.yaml:3: HelmRelease shop/web: spec.x: not carried over". The caller frees it. */
char *nested_hold_message(const json_t *app) NEVER_NULL;

/* places.c. Gives held apps the place of their own file, among those that the task has read. */
void nested_find_places(const char *root, json_t *apps);

/* installation.c. Whether the object runs a controller of Flux, Argo CD or Fleet. */
bool runs_old_tool(const json_t *object);
