/* The blocks helm, kustomize and directory of an Argo CD Application's source, and what they are
 * in convoy's own renderers. No I/O. */
#pragma once

#include "base/json.h"

/* settings.c */
typedef struct {
    char field[256]; /* "helm.parameters[2].name" */
    const json_t *value;
    const char *cause; /* quotes no value */
} BadSetting;

/* Whether all of source, which holds only such blocks, can be honoured. */
bool argocd_settings_check(const json_t *source, BadSetting *bad);
/* A copy of those blocks of source that set anything. An empty one does not choose a renderer. */
json_t *argocd_settings_of(const json_t *source) NEVER_NULL;
/* RFC 7386, in place. */
void argocd_merge_patch(json_t *target, const json_t *patch);

/* env.c */
/* The build environment of a block of spec.content.argocd. revision may be NULL. */
json_t *argocd_env(const json_t *spec, const char *revision) NEVER_NULL;
/* Replaces $NAME and ${NAME}, by nothing if env lacks it, and $$ by $. The caller frees it. */
char *argocd_expand(const json_t *env, const char *text) NEVER_NULL;

/* native.c. Each gives the block of the renderer of that type, for the folder at path. */
json_t *argocd_kustomize(const json_t *kustomize, const char *path, const json_t *env, Err *err);
json_t *argocd_manifests(const json_t *directory, const char *path, const json_t *env);
/* Its values come in two lists, as those of other sources go between them. */
typedef struct {
    json_t *files, *overrides;
} ArgoValues;
json_t *argocd_helm(const json_t *helm, const char *path, const json_t *env, ArgoValues *values,
                    Err *err);
void argocd_values_free(ArgoValues *values);
