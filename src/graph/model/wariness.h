/* A client's position in every rollout: 0 goes first, 1 last. */
#pragma once

#include "base/mem.h"

/* A float as Rust reads it, clamped to 0..1. False for NULL, NaN and all that is not one. */
bool wariness_parse(const char *text, double *out);
/* Rust's DefaultHasher over a string. */
uint64_t wariness_hash(const char *id, size_t len);
/* From 0.000001 to 1. */
double wariness_of_id(const char *id, size_t len);
