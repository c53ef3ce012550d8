/* The formats of SOPS's files. */
#pragma once

#include "base/json.h"

typedef enum { SOPS_BINARY, SOPS_DOTENV, SOPS_INI, SOPS_JSON, SOPS_YAML } SopsFormat;

/* By the end of a file's name, or of a Secret's key. */
SopsFormat sops_format_of(const char *name, SopsFormat fallback);
/* How an encrypted file is written, whatever its name. Binary files are written as JSON. */
SopsFormat sops_format_found(const Buf *file);

/* Copies an encrypted file with only its age and PGP keys. The file names the other kinds' servers,
 * and sops would call those with whatever identity the machine has. */
bool sops_keep_local_keys(const Buf *text, Buf *out, Err *err);
