/* What the commands' tests cannot reach: marks on a picture. */
#include "graph/streams.h"

#include "graph/draw/draw.h"

static void marks_stand_beside_their_release_as_text(void **state)
{
    (void)state;
    AUTO_STREAM Stream *stream = from_sketch((Sketch){.updates = UPDATE("E", RELEASED)});
    const GraphMark marks[] = {{"B", "clusters", .count = 12},
                               {"B", "<b>\xff", .alarming = true},
                               {"Z", "lost", .count = 1}};
    AUTO_BUF Buf svg = {0};
    draw_graph_svg(stream->graphs,
                   &(GraphView){"title", .marks = marks, .mark_count = COUNT(marks)}, &svg);
    const char *row = strstr(buf_text(&svg), ">B<");
    assert_non_null(row);
    AUTO_FREE char *beside = xstrndup(row, (size_t)(strstr(row, ">A<") - row));
    assert_contains(beside, ">12 clusters<");
    assert_contains(beside, ">&#60;b&#62;?<");
    assert_false(str_contains(buf_text(&svg), "lost"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(marks_stand_beside_their_release_as_text)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
