/* Reads a Helm repository's index.yaml as a stream, keeping four fields of each version. Scalars
 * stay text, so 1.10 is not 1.1, and whatever has an odd shape is passed over. */
#pragma once

#include "source/remote/listing.h"

#include <stdio.h>

/* pause (optional) is called now and then, and stops the reading by returning false. */
bool chart_index_read(FILE *file, bool (*pause)(Err *err), Listing *listing, Err *err);
