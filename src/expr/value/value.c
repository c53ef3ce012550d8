#include "expr/value/value.h"

#include "base/codec.h"
#include "base/str.h"

#include <math.h>

void eval_free(Eval *eval)
{
    for (size_t i = 0; i < eval->block_count; i++)
        free(eval->blocks[i]);
    free(eval->blocks);
}

void eval_stop(Eval *eval, const char *why)
{
    if (eval->stopped)
        return;
    eval->stopped = why;
    eval->stopped_at = eval->at;
}

bool eval_spend(Eval *eval, size_t cost)
{
    eval->cost += MIN(cost, (size_t)EXPR_MAX_COST + 1);
    if (eval->cost > EXPR_MAX_COST)
        eval_stop(eval, "it costs more than the limit of 1000000 steps");
    return !eval->stopped;
}

void *eval_alloc(Eval *eval, size_t count, size_t size)
{
    void *block = xcalloc(count, size);
    eval_spend(eval, 1 + count * size / BYTES_PER_UNIT);
    *ARRAY_PUSH(eval->blocks, eval->block_count) = block;
    return block;
}

bool eval_enter(Eval *eval)
{
    if (eval->depth >= EXPR_MAX_DEPTH)
        eval_stop(eval, "a value is nested over 250 deep");
    eval->depth += !eval->stopped;
    return !eval->stopped;
}

void eval_leave(Eval *eval)
{
    eval->depth--;
}

Value value_error(Eval *eval, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *message = xvasprintf(format, args);
    va_end(args);
    eval_spend(eval, 4 + strlen(message) / BYTES_PER_UNIT);
    *ARRAY_PUSH(eval->blocks, eval->block_count) = message;
    return (Value){CEL_ERROR, .len = eval->at, .text = message};
}

Value value_absent(Eval *eval, const char *what, const char *name)
{
    Value error = value_error(eval, "no such %s%s%s", what, name ? ": " : "", name ?: "");
    error.absent = true;
    return error;
}

Value value_of_buf(Eval *eval, ValueType type, const Buf *buf)
{
    char *copy = memcpy(eval_alloc(eval, buf->len + 1, 1), buf_text(buf), buf->len);
    return (Value){type, .len = buf->len, .text = copy};
}

Value value_optional(Eval *eval, Value held)
{
    Value *box = eval_alloc(eval, 1, sizeof *box);
    *box = held;
    return (Value){CEL_OPTIONAL, .len = 1, .items = box};
}

Value value_of_json(const json_t *json)
{
    if (json_is_object(json))
        return (Value){CEL_MAP, .len = json_object_size(json), .json = json};
    if (json_is_array(json))
        return (Value){CEL_LIST, .len = json_array_size(json), .json = json};
    if (json_is_string(json))
        return STRING_VALUE(json_string_value(json), json_string_length(json));
    if (json_is_integer(json))
        return INT_VALUE(json_integer_value(json));
    if (json_is_real(json))
        return DOUBLE_VALUE(json_real_value(json));
    return json_is_boolean(json) ? BOOL_VALUE(json_is_true(json)) : (Value){.type = CEL_NULL};
}

static json_t *no_json(Eval *eval, const char *what, Value *error)
{
    *error = value_error(eval, "the result holds %s, which an object cannot", what);
    return NULL;
}

static json_t *collection_to_json(Eval *eval, Value value, Value *error)
{
    bool is_map = value.type == CEL_MAP;
    const Value *pairs = is_map ? map_pairs(eval, value) : NULL;
    AUTO_JSON json_t *out = is_map ? json_object() : json_array();
    for (size_t i = 0; i < value.len; i++) {
        if (is_map && pairs[2 * i].type != CEL_STRING)
            return no_json(eval, "a key that is not a string", error);
        AUTO_JSON json_t *key = is_map ? value_to_json(eval, pairs[2 * i], error) : json_null();
        json_t *item =
            key ? value_to_json(eval, is_map ? pairs[2 * i + 1] : list_item(value, i), error)
                : NULL;
        if (!item)
            return NULL;
        if (is_map)
            json_object_set_new(out, json_string_value(key), item);
        else
            json_array_append_new(out, item);
    }
    return TAKE(out);
}

static json_t *text_to_json(Eval *eval, Value value, Value *error)
{
    AUTO_BUF Buf text = {0};
    if (value.type == CEL_BYTES)
        base64_encode(value.text, value.len, &text);
    else
        value_write(eval, value, &text);
    return strlen(buf_text(&text)) == text.len ? json_string(buf_text(&text))
                                               : no_json(eval, "a NUL character", error);
}

json_t *value_to_json(Eval *eval, Value value, Value *error)
{
    if (!eval_spend(eval, 4 + (value_is_text(value) ? value.len / BYTES_PER_UNIT : 0)))
        return NULL;
    switch (value.type) {
    case CEL_ERROR:
        *error = value;
        return NULL;
    case CEL_NULL:
        return json_null();
    case CEL_BOOL:
        return json_boolean(value.truth);
    case CEL_INT:
        return json_integer(value.integer);
    case CEL_UINT:
        return value.natural <= INT64_MAX ? json_integer(value.integer)
                                          : no_json(eval, "a uint over 63 bits", error);
    case CEL_DOUBLE:
        if (!isfinite(value.real))
            return no_json(eval, "an infinity or a NaN", error);
        /* The API server takes 3 for a count, but not 3.0. */
        return value.real == trunc(value.real) && fabs(value.real) <= 0x1p53
                   ? json_integer((json_int_t)value.real)
                   : json_real(value.real);
    case CEL_LIST:
    case CEL_MAP: {
        if (!eval_enter(eval))
            return NULL;
        json_t *out = collection_to_json(eval, value, error);
        eval_leave(eval);
        return out;
    }
    case CEL_OPTIONAL:
    case CEL_TYPE:
        return no_json(eval, value.type == CEL_TYPE ? "a type" : "an optional", error);
    default:
        return text_to_json(eval, value, error);
    }
}

static const struct {
    ValueType type;
    const char *name;
} type_names[] = {
    {CEL_NULL, "null_type"},
    {CEL_BOOL, "bool"},
    {CEL_INT, "int"},
    {CEL_UINT, "uint"},
    {CEL_DOUBLE, "double"},
    {CEL_STRING, "string"},
    {CEL_BYTES, "bytes"},
    {CEL_LIST, "list"},
    {CEL_MAP, "map"},
    {CEL_TIMESTAMP, "google.protobuf.Timestamp"},
    {CEL_DURATION, "google.protobuf.Duration"},
    {CEL_OPTIONAL, "optional_type"},
    {CEL_TYPE, "type"},
};

const char *type_name(ValueType type)
{
    for (size_t i = 0; i < COUNT(type_names); i++)
        if (type_names[i].type == type)
            return type_names[i].name;
    return "error";
}

ValueType type_named(const char *name)
{
    for (size_t i = 0; i < COUNT(type_names); i++)
        if (str_eq(type_names[i].name, name))
            return type_names[i].type;
    return CEL_ERROR;
}

bool value_is_number(Value value)
{
    return value.type == CEL_INT || value.type == CEL_UINT || value.type == CEL_DOUBLE;
}

bool value_is_text(Value value)
{
    return value.type == CEL_STRING || value.type == CEL_BYTES;
}
