/* One of a stream's files, read so that errors can name the line of any field. */
#pragma once

#include "base/json.h"
#include "base/map.h"

typedef struct {
    const char *file;
    json_t *root; /* a mapping */
    Map lines;
    Err *err;
} GraphDocument;

/* Free out even on failure. The functions below report to this err. */
bool document_read(const char *file, const Buf *bytes, GraphDocument *out, Err *err);
void document_free(GraphDocument *document);
#define AUTO_DOCUMENT CLEANUP(document_free)

int document_line(const GraphDocument *document, const json_t *value);
/* "file:line: key: problem". The line is that of object's member key, or else object's own. */
bool document_fail(const GraphDocument *document, const json_t *object, const char *key,
                   const char *format, ...) PRINTF(4, 5);

/* Each reads object's member key. One that is absent or null passes, and leaves *out as it was. */
bool document_member(const GraphDocument *document, const json_t *object, const char *key,
                     json_type type, const json_t **out);
bool document_text(const GraphDocument *document, const json_t *object, const char *key,
                   const char **out);
/* A list of at most `most` mappings. */
bool document_list(const GraphDocument *document, const json_t *object, const char *key,
                   size_t most, const json_t **out);
bool document_integer(const GraphDocument *document, const json_t *object, const char *key,
                      int64_t least, int64_t *out);
bool document_fraction(const GraphDocument *document, const json_t *object, const char *key,
                       double *out);
/* A short string that is not empty and holds no control character. */
bool document_word(const GraphDocument *document, const json_t *object, const char *key,
                   const char **out);

bool document_has(const json_t *object, const char *key);
/* Fails if the member is absent or null. */
bool document_require(const GraphDocument *document, const json_t *object, const char *key);
/* Fails on a member that is not among known, which ends with NULL. */
bool document_only(const GraphDocument *document, const json_t *object, const char *const *known);
