/* Runs the sops program. Private to this folder. */
#pragma once

#include "render/inputs/sops_file.h"

/* Zero is empty. */
typedef struct {
    Buf age; /* identities, one on each line */
    Buf pgp; /* a binary key ring */
} SopsKeys;

/* Adds the entries of a Secret that end in .agekey or .asc. It is an error if there are none. */
bool sops_keys_add(SopsKeys *keys, json_t *entries, Err *err);
void sops_keys_free(SopsKeys *keys);

/* Appends the plain text, written in format. With keys, sops has those and nothing else of ours.
 * With NULL it has the user's environment. */
bool sops_decrypt(const SopsKeys *keys, const Buf *text, SopsFormat format, Buf *out, Err *err);
/* stand_in.c. The same with no key: the word "encrypted" stands for each value. */
bool sops_stand_in(const Buf *text, SopsFormat format, bool tell_apart, Buf *out, Err *err);
