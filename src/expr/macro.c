/* The calls that are macros: their arguments are names, or are evaluated for each item. */
#include "base/str.h"
#include "expr/syntax.h"

static const struct {
    const char *name;
    NodeKind kind;
    size_t names, expressions;
} macros[] = {
    {"all", NODE_ALL, 1, 1},
    {"all", NODE_ALL, 2, 1},
    {"exists", NODE_EXISTS, 1, 1},
    {"exists", NODE_EXISTS, 2, 1},
    {"exists_one", NODE_EXISTS_ONE, 1, 1},
    {"exists_one", NODE_EXISTS_ONE, 2, 1},
    {"existsOne", NODE_EXISTS_ONE, 1, 1},
    {"existsOne", NODE_EXISTS_ONE, 2, 1},
    {"filter", NODE_FILTER, 1, 1},
    {"map", NODE_TO_LIST, 1, 1},
    {"map", NODE_TO_LIST, 1, 2},
    {"transformList", NODE_TO_LIST, 2, 1},
    {"transformList", NODE_TO_LIST, 2, 2},
    {"transformMap", NODE_TO_MAP, 2, 1},
    {"transformMap", NODE_TO_MAP, 2, 2},
    {"optMap", NODE_OPT_MAP, 1, 1},
    {"optFlatMap", NODE_OPT_FLAT_MAP, 1, 1},
};

/* Takes the child at *link out of call. NULL if it is not a name. */
static const char *take_name(Node *call, Node **link)
{
    const Node *child = *link;
    *link = child->next;
    call->count--;
    return child->kind == NODE_NAME ? child->name : NULL;
}

static const char *expand_has(Node *call)
{
    if (call->count != 1 || call->first->kind != NODE_SELECT || call->first->is_optional)
        return "has() takes one field, as in has(a.b)";
    *call = *call->first;
    call->kind = NODE_HAS;
    return NULL;
}

static const char *expand_bind(Node *call)
{
    if (call->count != 3 || !(call->name = take_name(call, &call->first)))
        return "cel.bind() takes a name, its value and an expression";
    call->kind = NODE_BIND;
    return NULL;
}

const char *macro_expand(Node *call)
{
    if (!call->is_method)
        return str_eq(call->name, "has")        ? expand_has(call)
               : str_eq(call->name, "cel.bind") ? expand_bind(call)
                                                : NULL;
    const char *fault = NULL;
    for (size_t i = 0; i < COUNT(macros); i++) {
        if (!str_eq(call->name, macros[i].name))
            continue;
        fault = "this macro takes another number of arguments";
        if (call->count != 1 + macros[i].names + macros[i].expressions)
            continue;
        call->kind = macros[i].kind;
        call->name = take_name(call, &call->first->next);
        if (macros[i].names == 2)
            call->second_name = take_name(call, &call->first->next);
        if (!call->name || (macros[i].names == 2 && !call->second_name))
            return "this macro takes the name of a variable first";
        return str_eq(call->name, call->second_name) ? "its two variables have one name" : NULL;
    }
    return fault;
}
