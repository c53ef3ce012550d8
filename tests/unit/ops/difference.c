#include "unit.h"

#include "manifest/yaml/yaml.h"
#include "ops/diff/align.h"
#include "ops/diff/difference.h"

typedef struct {
    const char *name, *before, *after, *want;
} Case;

static const Case cases[] = {
    {"equal objects", "{a: [1, {b: 2}]}", "{a: [1, {b: 2}]}", ""},
    {"a changed value", "{a: {b: 1}}", "{a: {b: 2}}", "~ a.b: 1 -> 2\n"},
    {"a changed type", "{a: 1}", "{a: '1'}", "~ a: 1 -> \"1\"\n"},
    {"keys come and go", "{b: 1}", "{a: {}}", "+ a: {}\n- b: 1\n"},
    {"a key with dots", "{l: {a.b/c: p}}", "{l: {a.b/c: q}}", "~ l[\"a.b/c\"]: \"p\" -> \"q\"\n"},
    {"a new block", "{}", "{a: {b: 1, c: 2}}", "+ a:\n    + b: 1\n    + c: 2\n"},
    {"a new object", NULL, "{a: 1}", "+ a: 1\n"},
    {"lists match by name", "{l: [{name: a, v: 1}, {name: b, v: 1}]}", "{l: [{name: b, v: 2}]}",
     "- l[name=a]:\n    - name: a\n    - v: 1\n~ l[name=b].v: 1 -> 2\n"},
    {"a new order is a change", "{l: [{name: a}, {name: b}]}", "{l: [{name: b}, {name: a}]}",
     "~ l (order): [\"a\",\"b\"] -> [\"b\",\"a\"]\n"},
    {"repeated names match by place", "{l: [{name: a, v: 1}, {name: a, v: 2}]}",
     "{l: [{name: a, v: 1}, {name: a, v: 3}]}", "~ l[1].v: 2 -> 3\n"},
    {"one insertion is one change", "{l: [a, b, c]}", "{l: [z, a, b, c]}", "+ l[0]: \"z\"\n"},
    {"one removal is one change", "{l: [a, b, c]}", "{l: [a, c]}", "- l[1]: \"b\"\n"},
    {"text by line, with context", "{t: \"1\\n2\\n3\\n4\\n5\\n6\\n7\\n8\\n\"}",
     "{t: \"1\\n2\\n3\\n4\\nfive\\n6\\n7\\n8\\n\"}",
     "~ t:\n      ...\n      3\n      4\n    - 5\n    + five\n      6\n      7\n      ...\n"},
    {"a final line break", "{t: a}", "{t: \"a\\n\"}",
     "~ t:\n      ...\n    + (a final line break)\n"},
    {"escapes do not reach the terminal", "{t: \"a\\n\"}", "{t: \"\\e[2J\\n\"}",
     "~ t:\n    - a\n    + ?[2J\n"},
};

static json_t *read_yaml(const char *text)
{
    Err err;
    return text ? yaml_read_one("case", text, strlen(text), &err) : NULL;
}

static void check(void **state)
{
    const Case *c = *state;
    AUTO_JSON json_t *before = read_yaml(c->before);
    AUTO_JSON json_t *after = read_yaml(c->after);
    assert_non_null(after);
    AUTO_TEXT Text text = {0};
    difference_render(before, after, 0, &text);
    assert_string_equal(buf_text(&text.buf), c->want);
}

/* Checks that the matches are equal items in rising order, and counts them. */
static size_t count_matches(const StrList *before, const StrList *after)
{
    AUTO_FREE size_t *matches = align(before, after);
    size_t count = 0, least = 0;
    for (size_t i = 0; i < before->count; i++) {
        if (matches[i] == UNMATCHED)
            continue;
        assert_in_range(matches[i], least, after->count - 1);
        assert_string_equal(before->items[i], after->items[matches[i]]);
        least = matches[i] + 1;
        count++;
    }
    return count;
}

static void random_sequences_align_in_order(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        AUTO_STRLIST StrList before = {0};
        AUTO_STRLIST StrList after = {0};
        for (uint64_t left = random_below(&seed, 40); left > 0; left--)
            strlist_addf(random_below(&seed, 2) ? &before : &after, "%d",
                         (int)random_below(&seed, 12));
        count_matches(&before, &after);
        assert_int_equal(count_matches(&before, &before), before.count);
    }
}

/* A table of all pairs would have ten billion cells. */
static void scattered_edits_of_a_long_text_are_all_found(void **state)
{
    (void)state;
    enum { LINES = 100000 };
    AUTO_STRLIST StrList before = {0};
    AUTO_STRLIST StrList after = {0};
    for (int i = 0; i < LINES; i++) {
        strlist_addf(&before, "%d", i % 2 ? i : 0);
        strlist_addf(&after, "%d%s", i % 2 ? i : 0, i % 100 == 1 ? "!" : "");
    }
    assert_int_equal(count_matches(&before, &after), LINES - LINES / 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_sequences_align_in_order),
        cmocka_unit_test(scattered_edits_of_a_long_text_are_all_found),
    };
    return RUN_TABLE(cases, check) + cmocka_run_group_tests(tests, NULL, NULL);
}
