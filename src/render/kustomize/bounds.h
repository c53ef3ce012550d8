/* kustomize keeps the files of a kustomization inside its folder, but follows bases anywhere and
 * downloads any path that is a URL. */
#pragma once

#include "source/files/tree.h"

/* Fails if the kustomization in dir, or one that it uses, names anything outside the source. */
bool kustomize_check_bounds(const Node *dir, Err *err);
/* Whether the strings in a field of that name may be paths. */
bool kustomize_field_names_files(const char *key);
