#include "unit.h"

#include "graph/edit/splice.h"
#include "manifest/yaml/yaml.h"

typedef enum { APPEND, REMOVE, SET, SET_TOP, UNSET } Operation;

typedef struct {
    const char *name;
    Operation operation;        /* on the first item of the list r, or its key b */
    const char *before, *after; /* after is NULL for a refusal */
} Case;

static const Case cases[] = {
    {"a flow item", APPEND, "r:\n  - {a: 1} # one\n# end\n",
     "r:\n  - {a: 1} # one\n  - {a: x, b: \"1.10\"}\n# end\n"},
    {"a block item", APPEND, "r:\n-   a: 1\n    # why\nz: 1\n",
     "r:\n-   a: 1\n    # why\n-   a: x\n    b: \"1.10\"\nz: 1\n"},
    {"blank lines between items", APPEND, "r:\n- {a: 1}\n\n- {a: 2}\n",
     "r:\n- {a: 1}\n\n- {a: 2}\n\n- {a: x, b: \"1.10\"}\n"},
    {"after a block scalar", APPEND, "r:\n- a: |\n    text\n\nz: 1\n",
     "r:\n- a: |\n    text\n- a: x\n  b: \"1.10\"\n\nz: 1\n"},
    {"a mark, CRLF and no last line end", APPEND, "\xef\xbb\xbfz: é\r\nr:\r\n- {a: 1}",
     "\xef\xbb\xbfz: é\r\nr:\r\n- {a: 1}\r\n- {a: x, b: \"1.10\"}"},
    {"no list", APPEND, "---\nz: 1 # z\n", "---\nz: 1 # z\nr:\n  - {a: x, b: \"1.10\"}\n"},
    {"an empty list", APPEND, "r: [] # none\n", "r: # none\n  - {a: x, b: \"1.10\"}\n"},
    {"a null list", APPEND, "r:\nz: 1\n", "r:\n  - {a: x, b: \"1.10\"}\nz: 1\n"},
    {"a flow list with a last comma", APPEND, "r: [\n  {a: 1}, # one\n]\n",
     "r: [\n  {a: 1}, # one\n  {a: x, b: \"1.10\"},\n]\n"},
    {"JSON without spaces", APPEND, "{\"r\":[{\"a\":1}]}",
     "{\"r\":[{\"a\":1},{\"a\":\"x\",\"b\":\"1.10\"}]}"},
    {"JSON with tabs", APPEND,
     "{\n\t\"r\": [\n\t\t{\n\t\t\t\"a\": \"\\ud83d\\ude00\"\n\t\t}\n\t]\n}",
     "{\n\t\"r\": [\n\t\t{\n\t\t\t\"a\": \"\\ud83d\\ude00\"\n\t\t},\n\t\t{\n\t\t\t\"a\": \"x\",\n"
     "\t\t\t\"b\": \"1.10\"\n\t\t}\n\t]\n}"},
    {"an empty JSON list", APPEND, "{\n \"r\": []\n}\n",
     "{\n \"r\": [\n  {\n   \"a\": \"x\",\n   \"b\": \"1.10\"\n  }\n ]\n}\n"},
    {"a list that an alias shares", APPEND, "r: &l\n- {a: 1}\nz: *l\n", NULL},
    {"the comment above stays", REMOVE, "r:\n# keep\n- a: 1 # one\n  b: 2\n- {a: 2}\n",
     "r:\n# keep\n- {a: 2}\n"},
    {"the only item", REMOVE, "r:\n  - {a: 1}\nz: 1\n", "r:\nz: 1\n"},
    {"an item in brackets", REMOVE, "r: [{a: 1}, {a: 2}]\n", "r: [{a: 2}]\n"},
    {"an item that an alias needs", REMOVE, "r:\n- &i {a: 1}\n- *i\n", NULL},
    {"a new flow member", SET, "r:\n- {a: 1} # one\n", "r:\n- {a: 1, b: \"1.10\"} # one\n"},
    {"a new block member", SET, "r:\n- a: 1 # one\n- a: 2\n",
     "r:\n- a: 1 # one\n  b: \"1.10\"\n- a: 2\n"},
    {"a value that was a block", SET, "r:\n- b:\n  - 1\n  - 2\n  a: 1\n",
     "r:\n- b: \"1.10\"\n  a: 1\n"},
    {"a value that an alias shares", SET, "r:\n- &i {b: 1}\n- *i\n", NULL},
    {"a quoted key", SET_TOP, "'b':   7   # seven\n", "'b':   \"1.10\"   # seven\n"},
    {"an empty value", SET_TOP, "b: # none\nz: 1\n", "b: \"1.10\" # none\nz: 1\n"},
    {"the member after the dash", UNSET, "r:\n- b: 1\n  a: 2\n", "r:\n- a: 2\n"},
    {"the last flow member", UNSET, "r:\n- {a: 1, b: 2}\n", "r:\n- {a: 1}\n"},
};

static bool perform(Operation operation, const Splice *splice, size_t item, json_t *value)
{
    AUTO_JSON json_t *entry = json_pack("{ss sO}", "a", "x", "b", value);
    if (operation == APPEND)
        return splice_append(splice, "r", entry);
    if (operation == REMOVE)
        return splice_remove(splice, "r", item);
    return splice_set(splice, operation == SET_TOP ? SPLICE_TOP : (SplicePosition){"r", item}, "b",
                      operation == UNSET ? NULL : value);
}

static void check(void **state)
{
    const Case *c = *state;
    AUTO_BUF Buf text = {0};
    AUTO_JSON json_t *value = json_string("1.10");
    Err err = {0};
    buf_adds(&text, c->before);
    bool done = perform(c->operation, &(Splice){"f", &text, &err}, 0, value);
    assert_string_equal(text.data, c->after ? c->after : c->before);
    assert_int_equal(done, c->after != NULL);
    if (!done)
        assert_contains(err.text, "cannot be edited safely");
}

#define PICK(seed, ...)                                                                            \
    ((const char *[]){__VA_ARGS__})[random_below(seed, COUNT(((const char *[]){__VA_ARGS__})))]

/* Each "# keep" is on a line of its own or outside the list, so no edit may take it. */
static void write_random_yaml(uint64_t *seed, Buf *out)
{
    const char *margin = PICK(seed, "", "  ", "    ");
    bool brackets = random_below(seed, 3) == 0;
    buf_addf(out, "%sb: 1%s\nr:%s%s\n", PICK(seed, "", "# keep é\n", "---\n", "---\n--- # keep\n"),
             PICK(seed, "", " # keep"), brackets ? " [" : "", PICK(seed, "", " # keep"));
    for (size_t left = random_below(seed, 4); left > 0; left--) {
        buf_adds(out, PICK(seed, "", "", "\n", "# keep - {a: 1}\n"));
        const char *value = PICK(seed, "1", "'# ü'", "\"a, b\"", "two words", "[1, 2]");
        const char *note = PICK(seed, "", " # a, b]", "  ");
        if (brackets)
            buf_addf(out, " %s{a: %s, b: 1}%s%s\n", margin, value,
                     left > 1 ? "," : PICK(seed, "", ","), note);
        else if (random_below(seed, 2))
            buf_addf(out, "%s- {b: 1, a: %s}%s\n", margin, value, note);
        else if (random_below(seed, 2))
            buf_addf(out, "%s- b: 1%s\n%s  a: %s\n", margin, note, margin, value);
        else
            buf_addf(out, "%s- a: %s%s\n%s  b: >-\n%s    long\n", margin, value, note, margin,
                     margin);
    }
    buf_addf(out, "%s%s", brackets ? " ]\n" : "",
             PICK(seed, "", "z: 1\n", "# keep", "z: 1", "...\n"));
}

static void write_random_file(uint64_t *seed, Buf *out)
{
    AUTO_BUF Buf text = {0};
    write_random_yaml(seed, &text);
    if (random_below(seed, 4) == 0) {
        Err err;
        AUTO_JSON json_t *value = yaml_read_one("f", text.data, text.len, &err);
        size_t indent = random_below(seed, 6);
        AUTO_FREE char *json = json_dumps(value, indent == 5 ? JSON_COMPACT : JSON_INDENT(indent));
        buf_free(&text);
        buf_addf(&text, "%s\n", json);
    }
    const char *newline = PICK(seed, "\n", "\r\n");
    buf_adds(out, PICK(seed, "", "", "\xef\xbb\xbf"));
    for (char *rest = text.data; rest;) {
        buf_adds(out, strsep(&rest, "\n"));
        buf_adds(out, rest ? newline : "");
    }
}

static size_t occurrences(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static void apply_to_model(Operation operation, json_t *model, size_t item, json_t *value)
{
    json_t *list = json_at(model, "r");
    if (operation == APPEND)
        json_array_append_new(list, json_pack("{ss sO}", "a", "x", "b", value));
    else if (operation == REMOVE)
        json_array_remove(list, item);
    else if (operation == UNSET)
        json_object_del(json_array_get(list, item), "b");
    else
        json_object_set(operation == SET ? json_array_get(list, item) : model, "b", value);
}

static json_t *read_model(const Buf *text)
{
    Err err;
    json_t *model = yaml_read_one("f", text->data, text->len, &err);
    if (!model)
        fail_msg("%s\n%s", err.text, text->data);
    if (json_is_null(json_at(model, "r")))
        json_object_set_new(model, "r", json_array());
    return model;
}

static void edit_at_random(uint64_t *seed, Buf *text, json_t *model)
{
    size_t count = json_array_size(json_at(model, "r"));
    Operation operation = count ? (Operation)random_below(seed, UNSET + 1) : APPEND;
    size_t item = count ? random_below(seed, count) : 0;
    AUTO_JSON json_t *value =
        json_string(PICK(seed, "1.2.3", "1.10", "no", "a: b", "a # b", "\"'\\", "two\nlines", "ü ",
                         "2027-01-11T09:00:00Z", "x:", "", "}, {a: 1", "a ", "\xe2\x80\xa8"));
    AUTO_FREE char *before = xstrdup(text->data);
    Err err;
    if (!perform(operation, &(Splice){"f", text, &err}, item, value))
        fail_msg("%d of item %zu, %s: %s\n%s", operation, item, json_string_value(value), err.text,
                 before);
    apply_to_model(operation, model, item, value);
    AUTO_JSON json_t *read = read_model(text);
    bool crlf = str_contains(before, "\r\n");
    if (!json_equal(read, model) ||
        occurrences(before, "# keep") != occurrences(text->data, "# keep") ||
        occurrences(text->data, "\r\n") != (crlf ? occurrences(text->data, "\n") : 0) ||
        str_starts(before, "\xef") != str_starts(text->data, "\xef"))
        fail_msg("%d of item %zu:\n%s\nbecame\n%s", operation, item, before, text->data);
}

static void edits_keep_comments_and_line_ends(void **state)
{
    (void)state;
    for (uint64_t round = 0; round < 600; round++) {
        uint64_t seed = round;
        AUTO_BUF Buf text = {0};
        write_random_file(&seed, &text);
        AUTO_JSON json_t *model = read_model(&text);
        for (int i = 0; i < 5; i++)
            edit_at_random(&seed, &text, model);
    }
}

static void removing_what_was_added_gives_the_same_bytes(void **state)
{
    (void)state;
    for (uint64_t round = 0; round < 300; round++) {
        uint64_t seed = round;
        AUTO_BUF Buf text = {0};
        write_random_file(&seed, &text);
        AUTO_JSON json_t *model = read_model(&text);
        size_t count = json_array_size(json_at(model, "r"));
        /* The blank line that sets a new item apart stays. */
        if (count == 0 || str_contains(text.data, "\n\n") || str_contains(text.data, "\n\r\n"))
            continue;
        AUTO_FREE char *before = xstrdup(text.data);
        Err err;
        Splice splice = {"f", &text, &err};
        assert_true(perform(APPEND, &splice, 0, json_true()) && splice_remove(&splice, "r", count));
        assert_string_equal(text.data, before);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(edits_keep_comments_and_line_ends),
        cmocka_unit_test(removing_what_was_added_gives_the_same_bytes),
    };
    return RUN_TABLE(cases, check) + cmocka_run_group_tests(tests, NULL, NULL);
}
