/* What the YAML and the JSON parser share while they read one file. Private to this folder. */
#pragma once

#include "base/buf.h"
#include "manifest/yaml/yaml.h"

/* Everything that walks a tree recurses, some of it on a small stack. */
enum { READER_MAX_DEPTH = 200 };
/* Per document. Three bytes of text can make a value that takes 250 bytes of memory. */
enum { READER_MAX_VALUES = 2000000 };

typedef struct {
    const char *file;
    bool repaired;       /* U+FFFD in the text stands for bytes that could not be decoded */
    bool last_key_wins;  /* a duplicate is no error */
    bool bad_syntax;     /* libyaml has refused the text */
    size_t alias_weight; /* what aliases have added so far, roughly in bytes of memory */
    size_t values;       /* in the current document */
    YamlDocumentFn *each;
    void *context;
    StrList *faults; /* or NULL, to stop at the first */
    Map *lines;      /* or NULL */
    Err *err;
} Reader;

/* Text that is still to be read, and the number of its first line. */
typedef struct {
    const char *at, *end;
    int line;
} Span;

/* These report to reader->err with the file and line, and return false on an error. */
bool reader_fail(Reader *reader, int line, const char *format, ...) PRINTF(3, 4);
bool reader_check_depth(Reader *reader, int depth, int line);
bool reader_count_value(Reader *reader, int line);
bool reader_check_text(Reader *reader, const char *text, size_t len, int line);
/* Gives back value, which may be NULL. */
json_t *reader_note_line(Reader *reader, json_t *value, int line);
/* Takes over value and hands it to the caller, unless it is null. */
bool reader_deliver(Reader *reader, json_t *value, int line);

/* A mapping under construction, which remembers where each key stood. */
typedef struct {
    json_t *object;
    int *lines; /* in the order of the object's keys */
    size_t count;
} Mapping;

/* Checks the key that the next mapping_set will use. */
bool mapping_admit(Mapping *mapping, Reader *reader, const Buf *key, int line);
/* Takes over value. */
void mapping_set(Mapping *mapping, const Buf *key, json_t *value);
void mapping_free(Mapping *mapping);

/* Reads YAML that holds no separator line and ends in a line break. */
bool yaml_parse(Reader *reader, Span span);

typedef enum {
    JSON_READ,
    JSON_MALFORMED, /* an error is set, but the text may still be YAML */
    JSON_REFUSED,
} JsonOutcome;

/* Moves past white space. False at the end. */
bool json_skip_space(Span *span);
/* Reads one value and moves past it. */
JsonOutcome json_parse_next(Reader *reader, Span *span, json_t **out);

/* dialect.c. kubectl's parser takes two things that libyaml refuses: \' inside double quotes, and a
 * word that ends in a colon inside [] or {}. Only the parser knows the context of such a character,
 * so it is hidden behind a private-use one, and put back in each scalar. */
/* Whether hiding might cure libyaml's complaint. */
bool dialect_explains(const char *problem);
/* False if text may hold the stand-ins already. */
bool dialect_hide(const char *text, size_t len, Buf *out);
/* Rewrites a scalar in place and gives its new length. */
size_t dialect_restore(char *text, size_t len, bool double_quoted);
