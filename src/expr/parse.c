/* CEL's grammar, by recursive descent. After an error every rule still gives a node. */
#include "base/str.h"
#include "expr/syntax.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define TOO_DEEP "it is nested or chained over 250 deep"

static Node *parse_choice(Parser *parser);

static Node *node_new(Parser *parser, NodeKind kind, const char *at)
{
    Node *node = eval_alloc(parser->eval, 1, sizeof *node);
    node->kind = kind;
    node->at = (size_t)(at - parser->text);
    return node;
}

static Node *adopt(Parser *parser, Node *parent, Node *child)
{
    *(parent->last ? &parent->last->next : &parent->first) = child;
    parent->last = child;
    parent->count++;
    parent->height = MAX(parent->height, child->height + 1);
    if (parent->height > EXPR_MAX_DEPTH)
        parser_fail(parser, parser->text + parent->at, TOO_DEEP);
    return parent;
}

static const char *here(Parser *parser)
{
    scan_peek(parser);
    return parser->at;
}

static void expect(Parser *parser, const char *token)
{
    if (scan_accept(parser, token))
        return;
    AUTO_FREE char *message = xasprintf("expected \"%s\"", token);
    parser_fail(parser, parser->at, message);
}

static Node *parse_call(Parser *parser, const char *at, const char *name, Node *receiver)
{
    Node *call = node_new(parser, NODE_CALL, at);
    call->name = name;
    if (receiver && receiver->kind == NODE_NAME) {
        AUTO_BUF Buf whole = {0};
        buf_addf(&whole, "%s.%s", receiver->name, name);
        if (function_named(whole.data) || str_eq(whole.data, "cel.bind")) {
            call->name = value_of_buf(parser->eval, CEL_STRING, &whole).text;
            receiver = NULL;
        }
    }
    call->function = function_named(call->name);
    call->is_method = receiver != NULL;
    if (receiver)
        adopt(parser, call, receiver);
    if (!scan_accept(parser, ")")) {
        do
            adopt(parser, call, parse_choice(parser));
        while (scan_accept(parser, ","));
        expect(parser, ")");
    }
    const char *fault = macro_expand(call);
    if (fault)
        parser_fail(parser, at, fault);
    return call;
}

static Node *parse_collection(Parser *parser, NodeKind kind, const char *at)
{
    Node *node = node_new(parser, kind, at);
    const char *closer = kind == NODE_MAP ? "}" : "]";
    while (scan_peek(parser) != *closer) {
        bool unwrapped = scan_accept(parser, "?");
        adopt(parser, node, parse_choice(parser));
        if (kind == NODE_MAP) {
            expect(parser, ":");
            adopt(parser, node, parse_choice(parser));
        }
        node->last->is_unwrapped = unwrapped;
        if (!scan_accept(parser, ","))
            break;
    }
    expect(parser, closer);
    return node;
}

static Node *parse_primary(Parser *parser)
{
    static const char *const reserved[] = {
        "as", "break", "const", "continue", "else",      "for",    "function", "if",   "import",
        "in", "let",   "loop",  "package",  "namespace", "return", "var",      "void", "while"};
    const char *at = here(parser);
    if (scan_accept(parser, "(")) {
        Node *inner = parse_choice(parser);
        expect(parser, ")");
        return inner;
    }
    if (scan_accept(parser, "[") || scan_accept(parser, "{"))
        return parse_collection(parser, *at == '[' ? NODE_LIST : NODE_MAP, at);
    Node *node = node_new(parser, NODE_LITERAL, at);
    if (scan_literal(parser, &node->literal))
        return node;
    scan_accept(parser, ".");
    const char *name = scan_name(parser);
    if (!name || STR_IN(name, reserved)) {
        parser_fail(parser, at, name ? "this word is reserved" : "expected a value");
        return node;
    }
    if (scan_accept(parser, "("))
        return parse_call(parser, at, name, NULL);
    node->kind = NODE_NAME;
    node->name = name;
    return node;
}

/* The names of two types have dots. */
static void join_type_name(Node *select)
{
    const Node *middle = select->first;
    if (middle->kind != NODE_SELECT || middle->first->kind != NODE_NAME ||
        !str_eq(middle->first->name, "google") || !str_eq(middle->name, "protobuf"))
        return;
    AUTO_FREE char *name = xasprintf("google.protobuf.%s", select->name);
    if (type_named(name) != CEL_ERROR)
        *select =
            (Node){NODE_LITERAL, select->at, .literal = {CEL_TYPE, .denoted = type_named(name)}};
}

static Node *parse_field(Parser *parser, Node *operand)
{
    bool optional = scan_accept(parser, "?");
    const char *at = here(parser), *name = scan_field(parser);
    if (!name) {
        parser_fail(parser, at, "expected the name of a field");
        return operand;
    }
    if (!optional && scan_accept(parser, "("))
        return parse_call(parser, at, name, operand);
    Node *select = adopt(parser, node_new(parser, NODE_SELECT, at), operand);
    select->name = name;
    select->literal = STRING_VALUE(name, strlen(name));
    select->is_optional = optional;
    join_type_name(select);
    return select;
}

static Node *parse_member(Parser *parser)
{
    Node *node = parse_primary(parser);
    for (;;) {
        const char *at = here(parser);
        if (scan_accept(parser, ".")) {
            node = parse_field(parser, node);
        } else if (scan_accept(parser, "[")) {
            node = adopt(parser, node_new(parser, NODE_INDEX, at), node);
            node->is_optional = scan_accept(parser, "?");
            adopt(parser, node, parse_choice(parser));
            expect(parser, "]");
        } else {
            return node;
        }
    }
}

static Node *nested(Parser *parser, Node *(*rule)(Parser *))
{
    if (parser->depth >= EXPR_MAX_DEPTH) {
        parser_fail(parser, parser->at, TOO_DEEP);
        return node_new(parser, NODE_LITERAL, parser->at);
    }
    parser->depth++;
    Node *node = rule(parser);
    parser->depth--;
    return node;
}

static Node *parse_unary(Parser *parser)
{
    const char *at = here(parser);
    if (scan_is_number(parser) || !(scan_accept(parser, "!") || scan_accept(parser, "-")))
        return parse_member(parser);
    Node *node = node_new(parser, NODE_OPERATOR, at);
    node->name = *at == '!' ? "!" : "-";
    return adopt(parser, node, nested(parser, parse_unary));
}

/* A token comes before those that it begins with. */
static const struct {
    const char *token;
    int precedence;
    NodeKind kind;
} binaries[] = {
    {"||", 1, NODE_OR},       {"&&", 2, NODE_AND},      {"==", 3, NODE_OPERATOR},
    {"!=", 3, NODE_OPERATOR}, {"<=", 3, NODE_OPERATOR}, {">=", 3, NODE_OPERATOR},
    {"<", 3, NODE_OPERATOR},  {">", 3, NODE_OPERATOR},  {"in", 3, NODE_OPERATOR},
    {"+", 4, NODE_OPERATOR},  {"-", 4, NODE_OPERATOR},  {"*", 5, NODE_OPERATOR},
    {"/", 5, NODE_OPERATOR},  {"%", 5, NODE_OPERATOR},
};

static Node *parse_binary(Parser *parser, int above)
{
    Node *left = parse_unary(parser);
    for (;;) {
        const char *at = here(parser);
        size_t i = 0;
        while (i < COUNT(binaries) &&
               !(binaries[i].precedence > above && scan_accept(parser, binaries[i].token)))
            i++;
        if (i == COUNT(binaries))
            return left;
        left = adopt(parser, node_new(parser, binaries[i].kind, at), left);
        left->name = binaries[i].token;
        adopt(parser, left, parse_binary(parser, binaries[i].precedence));
    }
}

static Node *choice_rule(Parser *parser)
{
    Node *condition = parse_binary(parser, 0);
    const char *at = here(parser);
    if (!scan_accept(parser, "?"))
        return condition;
    Node *node = adopt(parser, node_new(parser, NODE_CHOICE, at), condition);
    adopt(parser, node, parse_binary(parser, 0));
    expect(parser, ":");
    return adopt(parser, node, parse_choice(parser));
}

static Node *parse_choice(Parser *parser)
{
    return nested(parser, choice_rule);
}

const Node *expr_parse(Eval *eval, const char *text, Value *error)
{
    Parser parser = {eval, text, text, .error.type = CEL_NULL};
    if (strlen(text) > EXPR_MAX_BYTES)
        parser_fail(&parser, text, "it is longer than the limit of 64 KiB");
    else if (!text_is_utf8(text, strlen(text)))
        parser_fail(&parser, text, "it is not UTF-8");
    else if (str_starts(text, BYTE_ORDER_MARK))
        parser.at += strlen(BYTE_ORDER_MARK);
    const Node *root = parse_choice(&parser);
    if (scan_peek(&parser))
        parser_fail(&parser, parser.at,
                    *parser.at == '=' ? "expected an operator; write == to compare"
                                      : "expected an operator");
    /* The tree is bounded by the length of the text. */
    eval->cost = 0;
    eval->stopped = NULL;
    *error = parser.error;
    return parser.error.type == CEL_ERROR ? NULL : root;
}
