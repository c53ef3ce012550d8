/* Finds the digest that each selector of Remote.wanted stands for now. */
#pragma once

#include "source/remote/kind.h"

extern const SourceKind oci_source;

/* A selector that names nothing gets an entry that says so, and does not fail the others. */
Listing *oci_list(const FetchJob *job, const Listing *previous, Err *err);
bool oci_covers(const Listing *listing, const json_t *selector);
/* selector is {name, version}. */
bool oci_resolve(const Listing *listing, const json_t *selector, Revision *out, Err *err);
