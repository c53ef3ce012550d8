/* spec.content.decryption: files and objects that SOPS has encrypted. The plain text stays in
 * memory, and its values are added to a Redactor, which must outlive the Decryption. */
#pragma once

#include "manifest/redact.h"
#include "manifest/render.h"
#include "render/inputs/holder.h"
#include "render/inputs/sops_file.h"

typedef struct Decryption Decryption;

/* With the keys in the Secret that spec names, and no others. */
Decryption *decryption_read(const json_t *spec, const Holders *holders, Redactor *secrets,
                            Err *err);
/* With whatever keys the user's own sops finds. Never for the controller. */
Decryption *decryption_of_user(Redactor *secrets) NEVER_NULL;
/* Puts stand-ins for encrypted values, and then sets *used. Never for what is deployed. */
Decryption *decryption_without_keys(bool *used) NEVER_NULL;
/* Likewise, but a stand-in for text changes with its ciphertext. */
Decryption *decryption_for_comparing(bool *used) NEVER_NULL;
#define SOPS_STAND_IN "encrypted"
/* Takes NULL, and clears *slot. */
void decryption_free(Decryption **slot);
#define AUTO_DECRYPTION CLEANUP(decryption_free)
/* Of its keys. */
Digest decryption_digest(const Decryption *decryption);

/* These run in a task. With a NULL decryption they decrypt nothing. */

/* Replaces an encrypted file's text by the plain text, written in format. */
bool decrypt_file(const Decryption *decryption, const char *shown, SopsFormat format, Buf *text,
                  bool *changed, Err *err);
/* Objects that are encrypted, and encrypted files among the values of a Secret. */
bool decrypt_objects(const Decryption *decryption, Render *render, Err *err);
/* values_read, of a file that may be encrypted. */
json_t *decrypt_values(const Decryption *decryption, const char *name, const Buf *text, Err *err);
