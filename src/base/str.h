/* Small helpers for NUL-terminated strings, and a list of owned strings. */
#pragma once

#include "base/mem.h"

#include <string.h>

/* NULL reads as "" in these five. */
bool str_eq(const char *a, const char *b);
bool str_empty(const char *text);
bool str_starts(const char *text, const char *prefix);
bool str_ends(const char *text, const char *suffix);
bool str_contains(const char *text, const char *part);

bool str_is_one_of(const char *text, const char *const *words, size_t count);
#define STR_IN(text, array) str_is_one_of(text, array, COUNT(array))

/* text, or fallback where text is NULL or "". */
const char *str_or(const char *text, const char *fallback);
/* Frees *slot and stores a copy of text, which may be NULL or point into *slot. */
void str_assign(char **slot, const char *text);
/* Cuts white space off both ends in place. */
char *str_trim(char *text);
/* ASCII letters only, in place. */
char *str_lower(char *text);
/* A decimal integer with an optional sign and nothing else. */
bool str_to_int(const char *text, int64_t *out);
/* Replaces bad UTF-8, and control characters other than newline and tab, by '?', so that text from
 * a cluster or a file can go into JSON and cannot drive a terminal. */
void str_make_printable(char *text);
/* The same on a copy, which the caller frees. NULL gives NULL. */
char *str_printable_copy(const char *text);
/* "" for 1, otherwise "s". */
const char *str_plural(size_t count);

/* Zero is empty. Once it has an item, items[count] is NULL, so it can serve as an argv. */
typedef struct {
    char **items;
    size_t count;
} StrList;

void strlist_add(StrList *list, const char *text);
void strlist_addf(StrList *list, const char *format, ...) PRINTF(2, 3);
bool strlist_has(const StrList *list, const char *text);
void strlist_sort(StrList *list);
void strlist_free(StrList *list);
#define AUTO_STRLIST CLEANUP(strlist_free)
