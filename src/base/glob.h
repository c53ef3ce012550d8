/* Shell patterns with {a,b} choices, in which * also matches "/", as Argo CD has them. */
#pragma once

#include "base/err.h"
#include "base/str.h"

enum { GLOB_MAX_CHOICES = 1024, GLOB_MAX_LENGTH = 4096 };

/* Adds a plain pattern for each way to take the choices. */
bool globs_add(StrList *globs, const char *pattern, Err *err);
bool globs_match(const StrList *globs, const char *text);
