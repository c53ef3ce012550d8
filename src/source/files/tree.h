/* Finding and walking files without leaving a source. */
#pragma once

#include "source/files/entry.h"

enum { TREE_MAX_ENTRIES = 200000, TREE_MAX_DEPTH = 64 };

/* A file or folder that exists. Zero is empty. */
typedef struct {
    char *root;            /* real path of the source; NULL among the user's own files */
    char *real;            /* absolute, with no links; only for entry.h */
    char *shown;           /* for file positions and errors */
    struct Ignore *ignore; /* optional and borrowed: what it hides is missing from here on */
    bool is_dir;
    bool missing; /* after a failed search: it stayed inside the source, and found nothing */
    bool ignored; /* likewise: it is missing only because it is hidden */
} Node;

/* Paths as in content.h. Anything but a regular file or a folder is an error. */
bool node_find(const char *root, const char *path, Node *out, Err *err);
/* ignore may be NULL. */
bool node_find_unless(struct Ignore *ignore, const char *root, const char *path, Node *out,
                      Err *err);
/* path is relative to dir, and may lead upwards. */
bool node_find_from(const Node *dir, const char *path, Node *out, Err *err);
bool node_read(const Node *file, size_t limit, Buf *out, Err *err);
void node_free(Node *node);
#define AUTO_NODE CLEANUP(node_free)

/* Puts `with` in place of each `part` in the error. */
void err_reword(Err *err, const char *part, const char *with);
/* Takes the cache's own path out of what a program said. */
void node_hide_root(const Node *node, Err *err);

typedef struct {
    /* path is relative to where the walk began. A wanted entry that node_find would refuse is an
     * error. NULL wants all. */
    bool (*wants)(void *context, const char *path, bool is_dir);
    bool (*visit)(void *context, const char *path, const Node *file, Err *err);
    void *context;
} Walker;

/* Visits files depth first in order of name, through links. A link loop is an error. */
bool tree_walk(const Node *dir, const Walker *walker, Err *err);
