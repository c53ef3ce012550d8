#include "unit.h"

#include "control/stream/walk.h"

typedef struct {
    const char *name, *of, *revision, *version;
} Label;

static const Label labels[] = {
    {"a chart", "web", "web-1.2.0", "1.2.0"},
    {"a chart with dashes", "web-ui", "web-ui-1.2.0-rc.1", "1.2.0-rc.1"},
    {"another chart", "web", "web-ui-1.2.0", ""},
    {"an artifact", "team/web", "team/web:1.2.0_7@1a2b3c4", "1.2.0+7"},
    {"a digest", "web", "web@1a2b3c4", ""},
    {"a tag", NULL, "v1.2.0@1a2b3c4", "1.2.0"},
    {"a branch", NULL, "main@1a2b3c4", ""},
    {"a branch named like a version", NULL, "1.2@1a2b3c4", ""},
    {"a commit of digits", NULL, "1234567", ""},
};

static void check_label(void **state)
{
    const Label *row = *state;
    AUTO_FREE char *version = walk_version_of(&(Walk){.name = (char *)row->of}, row->revision);
    assert_string_equal(str_or(version, ""), row->version);
}

/* A history is oldest first, and each sync is its major version, its kind and its outcome. */
typedef struct {
    const char *name, *history, *at;
    int64_t known;
    const char *version, *failed;
} Case;

static const Case cases[] = {
    {"nothing is deployed", "", NULL, 0, "", ""},
    {"a sync that began before a kill", "1SH 2SI", "1.0.0", 1, "2.0.0", ""},
    {"a version that needed no sync is kept", "1SH", "2.0.0", 1, "2.0.0", ""},
    {"a rollback", "1SH 2SI 1RI", "2.0.0", 2, "1.0.0", "2.0.0 "},
    {"a step and its rollback, both unheard of", "1SH 2SF 1RH", "1.0.0", 1, "1.0.0", "2.0.0 "},
    {"a rollback that has become a plain sync", "1SH 2SH 1SH", "2.0.0", 2, "1.0.0", "2.0.0 "},
    {"a rollback past several", "1SH 2SH 3SH 1RI", "3.0.0", 3, "1.0.0", "2.0.0 3.0.0 "},
    {"a rollback within a version", "2SH 2SF 2RH", "2.0.0", 1, "2.0.0", ""},
    {"a pin is no failure", "1SH 2SH 1PH", "2.0.0", 2, "1.0.0", ""},
    {"a lost status is found again", "1SH 2SH 3SF 2RH", NULL, 0, "2.0.0", "3.0.0 "},
    {"a later success clears a failure", "1SH 2SF 1RH 2SH", NULL, 0, "2.0.0", ""},
    {"a branch is no place, whatever came before", "3SH xSH", NULL, 0, "", ""},
    {"an inventory that was made anew", "2SI", "2.0.0", 7, "2.0.0", ""},
};

static json_t *history_of(const char *text)
{
    json_t *history = json_array();
    for (size_t i = 0; i * 4 < strlen(text); i++) {
        const char *sync = text + i * 4;
        AUTO_FREE char *revision = xasprintf("v%c.0.0@1a2b3c4", sync[0]);
        const char *kind = sync[1] == 'R' ? "Rollback" : sync[1] == 'P' ? "Pin" : "Sync";
        const char *outcome = sync[2] == 'H' ? "Healthy" : sync[2] == 'F' ? "Failed" : "InProgress";
        json_array_insert_new(history, 0,
                              json_pack("{s:i,s:s,s:s,s:s}", "number", (int)i + 1, "revision",
                                        revision, "kind", kind, "outcome", outcome));
    }
    return history;
}

static void check_case(void **state)
{
    const Case *row = *state;
    AUTO_JSON json_t *history = history_of(row->history);
    CLEANUP(walk_clear) Walk walk = {.version = xstrdup(row->at), .sync = row->known};
    /* The second time is after a restart, and must change nothing. */
    for (int time = 0; time < 2; time++) {
        walk_follow(&walk, history);
        AUTO_BUF Buf failed = {0};
        for (size_t i = 0; i < walk.failed.count; i++)
            buf_addf(&failed, "%s ", walk.failed.items[i]);
        assert_string_equal(str_or(walk.version, ""), row->version);
        assert_string_equal(buf_text(&failed), row->failed);
        AUTO_JSON json_t *stored = walk_to_json(&walk);
        walk_read(&walk, stored);
    }
}

static void the_oldest_failure_makes_room(void **state)
{
    (void)state;
    CLEANUP(walk_clear) Walk walk = {0};
    for (int i = 0; i <= WALK_MOST_FAILED; i++) {
        AUTO_FREE char *version = xasprintf("1.0.%d", i);
        walk_set_failed(&walk, version, true);
    }
    assert_int_equal(walk.failed.count, WALK_MOST_FAILED);
    assert_string_equal(walk.failed.items[0], "1.0.1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_oldest_failure_makes_room)};
    return RUN_TABLE(labels, check_label) + RUN_TABLE(cases, check_case) +
           cmocka_run_group_tests(tests, NULL, NULL);
}
