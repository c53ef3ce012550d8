/* spec.content.postBuild: variables that are filled into rendered objects. */
#pragma once

#include "manifest/redact.h"
#include "manifest/render.h"
#include "render/inputs/holder.h"

typedef struct Variables Variables;

/* secrets gets the values that come from Secrets, and later what is made of them, so it must
 * outlive the result. */
Variables *variables_read(const json_t *post_build, const Holders *holders, Redactor *secrets,
                          Err *err);
/* Takes NULL, and clears *slot. */
void variables_free(Variables **slot);
#define AUTO_VARIABLES CLEANUP(variables_free)

/* Puts stand-ins for what is secret in their values. */
void variables_hide_secrets(Variables *variables);
/* Of the names and values. */
Digest variables_digest(const Variables *variables);
/* Does nothing without variables. */
bool variables_substitute(const Variables *variables, Render *render, Err *err);
