/* The guards of `convoy check`: what a render lacks. No I/O. */
#pragma once

#include "manifest/check/name_list.h"
#include "ops/check/catalog.h"

void guard_not_empty(const Catalog *now, Findings *findings);
void guard_protected(const Catalog *now, const Catalog *old, Findings *findings);
void guard_mass_prune(const Catalog *now, const Catalog *old, Findings *findings);
/* Takes the well-formed names of a list that was read from file. */
void guard_required(const Catalog *now, const NameList *required, const char *file,
                    Findings *findings);
