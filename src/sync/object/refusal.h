/* Reads the text of the server's refusal of an object: "path: Problem: detail; path: ...". */
#pragma once

#include "base/json.h"
#include "base/str.h"

/* Adds "path: Problem" for each cause, without list indexes, which move when an element goes. A
 * text of another form is one cause. */
void refusal_causes(const char *text, StrList *out);
/* Adds "path was set by manager" for the fields of others that the refusal is about. */
void refusal_name_owners(const char *text, const json_t *live, Buf *out);
bool refusal_is_about_immutable(const Err *refusal);
/* Whether admission is only waiting for something of its own. */
bool refusal_is_too_early(const Err *err);
