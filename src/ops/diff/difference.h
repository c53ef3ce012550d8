/* The difference between two objects, field by field, for people. No I/O. */
#pragma once

#include "base/json.h"
#include "base/text.h"

/* Adds lines such as `~ spec.containers[name=web].image: "web:1" -> "web:2"`, and none for equal
 * objects. With a NULL before, all of after is new. */
void difference_render(const json_t *before, const json_t *after, int indent, Text *out);
