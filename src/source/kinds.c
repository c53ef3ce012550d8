#include "source/kinds.h"

extern const SourceKind oci_source;

const SourceKind *const source_kinds[] = {&git_source, &helm_source, &oci_source, NULL};

const SourceKind *source_kind_named(const char *type)
{
    const SourceKind *const *row = source_kinds;
    while (*row && !str_eq((*row)->type, type))
        row++;
    return *row ?: &git_source;
}

const SourceKind *source_kind_for_object(const char *kind)
{
    const SourceKind *const *row = source_kinds;
    while (*row && !str_eq((*row)->resource.kind, kind))
        row++;
    return *row;
}

const SourceKind *source_kind_serving(const SourceKind *kind, const char *url)
{
    for (const SourceKind *const *row = source_kinds; kind->only_charts && *row; row++)
        if ((*row)->scheme && str_starts(url, (*row)->scheme))
            return *row;
    return kind;
}
