/* An expression as a tree, and its evaluation. Private to this folder. */
#pragma once

#include "expr/library/library.h"

typedef enum {
    NODE_LITERAL,
    NODE_NAME,
    NODE_LIST,
    NODE_MAP,    /* its children are key, value, key... */
    NODE_SELECT, /* a.name */
    NODE_HAS,
    NODE_INDEX,
    NODE_CALL, /* a method's receiver is its first child */
    NODE_OPERATOR,
    NODE_AND,
    NODE_OR,
    NODE_CHOICE,
    /* The macros. Their first child is what name is bound to, or runs over. */
    NODE_BIND,
    NODE_OPT_MAP,
    NODE_OPT_FLAT_MAP,
    NODE_ALL,
    NODE_EXISTS,
    NODE_EXISTS_ONE,
    NODE_FILTER,
    NODE_TO_LIST,
    NODE_TO_MAP,
} NodeKind;

typedef struct Node {
    NodeKind kind;
    size_t at; /* its offset in the text */
    size_t height, count;
    struct Node *first, *last, *next; /* its children, and its next sibling */
    const char *name;
    const char *second_name;  /* of a macro with two variables */
    const Function *function; /* NULL if there is none of that name */
    Value literal;            /* also a NODE_SELECT's name */
    bool is_method;
    bool is_optional;  /* a.?b and a[?b] */
    bool is_unwrapped; /* an item, or the value of a key, after "?" */
} Node;

typedef struct {
    Eval *eval;
    const char *text, *at;
    size_t depth;
    Value error; /* the first. From then on, at is the end of the text. */
} Parser;

/* scan.c. Each skips white space and comments first. */
void parser_fail(Parser *parser, const char *at, const char *message);
char scan_peek(Parser *parser);
bool scan_accept(Parser *parser, const char *token);
/* NULL if there is none here. */
const char *scan_name(Parser *parser);
/* After a dot, a name may also be in backticks. */
const char *scan_field(Parser *parser);
bool scan_is_number(Parser *parser);
bool scan_literal(Parser *parser, Value *out);

/* parse.c. NULL with *error set. */
const Node *expr_parse(Eval *eval, const char *text, Value *error);

/* macro.c. Turns a call into the macro that it is, if any. Gives what is wrong, or NULL. */
const char *macro_expand(Node *call);

/* eval.c */
Value expr_run(Eval *eval, const Node *node, const json_t *variables);
