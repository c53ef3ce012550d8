/* The operators that evaluate all their operands. */
#include "base/str.h"
#include "expr/library/library.h"

/* For both integer types: false on an overflow. The divisor is not zero. */
#define CHECKED(sign, a, b, out)                                                                   \
    ((sign) == '+'   ? !__builtin_add_overflow(a, b, out)                                          \
     : (sign) == '-' ? !__builtin_sub_overflow(a, b, out)                                          \
     : (sign) == '*' ? !__builtin_mul_overflow(a, b, out)                                          \
                     : (*(out) = (sign) == '/' ? (a) / (b) : (a) % (b), true))

static Value integer_arithmetic(Eval *eval, char sign, Value a, Value b)
{
    bool divides = sign == '/' || sign == '%';
    if (divides && b.natural == 0)
        return value_error(eval, "division by zero");
    Value out = a;
    bool fits = a.type == CEL_UINT ? CHECKED(sign, a.natural, b.natural, &out.natural)
                                   : !(divides && a.integer == INT64_MIN && b.integer == -1) &&
                                         CHECKED(sign, a.integer, b.integer, &out.integer);
    return fits ? out : value_error(eval, "the result is out of range");
}

static Value concatenate(Eval *eval, Value a, Value b)
{
    size_t len = a.len + b.len;
    if (a.type == CEL_LIST) {
        Value *items = eval_alloc(eval, len, sizeof *items);
        for (size_t i = 0; i < len; i++)
            items[i] = i < a.len ? list_item(a, i) : list_item(b, i - a.len);
        return LIST_VALUE(items, len);
    }
    char *text = eval_alloc(eval, len + 1, 1);
    memcpy(mempcpy(text, a.text, a.len), b.text, b.len);
    return (Value){a.type, .len = len, .text = text};
}

static Value arithmetic(const Call *call)
{
    Value a = call->args[0], b = call->args[1];
    char sign = *call->name;
    if ((sign == '+' || sign == '-') && (a.type == CEL_TIMESTAMP || a.type == CEL_DURATION))
        return time_arithmetic(call);
    if (a.type != b.type)
        return call_mismatch(call);
    if (a.type == CEL_INT || a.type == CEL_UINT)
        return integer_arithmetic(call->eval, sign, a, b);
    if (a.type == CEL_DOUBLE && sign != '%')
        return DOUBLE_VALUE(sign == '+'   ? a.real + b.real
                            : sign == '-' ? a.real - b.real
                            : sign == '*' ? a.real * b.real
                                          : a.real / b.real);
    if (sign == '+' && (value_is_text(a) || a.type == CEL_LIST))
        return concatenate(call->eval, a, b);
    return call_mismatch(call);
}

static Value unary(const Call *call)
{
    Value a = call->args[0];
    if (*call->name == '!')
        return a.type == CEL_BOOL ? BOOL_VALUE(!a.truth) : call_mismatch(call);
    if (a.type == CEL_INT)
        return integer_arithmetic(call->eval, '-', INT_VALUE(0), a);
    return a.type == CEL_DOUBLE ? DOUBLE_VALUE(-a.real) : call_mismatch(call);
}

static Value relation(const Call *call)
{
    Value a = call->args[0], b = call->args[1];
    eval_spend(call->eval, value_is_text(a) ? MIN(a.len, b.len) / BYTES_PER_UNIT : 0);
    int order = value_compare(a, b);
    if (order == INCOMPARABLE)
        return call_mismatch(call);
    return BOOL_VALUE(order == (*call->name == '<' ? -1 : 1) || (order == 0 && call->name[1]));
}

Value operator_apply(const Call *call)
{
    if (call->count == 1)
        return unary(call);
    Value a = call->args[0], b = call->args[1];
    switch (*call->name) {
    case '=':
    case '!':
        return BOOL_VALUE(value_equal(call->eval, a, b) == (*call->name == '='));
    case '<':
    case '>':
        return relation(call);
    case 'i':
        return b.type == CEL_LIST  ? BOOL_VALUE(list_has(call->eval, b, a))
               : b.type == CEL_MAP ? BOOL_VALUE(map_find(call->eval, b, a, &(Value){0}))
                                   : call_mismatch(call);
    default:
        return arithmetic(call);
    }
}
