/* Guessing which word was meant. */
#pragma once

#include "base/str.h"

/* The candidate that typed most likely is a slip for, or NULL if none is close. */
const char *suggest(const char *typed, const StrList *candidates);
