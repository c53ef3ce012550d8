/* The stored form of a Bundle (docs/storage.md). No I/O. */
#pragma once

#include "sync/produce.h"

enum { BUNDLE_VERSION = 1 };

/* Compressed. The revision and the render's inputs are kept in the inventory, not here. */
void bundle_encode(const Bundle *bundle, Buf *out);
bool bundle_decode(const Buf *packed, Bundle *out, Err *err);
