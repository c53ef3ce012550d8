/* Changing some objects of a render. Private to this folder. */
#pragma once

#include "manifest/render.h"

typedef struct {
    bool (*concerns)(const char *json); /* a quick test, which spares parsing the rest */
    json_t *(*rewrite)(const void *context, json_t *object, Err *err); /* a new reference */
    const void *context;
} Rewriter;

/* Errors get the object's place and name. The results are checked as any rendered object is. */
bool render_rewrite(Render *render, const Rewriter *rewriter, Err *err);
