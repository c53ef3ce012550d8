/* The table of the kinds of source. */
#pragma once

#include "source/remote/kind.h"

/* Other parts of the API name these two: values and graphs are in Git, and dependencies in Helm
 * repositories. */
extern const SourceKind git_source, helm_source;

/* Ends in NULL. */
extern const SourceKind *const source_kinds[];

/* By a Release's spec.source.type. An unknown one is Git. */
const SourceKind *source_kind_named(const char *type);
/* By the kind of its objects, such as "GitRepository". NULL if there is none. */
const SourceKind *source_kind_for_object(const char *kind);
/* The kind that speaks to url, for a source of that kind. */
const SourceKind *source_kind_serving(const SourceKind *kind, const char *url);
