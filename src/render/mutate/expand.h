/* What is done once for a render, so that its mutations need nothing else afterwards: `from` is
 * read, and templates are filled. These run in a task. Errors begin with "mutations[2].". */
#pragma once

#include "manifest/redact.h"
#include "manifest/render.h"

/* {cluster, release, self}, for templates and expressions. cluster, the Cluster object, may be
 * NULL. */
json_t *mutation_context(const json_t *release, const json_t *cluster) NEVER_NULL;
/* Whether the list may depend on that. */
bool mutations_use_context(const json_t *mutations);
/* Whether one of them has a `from` of that kind. */
bool mutations_read_kind(const json_t *mutations, const char *kind);

/* A copy of the list (NULL is empty) in which each `from` has its final name and path. */
json_t *mutations_locate(const json_t *mutations, const json_t *context, Err *err);
/* Gives one of that copy what it needs. text is what its `from` names, or NULL if it has none. */
bool mutation_supply(json_t *mutation, const json_t *context, const Buf *text, Err *err);

/* The supplied list as mutations_apply takes it, and as it is stored. namespace is for the objects
 * that name none, or for all if it is forced. *secrets learns the values that came from Secrets. */
json_t *mutations_expand(const json_t *mutations, const Render *render, const char *namespace,
                         bool forced, Redactor *secrets, Err *err);

/* Whether a list of lifecycle hooks has templates, and a copy with those filled. */
bool hooks_use_context(const json_t *hooks);
json_t *hooks_fill(const json_t *hooks, const char *name, const json_t *context, Err *err);
