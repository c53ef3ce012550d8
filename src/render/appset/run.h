/* One expansion of a set. Private to this folder.
 *
 * A generator gives items: mappings of parameters. With goTemplate they nest, and without it they
 * are flat, with dots in their keys and text as values. */
#pragma once

#include "base/str.h"
#include "render/appset/appset.h"

typedef struct {
    const AppSet *set;
    bool go;
    StrList folders, files; /* of the checkout, once listed */
    bool listed;
    json_t *secrets; /* of the namespace, once listed */
    size_t work;     /* items made so far */
} Run;

/* generators.c. entry is one of a list of generators. outer (optional) is an item of the first
 * generator of a matrix, which the second may use. */
json_t *appset_items(Run *run, const json_t *entry, const json_t *outer, Err *err);
/* The block in such an entry, and its name. */
const json_t *appset_generator(const json_t *entry, const char **name);

/* git.c and clusters.c: they add to items. */
bool appset_git(Run *run, const json_t *git, json_t *items, Err *err);
bool appset_clusters(Run *run, const json_t *clusters, json_t *items, Err *err);

/* fill.c. For each of items, a copy of value with its strings and keys filled in. */
json_t *appset_fill(const Run *run, const json_t *value, const json_t *items, const char *field,
                    Err *err);
/* A flat item from one that nests. */
json_t *appset_flatten(const json_t *item) NEVER_NULL;
/* Argo CD's `normalize`: text made fit for a name. */
json_t *appset_normalized(const char *text) NEVER_NULL;
