#include "manifest/testing.h"

typedef struct {
    const char *name, *value, *want;
} Case;

static const Case cases[] = {
    {"block style with sorted keys", "{b: [1, {c: 0.1}], a: null}", "a: null\nb:\n- 1\n- c: 0.1\n"},
    {"empty collections", "{a: {}, b: []}", "a: {}\nb: []\n"},
    {"text that looks like something else", "['yes', '1e3', '', '22:22', '<<']",
     "- \"yes\"\n- \"1e3\"\n- \"\"\n- \"22:22\"\n- \"<<\"\n"},
    {"ordinary text is bare", "[nginx:1.27, 100m, caf\u00e9]",
     "- nginx:1.27\n- 100m\n- caf\u00e9\n"},
    {"lines are a literal block", "{a: \"x\\ny\\n\"}", "a: |\n  x\n  y\n"},
};

static void check(void **state)
{
    const Case *row = *state;
    AUTO_JSON json_t *value = parse_yaml(row->value);
    AUTO_BUF Buf text = {0};
    yaml_write(value, &text);
    assert_string_equal(buf_text(&text), row->want);
}

static json_t *random_string(uint64_t *seed, bool with_nul)
{
    static const char *const parts[] = {
        "a",  "no",       "0",      "1",      "e3",     ".",          "_",   " ",  "\n", "\n",
        "\t", "\r",       ":",      "#",      "-",      "---",        "...", "<<", "~",  "'",
        "\"", "\\",       "{",      "]",      ",",      "&",          "*",   "!",  "|",  "%TAG",
        "?",  "\xc2\x85", "\u2028", "\ufeff", "\u00a0", "\U0001F600", "\x7f"};
    AUTO_BUF Buf text = {0};
    for (uint64_t count = random_below(seed, 6); count > 0; count--)
        buf_adds(&text, parts[random_below(seed, COUNT(parts))]);
    if (random_below(seed, 200) == 0)
        buf_addf(&text, "%01200d", 7);
    if (with_nul && random_below(seed, 30) == 0)
        buf_add(&text, "", 1);
    return json_stringn(buf_text(&text), text.len);
}

static json_t *random_value(uint64_t *seed, int depth)
{
    uint64_t choice = random_below(seed, depth < 3 ? 10 : 6);
    if (choice == 0)
        return json_integer((json_int_t)random_below(seed, UINT64_MAX));
    if (choice == 1)
        return json_real(((double)random_below(seed, 100000) + 0.5) / 1000);
    if (choice < 6)
        return random_string(seed, true);
    json_t *collection = choice < 8 ? json_array() : json_object();
    for (uint64_t count = random_below(seed, 4); count > 0; count--) {
        AUTO_JSON json_t *key = random_string(seed, false);
        json_t *member = random_value(seed, depth + 1);
        if (json_is_array(collection))
            json_array_append_new(collection, member);
        else
            json_object_set_new(collection, json_string_value(key), member);
    }
    return collection;
}

static void any_value_reads_back(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 10000; i++) {
        AUTO_JSON json_t *value = random_value(&seed, 0);
        AUTO_BUF Buf yaml = {0};
        yaml_write(value, &yaml);
        assert_same_value(value, buf_text(&yaml));
        AUTO_FREE char *json = json_to_text(value);
        if (json_is_object(value))
            assert_same_value(value, json);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_value_reads_back)};
    return RUN_TABLE(cases, check) + cmocka_run_group_tests(tests, NULL, NULL);
}
