/* What mutations and hook conditions know of a Release and its Cluster. */
#pragma once

#include "control/release/release.h"
#include "manifest/hook.h"

/* As mutation_context gives it. */
json_t *release_context(const Pass *pass) NEVER_NULL;
/* Marks the render as out of date if it reads that, and that has changed. */
void release_follow_context(const Pass *pass);
/* Its lifecycle, or NULL if it has none. Each `if` is decided, and the templates of the hooks from
 * that point on are filled. */
bool release_lifecycle(const Pass *pass, HookPoint first, json_t **out, Err *err);
