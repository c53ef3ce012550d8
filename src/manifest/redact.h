/* Keeps the values of a Release's Secrets out of messages. */
#pragma once

#include "base/json.h"
#include "base/str.h"

/* Zero is empty. */
typedef struct {
    StrList values;
} Redactor;

void redactor_add(Redactor *redactor, const char *value);
/* Learns one value of a Secret, as base64 and as text. */
void redactor_add_base64(Redactor *redactor, const char *encoded);
/* Learns the strings in a tree, and its numbers of six digits or more. */
void redactor_add_values(Redactor *redactor, json_t *value);
/* Learns what other knows. */
void redactor_add_all(Redactor *redactor, const Redactor *other);
/* Learns a normalized Secret's values, as base64 and as text. Other objects are ignored. */
void redactor_add_object(Redactor *redactor, const json_t *object);
/* Replaces each value in message by "***". */
void redactor_apply(const Redactor *redactor, char message[MESSAGE_SIZE]);
/* The same for text of any length, such as a log. The caller frees the result. */
char *redactor_mask(const Redactor *redactor, const char *text) NEVER_NULL;
/* The same on a copy of a tree, for its keys and numbers too. */
json_t *redactor_mask_tree(const Redactor *secrets, json_t *value);
/* Learns a Secret's values, and leaves it only their keys. */
void redactor_empty_secret(Redactor *learned, json_t *secret);
/* A copy of a tree with a stand-in wherever one of the values stands. It learns the stand-ins. */
json_t *redactor_substitute(Redactor *redactor, json_t *value);
#define STAND_IN_SECRET "st4nd1nf0rth3v4lu30f4s3cr3t0k3y0"
void redactor_free(Redactor *redactor);
