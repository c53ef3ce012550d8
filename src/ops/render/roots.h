/* The files that `convoy import` and `convoy render` begin with. */
#pragma once

#include "base/str.h"
#include "render/translate/import.h"

/* Adds the objects of files, folders and kustomizations to import. They are also appended to
 * given. With a top, all paths begin with it, and the files are not trusted to reach beyond it. */
bool roots_read(const char *top, const StrList *paths, const StrList *checkouts, Import *import,
                json_t *given, Err *err);
/* Runs the import. If the repository that the apps are in is not among the objects, as when an
 * operator or `flux bootstrap` makes it, it is made from a checkout's URL. */
json_t *roots_convert(Import *import, const StrList *paths, const StrList *checkouts, Err *err);
/* That result for render_follow: with what else was given, and the namespace of what names none. */
json_t *roots_to_follow(const json_t *result, const json_t *given,
                        const char *namespace) NEVER_NULL;
