/* Finds the digest that each selector of Remote.wanted stands for now. */
#pragma once

#include "source/fetcher.h"

/* A selector that names nothing gets an entry that says so, and does not fail the others. */
Listing *oci_list(const FetchJob *job, const Listing *previous, Err *err);
