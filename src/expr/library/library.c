/* Finds and calls a function; and those for collections, optionals and base64. */
#include "expr/library/library.h"

#include "base/codec.h"
#include "base/str.h"

const Function *function_named(const char *name)
{
    static const Function *const tables[] = {core_functions, conversion_functions, string_functions,
                                             time_functions};
    for (size_t i = 0; i < COUNT(tables); i++)
        for (const Function *function = tables[i]; function->name; function++)
            if (str_eq(function->name, name))
                return function;
    return NULL;
}

/* Without args, any types fit. */
static bool fits(const Function *function, const Value *args, size_t count, bool is_method)
{
    for (const char *at = function->signatures;; at++) {
        bool same = (*at == '.') == is_method;
        size_t i = 0;
        for (at += *at == '.'; *at && *at != ' '; at++, i++)
            same &= i < count && (!args || *at == '*' || *at == (char)args[i].type);
        if (same && i == count)
            return true;
        if (!*at)
            return false;
    }
}

bool function_takes(const Function *function, size_t count, bool is_method)
{
    return fits(function, NULL, count, is_method);
}

Value call_mismatch(const Call *call)
{
    AUTO_BUF Buf types = {0};
    for (size_t i = 0; i < call->count; i++)
        buf_addf(&types, "%s%s", i ? ", " : "", type_name(call->args[i].type));
    return value_error(call->eval, "%s does not take (%s)", call->name, buf_text(&types));
}

Value function_call(const Function *function, const Call *call, bool is_method)
{
    for (size_t i = 0; i < call->count; i++)
        eval_spend(call->eval,
                   value_is_text(call->args[i]) ? call->args[i].len / BYTES_PER_UNIT : 0);
    return !call->eval->stopped && fits(function, call->args, call->count, is_method)
               ? function->run(call)
               : call_mismatch(call);
}

static Value size(const Call *call)
{
    Value of = call->args[0];
    size_t count = of.len;
    for (size_t i = 0; of.type == CEL_STRING && i < of.len; i++)
        count -= (of.text[i] & 0xc0) == 0x80;
    return INT_VALUE((int64_t)count);
}

/* Whether list has some item of items, or lacks one. */
static bool any_item(Eval *eval, Value items, Value list, bool has)
{
    for (size_t i = 0; i < items.len && eval_spend(eval, 1); i++)
        if (list_has(eval, list, list_item(items, i)) == has)
            return true;
    return false;
}

static Value sets_contains(const Call *call)
{
    return BOOL_VALUE(!any_item(call->eval, call->args[1], call->args[0], false));
}

static Value sets_equivalent(const Call *call)
{
    return BOOL_VALUE(sets_contains(call).truth &&
                      !any_item(call->eval, call->args[0], call->args[1], false));
}

static Value sets_intersects(const Call *call)
{
    return BOOL_VALUE(any_item(call->eval, call->args[0], call->args[1], true));
}

static Value optional_of(const Call *call)
{
    return call->count ? value_optional(call->eval, call->args[0]) : NO_VALUE;
}

static Value optional_of_non_zero(const Call *call)
{
    Value value = call->args[0];
    bool zero = value.type == CEL_BOOL            ? !value.truth
                : value.type == CEL_DOUBLE        ? value.real == 0
                : strchr("iuD", (int)value.type)  ? value.integer == 0
                : strchr("sylm", (int)value.type) ? value.len == 0
                                                  : value.type == CEL_NULL;
    return zero ? NO_VALUE : optional_of(call);
}

static Value has_value(const Call *call)
{
    return BOOL_VALUE(call->args[0].len > 0);
}

static Value held_value(const Call *call)
{
    return call->args[0].len ? *call->args[0].items : value_absent(call->eval, "value", NULL);
}

/* It is called only for an optional that holds nothing. */
static Value alternative(const Call *call)
{
    return call->args[1];
}

static Value list_end(const Call *call)
{
    Value list = call->args[0];
    size_t index = str_eq(call->name, "first") ? 0 : list.len - 1;
    return list.len ? value_optional(call->eval, list_item(list, index)) : NO_VALUE;
}

static Value unwrap(const Call *call)
{
    Value list = call->args[0], *items = eval_alloc(call->eval, list.len, sizeof *items);
    size_t count = 0;
    for (size_t i = 0; i < list.len; i++) {
        Value item = list_item(list, i);
        if (item.type != CEL_OPTIONAL)
            return value_error(call->eval, "%s takes a list of optionals", call->name);
        if (item.len)
            items[count++] = *item.items;
    }
    return LIST_VALUE(items, count);
}

static Value encode(const Call *call)
{
    AUTO_BUF Buf out = {0};
    base64_encode(call->args[0].text, call->args[0].len, &out);
    return value_of_buf(call->eval, CEL_STRING, &out);
}

static Value decode(const Call *call)
{
    AUTO_BUF Buf padded = {0};
    AUTO_BUF Buf out = {0};
    buf_add(&padded, call->args[0].text, call->args[0].len);
    bool has_nul = strlen(buf_text(&padded)) < padded.len;
    if (!strpbrk(buf_text(&padded), "=\r\n"))
        buf_add(&padded, "===", -padded.len % 4);
    return !has_nul && base64_decode(buf_text(&padded), &out)
               ? value_of_buf(call->eval, CEL_BYTES, &out)
               : value_error(call->eval, "the string is not base64");
}

const Function core_functions[] = {
    {"size", "s y l m .s .y .l .m", size},
    {"sets.contains", "ll", sets_contains},
    {"sets.equivalent", "ll", sets_equivalent},
    {"sets.intersects", "ll", sets_intersects},
    {"optional.of", "*", optional_of},
    {"optional.none", "", optional_of},
    {"optional.ofNonZeroValue", "*", optional_of_non_zero},
    {"optional.unwrap", "l", unwrap},
    {"unwrapOpt", ".l", unwrap},
    {"hasValue", ".o", has_value},
    {"value", ".o", held_value},
    {"or", ".oo", alternative},
    {"orValue", ".o*", alternative},
    {"first", ".l", list_end},
    {"last", ".l", list_end},
    {"base64.encode", "y", encode},
    {"base64.decode", "s", decode},
    {0},
};
