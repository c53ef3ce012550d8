#include "manifest/redact.h"
#include "manifest/testing.h"

typedef struct {
    const char *name, *value, *message, *want;
} Case;

static const Case cases[] = {
    {"every occurrence", "hunter2", "hunter2 is not hunter2!", "*** is not ***!"},
    {"three bytes are ordinary text", "the", "the end", "the end"},
    {"four bytes are a value", "1234", "pin 1234", "pin ***"},
    {"overlapping matches", "abab", "x ababab y", "x *** y"},
    {"base64", "hunter2", "as aHVudGVyMg==", "as ***"},
    {"Go quoting", "a\"b\\\x01\v\xff\u00a0", "got \"a\\\"b\\\\\\x01\\v\\xff\\u00a0\"",
     "got \"***\""},
    {"JSON quoting", "a<b\x1b\"", "a<b\\u001b\\\"", "***"},
    {"Go's JSON quoting", "a<b&c", "a\\u003cb\\u0026c", "***"},
    {"made printable", "pass\x01word", "pass?word", "***"},
    {"a quoted multi-line value", "one1\ntwo2\n", "\"one1\\ntwo2\\n\"", "\"***\""},
    {"one line of many", "user: a\r\n  key: s3cret\r\n", "bad key: s3cret here", "bad *** here"},
    {"a trailing line break", "hunter2\n", "is hunter2.", "is ***."},
    {"cut off at the end", "correct horse", "value: correct h...", "value: ***..."},
    {"cut off and then added to", "correct horse", "corre... (and 2 more)", "***... (and 2 more)"},
    {"a beginning that was not cut off", "correct horse", "not correct", "not correct"},
};

static void check(void **state)
{
    const Case *row = *state;
    CLEANUP(redactor_free) Redactor redactor = {0};
    redactor_add(&redactor, row->value);
    char message[MESSAGE_SIZE];
    message_format(message, "%s", row->message);
    redactor_apply(&redactor, message);
    assert_string_equal(message, row->want);
}

static void a_long_value_is_hidden_wherever_the_message_ends(void **state)
{
    (void)state;
    AUTO_BUF Buf value = {0};
    for (int i = 0; i < 500; i++)
        buf_addf(&value, "s%d\u20ac", i);
    CLEANUP(redactor_free) Redactor redactor = {0};
    redactor_add(&redactor, value.data);
    for (int padding = 1; padding < 1010; padding++) {
        char message[MESSAGE_SIZE];
        message_format(message, "%*s%s", padding, "", value.data);
        redactor_apply(&redactor, message);
        assert_int_equal(strspn(message, " *?."), strlen(message));
    }
}

static void only_secrets_are_learnt(void **state)
{
    (void)state;
    AUTO_JSON json_t *secret =
        parse_yaml("{apiVersion: v1, kind: Secret, data: {k: aHVudGVyMg==}}");
    AUTO_JSON json_t *config = parse_yaml("{apiVersion: v1, kind: ConfigMap, data: {k: cGxhaW4=}}");
    CLEANUP(redactor_free) Redactor redactor = {0};
    redactor_add_object(&redactor, secret);
    redactor_add_object(&redactor, config);
    char message[MESSAGE_SIZE] = "aHVudGVyMg== hunter2 cGxhaW4=";
    redactor_apply(&redactor, message);
    assert_string_equal(message, "*** *** cGxhaW4=");
}

static void long_text_hides_all_of_a_long_value(void **state)
{
    (void)state;
    AUTO_BUF Buf value = {0};
    for (int i = 0; i < 2000; i++)
        buf_addf(&value, "%d,", i);
    CLEANUP(redactor_free) Redactor redactor = {0};
    redactor_add(&redactor, value.data);
    redactor_add(&redactor, "hunter2");
    AUTO_FREE char *text = xasprintf("%5000s\n%s\nhunter2\n", "log", value.data);
    AUTO_FREE char *masked = redactor_mask(&redactor, text);
    assert_string_equal(masked + 4997, "log\n***\n***\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_value_is_hidden_wherever_the_message_ends),
        cmocka_unit_test(long_text_hides_all_of_a_long_value),
        cmocka_unit_test(only_secrets_are_learnt),
    };
    return RUN_TABLE(cases, check) + cmocka_run_group_tests(tests, NULL, NULL);
}
