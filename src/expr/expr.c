#include "expr/expr.h"

#include "base/str.h"
#include "expr/syntax.h"

static bool report(const Eval *eval, const char *text, Value error, Err *err)
{
    if (eval->stopped)
        error = (Value){CEL_ERROR, .len = eval->stopped_at, .text = eval->stopped};
    size_t line = 1, column = 1;
    for (size_t i = 0; i < error.len; i++) {
        line += text[i] == '\n';
        column = text[i] == '\n' ? 1 : column + ((text[i] & 0xc0) != 0x80);
    }
    err_input(err, "line %zu, column %zu: %s", line, column, error.text);
    err->absent = error.absent;
    return false;
}

/* The macros around a node. */
typedef struct Binder {
    const Node *macro;
    const struct Binder *outer;
} Binder;

static bool is_declared(const char *name, const char *const *variables, const Binder *binder)
{
    for (; binder; binder = binder->outer)
        if (str_eq(name, binder->macro->name) || str_eq(name, binder->macro->second_name))
            return true;
    for (; *variables; variables++)
        if (str_eq(name, *variables))
            return true;
    return type_named(name) != CEL_ERROR;
}

static Value check_names(Eval *eval, const Node *node, const char *const *variables,
                         const Binder *binder)
{
    eval->at = node->at;
    if (node->kind == NODE_CALL && !node->function)
        return value_error(eval, "no such function: %s", node->name);
    if (node->kind == NODE_CALL && !function_takes(node->function, node->count, node->is_method))
        return value_error(eval, "%s is not called that way", node->name);
    if (node->kind == NODE_NAME && variables && !is_declared(node->name, variables, binder)) {
        AUTO_BUF Buf known = {0};
        for (size_t i = 0; variables[i]; i++)
            buf_addf(&known, "%s%s", i ? ", " : "", variables[i]);
        return value_error(eval, "no such variable: %s; use %s", node->name, buf_text(&known));
    }
    Binder inner = {node, binder};
    for (const Node *child = node->first; child; child = child->next) {
        bool bound = node->kind >= NODE_BIND && child != node->first;
        Value result = check_names(eval, child, variables, bound ? &inner : binder);
        if (result.type == CEL_ERROR)
            return result;
    }
    return BOOL_VALUE(true);
}

bool expr_check(const char *text, const char *const *variables, Err *err)
{
    AUTO_EVAL Eval eval = {0};
    Value result;
    const Node *root = expr_parse(&eval, text, &result);
    if (root)
        result = check_names(&eval, root, variables, NULL);
    return result.type != CEL_ERROR || report(&eval, text, result, err);
}

static Value run(Eval *eval, const char *text, const json_t *variables)
{
    Value error;
    const Node *root = expr_parse(eval, text, &error);
    return root ? expr_run(eval, root, variables) : error;
}

json_t *expr_eval(const char *text, const json_t *variables, Err *err)
{
    AUTO_EVAL Eval eval = {0};
    Value result = run(&eval, text, variables);
    AUTO_JSON json_t *out = value_to_json(&eval, result, &result);
    if (out && !eval.stopped)
        return TAKE(out);
    report(&eval, text, result, err);
    return NULL;
}

bool expr_test(const char *text, const json_t *variables, bool *out, Err *err)
{
    AUTO_EVAL Eval eval = {0};
    Value result = run(&eval, text, variables);
    if (result.type != CEL_BOOL && result.type != CEL_ERROR)
        result = value_error(&eval, "expected bool, not %s", type_name(result.type));
    *out = result.type == CEL_BOOL && !eval.stopped && result.truth;
    return (result.type == CEL_BOOL && !eval.stopped) || report(&eval, text, result, err);
}
