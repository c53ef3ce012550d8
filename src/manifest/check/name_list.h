/* A text file that names objects, one a line: Kind[.group]/[namespace/]name. */
#pragma once

#include "base/str.h"

typedef struct {
    int line;
    char *text; /* without its comment and spaces */
    bool well_formed;
} ListedName;

/* Zero is empty. */
typedef struct {
    ListedName *names;
    size_t count;
} NameList;

void name_list_read(NameList *list, const char *bytes, size_t len);
void name_list_free(NameList *list);

/* The form in which names are compared: kind and group in lower case. The caller frees it. */
char *name_list_key(const char *text);
/* Adds each key by which a line can name this object. namespace is "" if it has none. */
void name_list_keys_of(const char *group, const char *kind, const char *namespace, const char *name,
                       StrList *out);
