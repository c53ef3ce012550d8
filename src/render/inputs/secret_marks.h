/* A Release in a render may have been given secret values, by a variable or by SOPS. An annotation
 * tells it where in its spec.content they stand, so that it masks them too. */
#pragma once

#include "manifest/redact.h"
#include "manifest/render.h"

/* Annotates the Releases that hold such values, and are not annotated yet. */
bool secret_marks_write(Render *render, const Redactor *secrets, Err *err);
/* Marks that lead nowhere are passed over. */
void secret_marks_learn(const json_t *release, Redactor *secrets);
