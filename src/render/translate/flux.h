/* What the converters of Flux's kinds share. Private to this folder. */
#pragma once

#include "render/translate/work.h"

#define FLUX_GENERATOR_GROUP "source.extensions.fluxcd.io"

/* flux_fields.c. Each takes only what has the right shape, and leaves the rest to be reported. The
 * results are new, and NULL if there is nothing. */
/* The strings under those keys, which end with NULL. */
json_t *flux_take_texts(Origin *origin, json_t *node, const char *const *keys);
json_t *flux_take_text_list(Origin *origin, json_t *node, const char *path);
json_t *flux_take_text_map(Origin *origin, json_t *node, const char *path);
/* What convert makes of each mapping in a list. It gives NULL for one that it leaves. */
json_t *flux_take_list(Origin *origin, json_t *node, const char *path,
                       json_t *(*convert)(Origin *origin, json_t *item));
json_t *flux_take_target(Origin *origin, json_t *item);
/* Moves patches, in all their forms, and images to convoy's kustomize settings. */
void flux_take_patches(Origin *origin, json_t *node, json_t *settings);
json_t *flux_take_common_metadata(Origin *origin);
/* JSON true, or NULL. */
json_t *flux_take_true(Origin *origin, json_t *node, const char *path);

/* flux.c. The Release, with what both kinds of app have. */
json_t *flux_release(Origin *origin) NEVER_NULL;
/* Unless Flux waited for the objects, nothing that depends on the app waits for them now. */
void flux_set_health(Origin *origin, json_t *release, bool waits, const char *deadline);
void flux_take_ignored_fields(Origin *origin, json_t *release, const char *path,
                              const char *on_sync);

/* flux_source.c. A source, which may be in another render. */
typedef struct {
    const char *kind, *namespace, *name; /* as Flux has them */
} FluxSource;

/* False, and the origin skipped, if it names nothing. */
bool flux_take_source(Origin *origin, json_t *reference, const char *field, const char *namespace,
                      FluxSource *out);
/* Sets spec.source to a GitRepository, HelmRepository or OCIRepository. Takes over details. */
void flux_use_source(Origin *origin, json_t *release, FluxSource source, const char *field,
                     json_t *details);
/* For a source of any kind, whose files are used. Adds to the renderer's settings which count. */
void flux_use_files(Origin *origin, json_t *release, FluxSource source, const char *field,
                    json_t *settings);

/* flux_artifact.c. Turns an ExternalArtifact into the source that it is made from, and gives the
 * steps that make it. NULL, and the origin skipped, if that cannot be done. */
json_t *flux_resolve_artifact(Origin *origin, FluxSource *source, const char *field);

/* Rows of kinds.c. */
void import_flux_git(Origin *origin);
void import_flux_charts(Origin *origin);
void import_flux_oci(Origin *origin);
