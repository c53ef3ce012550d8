/* Recognises what only stands in for a file's content: ciphertext and Git LFS pointers. */
#pragma once

#include "base/json.h"
#include "manifest/object.h"

#define ANNOTATION_ALLOW_CIPHERTEXT ANNOTATION_PREFIX "allow-ciphertext"

typedef enum {
    UNREADABLE_NO,
    UNREADABLE_SOPS,
    UNREADABLE_EJSON,
    UNREADABLE_ANSIBLE_VAULT,
    UNREADABLE_GIT_CRYPT,
    UNREADABLE_LFS_POINTER,
} Unreadable;

/* Of a whole file, in any of SOPS's formats. bytes is followed by a NUL. */
Unreadable unreadable_file(const char *bytes, size_t len);
/* Whether SOPS has encrypted this YAML or JSON document itself, and not only something in it. */
bool document_is_sops(const json_t *document);
/* Whether it is for an operator or a workload to decrypt. */
bool object_may_hold_ciphertext(const json_t *object);
/* "is a Git LFS pointer". */
const char *unreadable_text(Unreadable kind);
/* Fails with "NAME: is ...", and what to do about it, unless kind is UNREADABLE_NO. */
bool unreadable_refuse(Unreadable kind, const char *name, Err *err);

typedef struct {
    Unreadable kind;
    const char *field; /* "data.password"; "" for the whole object */
    /* Otherwise it stands amid other text, and may be an example in prose. */
    bool certain;
    const char *excerpt; /* by which the file that it came from can be found */
    size_t excerpt_len;
} UnreadableField;

typedef bool UnreadableFieldFn(void *context, const UnreadableField *found, Err *err);

/* A quick test of an object's JSON text. False means that unreadable_each_field finds nothing. */
bool unreadable_is_possible(const char *json);
/* Looks at every key and string, also through base64, and stops when each fails. Objects that are
 * meant to hold ciphertext are searched for pointers only. */
bool unreadable_each_field(const json_t *object, UnreadableFieldFn *each, void *context, Err *err);
