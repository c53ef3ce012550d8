/* The files that `convoy import` and `convoy render` begin with. */
#pragma once

#include "base/str.h"
#include "render/translate/import.h"

/* Adds the objects of files, folders and kustomizations to import. *others gets those that are not
 * another tool's. */
bool roots_read(const StrList *paths, Import *import, json_t *others, Err *err);
/* Runs the import. If the repository that the apps are in is not among the objects, as when an
 * operator or `flux bootstrap` makes it, it is made from a checkout's URL. */
json_t *roots_convert(Import *import, const StrList *paths, const StrList *checkouts, Err *err);
