/* Helm values from a ConfigMap or a Secret. */
#pragma once

#include "render/inputs/decryption.h"

/* Adds to layers what an entry of a Release's values, of type configMap or secret, refers to.
 * decryption may be NULL. */
bool values_from_holder(const json_t *entry, const Holders *holders, const Decryption *decryption,
                        Redactor *secrets, json_t *layers, Err *err);

/* The key of the ConfigMap in which an Argo CD project's limits are. */
#define PROJECT_KEY "project.yaml"
/* For Content.project: what the projectRef of a renderer's block holds. *out may stay NULL. */
bool project_read(const json_t *block, const Holders *holders, json_t **out, Err *err);
