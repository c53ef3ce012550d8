/* Order and equality, and the lists and maps that rest on them. */
#include "expr/value/value.h"

#include <math.h>
#include <string.h>

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

double value_as_double(Value number)
{
    return number.type == CEL_DOUBLE ? number.real
           : number.type == CEL_INT  ? (double)number.integer
                                     : (double)number.natural;
}

static int compare_numbers(Value a, Value b)
{
    if (a.type == CEL_DOUBLE || b.type == CEL_DOUBLE) {
        double x = value_as_double(a), y = value_as_double(b);
        return isunordered(x, y) ? UNORDERED : ORDER(x, y);
    }
    bool a_negative = a.type == CEL_INT && a.integer < 0;
    bool b_negative = b.type == CEL_INT && b.integer < 0;
    return a_negative != b_negative ? b_negative - a_negative : ORDER(a.natural, b.natural);
}

int value_compare(Value a, Value b)
{
    if (value_is_number(a) && value_is_number(b))
        return compare_numbers(a, b);
    if (a.type != b.type)
        return INCOMPARABLE;
    if (value_is_text(a)) {
        int order = memcmp(a.text, b.text, MIN(a.len, b.len));
        return order ? ORDER(order, 0) : ORDER(a.len, b.len);
    }
    if (a.type == CEL_TIMESTAMP || a.type == CEL_DURATION)
        return ORDER(a.integer, b.integer) ?: ORDER(a.nanos, b.nanos);
    return a.type == CEL_BOOL ? a.truth - b.truth : INCOMPARABLE;
}

static bool items_equal(Eval *eval, Value a, Value b)
{
    const Value *pairs = a.type == CEL_MAP ? map_pairs(eval, a) : NULL;
    for (size_t i = 0; i < a.len; i++) {
        Value other;
        if (pairs ? !map_find(eval, b, pairs[2 * i], &other) ||
                        !value_equal(eval, pairs[2 * i + 1], other)
                  : !value_equal(eval, list_item(a, i), list_item(b, i)))
            return false;
    }
    return true;
}

bool value_equal(Eval *eval, Value a, Value b)
{
    if (!eval_spend(eval, 1 + (value_is_text(a) ? MIN(a.len, b.len) / BYTES_PER_UNIT : 0)))
        return false;
    int order = value_compare(a, b);
    if (order != INCOMPARABLE || a.type != b.type)
        return order == 0;
    if (a.type == CEL_NULL || a.type == CEL_TYPE)
        return a.type == CEL_NULL || a.denoted == b.denoted;
    if (a.len != b.len || !eval_enter(eval))
        return false;
    bool equal = items_equal(eval, a, b);
    eval_leave(eval);
    return equal;
}

Value list_item(Value list, size_t index)
{
    return list.items ? list.items[index] : value_of_json(json_array_get(list.json, index));
}

bool list_has(Eval *eval, Value list, Value item)
{
    for (size_t i = 0; i < list.len && !eval->stopped; i++)
        if (value_equal(eval, item, list_item(list, i)))
            return true;
    return false;
}

/* Numbers, then bools, then strings. Any other value is equal to no key. */
static int compare_keys(const void *left, const void *right)
{
    const Value *a = left, *b = right;
    int order = value_compare(*a, *b);
    if (order != INCOMPARABLE)
        return order;
    return ORDER(value_is_number(*a) ? 0 : a->type, value_is_number(*b) ? 0 : b->type);
}

static bool pay_for_key(Eval *eval, Value key)
{
    return eval_spend(eval, 1 + (key.type == CEL_STRING ? key.len / BYTES_PER_UNIT : 0));
}

Value map_of_pairs(Eval *eval, Value *pairs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        Value key = pairs[2 * i];
        if (!pay_for_key(eval, key) || !strchr("bius", (int)key.type))
            return value_error(eval, "a key cannot be of type %s", type_name(key.type));
    }
    qsort(pairs, count, 2 * sizeof *pairs, compare_keys);
    for (size_t i = 1; i < count; i++)
        if (compare_keys(&pairs[2 * i - 2], &pairs[2 * i]) == 0)
            return value_error(eval, "a key is repeated");
    return (Value){CEL_MAP, .len = count, .items = pairs};
}

/* Sorted, so that a result does not depend on the order in which an object was written. */
const Value *map_pairs(Eval *eval, Value map)
{
    if (!map.json)
        return map.items;
    Value *pairs = eval_alloc(eval, 2 * map.len, sizeof *pairs), *next = pairs;
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)map.json, key, member) {
        *next = STRING_VALUE(key, strlen(key));
        pay_for_key(eval, *next++);
        *next++ = value_of_json(member);
    }
    qsort(pairs, map.len, 2 * sizeof *pairs, compare_keys);
    return pairs;
}

bool map_find(Eval *eval, Value map, Value key, Value *out)
{
    pay_for_key(eval, key);
    if (map.json) {
        const json_t *member =
            key.type == CEL_STRING ? json_object_getn(map.json, key.text, key.len) : NULL;
        *out = value_of_json(member);
        return member != NULL;
    }
    const Value *pair = bsearch(&key, map.items, map.len, 2 * sizeof key, compare_keys);
    if (pair)
        *out = pair[1];
    return pair != NULL;
}
