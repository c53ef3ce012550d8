#include "unit.h"

#include "cli/term/progress_view.h"
#include "cli/term/table.h"
#include "manifest/yaml/yaml.h"

static const char two_waves[] = "waveCount: 3\n"
                                "waves:\n"
                                "- {number: -1, state: Completed, applied: true, healthy: true, "
                                "resources: 2, readyResources: 2}\n"
                                "- {number: 0, state: Completed, applied: true, healthy: false, "
                                "resources: 4, readyResources: 1}\n";

static const size_t counts[CHANGE_TYPES] = {[CHANGE_CREATED] = 5, [CHANGE_UPDATED] = 1};

typedef struct {
    const char *name, *status, *awaited;
    size_t columns;
    bool ended;
    const char *want;
} Case;

static const Case cases[] = {
    {"waiting", two_waves, "Deployment shop/db: 0 of 1 ready", 80, false,
     "| Applying shop  4s  5 created, 1 updated\n"
     "  + wave -1  ############  2/2 healthy\n"
     "  | wave  0  ###---------  1/4 healthy\n"
     "    1 wave to come\n"
     "  Deployment shop/db: 0 of 1 ready\n"},
    {"a narrow screen drops the bars and wraps the cause", two_waves,
     "Deployment shop/db: 0 of 1 ready", 26, false,
     "| Applying shop  4s  5 cr\n"
     "  + wave -1  2/2 healthy\n"
     "  | wave  0  1/4 healthy\n"
     "    1 wave to come\n"
     "  Deployment shop/db: 0\n"
     "  of 1 ready\n"},
    {"the last picture", "{waveCount: 2, waves: [{number: 0, state: TimedOut, resources: 1}]}", "x",
     40, true, "  x wave 0  1 object  timed out\n    1 wave not started\n"},
    {"hooks are listed until they have succeeded",
     "hooks: [{point: preSync, object: Job a, state: Succeeded},"
     " {point: preSync, object: Job b, state: Failed},"
     " {point: syncFailed, object: Job c, state: Running}]",
     "", 60, false,
     "| Applying shop  4s  5 created, 1 updated\n"
     "  x preSync hook  Job b  failed\n"
     "  | syncFailed hook  Job c\n"},
    {"without health", "{waveCount: 1, waves: [{number: 0, applied: true, resources: 3}]}", "", 40,
     true, "  + wave 0  3 applied\n"},
};

static json_t *read_yaml(const char *text)
{
    Err err;
    return yaml_read_one("case", text, strlen(text), &err);
}

static void check(void **state)
{
    const Case *c = *state;
    AUTO_JSON json_t *status = read_yaml(c->status);
    ProgressView view = {"Applying shop", status,     counts,
                         c->awaited,      4 * SECOND, .ended = c->ended};
    AUTO_TEXT Text text = {0};
    progress_view_render(&view, (ScreenSize){c->columns, 24}, &text);
    assert_string_equal(buf_text(&text.buf), c->want);
}

static void the_block_fits_every_screen(void **state)
{
    (void)state;
    AUTO_JSON json_t *status = read_yaml(two_waves);
    json_t *waves = json_at(status, "waves");
    for (int i = 0; i < 30; i++)
        json_array_append(waves, json_array_get(waves, 0));
    const char *awaited = "a log:\n\t\033[2J 起動できません averyveryverylongwordwithoutanyspaces";
    ProgressView view = {"Applying shop", status, counts, awaited, .unicode = true};
    for (size_t columns = 2; columns < 70; columns++) {
        for (size_t rows = 2; rows < 30; rows += 3) {
            AUTO_TEXT Text text = {.colour = true};
            progress_view_render(&view, (ScreenSize){columns, rows}, &text);
            assert_false(str_contains(text.buf.data, "\033[2J"));
            size_t lines = 0;
            for (char *rest = text.buf.data; !str_empty(rest); lines++)
                assert_in_range(text_width(strsep(&rest, "\n")), 0, columns - 1);
            assert_in_range(lines, 1, rows - 1);
        }
    }
}

static void a_table_aligns_by_columns_and_keeps_rows_whole(void **state)
{
    (void)state;
    static const char *const cells[] = {"größer", "a\nb\033", "x", ""};
    AUTO_TABLE Table table = {0};
    table_heading(&table, "NAME NOTE");
    for (size_t i = 0; i < COUNT(cells); i++)
        table_add(&table, RED, "%s", cells[i]);
    AUTO_TEXT Text text = {0};
    table_render(&table, &text);
    assert_string_equal(buf_text(&text.buf), "NAME     NOTE\ngrößer   a b?\nx\n");
}

static void a_long_last_cell_goes_under_its_row_on_a_narrow_terminal(void **state)
{
    (void)state;
    AUTO_TABLE Table table = {0};
    table_heading(&table, "NAME NOTE");
    table_add(&table, PLAIN, "web");
    table_add(&table, PLAIN, "it waits for the database");
    AUTO_TEXT Text text = {.columns = 20};
    table_render(&table, &text);
    assert_string_equal(buf_text(&text.buf),
                        "NAME   NOTE\nweb\n    it waits for the\n    database\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_last_cell_goes_under_its_row_on_a_narrow_terminal),
        cmocka_unit_test(the_block_fits_every_screen),
        cmocka_unit_test(a_table_aligns_by_columns_and_keeps_rows_whole),
    };
    return RUN_TABLE(cases, check) + cmocka_run_group_tests(tests, NULL, NULL);
}
