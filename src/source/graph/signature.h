/* One SSH signature over all the files of a stream, made and checked by `ssh-keygen -Y`. What is
 * signed is a listing of the stream's name and each file's SHA-256, or its absence. CRLF counts as
 * LF, since a checkout may change line ends. Call these from a task. */
#pragma once

#include "graph/model/stream.h"

#define GRAPH_SIGNATURE_FILE "stream.sig"
#define GRAPH_SIGNATURE_NAMESPACE "convoy-policy"
#define GRAPH_SIGNATURE_MAX_BYTES (64 * KIB)
#define GRAPH_SIGNERS_MAX_BYTES (4 * MIB)

/* The bytes that will be parsed, so that nothing can change between the check and the use. */
typedef struct {
    const char *stream;
    const Buf *releases, *updates, *policy; /* NULL where the file is absent */
} SignedFiles;

SignedFiles signed_files_of(const char *name, const StreamFiles *files);

/* The text that the signature covers. */
void graph_signature_listing(const SignedFiles *files, Buf *out);

/* Appends the content of GRAPH_SIGNATURE_FILE. key is the path of a private key, or of a public
 * one whose private half is in ssh-agent. */
bool graph_signature_make(const SignedFiles *files, const char *key, Buf *out, Err *err);

/* signature is NULL where its file is absent. allowed_signers is the text of such a file. A refusal
 * is ERR_INPUT and says why, without a path. On success the caller frees *signer (optional). */
bool graph_signature_verify(const SignedFiles *files, const Buf *signature,
                            const char *allowed_signers, char **signer, Err *err);
/* Whether it was made over these files, by anyone at all. That is no reason to trust them. */
bool graph_signature_fits(const SignedFiles *files, const Buf *signature, Err *err);
