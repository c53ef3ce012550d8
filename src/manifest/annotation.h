/* The one table of the annotations and labels that convoy and other deploy tools read on an object.
 * Code asks it for a Mark, and never for a key. */
#pragma once

#include "base/json.h"
#include "base/str.h"

/* What an annotation asks for. */
typedef enum {
    MARK_NONE,
    MARK_WAVE,
    MARK_FLOOR,
    MARK_PROTECT,
    MARK_KEEP,
    MARK_KEEP_ON_DELETE,
    MARK_PRUNE_LAST,
    MARK_REPLACE,
    MARK_NO_REPLACE,
    MARK_ARGO_REPLACE, /* these two together are MARK_REPLACE */
    MARK_ARGO_FORCE,
    MARK_IGNORE,
    MARK_IF_ABSENT,
    MARK_ALLOW_DRIFT,
    MARK_MERGE,
    MARK_AWAIT_KIND,
    MARK_CIPHERTEXT,
    MARK_NO_SUBSTITUTION,
    MARK_IGNORE_HEALTH,
    MARK_IGNORE_RESTART_POLICY,
    MARK_REQUIRED_ROLLOUT,
    MARK_TIMEOUT,
    MARK_PREDEPLOYED,
    MARK_INSTANCE_CONDITIONS,
    MARK_INSTANCE_TIMEOUT,
} Mark;

typedef enum {
    TOOL_CONVOY,
    TOOL_ARGO,
    TOOL_FLUX,
    TOOL_HELM,
    TOOL_FLEET,
    TOOL_KRANE,
    TOOL_COUNT,
} Tool;

/* Bits. */
typedef enum { AS_ANNOTATION = 1, AS_LABEL = 2, AS_EITHER = 3 } KeyUse;

typedef enum {
    HONOURED,
    HARMLESS, /* there is nothing for convoy to do */
    REPORTED, /* convoy does otherwise, and warns */
} Treatment;

typedef struct {
    Tool tool;
    KeyUse use;
    const char *key;   /* one that ends in * stands for all that begin so */
    const char *value; /* an item of a comma-separated list, in any case; NULL for any value */
    Treatment treatment;
    Mark mark;
    const char *text; /* for the manual, and the warning; NULL if it is that of the row before */
} Annotation;

/* Ends with a row that has no key. Where several rows have one mark, the first counts. */
extern const Annotation annotation_table[];

#define KRANE_PREFIX "krane.shopify.io/"
#define KRANE_OLD_PREFIX "kubernetes-deploy.shopify.io/"

/* These work on live objects and on metadata alone. */

/* The next row after `after` (NULL to begin) with that mark which the object has, or NULL. */
const Annotation *mark_find(const json_t *object, Mark mark, const Annotation *after);
bool object_has_mark(const json_t *object, Mark mark);
/* The value of the first such annotation, or NULL. */
const char *mark_value(const json_t *object, Mark mark);
/* Whether it has any annotation of that tool's. */
bool object_uses_tool(const json_t *object, Tool tool);

/* How many items of a comma-separated list equal word, in any case; NULL counts them all. */
size_t list_count(const char *list, const char *word);

/* annotation_check.c. Each line begins "annotation KEY: " or "label KEY: ". faults gets misspelt
 * keys of convoy's own, and warnings what other tools would do and convoy does not. Either may be
 * NULL. */
void annotations_check(const json_t *object, StrList *faults, StrList *warnings);

/* annotation_page.c: the table as a page of the manual, in Markdown. */
void annotations_write_page(Buf *out);
const char *tool_name(Tool tool);
