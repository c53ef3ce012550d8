/* Walks the tree. An error is a value, because `false && error` is false. */
#include "base/str.h"
#include "expr/syntax.h"

#include <math.h>

/* The variables of macros, innermost first. The last has no name, and holds the caller's. */
typedef struct Scope {
    const char *name;
    Value value;
    const struct Scope *outer;
} Scope;

static Value evaluate(Eval *eval, const Node *node, const Scope *scope);

static Value expect(Eval *eval, ValueType type, const Node *node, const Scope *scope)
{
    Value value = evaluate(eval, node, scope);
    if (value.type == type || value.type == CEL_ERROR)
        return value;
    eval->at = node->at;
    return value_error(eval, "expected %s, not %s", type_name(type), type_name(value.type));
}

static Value look_up(Eval *eval, const char *name, const Scope *scope)
{
    Value key = STRING_VALUE(name, strlen(name)), found;
    for (; scope->name; scope = scope->outer) {
        eval_spend(eval, key.len / BYTES_PER_UNIT);
        if (str_eq(scope->name, name))
            return scope->value;
    }
    if (scope->value.type == CEL_MAP && map_find(eval, scope->value, key, &found))
        return found;
    ValueType type = type_named(name);
    return type != CEL_ERROR ? (Value){CEL_TYPE, .denoted = type}
                             : value_absent(eval, "variable", name);
}

static Value build(Eval *eval, const Node *node, const Scope *scope)
{
    Value *items = eval_alloc(eval, node->count, sizeof *items);
    size_t count = 0;
    for (const Node *child = node->first; child; child = child->next) {
        Value item = child->is_unwrapped ? expect(eval, CEL_OPTIONAL, child, scope)
                                         : evaluate(eval, child, scope);
        if (item.type == CEL_ERROR)
            return item;
        if (!child->is_unwrapped || item.len)
            items[count++] = child->is_unwrapped ? *item.items : item;
        else if (node->kind == NODE_MAP)
            count--; /* its key goes too */
    }
    return node->kind == NODE_MAP ? map_of_pairs(eval, items, count / 2) : LIST_VALUE(items, count);
}

static Value item_at(Eval *eval, Value list, Value index)
{
    double position = value_is_number(index) ? value_as_double(index) : NAN;
    if (position != trunc(position))
        return value_error(eval, "the index of a list must be a whole number");
    return position >= 0 && position < (double)list.len ? list_item(list, (size_t)position)
                                                        : value_absent(eval, "item", NULL);
}

/* a.b, a[b] and has(a.b). Once one step of a path is optional, the rest are. */
static Value select_from(Eval *eval, const Node *node, const Scope *scope)
{
    Value from = evaluate(eval, node->first, scope), found;
    if (from.type == CEL_ERROR)
        return from;
    Value key = node->kind == NODE_INDEX ? evaluate(eval, node->last, scope) : node->literal;
    if (key.type == CEL_ERROR)
        return key;
    bool optional = node->is_optional || from.type == CEL_OPTIONAL;
    if (from.type == CEL_OPTIONAL && from.len == 0)
        return node->kind == NODE_HAS ? BOOL_VALUE(false) : from;
    if (from.type == CEL_OPTIONAL)
        from = *from.items;
    if (from.type == CEL_LIST && node->kind == NODE_INDEX)
        found = item_at(eval, from, key);
    else if (from.type != CEL_MAP && node->name)
        return value_error(eval, "%s has no field %s", type_name(from.type), node->name);
    else if (from.type != CEL_MAP)
        return value_error(eval, "%s has no items", type_name(from.type));
    else if (!map_find(eval, from, key, &found))
        found = value_absent(eval, "key", node->name);
    if (node->kind == NODE_HAS)
        return BOOL_VALUE(found.type != CEL_ERROR);
    if (found.type == CEL_ERROR)
        return optional && found.absent ? NO_VALUE : found;
    return optional ? value_optional(eval, found) : found;
}

static Value call(Eval *eval, const Node *node, const Scope *scope)
{
    Value args[MOST_ARGUMENTS] = {0};
    if (node->kind == NODE_CALL && !node->function)
        return value_error(eval, "no such function: %s", node->name);
    if (node->count > MOST_ARGUMENTS)
        return value_error(eval, "%s has too many arguments", node->name);
    size_t count = 0;
    for (const Node *child = node->first; child; child = child->next) {
        Value arg = args[count++] = evaluate(eval, child, scope);
        if (arg.type == CEL_ERROR)
            return arg;
        /* These two do not evaluate what they do not need. */
        if (count == 1 && node->count == 2 && arg.type == CEL_OPTIONAL && arg.len &&
            (str_eq(node->name, "or") || str_eq(node->name, "orValue")))
            return str_eq(node->name, "or") ? arg : *arg.items;
    }
    Call made = {eval, node->name, args, count};
    return node->kind == NODE_CALL ? function_call(node->function, &made, node->is_method)
                                   : operator_apply(&made);
}

static bool is_bool(Value value, bool truth)
{
    return value.type == CEL_BOOL && value.truth == truth;
}

static Value logic(Eval *eval, const Node *node, const Scope *scope)
{
    bool decisive = node->kind == NODE_OR;
    Value left = expect(eval, CEL_BOOL, node->first, scope);
    if (is_bool(left, decisive))
        return left;
    Value right = expect(eval, CEL_BOOL, node->last, scope);
    return left.type == CEL_BOOL || is_bool(right, decisive) ? right : left;
}

static Value bind(Eval *eval, const Node *node, const Scope *scope)
{
    if (node->kind == NODE_BIND)
        return evaluate(eval, node->last,
                        &(Scope){node->name, evaluate(eval, node->first, scope), scope});
    Value optional = expect(eval, CEL_OPTIONAL, node->first, scope);
    if (optional.type == CEL_ERROR || optional.len == 0)
        return optional;
    Scope inner = {node->name, *optional.items, scope};
    if (node->kind == NODE_OPT_FLAT_MAP)
        return expect(eval, CEL_OPTIONAL, node->last, &inner);
    Value result = evaluate(eval, node->last, &inner);
    return result.type == CEL_ERROR ? result : value_optional(eval, result);
}

/* The state of a macro that runs over a list or a map. */
typedef struct {
    Value range;
    const Value *pairs;
    Scope first, second;
} Loop;

/* One variable is a list's item or a map's key. Two are the index or key, and the item. */
static const Scope *loop_scope(Loop *loop, size_t index)
{
    if (loop->pairs) {
        loop->first.value = loop->pairs[2 * index];
        loop->second.value = loop->pairs[2 * index + 1];
    } else {
        loop->second.value = list_item(loop->range, index);
        loop->first.value = loop->second.name ? INT_VALUE((int64_t)index) : loop->second.value;
    }
    return loop->second.name ? &loop->second : &loop->first;
}

static Value quantify(Eval *eval, const Node *node, Loop *loop)
{
    bool decisive = node->kind == NODE_EXISTS;
    Value result = BOOL_VALUE(!decisive);
    size_t hits = 0;
    for (size_t i = 0; i < loop->range.len && !eval->stopped; i++) {
        Value test = expect(eval, CEL_BOOL, node->last, loop_scope(loop, i));
        if (node->kind == NODE_EXISTS_ONE ? test.type == CEL_ERROR : is_bool(test, decisive))
            return test;
        if (test.type == CEL_ERROR && result.type != CEL_ERROR)
            result = test;
        hits += is_bool(test, true);
    }
    return node->kind == NODE_EXISTS_ONE ? BOOL_VALUE(hits == 1) : result;
}

static Value collect(Eval *eval, const Node *node, Loop *loop)
{
    bool to_map = node->kind == NODE_TO_MAP;
    const Node *filter = node->kind == NODE_FILTER || node->count == 3 ? node->first->next : NULL;
    Value *items = eval_alloc(eval, loop->range.len * (1 + to_map), sizeof *items);
    size_t count = 0;
    for (size_t i = 0; i < loop->range.len; i++) {
        const Scope *scope = loop_scope(loop, i);
        Value item = filter ? expect(eval, CEL_BOOL, filter, scope) : BOOL_VALUE(true);
        if (is_bool(item, false))
            continue;
        if (item.type != CEL_ERROR)
            item = node->kind == NODE_FILTER ? scope->value : evaluate(eval, node->last, scope);
        if (item.type == CEL_ERROR)
            return item;
        if (to_map)
            items[count++] = loop->first.value;
        items[count++] = item;
    }
    return to_map ? map_of_pairs(eval, items, count / 2) : LIST_VALUE(items, count);
}

static Value iterate(Eval *eval, const Node *node, const Scope *scope)
{
    Value range = evaluate(eval, node->first, scope);
    if (range.type == CEL_ERROR)
        return range;
    if (range.type != CEL_LIST && range.type != CEL_MAP)
        return value_error(eval, "expected list or map, not %s", type_name(range.type));
    Loop loop = {range,
                 range.type == CEL_MAP ? map_pairs(eval, range) : NULL,
                 {node->name, .outer = scope},
                 {node->second_name, .outer = &loop.first}};
    return node->kind >= NODE_FILTER ? collect(eval, node, &loop) : quantify(eval, node, &loop);
}

static Value choose(Eval *eval, const Node *node, const Scope *scope)
{
    Value condition = expect(eval, CEL_BOOL, node->first, scope);
    if (condition.type == CEL_ERROR)
        return condition;
    return evaluate(eval, condition.truth ? node->first->next : node->last, scope);
}

static Value evaluate(Eval *eval, const Node *node, const Scope *scope)
{
    static Value (*const rules[NODE_TO_MAP + 1])(Eval *, const Node *, const Scope *) = {
        [NODE_LIST] = build,         [NODE_MAP] = build,         [NODE_SELECT] = select_from,
        [NODE_HAS] = select_from,    [NODE_INDEX] = select_from, [NODE_CALL] = call,
        [NODE_OPERATOR] = call,      [NODE_AND] = logic,         [NODE_OR] = logic,
        [NODE_CHOICE] = choose,      [NODE_BIND] = bind,         [NODE_OPT_MAP] = bind,
        [NODE_OPT_FLAT_MAP] = bind,  [NODE_ALL] = iterate,       [NODE_EXISTS] = iterate,
        [NODE_EXISTS_ONE] = iterate, [NODE_FILTER] = iterate,    [NODE_TO_LIST] = iterate,
        [NODE_TO_MAP] = iterate,
    };
    size_t outer = eval->at;
    eval->at = node->at;
    Value result = !eval_spend(eval, 1)         ? (Value){CEL_ERROR, .text = eval->stopped}
                   : node->kind == NODE_LITERAL ? node->literal
                   : node->kind == NODE_NAME    ? look_up(eval, node->name, scope)
                                                : rules[node->kind](eval, node, scope);
    eval->at = outer;
    return result;
}

Value expr_run(Eval *eval, const Node *node, const json_t *variables)
{
    eval->at = node->at;
    return evaluate(eval, node, &(Scope){.value = value_of_json(variables)});
}
