/* A Fleet's spec.generators: for each Cluster, the items that it gets a Release for. */
#pragma once

#include "base/json.h"

enum { MOST_ITEMS = 100000 };

typedef struct {
    /* generator_find on the revision that spec.source names. It may wait. */
    json_t *(*find)(void *context, const json_t *spec, bool files, Err *err);
    void *context;
} GeneratorHost;

/* clusters is a list of Cluster objects. Gives a mapping from the name of each to a list of
 * {name, item, generator}: a part of a Release's name, the parameters, and the index of the
 * generator. What fails is left out, and *fault has the first cause; its text is empty if all went
 * well. */
json_t *generate_items(const json_t *generators, const json_t *clusters, const GeneratorHost *host,
                       Err *fault) NEVER_NULL;
