/* CEL's values, and the evaluation that owns them. Private to this module. */
#pragma once

#include "base/json.h"

enum {
    EXPR_MAX_BYTES = 64 * 1024,
    EXPR_MAX_DEPTH = 250,
    /* A unit is one step, or BYTES_PER_UNIT made or read. So it bounds memory too. */
    EXPR_MAX_COST = 1000000,
    BYTES_PER_UNIT = 16,
};

#define NANOS INT64_C(1000000000) /* in a second */

/* The letters are those of a function's signatures. */
typedef enum {
    CEL_ERROR = '!',
    CEL_NULL = '0',
    CEL_BOOL = 'b',
    CEL_INT = 'i',
    CEL_UINT = 'u',
    CEL_DOUBLE = 'd',
    CEL_STRING = 's',
    CEL_BYTES = 'y',
    CEL_LIST = 'l',
    CEL_MAP = 'm',
    CEL_TIMESTAMP = 'T',
    CEL_DURATION = 'D',
    CEL_OPTIONAL = 'o',
    CEL_TYPE = 't',
} ValueType;

typedef struct Value {
    ValueType type;
    union {
        int32_t nanos; /* of a timestamp */
        bool absent;   /* of an error */
    };
    size_t len; /* bytes, items or entries; for an error, its offset in the expression */
    union {
        bool truth;
        int64_t integer; /* also a timestamp's seconds, and a duration's nanoseconds */
        uint64_t natural;
        double real;
        const char *text;          /* with no NUL to end it, but for an error */
        const struct Value *items; /* a map's are key, value, key..., in the order of its keys */
        ValueType denoted;
    };
    const json_t *json; /* in place of items, so that what is not read costs nothing */
} Value;

/* One evaluation. Zero is new. */
typedef struct {
    void **blocks;
    size_t block_count;
    size_t cost, depth;
    size_t at; /* the offset of what is being evaluated */
    int64_t regex_ticks;
    /* The limit that was passed. Unlike an error, it is not undone by `|| true`. */
    const char *stopped;
    size_t stopped_at;
} Eval;

void eval_free(Eval *eval);
#define AUTO_EVAL CLEANUP(eval_free)
void eval_stop(Eval *eval, const char *why);
/* False once it is stopped, after which results may be anything valid. */
bool eval_spend(Eval *eval, size_t cost);
/* Zeroed, paid for, and freed with eval. */
void *eval_alloc(Eval *eval, size_t count, size_t size) NEVER_NULL;
/* Around the walk of a list or map. If it gives true, call eval_leave. */
bool eval_enter(Eval *eval);
void eval_leave(Eval *eval);

#define BOOL_VALUE(x) ((Value){CEL_BOOL, .truth = (x)})
#define INT_VALUE(x) ((Value){CEL_INT, .integer = (x)})
#define UINT_VALUE(x) ((Value){CEL_UINT, .natural = (x)})
#define DOUBLE_VALUE(x) ((Value){CEL_DOUBLE, .real = (x)})
#define STRING_VALUE(start, length) ((Value){CEL_STRING, .len = (length), .text = (start)})
#define LIST_VALUE(start, length) ((Value){CEL_LIST, .len = (length), .items = (start)})
#define NO_VALUE ((Value){.type = CEL_OPTIONAL})

Value value_error(Eval *eval, const char *format, ...) PRINTF(2, 3);
Value value_absent(Eval *eval, const char *what, const char *name);
/* A string or bytes, copied from buf. */
Value value_of_buf(Eval *eval, ValueType type, const Buf *buf);
Value value_optional(Eval *eval, Value held);
Value value_of_json(const json_t *json);
/* NULL with *error set if it has no form in JSON. */
json_t *value_to_json(Eval *eval, Value value, Value *error);

const char *type_name(ValueType type);
/* CEL_ERROR if there is none. */
ValueType type_named(const char *name);
bool value_is_number(Value value);
bool value_is_text(Value value);

/* compare.c */
double value_as_double(Value number);
enum { UNORDERED = 2, INCOMPARABLE = 3 };
/* -1, 0, 1; UNORDERED for a NaN; INCOMPARABLE for types that have no order between them. */
int value_compare(Value a, Value b);
bool value_equal(Eval *eval, Value a, Value b);

Value list_item(Value list, size_t index);
bool list_has(Eval *eval, Value list, Value item);
/* Sorts count pairs in place, and keeps them. An error if a key is repeated or of a wrong type. */
Value map_of_pairs(Eval *eval, Value *pairs, size_t count);
const Value *map_pairs(Eval *eval, Value map);
bool map_find(Eval *eval, Value map, Value key, Value *out);

/* text.c: these append to out. */
/* As Go's %g, with the fewest digits that read back the same; if plain, never with an exponent. */
void double_write(Eval *eval, double real, bool plain, Buf *out);
/* What string() gives. False for a type that it does not take. */
bool value_write(Eval *eval, Value value, Buf *out);
bool text_is_utf8(const char *text, size_t len);
