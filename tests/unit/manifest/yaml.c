/* The expected values are kubectl 1.34's, except where docs/apps/manifests.md lists a difference.
 */
#include "manifest/render.h"
#include "manifest/testing.h"

typedef struct {
    const char *name, *text, *want;
} Case;

static bool collect(void *context, json_t *value, int line, Err *err)
{
    (void)err;
    Buf *out = context;
    buf_addf(out, "%s%d:", out->len ? " " : "", line);
    json_write(value, out);
    json_decref(value);
    return true;
}

/* "LINE:JSON" for each document, or the error. */
static char *read_documents(const char *text, size_t len)
{
    /* An exact copy, so that a read past the end is caught. */
    AUTO_FREE char *exact = memcpy(xcalloc(len, 1), text, len);
    AUTO_BUF Buf out = {0};
    Err err = {0};
    if (yaml_read_all("f", exact, len, collect, &out, &err))
        return buf_take(&out);
    assert_int_equal(err.kind, ERR_INPUT);
    return xstrdup(err.text);
}

static const Case values[] = {
    {"true", "[y, Y, yes, Yes, on, ON, True]", "[true,true,true,true,true,true,true]"},
    {"false", "[n, N, no, NO, off, Off, FALSE]", "[false,false,false,false,false,false,false]"},
    {"mixed case is text", "[yEs, oN, nULL, y Y]", "[\"yEs\",\"oN\",\"nULL\",\"y Y\"]"},
    {"null", "[~, null, Null, NULL]", "[null,null,null,null]"},
    {"nothing is null", "", "null"},
    {"quotes make text", "[\"yes\", '1.10', \"null\", '']", "[\"yes\",\"1.10\",\"null\",\"\"]"},
    {"octal", "[0644, 0o644, -010, 00]", "[420,420,-8,0]"},
    {"bad octal is decimal", "[08, 0999]", "[8,999]"},
    {"hex and binary", "[0x1F, 0X1f, 0b101, -0b11, 0b-11]", "[31,31,5,-3,-3]"},
    {"a bare prefix is text", "[0x, 0b2, 0o8, 0x1p4]", "[\"0x\",\"0b2\",\"0o8\",\"0x1p4\"]"},
    {"underscores", "[1_000, 1__0_, 0x_f, 1_0.5, _1]", "[1000,10,15,10.5,\"_1\"]"},
    {"underscores after a leading dot", "[.5_0, ._5, .5_]", "[0.5,\"._5\",\".5_\"]"},
    {"whole floats are integers", "[1e3, 1.0, 1., +2E2, -0.0]", "[1000,1,1,200,0]"},
    {"floats keep their shortest form", "[0.1, 1.10, .5, 1e-7]", "[0.1,1.1,0.5,1e-07]"},
    {"a commit that looks like a float", "[12345e3, 1e999]", "[12345000,\"1e999\"]"},
    {"a large float is padded with zeros", "1234567890123456789.0", "1234567890123456800"},
    {"64-bit integers are exact", "[9223372036854775807, -9223372036854775808, 9007199254740993]",
     "[9223372036854775807,-9223372036854775808,9007199254740993]"},
    {"larger integers are floats", "[10000000000000000000, 100000000000000000000]",
     "[1e+19,1e+20]"},
    {"dates are text", "[2001-01-02, 2001-12-14t21:59:43.10-05:00]",
     "[\"2001-01-02\",\"2001-12-14t21:59:43.10-05:00\"]"},
    {"base 60 is text", "22:22", "\"22:22\""},
    {"bare signs are text", "[=, <<, +, ., 1.2.3]", "[\"=\",\"<<\",\"+\",\".\",\"1.2.3\"]"},
    {"standard tags", "[!!str 12, !!int \"12\", !!float 1, !!bool \"yes\", !!null '']",
     "[\"12\",12,1,true,null]"},
    {"other tags make text", "[! 12, !vault 12]", "[\"12\",\"12\"]"},
    {"a tagged date", "!!timestamp 2001-01-02", "\"2001-01-02\""},
    {"tags on collections are ignored", "!!set {a, b}", "{\"a\":null,\"b\":null}"},
    {"binary is decoded", "[!!binary aGk=, !!binary /w==]", "[\"hi\",\"\ufffd\"]"},
    {"keys become text", "{on: a, 010: b, 1.50: c, 1e6: d, .inf: e, 0.123456789: f}",
     "{\".inf\":\"e\",\"0.12345679\":\"f\",\"1.5\":\"c\",\"1e+06\":\"d\",\"8\":\"b\",\"true\":"
     "\"a\"}"},
    {"aliases", "[&a {k: 1}, *a, &b 2, {*b : 3}]", "[{\"k\":1},{\"k\":1},2,{\"2\":3}]"},
    {"the latest anchor wins", "[&a [&a 1], *a]", "[[1],1]"},
    {"a key below a merge wins", "{<<: {a: 1, b: 1}, a: 2}", "{\"a\":2,\"b\":1}"},
    {"a merge overrides a key above", "{a: 2, <<: {a: 1}}", "{\"a\":1}"},
    {"the first of a merge list wins", "{<<: [{a: 1}, {a: 2, b: 2}]}", "{\"a\":1,\"b\":2}"},
    {"two merges are no duplicate", "{<<: {a: 1}, <<: {a: 2}}", "{\"a\":2}"},
    {"a quoted merge key is a key", "{\"<<\": 1}", "{\"<<\":1}"},
    {"escapes", "\"\\0\\e\\U0001F600\"", "\"\\u0000\\u001B\U0001F600\""},
    {"an escaped apostrophe", "[\"a\\'b\", 'c\\', \"d\\\\'\", e\\'f]",
     "[\"a'b\",\"c\\\\\",\"d\\\\'\",\"e\\\\'f\"]"},
    {"a flow word ends in a colon", "[a:, \"b:,\", {\"k\":[1]}, c:]",
     "[\"a:\",\"b:,\",{\"k\":[1]},\"c:\"]"},
    {"a separator inside a block scalar", "|\n  a\n  ---\n  b\n", "\"a\\n---\\nb\\n\""},
    {"the last line is ended", "|\n  a", "\"a\\n\""},
};

static void check_value(void **state)
{
    const Case *row = *state;
    AUTO_FREE char *text = xasprintf("v: %s", row->text);
    AUTO_FREE char *want = xasprintf("1:{\"v\":%s}", row->want);
    AUTO_FREE char *got = read_documents(text, strlen(text));
    assert_string_equal(got, want);
}

static const Case files[] = {
    {"empty", "", ""},
    {"empty documents", "---\n---\n# c\n---\nnull\n---\n\na: 1\n---", "8:{\"a\":1}"},
    {"comments on separators", "--- # c\na: 1\n---#c\nb: 2\n", "2:{\"a\":1} 4:{\"b\":2}"},
    {"end markers", "a: 1\n...\n---\nb: 2\n...\n", "1:{\"a\":1} 4:{\"b\":2}"},
    {"CRLF", "a: |\r\n  x\r\n---\r\nb: 2\r\n", "1:{\"a\":\"x\\n\"} 4:{\"b\":2}"},
    {"CR", "a: 1\r---\rb: 2\r", "1:{\"a\":1} 3:{\"b\":2}"},
    {"byte order marks", "\ufeff---\na: 1\n---\n\ufeffb: 2", "2:{\"a\":1} 4:{\"b\":2}"},
    {"Latin-1 in a comment", "# caf\xe9\na: 1", "2:{\"a\":1}"},
    {"JSON with tabs", "\ufeff\n{\n\t\"a\":\t[true, null, {}]\n}", "2:{\"a\":[true,null,{}]}"},
    {"JSON escapes", "{\"a\\/\": \"\\ud83d\\ude00\\u0000\"}", "1:{\"a/\":\"\U0001F600\\u0000\"}"},
    {"JSON numbers", "{\"a\": [1.0, 1e3, -0, 0.1, 10000000000000000000]}",
     "1:{\"a\":[1,1000,0,0.1,1e+19]}"},
    {"several JSON values", "{\"a\":1}{\"b\":2}\nnull {\"c\":3}",
     "1:{\"a\":1} 1:{\"b\":2} 2:{\"c\":3}"},
    {"JSON and then YAML", "{\"a\":1}\n---\nb: 2", "1:{\"a\":1} 3:{\"b\":2}"},
    {"flow YAML is not JSON", "{a: yes, \"b\": [1,]}", "1:{\"a\":true,\"b\":[1]}"},
};

static void check_file(void **state)
{
    const Case *row = *state;
    AUTO_FREE char *got = read_documents(row->text, strlen(row->text));
    assert_string_equal(got, row->want);
}

static const Case errors[] = {
    {"duplicate key", "x: 1\n---\na: 1\nb:\n  a: 2\na: hunter2\n",
     "f:6: duplicate key \"a\", first set on line 3"},
    {"duplicate JSON key", "{\"b\": 0,\n\"a\": 1,\n\"a\": 2}",
     "f:3: duplicate key \"a\", first set on line 2"},
    {"duplicate by spelling", "on: 1\n\"true\": 2", "f:2: duplicate key \"true\""},
    {"duplicate beside a merge", "<<: {a: 1}\na: 2\na: 3",
     "f:3: duplicate key \"a\", first set on line 2"},
    {"text after a separator", "a: 1\n---hunter2: 1", "f:2: only a comment may follow"},
    {"a directive", "%YAML 1.1\n---\na: 1", "f:1: YAML directives"},
    {"text after the end", "  a: 1\nb: hunter2", "f:2: invalid YAML: text after the end"},
    {"a tab", "a:\n\tb: 1", "f:2: invalid YAML: a tab is used to indent"},
    {"a code fence", "```yaml\na: 1", "f:1: invalid YAML: a Markdown code fence"},
    {"a no-break space", "a:\u00a0x\nb: 1", "f:1: invalid YAML: a no-break space"},
    {"a colon in a value", "a: hunter2: x", "f:1: invalid YAML: unexpected \": \""},
    {"an open quote", "a: 1\nb: \"hunter2\nc: 1",
     "f:4: invalid YAML: found unexpected end of "
     "stream (while scanning a quoted scalar from line 2)"},
    {"a control character", "a: 1\nb: \x01", "f:2: invalid YAML: control characters"},
    {"Latin-1 in a value", "a: 1\nb: caf\xe9", "f:2: text is not valid UTF-8"},
    {"a template", "a: {{ hunter2 }}", "f:1: a key is a mapping or a list"},
    {"a null key", "~: hunter2", "f:1: a key is null"},
    {"NUL in a key", "\"a\\0\": 1", "f:1: a key holds a NUL"},
    {"infinity", "a: .inf", "f:1: JSON has no infinity"},
    {"a wrong tag", "a: !!int hunter2", "f:1: a value does not fit its tag !!int"},
    {"bad binary", "a: !!binary hunter2", "f:1: a !!binary value is not base64"},
    {"an unknown alias", "a: *hunter2", "f:1: an alias has no anchor"},
    {"anchors end with the document", "a: &x 1\n---\nb: *x", "f:3: an alias has no anchor"},
    {"a cycle", "a: &x [*x]", "f:1: an alias refers to a value that contains it"},
    {"merging a scalar", "<<: hunter2", "f:1: << needs a mapping"},
    {"broken JSON", "{\"a\": 1\n\"b\": \"hunter2\"}", "f:2: invalid JSON: expected ',' or '}'"},
    {"truncated JSON", "{\"a\": \"hunter2\\", "f:1: invalid JSON: the text ends too early"},
    {"half a surrogate pair", "{\"a\": \"\\ud83d\"}", "f:1: invalid JSON: a string holds an"},
    {"YAML after two JSON values", "{}{}\n---\na: 1", "f:2: invalid JSON"},
    {"a JSON number out of range", "{\"a\": 1e400}", "f:1: a number is too large"},
};

static void check_error(void **state)
{
    const Case *row = *state;
    AUTO_FREE char *got = read_documents(row->text, strlen(row->text));
    assert_contains(got, row->want);
    assert_false(str_contains(got, "hunter2"));
}

static void utf16_in_both_byte_orders(void **state)
{
    (void)state;
    static const char little[] = "\xff\xfek\0:\0 \0\x3d\xd8\x00\xde\n\0";
    static const char big[] = "\xfe\xff\0k\0:\0 \xd8\x3d\xde\x00\0\n";
    AUTO_FREE char *from_little = read_documents(little, sizeof little - 1);
    AUTO_FREE char *from_big = read_documents(big, sizeof big - 1);
    assert_string_equal(from_little, "1:{\"k\":\"\U0001F600\"}");
    assert_string_equal(from_big, from_little);
}

static void add_repeated(Buf *text, const char *part, size_t times)
{
    for (size_t i = 0; i < times; i++)
        buf_adds(text, part);
}

static char *read_nested(const char *before, size_t depth, const char *inner, const char *after)
{
    AUTO_BUF Buf text = {0};
    buf_adds(&text, before);
    add_repeated(&text, "[", depth);
    buf_adds(&text, inner);
    add_repeated(&text, "]", depth);
    buf_adds(&text, after);
    return read_documents(text.data, text.len);
}

static void nesting_stops_at_200(void **state)
{
    (void)state;
    static const struct {
        const char *before, *inner, *after;
        size_t most;
    } forms[] = {
        {"a: ", "", "", 199}, {"{\"a\":", "", "}", 199}, {"a: &x [[{}]]\nb: ", "*x", "", 196}};
    for (size_t i = 0; i < COUNT(forms); i++) {
        const size_t depths[] = {forms[i].most, forms[i].most + 1, 1000000};
        for (size_t j = 0; j < COUNT(depths); j++) {
            AUTO_FREE char *got =
                read_nested(forms[i].before, depths[j], forms[i].inner, forms[i].after);
            assert_contains(got, j == 0 ? "1:{\"a\":" : "nested more than 200 levels");
        }
    }
}

static void alias_bombs_are_refused(void **state)
{
    (void)state;
    AUTO_BUF Buf deep = {0};
    buf_adds(&deep, "k0: &k0 [x]\n");
    for (int i = 1; i < 80; i++)
        buf_addf(&deep, "k%d: &k%d [*k%d, *k%d]\n", i, i, i - 1, i - 1);
    AUTO_FREE char *from_deep = read_documents(deep.data, deep.len);
    assert_contains(from_deep, "aliases expand to more than 32 MiB");

    AUTO_BUF Buf wide = {0};
    buf_adds(&wide, "- &a ");
    add_repeated(&wide, "x", 100000);
    add_repeated(&wide, "\n- *a", 1000);
    AUTO_FREE char *from_wide = read_documents(wide.data, wide.len);
    assert_contains(from_wide, "aliases expand to more than 32 MiB");
}

static void too_many_values_are_refused(void **state)
{
    (void)state;
    static const char *const starts[] = {"a: [", "{\"a\": ["};
    for (size_t i = 0; i < COUNT(starts); i++) {
        AUTO_BUF Buf text = {0};
        buf_adds(&text, starts[i]);
        add_repeated(&text, "true,", 2000001);
        AUTO_FREE char *got = read_documents(text.data, text.len);
        assert_string_equal(got, "f:1: more than 2000000 values in one document");
    }
}

static void an_oversized_file_is_refused(void **state)
{
    (void)state;
    AUTO_FREE char *text = xcalloc(MANIFEST_MAX_BYTES + 1, 1);
    Err err;
    assert_null(yaml_read_one("f", text, MANIFEST_MAX_BYTES + 1, &err));
    assert_contains(err.text, "larger than 64 MiB");
}

static void aliases_are_copies(void **state)
{
    (void)state;
    AUTO_JSON json_t *value = parse_yaml("a: &x {k: {v: 1}}\nb: *x\nc: {<<: *x}");
    json_object_clear(json_at(value, "a.k"));
    assert_same_value(value, "{a: {k: {}}, b: {k: {v: 1}}, c: {k: {v: 1}}}");
}

static void read_one_wants_at_most_one(void **state)
{
    (void)state;
    Err err;
    assert_true(json_is_null(yaml_read_one("f", NULL, 0, &err)));
    assert_null(yaml_read_one("f", "a: 1\n---\nb: 2", 13, &err));
    assert_contains(err.text, "f:3: a second document");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(utf16_in_both_byte_orders),
        cmocka_unit_test(nesting_stops_at_200),
        cmocka_unit_test(alias_bombs_are_refused),
        cmocka_unit_test(an_oversized_file_is_refused),
        cmocka_unit_test(aliases_are_copies),
        cmocka_unit_test(too_many_values_are_refused),
        cmocka_unit_test(read_one_wants_at_most_one),
    };
    return RUN_TABLE(values, check_value) + RUN_TABLE(files, check_file) +
           RUN_TABLE(errors, check_error) + cmocka_run_group_tests(tests, NULL, NULL);
}
