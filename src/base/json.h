/* Reading jansson trees by path. A path is keys joined by dots ("spec.template.spec"); a missing
 * step, a NULL root or a value of another type gives the empty result. Results are borrowed. */
#pragma once

#include "base/buf.h"
#include "base/err.h"

#include <jansson.h>

#define AUTO_JSON CLEANUP(json_decrefp)

json_t *json_at(const json_t *root, const char *path);
/* NULL if absent. */
const char *json_str(const json_t *root, const char *path);
/* "" if absent. */
const char *json_text(const json_t *root, const char *path) NEVER_NULL;
int64_t json_int(const json_t *root, const char *path, int64_t fallback);
bool json_bool(const json_t *root, const char *path, bool fallback);
/* An RFC 3339 time as Millis; 0 if there is none. */
int64_t json_time(const json_t *root, const char *path);
/* Whether an array holds that string. False for a NULL text. */
bool json_has_text(const json_t *array, const char *text);
/* The first element of array whose string at path equals value. */
json_t *json_find(const json_t *array, const char *path, const char *value);
/* The mapping at path, made (with its parents) where there is none. */
json_t *json_ensure(json_t *root, const char *path);
/* Sets a string member, or removes it where text is NULL or "". */
void json_set_text(json_t *object, const char *key, const char *text);

json_t *json_parse(const char *text, size_t len, Err *err);
/* Parses the first line of *text, and moves *text and *len past it. */
json_t *json_next_line(const char **text, size_t *len, Err *err);
/* Compact, with sorted keys: equal values give equal text. */
void json_write(const json_t *value, Buf *out);
char *json_to_text(const json_t *value) NEVER_NULL;

/* Parts of Kubernetes objects whose keys hold dots. NULL if absent. */
const char *json_annotation(const json_t *object, const char *key);
const char *json_label(const json_t *object, const char *key);
json_t *json_condition(const json_t *object, const char *type);

bool json_has_finalizer(const json_t *object, const char *finalizer);
/* A new array of the object's finalizers, with or without that one. It is not added once a deletion
 * has begun, as the server would refuse that. */
json_t *json_finalizers_with(const json_t *object, const char *finalizer, bool wanted);
bool json_is_being_deleted(const json_t *object);
