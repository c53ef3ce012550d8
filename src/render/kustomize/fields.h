/* Where a kustomization, or the settings of one of kustomize's built-in plugins, names files. */
#pragma once

#include "base/json.h"

typedef enum {
    NAMES_FILE,
    NAMES_PATCH,       /* or holds one */
    NAMES_SECRET_ENV,  /* a file of a secretGenerator */
    NAMES_KEYED_FILE,  /* PATH or KEY=PATH */
    NAMES_SECRET_FILE, /* likewise */
    NAMES_BASE,        /* a file or a further kustomization */
    NAMES_PLUGIN,      /* like a base, or inline; what it holds can name files in turn */
} FieldKind;

/* It may change the string. */
typedef bool PathFieldFn(void *context, const char *field, FieldKind kind, json_t *entry, Err *err);

bool kustomization_each_path(json_t *kustomization, PathFieldFn *each, void *context, Err *err);
bool plugin_each_path(json_t *settings, PathFieldFn *each, void *context, Err *err);

/* Go matches the names of fields in any case, and takes a long s for an s. */
bool field_is_named(const char *key, const char *name);
/* Whether kustomize would clone or download it, if it is not there. */
bool path_looks_remote(const char *path);
bool path_is_download(const char *path);
bool refuse_remote(const char *field, Err *err);
