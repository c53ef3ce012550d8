/* The names and header fields of the OCI distribution protocol. No I/O. */
#pragma once

#include "base/mem.h"

bool oci_is_name(const char *text);
bool oci_is_tag(const char *text);
/* The hex of "sha256:HEX", or NULL. */
const char *oci_digest_hex(const char *text);

/* A parameter of a WWW-Authenticate challenge, unquoted; or NULL. The caller frees it. */
char *oci_challenge_parameter(const char *challenge, const char *name);
/* The target of rel="next" in a Link header, or NULL. The caller frees it. */
char *oci_next_link(const char *links);
