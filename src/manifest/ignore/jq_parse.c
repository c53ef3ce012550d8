/* A node is a list of its name and its operands. */
#include "manifest/ignore/jq.h"

#include "base/regex.h"
#include "base/str.h"

#include <ctype.h>

/* It also bounds the depth of the tree, and so the stack that runs it. */
enum { MOST_TERMS = 128, MOST_NESTING = 16 };

typedef struct {
    const char *at;
    int terms, nesting;
    Err *err;
} Parser;

static bool is_word_char(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static void skip_space(Parser *parser)
{
    parser->at += strspn(parser->at, " \t\r\n");
}

static bool take(Parser *parser, const char *token)
{
    skip_space(parser);
    size_t len = strlen(token);
    if (strncmp(parser->at, token, len) != 0 ||
        (is_word_char(*token) && is_word_char(parser->at[len])))
        return false;
    parser->at += len;
    return true;
}

static json_t *unexpected(const Parser *parser)
{
    if (*parser->at)
        err_input(parser->err, "\"%.24s\" is not in the supported part of jq", parser->at);
    else
        err_input(parser->err, "the expression ends too soon");
    return NULL;
}

/* Takes over the operands. */
static json_t *node(Parser *parser, const char *name, json_t *first, json_t *second)
{
    AUTO_JSON json_t *made = json_pack("[s,o*,o*]", name, first, second);
    if (++parser->terms <= MOST_TERMS)
        return TAKE(made);
    err_input(parser->err, "the expression has more than %d terms", MOST_TERMS);
    return NULL;
}

/* A string, a number, true, false, null, or a list or mapping in JSON. */
static json_t *parse_literal(Parser *parser)
{
    skip_space(parser);
    json_error_t end;
    json_t *value = json_loads(parser->at, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &end);
    if (!value)
        return unexpected(parser);
    parser->at += end.position;
    return value;
}

static json_t *parse_key(Parser *parser)
{
    if (*parser->at == '"')
        return parse_literal(parser);
    const char *start = parser->at;
    while (is_word_char(*parser->at))
        parser->at++;
    return json_stringn(start, (size_t)(parser->at - start));
}

/* After "[". Takes over subject. */
static json_t *parse_brackets(Parser *parser, json_t *subject)
{
    AUTO_JSON json_t *owned = subject;
    if (take(parser, "]"))
        return node(parser, "each", TAKE(owned), NULL);
    AUTO_JSON json_t *key = parse_literal(parser);
    if (!key)
        return NULL;
    if (!(json_is_string(key) || json_is_integer(key)) || !take(parser, "]"))
        return unexpected(parser);
    return node(parser, "index", TAKE(owned), TAKE(key));
}

static bool begins_step(const char *text)
{
    return text[0] == '.' &&
           (isalpha((unsigned char)text[1]) || (text[1] && strchr("_\"[", text[1])));
}

static json_t *parse_level(Parser *parser, size_t level);

/* After "(". */
static json_t *parse_group(Parser *parser)
{
    if (++parser->nesting > MOST_NESTING) {
        err_input(parser->err, "the expression is nested more than %d deep", MOST_NESTING);
        return NULL;
    }
    AUTO_JSON json_t *inner = parse_level(parser, 0);
    parser->nesting--;
    return !inner ? NULL : take(parser, ")") ? TAKE(inner) : unexpected(parser);
}

/* After its name and "(". */
static json_t *parse_test(Parser *parser, const char *name)
{
    skip_space(parser);
    AUTO_JSON json_t *text = *parser->at == '"' ? parse_literal(parser) : unexpected(parser);
    if (!text || (str_eq(name, "test") && !regex_validate(json_string_value(text), parser->err)))
        return NULL;
    return take(parser, ")") ? node(parser, name, TAKE(text), NULL) : unexpected(parser);
}

static json_t *parse_primary(Parser *parser)
{
    static const char *const tests[] = {"has", "startswith", "endswith", "contains", "test"};
    skip_space(parser);
    if (begins_step(parser->at) || take(parser, "."))
        return node(parser, "self", NULL, NULL);
    if (take(parser, "("))
        return parse_group(parser);
    if (take(parser, "not"))
        return node(parser, "not", NULL, NULL);
    if (take(parser, "length"))
        return node(parser, "length", NULL, NULL);
    for (size_t i = 0; i < COUNT(tests); i++)
        if (take(parser, tests[i]))
            return take(parser, "(") ? parse_test(parser, tests[i]) : unexpected(parser);
    bool selects = take(parser, "select");
    json_t *operand = !selects            ? parse_literal(parser)
                      : take(parser, "(") ? parse_group(parser)
                                          : unexpected(parser);
    return operand ? node(parser, selects ? "select" : "literal", operand, NULL) : NULL;
}

static json_t *parse_term(Parser *parser)
{
    AUTO_JSON json_t *term = parse_primary(parser);
    while (term) {
        if (take(parser, "?"))
            continue;
        bool steps = begins_step(parser->at);
        parser->at += steps;
        if (take(parser, "[")) {
            term = parse_brackets(parser, term);
        } else if (steps) {
            json_t *key = parse_key(parser);
            if (!key)
                return NULL;
            term = node(parser, "index", term, key);
        } else {
            break;
        }
    }
    return TAKE(term);
}

/* From the weakest to the strongest. */
static const char *const operators[] = {"|", ",", "or", "and", "==", "!="};

static json_t *parse_level(Parser *parser, size_t level)
{
    if (level == COUNT(operators))
        return parse_term(parser);
    AUTO_JSON json_t *left = parse_level(parser, level + 1);
    while (left && take(parser, operators[level])) {
        json_t *right = parse_level(parser, level + 1);
        if (!right)
            return NULL;
        left = node(parser, operators[level], left, right);
    }
    return TAKE(left);
}

static bool gives_paths(const json_t *tree)
{
    static const char *const steps[] = {"index", "each", "|", ","};
    const char *name = json_string_value(json_array_get(tree, 0));
    const json_t *second = json_array_get(tree, 2);
    if (!STR_IN(name, steps))
        return str_eq(name, "self") || str_eq(name, "select");
    return gives_paths(json_array_get(tree, 1)) && (!json_is_array(second) || gives_paths(second));
}

json_t *jq_parse(const char *text, Err *err)
{
    Parser parser = {text, .err = err};
    AUTO_JSON json_t *program = parse_level(&parser, 0);
    if (!program)
        return NULL;
    if (*parser.at)
        return unexpected(&parser);
    if (gives_paths(program))
        return TAKE(program);
    err_input(err, "the expression gives a value, and not a field");
    return NULL;
}
