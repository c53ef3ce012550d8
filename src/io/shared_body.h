/* Bytes that never change, which many replies send without a copy. They last while anyone holds
 * them, so the maker may drop its own while a slow client is still reading. */
#pragma once

#include "base/buf.h"

typedef struct SharedBody SharedBody;

/* Takes the bytes, and leaves the buffer empty. The caller has the one hold. */
SharedBody *shared_body_new(Buf *bytes) NEVER_NULL;
SharedBody *shared_body_hold(SharedBody *body);
/* NULL is fine. */
void shared_body_release(SharedBody *body);
const char *shared_body_bytes(const SharedBody *body);
size_t shared_body_len(const SharedBody *body);
