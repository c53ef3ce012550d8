/* What the converters of Argo CD's kinds share. Private to this folder. */
#pragma once

#include "render/translate/work.h"

/* policy.c: when a Release syncs, what it ignores and what it deletes. */
void argo_policy(Origin *origin, json_t *release);

/* sources.c */
/* The source for url, and in *details what a Release says of it. chart may be NULL. */
const json_t *argo_source(Origin *origin, const char *url, const char *chart, const char *revision,
                          json_t **details);
/* Sets the Release's source from the one at field, and completes its spec.content.argocd. */
void argo_use_source(Origin *origin, json_t *source, const char *field, json_t *release);
