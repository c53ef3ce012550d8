/* Runs the conformance cases of github.com/google/cel-spec (tests/simple/testdata), from the folder
 * that CEL_CONFORMANCE names. A case that expects an error passes on any error of evaluation. */
#include "expr/syntax.h"
#include "unit.h"

#include <ctype.h>
#include <glob.h>
#include <math.h>
#include <stdio.h>

enum { PERCENT_NEEDED = 98 };

static char peek(const char **at)
{
    while (*(*at += strspn(*at, " \t\r\n,;:")) == '#')
        *at += strcspn(*at, "\n");
    return **at;
}

static void read_escape(const char **at, Buf *out)
{
    static const char letters[] = "abfnrtv", meanings[] = "\a\b\f\n\r\t\v";
    char kind = **at, digits[9] = {0}, *end;
    bool octal = isdigit(kind);
    if (!octal && !strchr("xuU", kind)) {
        const char *letter = strchr(letters, *(*at)++);
        buf_add(out, letter ? &meanings[letter - letters] : &kind, 1);
        return;
    }
    strncat(digits, *at += !octal, octal ? 3 : kind == 'x' ? 2 : kind == 'u' ? 4 : 8);
    unsigned long code = strtoul(digits, &end, octal ? 8 : 16);
    *at += end - digits;
    int more = tolower(kind) == 'u' ? (code > 0x7f) + (code > 0x7ff) + (code > 0xffff) : 0;
    buf_add(out, &(uint8_t){more ? (0xff80U >> more) | code >> 6 * more : code}, 1);
    while (more--)
        buf_add(out, &(uint8_t){0x80 | (code >> 6 * more & 0x3f)}, 1);
}

static json_t *read_scalar(const char **at)
{
    AUTO_BUF Buf text = {0};
    if (!strchr("\"'", peek(at))) {
        size_t len = strcspn(*at, " \t\r\n,;:{}#");
        assert_true(len > 0);
        *at += len;
        return json_stringn(*at - len, len);
    }
    for (char quote; (quote = peek(at)) == '"' || quote == '\''; ++*at)
        for (++*at; **at != quote;)
            if (*(*at)++ == '\\')
                read_escape(at, &text);
            else
                buf_add(&text, *at - 1, 1);
    return json_stringn_nocheck(buf_text(&text), text.len);
}

/* Protobuf's text format. Each field becomes a list of strings or of messages. */
static json_t *read_message(const char **at)
{
    json_t *message = json_object();
    while (peek(at) && **at != '}') {
        AUTO_JSON json_t *name = read_scalar(at);
        bool nested = peek(at) == '{';
        *at += nested;
        json_t *value = nested ? read_message(at) : read_scalar(at);
        *at += nested;
        if (!json_object_get(message, json_string_value(name)))
            json_object_set_new(message, json_string_value(name), json_array());
        json_array_append_new(json_object_get(message, json_string_value(name)), value);
    }
    return message;
}

static json_t *field(const json_t *message, const char *name)
{
    return json_array_get(json_object_get(message, name), 0);
}

static const char *text_of(const json_t *message, const char *name)
{
    return json_string_value(field(message, name));
}

static Value value_from(Eval *eval, const json_t *message)
{
    const char *kind = json_object_iter_key(json_object_iter((json_t *)message));
    const json_t *held = field(message, kind);
    const char *text = str_or(json_string_value(held), "");
    if (str_eq(kind, "list_value") || str_eq(kind, "map_value")) {
        bool is_map = str_eq(kind, "map_value");
        const json_t *list = json_object_get(held, is_map ? "entries" : "values"), *item;
        Value *items = eval_alloc(eval, 2 * json_array_size(list), sizeof *items), *next = items;
        size_t i;
        json_array_foreach (list, i, item) {
            if (is_map)
                *next++ = value_from(eval, field(item, "key"));
            *next++ = value_from(eval, is_map ? field(item, "value") : item);
        }
        return is_map ? map_of_pairs(eval, items, i) : LIST_VALUE(items, i);
    }
    if (str_eq(kind, "string_value") || str_eq(kind, "bytes_value"))
        return (Value){*kind == 's' ? CEL_STRING : CEL_BYTES, .len = json_string_length(held),
                       .text = json_string_value(held)};
    return str_eq(kind, "int64_value")    ? INT_VALUE(strtoll(text, NULL, 0))
           : str_eq(kind, "uint64_value") ? UINT_VALUE(strtoull(text, NULL, 0))
           : str_eq(kind, "double_value") ? DOUBLE_VALUE(strtod(text, NULL))
           : str_eq(kind, "bool_value")   ? BOOL_VALUE(str_eq(text, "true"))
           : str_eq(kind, "type_value")   ? (Value){CEL_TYPE, .denoted = type_named(text)}
           : str_eq(kind, "null_value")   ? (Value){.type = CEL_NULL}
                                          : value_error(eval, "unread");
}

/* Stricter than ==, to which 1 and 1.0 are equal, and independent of it. */
static bool is_same(Eval *eval, Value a, Value b)
{
    if (a.type != b.type || a.type == CEL_ERROR || a.len != b.len)
        return false;
    if (value_is_text(a))
        return memcmp(a.text, b.text, a.len) == 0;
    for (size_t i = 0; a.type == CEL_LIST && i < a.len; i++)
        if (!is_same(eval, list_item(a, i), list_item(b, i)))
            return false;
    for (size_t i = 0; a.type == CEL_MAP && i < 2 * a.len; i++)
        if (!is_same(eval, map_pairs(eval, a)[i], map_pairs(eval, b)[i]))
            return false;
    if (a.type == CEL_DOUBLE)
        return a.natural == b.natural || (isnan(a.real) && isnan(b.real));
    return a.type == CEL_BOOL                        ? a.truth == b.truth
           : a.type == CEL_TYPE                      ? a.denoted == b.denoted
           : a.type == CEL_INT || a.type == CEL_UINT ? a.natural == b.natural
                                                     : true;
}

/* Whether a field of that name is anywhere in it. */
static bool holds(const json_t *message, const char *wanted)
{
    const char *name;
    json_t *values;
    json_object_foreach ((json_t *)message, name, values)
        for (size_t i = 0; i < json_array_size(values); i++)
            if (str_eq(name, wanted) || holds(json_array_get(values, i), wanted))
                return true;
    return false;
}

static bool needs_message(const json_t *test)
{
    const char *text = text_of(test, "expr");
    return holds(test, "object_value") || str_contains(text, "TestAllTypes") ||
           (str_contains(text, "google.protobuf.") && str_contains(text, "{"));
}

/* NULL if it passes. */
static const char *fault_of(Eval *eval, const json_t *test)
{
    Value got;
    const Node *root = expr_parse(eval, text_of(test, "expr"), &got);
    if (!root)
        return got.text;
    AUTO_JSON json_t *variables = json_object();
    size_t i;
    const json_t *binding;
    json_array_foreach (json_object_get(test, "bindings"), i, binding) {
        Value value = value_from(eval, field(field(binding, "value"), "value"));
        json_object_set_new(variables, text_of(binding, "key"), value_to_json(eval, value, &got));
    }
    got = expr_run(eval, root, variables);
    if (field(test, "eval_error"))
        return got.type == CEL_ERROR ? NULL : "no error";
    Value want = field(test, "value") ? value_from(eval, field(test, "value")) : BOOL_VALUE(true);
    return got.type == CEL_ERROR ? got.text : is_same(eval, got, want) ? NULL : "another value";
}

typedef struct {
    size_t passed, failed, with_messages, with_checker;
} Tally;

static void run_case(const json_t *test, const char *path, Tally *tally)
{
    if (needs_message(test)) {
        tally->with_messages++;
    } else if (field(test, "check_only") || field(test, "typed_result")) {
        tally->with_checker++;
    } else {
        AUTO_EVAL Eval eval = {0};
        const char *fault = fault_of(&eval, test);
        ++*(fault ? &tally->failed : &tally->passed);
        if (fault)
            print_message("%s: %s: %s\n", strrchr(path, '/') + 1, text_of(test, "expr"), fault);
    }
}

static void run_file(const char *path, Tally *tally)
{
    AUTO_FREE char *text = NULL;
    FILE *file = fopen(path, "r");
    assert_true(file && getdelim(&text, &(size_t){0}, '\0', file) > 0);
    fclose(file);
    const char *at = str_or(text, "");
    AUTO_JSON json_t *cases = read_message(&at);
    assert_int_equal(*at, '\0');
    size_t i, k;
    const json_t *section, *test;
    json_array_foreach (json_object_get(cases, "section"), i, section)
        json_array_foreach (json_object_get(section, "test"), k, test)
            run_case(test, path, tally);
}

static void conformance(void **state UNUSED)
{
    const char *folder = getenv("CEL_CONFORMANCE");
    if (str_empty(folder)) {
        print_message("skipped: CEL_CONFORMANCE names no folder\n");
        skip();
    }
    AUTO_FREE char *pattern = xasprintf("%s/*.textproto", folder);
    CLEANUP(globfree) glob_t files;
    assert_int_equal(glob(pattern, 0, NULL, &files), 0);
    Tally tally = {0};
    for (size_t i = 0; i < files.gl_pathc; i++)
        run_file(files.gl_pathv[i], &tally);
    size_t run = tally.passed + tally.failed;
    print_message("%zu of %zu pass. Left out: %zu that use protobuf messages, and %zu that test a "
                  "type checker.\n",
                  tally.passed, run, tally.with_messages, tally.with_checker);
    assert_true(run > 0 && 100 * tally.passed >= PERCENT_NEEDED * run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(conformance)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
