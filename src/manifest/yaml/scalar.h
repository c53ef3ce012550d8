/* What a YAML scalar means to kubectl, whose parser follows YAML 1.1 with Go's number syntax.
 * Private to this folder. Each text is followed by a NUL. */
#pragma once

#include "base/json.h"

typedef enum {
    SCALAR_STRING,
    SCALAR_NULL,
    SCALAR_BOOL,
    SCALAR_INT,
    SCALAR_UNSIGNED, /* above int64 and within uint64; kept in real */
    SCALAR_FLOAT,
} ScalarType;

typedef struct {
    ScalarType type;
    int64_t integer; /* also a bool */
    double real;
} Scalar;

/* For a scalar without quotes or a tag. */
Scalar scalar_resolve(const char *text, size_t len);
/* False if text is not what a standard tag claims. Unknown tags make strings. */
bool scalar_resolve_tagged(const char *tag, const char *text, size_t len, Scalar *out);

/* NULL for infinity and NaN. A whole float becomes an integer, as it does in Go's JSON. */
json_t *scalar_to_json(Scalar scalar, const char *text, size_t len);
/* Appends the spelling that the scalar has as a mapping key. False if it cannot be one. */
bool scalar_to_key(Scalar scalar, const char *text, size_t len, Buf *out);
