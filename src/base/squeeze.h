/* Short JSON texts, kept small in memory. The form is not stored anywhere, so it may change. */
#pragma once

#include "base/mem.h"

/* One allocation, for free(). */
typedef struct Squeezed Squeezed;

Squeezed *squeeze(const char *text) NEVER_NULL;
/* The caller frees the text. */
char *unsqueeze(const Squeezed *squeezed) NEVER_NULL;
