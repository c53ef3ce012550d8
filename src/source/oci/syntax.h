/* The names and header fields of the OCI distribution protocol. No I/O. */
#pragma once

#include "base/mem.h"

bool oci_is_name(const char *text);
bool oci_is_tag(const char *text);
/* A tag cannot hold the "+" of a version's build, so helm writes "_". The caller frees both. */
char *oci_tag_of_version(const char *version);
/* NULL if it is no tag. */
char *oci_version_of_tag(const char *tag);
/* Where the registry of that name answers. */
const char *oci_api_host(const char *host);
/* The hex of "sha256:HEX", or NULL. */
const char *oci_digest_hex(const char *text);

/* A parameter of a WWW-Authenticate challenge, unquoted; or NULL. The caller frees it. */
char *oci_challenge_parameter(const char *challenge, const char *name);
/* The request for the token that a challenge asks for. The caller frees it. */
char *oci_token_url(const char *realm, const char *challenge) NEVER_NULL;
/* The target of rel="next" in a Link header, or NULL. The caller frees it. */
char *oci_next_link(const char *links);
