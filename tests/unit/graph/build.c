/* From files to nodes, edges and a client's choice. */
#include "graph/streams.h"

#include "graph/model/hop.h"

#define PAUSE(to) RULE("pause", "to: " to ", reason: why")
#define OPEN(to) RULE("throttle", "to: " to ", fraction: 1")

static const struct EdgeCase {
    const char *name;
    Sketch sketch;
    const char *edges;
    double wariness;
} edge_cases[] = {
    {"a rollout is reached from all before it",
     {.updates = UPDATE("E", RELEASED)},
     "[0,4],[1,4],[2,4],[3,4]",
     1},
    {"a barrier splits the graph",
     {.updates = UPDATE("C", BARRIER) UPDATE("E", RELEASED)},
     "[2,4],[3,4],[0,2],[1,2]",
     1},
    {"a throttled barrier still hides what follows",
     {.updates = UPDATE("C", BARRIER "rollout: {start_percentage: 0.5}") UPDATE("E", RELEASED)},
     "[2,4],[3,4]",
     0.6},
    {"no edge leaves a dead end",
     {.updates = UPDATE("B", DEADEND) UPDATE("D", RELEASED) UPDATE("E", RELEASED)},
     "[0,4],[2,4],[3,4],[0,3],[2,3]",
     1},
    {"edges into a dead end stay", {.updates = UPDATE("B", DEADEND RELEASED)}, "[0,1]", 1},
    {"an unbuilt barrier of updates.json is skipped",
     {"ABcDE", .updates = UPDATE("C", BARRIER) UPDATE("E", RELEASED)},
     "[0,3],[1,3],[2,3]",
     1},
    {"an unbuilt barrier of the policy holds",
     {"ABcDE", UPDATE("E", RELEASED), RULE("barrier", "version: C")},
     "[2,3]",
     1},
    {"a removed barrier holds",
     {NULL, UPDATE("C", BARRIER) UPDATE("E", RELEASED), RULE("removeRelease", "version: C")},
     "[2,3]",
     1},
    {"barriers come oldest first",
     {.updates = UPDATE("D", BARRIER) UPDATE("B", BARRIER)},
     "[0,1],[1,3],[2,3]",
     1},
    {"an entry outside the index has no effect", {.updates = UPDATE("Z", BARRIER RELEASED)}, "", 0},
    {"null is absent", {.updates = UPDATE("E", "barrier: null, rollout: null, new: 1")}, "", 0},
    {"addEdge", {.rules = RULE("addEdge", "from: B, to: D")}, "[1,3]", 1},
    {"addEdge makes no twin",
     {.rules = OPEN("B") RULE("addEdge", "from: A, to: B") RULE("addEdge", "from: A, to: B")},
     "[0,1]",
     1},
    {"addEdge cannot skip a barrier",
     {.rules = RULE("addEdge", "from: A, to: E") RULE("barrier", "version: B")},
     "[0,1]",
     1},
    {"addEdge cannot leave a dead end",
     {.rules = RULE("addEdge", "from: A, to: E") RULE("deadend", "version: A")},
     "",
     0},
    {"addEdge is throttled like the rest",
     {.rules = RULE("addEdge", "from: A, to: B") RULE("throttle", "to: B, fraction: 0.1")},
     "",
     0.2},
    {"a removal beats a later addition",
     {.rules = RULE("removeEdge", "from: A, to: B") RULE("addEdge", "from: A, to: B")},
     "",
     0},
    {"removals on one target add up",
     {.rules = OPEN("E") RULE("removeEdge", "from: A, to: E") RULE("removeEdge", "from: C, to: E")},
     "[1,4],[3,4]",
     1},
    {"a removal stays with its target",
     {.rules = OPEN("C") OPEN("B") RULE("removeEdge", "from: A, to: C")},
     "[1,2],[0,1]",
     1},
    {"removeEdge without from", {.rules = OPEN("E") RULE("removeEdge", "to: E")}, "", 0},
    {"removeIncoming keeps the way out",
     {.rules = OPEN("B") OPEN("C") RULE("removeIncoming", "version: B")},
     "[0,2],[1,2]",
     1},
    {"removeRelease renumbers",
     {.rules = OPEN("C") RULE("removeRelease", "version: A")},
     "[0,1]",
     1},
    {"a throttle includes its fraction",
     {.rules = RULE("throttle", "to: B, fraction: 0.1")},
     "[0,1]",
     0.1},
    {"the lowest limit holds",
     {NULL, UPDATE("B", "rollout: {start_percentage: 0.3}"),
      RULE("throttle", "to: B, fraction: 0.9")},
     "",
     0.4},
    {"a throttle of one edge",
     {.rules = RULE("throttle", "from: A, to: C, fraction: 0.1")},
     "[1,2]",
     0.5},
    {"wariness 0 sees a rollout before its start",
     {.rules = RULE("rollout", "to: B, start: 2030-01-01T00:00:00Z, duration: 1h")},
     "[0,1]",
     0},
    {"a pause hides from wariness 0", {.rules = OPEN("B") PAUSE("B")}, "", 0},
    {"a pause beats an addition", {.rules = PAUSE("B") RULE("addEdge", "from: A, to: B")}, "", 0},
    {"a pause of one edge", {.rules = OPEN("C") RULE("pause", "from: B, to: C")}, "[0,2]", 0},
    {"a pause from a clock that is ahead holds at once",
     {.rules = OPEN("B") RULE("pause", "to: B, since: 2030-01-01T00:00:00Z")},
     "",
     0},
    {"an alias can be left but not reached",
     {.rules = OPEN("C") OPEN("B") RULE("alias", "version: B, payload: odd")},
     "[0,2],[1,2],[0,1],[5,2]",
     1},
    {"an alias keeps to its architecture",
     {.rules = OPEN("B") RULE("alias", "version: A, payload: odd, basearch: x86")},
     "[0,1]",
     1},
};

static void check_edges(void **state)
{
    const struct EdgeCase *row = *state;
    AUTO_STREAM Stream *stream = from_sketch(row->sketch);
    assert_string_equal(edges_of(stream_graph(stream, "arm", false), row->wariness, 5000),
                        row->edges);
}

#define AT(time) "1970-01-01T" time "Z"

static const struct HopCase {
    const char *name;
    Sketch sketch;
    HopKind kind;
    EdgeHold hold;
    const char *to;
    Epoch opens;
    const char *excluded, *max_version, *reason;
} hop_cases[] = {
    {"the barrier comes first",
     {.updates = UPDATE("C", BARRIER) UPDATE("E", RELEASED)},
     HOP_GO,
     .to = "C"},
    {"the newest wins", {.rules = OPEN("D") OPEN("E")}, HOP_GO, .to = "E"},
    {"a failed target is passed over",
     {.rules = OPEN("D") OPEN("E")},
     HOP_GO,
     .to = "D",
     .excluded = "E"},
    {"only a failed target", {.rules = OPEN("E")}, HOP_EXCLUDED, .to = "E", .excluded = "E"},
    {"the cap is inclusive", {.rules = OPEN("D") OPEN("E")}, HOP_GO, .to = "D", .max_version = "D"},
    {"all above the cap", {.rules = OPEN("E")}, HOP_CAPPED, .to = "E", .max_version = "D"},
    {"an older release that is open beats a wait",
     {.rules = OPEN("D") OPEN("E") PAUSE("E")},
     HOP_GO,
     .to = "D"},
    {"a throttled barrier makes it wait",
     {.updates = UPDATE("C", BARRIER "rollout: {start_percentage: 0.5}") UPDATE("E", RELEASED)},
     HOP_WAIT,
     EDGE_THROTTLED,
     "C",
     .opens = NEVER},
    {"a pause gives its reason",
     {.rules = OPEN("E") PAUSE("E")},
     HOP_WAIT,
     EDGE_PAUSED,
     "E",
     NEVER,
     .reason = "why"},
    {"it waits for what opens first",
     {.rules =
          RULE("rollout", "to: D, start: " AT("01:00:00") ", steps: [{after: 1h, fraction: 1}]")
              OPEN("E") PAUSE("E")},
     HOP_WAIT,
     EDGE_ROLLOUT,
     "D",
     .opens = 7200},
    {"a throttle that outlasts the rollout is blamed",
     {.rules = RULE("rollout", "to: E, start: " AT("01:00:00") ", duration: 1h")
          RULE("throttle", "to: E, fraction: 0.5, reason: cap")},
     HOP_WAIT,
     EDGE_THROTTLED,
     "E",
     NEVER,
     .reason = "cap"},
    {"a dead end", {.rules = OPEN("E") RULE("deadend", "version: A")}, .kind = HOP_DEADEND},
    {"no edge", {0}, .kind = HOP_NONE},
};

static void check_hop(void **state)
{
    const struct HopCase *row = *state;
    AUTO_STREAM Stream *stream = from_sketch(row->sketch);
    const Graph *graph = stream_graph(stream, NULL, false);
    AUTO_STRLIST StrList excluded = {0};
    strlist_add(&excluded, str_or(row->excluded, ""));
    Hop hop = graph_next_hop(graph, 0, &(GraphClient){0.6, &excluded, row->max_version}, 0);
    assert_int_equal(hop.kind, row->kind);
    assert_int_equal(hop.to, graph_find(graph, row->to));
    assert_int_equal(hop.state.hold, row->hold);
    assert_string_equal(str_or(hop.state.reason, ""), str_or(row->reason, ""));
    if (row->kind == HOP_WAIT)
        assert_int_equal(hop.state.opens, row->opens);
}

static void an_edge_back_is_not_taken(void **state)
{
    (void)state;
    AUTO_STREAM Stream *stream = from_sketch((Sketch){.rules = RULE("addEdge", "from: C, to: A")});
    assert_string_equal(edges_of(stream->graphs, 1, 0), "[2,0]");
    assert_int_equal(graph_next_hop(stream->graphs, 2, &(GraphClient){0}, 0).kind, HOP_NONE);
}

static void nodes_carry_their_metadata(void **state)
{
    (void)state;
    AUTO_STREAM Stream *stream = from_sketch((Sketch){
        "aB", .updates = UPDATE(
                  "B", "barrier: {reason: ''}," DEADEND
                       "rollout: {start_epoch: 7, start_percentage: 3e-7, duration_minutes: 2}")});
    AUTO_JSON json_t *reply = graph_reply(stream_graph(stream, "arm", false), 0, 0);
    AUTO_FREE char *text = json_to_text(json_at(reply, "nodes"));
#define PAIR(key, value) "\"" FCOS_KEY(key) "\":\"" value "\""
    assert_string_equal(
        text,
        "[{\"metadata\":{" PAIR("releases.age_index", "1") "," PAIR("scheme", "checksum") "," PAIR("updates.barrier", "true") "," PAIR(
            "updates.barrier_reason",
            "generic") "," PAIR("updates.deadend",
                                "true") "," PAIR("updates.deadend_reason",
                                                 "d") "," PAIR("updates.duration_minutes",
                                                               "2") "," PAIR("updates.rollout",
                                                                             "true") "," PAIR("upda"
                                                                                              "tes."
                                                                                              "star"
                                                                                              "t_"
                                                                                              "epoc"
                                                                                              "h",
                                                                                              "7") "," PAIR("updates.start_value",
                                                                                                            "0.0000003") "},\"payload\":\"aB\",\"version\":\"B\"}]");
    assert_int_equal(stream_graph(stream, "arm", true)->node_count, 0);
    assert_null(stream_graph(stream, "riscv", false));
}

static bool read_reply(const char *text, Graph *out, Err *err)
{
    AUTO_JSON json_t *reply = json_parse(text, strlen(text), err);
    assert_non_null(reply);
    return graph_from_reply(reply, out, err);
}

static void a_reply_is_ranked_by_version_and_conditions_win(void **state)
{
    (void)state;
    Err err;
    AUTO_GRAPH Graph graph = {0};
    assert_true(read_reply("{\"nodes\":[{\"version\":\"4.10.0\"},{\"version\":\"4.2.0\"},{"
                           "\"version\":\"4.9.0\"},{\"version\":\"4.9.0-rc.1\"}],"
                           "\"edges\":[[1,0],[1,2],[1,3]],\"conditionalEdges\":[{\"edges\":[{"
                           "\"from\":\"4.2.0\",\"to\":\"4.10.0\"}]}]}",
                           &graph, &err));
    Hop hop = graph_next_hop(&graph, graph_find(&graph, "4.2.0"), &(GraphClient){0}, 0);
    assert_string_equal(graph.nodes[hop.to].version, "4.9.0");
}

static void a_bad_reply_is_refused(void **state)
{
    (void)state;
    static const char *const replies[] = {"{}", "{\"nodes\":[{}],\"edges\":[]}",
                                          "{\"nodes\":[{\"version\":\"1\"}],\"edges\":[[0,1]]}",
                                          "{\"nodes\":[{\"version\":\"1\"}],\"edges\":[[0,-1]]}"};
    for (size_t i = 0; i < COUNT(replies); i++) {
        Err err;
        AUTO_GRAPH Graph graph = {0};
        assert_false(read_reply(replies[i], &graph, &err));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_edge_back_is_not_taken),
        cmocka_unit_test(nodes_carry_their_metadata),
        cmocka_unit_test(a_reply_is_ranked_by_version_and_conditions_win),
        cmocka_unit_test(a_bad_reply_is_refused),
    };
    return RUN_TABLE(edge_cases, check_edges) + RUN_TABLE(hop_cases, check_hop) +
           cmocka_run_group_tests(tests, NULL, NULL);
}
