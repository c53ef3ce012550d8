#include "base/str.h"
#include "web/dashboard/access.h"
#include "web/dashboard/journal.h"

#include <setjmp.h>
#include <stdio.h>

#include <cmocka.h>

static void only_loopback_names_are_local(void **state)
{
    (void)state;
    static const struct {
        const char *host, *origin;
        bool local;
    } cases[] = {
        {"127.0.0.1:8765", NULL, true},
        {"LocalHost", NULL, true},
        {"[::1]:80", "http://[::1]:80", true},
        {NULL, NULL, false},
        {"", NULL, false},
        {"localhost:", NULL, false},
        {"127.0.0.10", NULL, false},
        {"127.0.0.1.shop.example", NULL, false},
        {"localhost:80@shop.example", NULL, false},
        {"localhost:80", "http://localhost:81", false},
        {"localhost:80", "null", false},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        if (dashboard_request_is_local(cases[i].host, cases[i].origin) != cases[i].local)
            fail_msg("case %zu", i);
}

typedef struct {
    json_t *copy;
    uint64_t position;
} Reader;

static bool is_not_hidden(const void *context UNUSED, const char *key)
{
    return !str_starts(key, "hidden/");
}

static const KeyFilter filter = {is_not_hidden, NULL};

/* As the page does. Gives the number of changes that were sent. */
static size_t catch_up(Reader *reader, const Journal *journal)
{
    AUTO_BUF Buf text = {0};
    buf_adds(&text, "{");
    journal_write_since(journal, reader->position, filter, &text);
    buf_adds(&text, "}");
    Err err;
    AUTO_JSON json_t *news = json_parse(text.data, text.len, &err);
    assert_non_null(news);
    if (json_bool(news, "whole", false))
        json_object_clear(reader->copy);
    const char *key;
    json_t *value;
    json_object_foreach (json_at(news, "changes"), key, value) {
        if (json_is_null(value))
            json_object_del(reader->copy, key);
        else
            json_object_set(reader->copy, key, value);
    }
    reader->position = (uint64_t)json_int(news, "position", 0);
    return json_object_size(json_at(news, "changes"));
}

static void readers_at_any_pace_agree(void **state)
{
    (void)state;
    enum { STEPS = 4 * JOURNAL_MOST_REMOVALS };
    static const unsigned paces[] = {997, 9001, STEPS};
    Reader readers[] = {{json_object(), 0}, {json_object(), 0}, {json_object(), 0}};
    CLEANUP(journal_free) Journal journal = {0};
    AUTO_JSON json_t *truth = json_object();
    unsigned seed = 1;
    for (unsigned step = 0; step <= STEPS; step++) {
        /* Keys come, are changed or removed a few times, and are left behind. */
        char key[32];
        snprintf(key, sizeof key, "\"%u", step / 2 + (unsigned)rand_r(&seed) % 3);
        AUTO_JSON json_t *value = json_pack("[i]", rand_r(&seed) % 3);
        journal_put(&journal, key, value);
        json_object_set(truth, key, value);
        if (rand_r(&seed) % 8) {
            journal_put(&journal, key, NULL);
            json_object_del(truth, key);
        }
        for (size_t i = 0; i < COUNT(readers); i++) {
            if (step % paces[i])
                continue;
            catch_up(&readers[i], &journal);
            assert_true(json_equal(readers[i].copy, truth));
        }
    }
    assert_true(journal.forgotten > 0);
    assert_true(journal.entries.count <= json_object_size(truth) + JOURNAL_MOST_REMOVALS);
    for (size_t i = 0; i < COUNT(readers); i++)
        json_decref(readers[i].copy);
}

static void a_new_listing_sends_only_what_differs(void **state)
{
    (void)state;
    CLEANUP(journal_free) Journal journal = {0};
    AUTO_JSON json_t *value = json_object();
    AUTO_JSON json_t *copy = json_object();
    Reader reader = {copy, 0};
    journal_put(&journal, "a/kept", value);
    journal_put(&journal, "a/gone", value);
    journal_put(&journal, "b/other", value);
    journal_put(&journal, "hidden/gone", value);
    assert_int_equal(catch_up(&reader, &journal), 3);
    journal_put(&journal, "hidden/gone", NULL);
    journal_put(&journal, "hidden/new", value);
    assert_false(journal_has_news(&journal, reader.position, filter));
    journal_put(&journal, "a/kept", value);
    journal_put(&journal, "a/gone", NULL);
    assert_true(journal_has_news(&journal, reader.position, filter));
    assert_int_equal(catch_up(&reader, &journal), 1);
    assert_null(json_object_get(copy, "a/gone"));
    assert_int_equal(json_object_size(copy), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_loopback_names_are_local),
        cmocka_unit_test(readers_at_any_pace_agree),
        cmocka_unit_test(a_new_listing_sends_only_what_differs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
