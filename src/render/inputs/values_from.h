/* Helm values from a ConfigMap or a Secret. */
#pragma once

#include "render/inputs/decryption.h"

/* Adds to layers what an entry of a Release's values, of type configMap or secret, refers to.
 * decryption may be NULL. */
bool values_from_holder(const json_t *entry, const Holders *holders, const Decryption *decryption,
                        Redactor *secrets, json_t *layers, Err *err);
