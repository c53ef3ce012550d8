/* What must hold for any policy, tried on seeded random ones. */
#include "graph/streams.h"

#include "graph/model/hop.h"
#include "graph/model/wariness.h"

#include <inttypes.h>
#include <math.h>

enum { RELEASES = 10, POLICIES = 300, HORIZON = 400, IDS = 100000 };

/* A random stream, and what the test knows of it without asking the code under test. */
typedef struct {
    Stream *stream;
    bool barrier[RELEASES], firm[RELEASES];
    bool paused[RELEASES][HORIZON]; /* some edge into the release, in that second */
} Drawn;

static int below(uint64_t *seed, int bound)
{
    return (int)random_below(seed, (uint64_t)bound);
}

static void add_rollout(uint64_t *seed, Buf *rules)
{
    buf_addf(rules, ", start: %s", time_text(below(seed, 100) * SECOND).text);
    int curve = below(seed, 3), length = 1 + below(seed, 100), tenths = 1 + below(seed, 4);
    if (curve == 2)
        buf_addf(rules, ", steps: [{after: 0, fraction: 0.%d}, {after: %ds, fraction: 0.9}]",
                 tenths, length);
    else
        buf_addf(rules, ", duration: %ds, fraction: 0.%d, curve: %s", length, tenths,
                 curve ? "linear" : "exponential");
}

static void add_pause(uint64_t *seed, bool *paused, Buf *rules)
{
    int since = below(seed, 150), until = since + below(seed, 50);
    if (below(seed, 5))
        buf_addf(rules, ", since: %s, until: %s", time_text(since * SECOND).text,
                 time_text(until * SECOND).text);
    else
        since = 0, until = HORIZON;
    for (int second = since; second < until; second++)
        paused[second] = true;
}

static void add_rule(uint64_t *seed, Drawn *drawn, Buf *rules)
{
    RuleAction action = (RuleAction)below(seed, RULE_PAUSE + 3);
    action = action > RULE_PAUSE ? RULE_ROLLOUT : action;
    int to = 1 + below(seed, RELEASES - 1);
    bool on_release = action >= RULE_REMOVE_INCOMING && action <= RULE_DEADEND;
    buf_addf(rules, "- {action: %s, %s: %c", rule_action_name(action),
             on_release ? "version" : "to", 'A' + to);
    if (!on_release && (action == RULE_ADD_EDGE || below(seed, 3) == 0))
        buf_addf(rules, ", from: %c", 'A' + below(seed, to));
    if (action == RULE_BARRIER)
        drawn->barrier[to] = drawn->firm[to] = true;
    else if (action == RULE_THROTTLE)
        buf_addf(rules, ", fraction: 0.%d", below(seed, 10));
    else if (action == RULE_ROLLOUT)
        add_rollout(seed, rules);
    else if (action == RULE_PAUSE)
        add_pause(seed, drawn->paused[to], rules);
    buf_adds(rules, "}\n");
}

static void draw(uint64_t *seed, Drawn *drawn)
{
    *drawn = (Drawn){0};
    char index[RELEASES + 1] = "A";
    AUTO_BUF Buf updates = {0};
    AUTO_BUF Buf rules = {0};
    for (int i = 1; i < RELEASES; i++) {
        index[i] = (char)((below(seed, 6) ? 'A' : 'a') + i);
        drawn->barrier[i] = below(seed, 8) == 0;
        buf_addf(&updates, UPDATE("%c", "%s%s"), 'A' + i, drawn->barrier[i] ? BARRIER : "",
                 below(seed, 4) ? "" : "rollout: {start_epoch: 30, duration_minutes: 2}");
    }
    for (int count = below(seed, 14); count > 0; count--)
        add_rule(seed, drawn, &rules);
    drawn->stream = from_sketch((Sketch){index, buf_text(&updates), buf_text(&rules)});
}

/* check counts the cases in which the property was at stake. */
static void for_random_graphs(uint64_t seed,
                              size_t (*check)(const Drawn *, const Graph *, uint64_t *))
{
    size_t at_stake = 0;
    for (int i = 0; i < POLICIES; i++) {
        Drawn drawn;
        draw(&seed, &drawn);
        at_stake += check(&drawn, stream_graph(drawn.stream, i % 2 ? "arm" : "x86", false), &seed);
        stream_release(&drawn.stream);
    }
    assert_true(at_stake > POLICIES);
}

static double any_wariness(uint64_t *seed)
{
    return below(seed, 21) / 20.0;
}

/* Every path is made of edges, and none of them leads over a barrier. */
static size_t check_barriers(const Drawn *drawn, const Graph *graph, uint64_t *seed)
{
    (void)seed;
    size_t ahead = 0;
    for (size_t i = 0; i < graph->edge_count; i++) {
        int64_t from = graph->nodes[graph->edges[i].from].age,
                to = graph->nodes[graph->edges[i].to].age;
        for (int64_t age = from + 1; age < RELEASES; age++) {
            bool built =
                str_eq(graph->basearch, "x86") || drawn->stream->releases[age].payload_count == 2;
            if (drawn->barrier[age] && (built || drawn->firm[age])) {
                assert_true(to <= age);
                ahead++;
            }
        }
    }
    return ahead;
}

static void no_path_skips_a_barrier(void **state)
{
    (void)state;
    for_random_graphs(1, check_barriers);
}

static size_t check_offers(const Drawn *drawn, const Graph *graph, uint64_t *seed)
{
    size_t opened = 0;
    for (size_t i = 0; i < graph->edge_count; i++) {
        const GraphEdge *edge = &graph->edges[i];
        double wariness = any_wariness(seed);
        Epoch promised = graph_edge_state(graph, edge, wariness, 0).opens, first = NEVER;
        for (Epoch now = 0; now < HORIZON; now++) {
            bool open = wariness <= valve_level(&graph->valves[edge->valve], now);
            assert_true(open || first == NEVER || drawn->paused[graph->nodes[edge->to].age][now]);
            first = open ? MIN(first, now) : first;
        }
        assert_int_equal(promised, first);
        opened += first > 0 && first != NEVER;
    }
    return opened;
}

static void an_offer_comes_when_promised_and_stays_unless_paused(void **state)
{
    (void)state;
    for_random_graphs(2, check_offers);
}

static size_t check_bands(const Drawn *drawn, const Graph *graph, uint64_t *seed)
{
    (void)drawn;
    AUTO_JSON json_t *by_key = json_object();
    GraphBands bands = {0};
    for (int i = 0; i < 8; i++) {
        double wariness = any_wariness(seed);
        graph_bands_at(graph, below(seed, 200), &bands);
        size_t band = graph_band_of(&bands, wariness);
        AUTO_BUF Buf key = {0};
        graph_band_key(&bands, band, &key);
        if (!json_object_get(by_key, buf_text(&key)))
            json_object_set_new(by_key, buf_text(&key),
                                json_string(edges_of(graph, bands.tops[band], bands.now)));
        assert_string_equal(edges_of(graph, wariness, bands.now),
                            json_string_value(json_object_get(by_key, buf_text(&key))));
    }
    graph_bands_free(&bands);
    return json_object_size(by_key) - 1;
}

static void a_prebuilt_reply_is_the_clients_own(void **state)
{
    (void)state;
    for_random_graphs(3, check_bands);
}

static size_t check_remote_choice(const Drawn *drawn, const Graph *graph, uint64_t *seed)
{
    (void)drawn;
    GraphClient client = {.wariness = any_wariness(seed)};
    Epoch now = below(seed, 200);
    AUTO_JSON json_t *reply = graph_reply(graph, client.wariness, now);
    AUTO_GRAPH Graph remote = {0};
    Err err;
    assert_true(graph_from_reply(reply, &remote, &err));
    size_t moved = 0;
    for (size_t i = 0; i < graph->node_count; i++) {
        Hop own = graph_next_hop(graph, i, &client, now),
            other = graph_next_hop(&remote, i, &client, now);
        assert_int_equal(own.kind == HOP_GO ? own.to : NO_NODE, other.to);
        moved += own.kind == HOP_GO;
    }
    return moved;
}

static void a_servers_client_chooses_as_a_folders_does(void **state)
{
    (void)state;
    for_random_graphs(4, check_remote_choice);
}

#define ROLLOUT(fields) RULE("rollout", "to: B, start: 1970-01-01T00:00:00Z, " fields)

/* The share that is due at 0, 1, 2, 3 and 4 hours. */
static const struct CurveCase {
    const char *name, *rules;
    double shares[5];
} curves[] = {
    {"linear", ROLLOUT("duration: 4h"), {0, 0.25, 0.5, 0.75, 1}},
    {"exponential",
     ROLLOUT("duration: 4h, curve: exponential"),
     {0.01, 0.031623, 0.1, 0.316228, 1}},
    {"stepped",
     ROLLOUT("steps: [{after: 1h, fraction: 0.05}, {after: 3h, fraction: 0.6}]"),
     {0, 0.05, 0.05, 0.6, 0.6}},
    {"paused and resumed",
     ROLLOUT("duration: 4h")
         RULE("pause", "to: B, since: 1970-01-01T02:00:00Z, until: 1970-01-01T03:00:00Z"),
     {0, 0.25, 0, 0.5, 0.75}},
};

static void check_curve(void **state)
{
    const struct CurveCase *row = *state;
    AUTO_STREAM Stream *stream = from_sketch((Sketch){.index = "AB", .rules = row->rules});
    const Valve *valve = &stream->graphs->valves[stream->graphs->edges->valve];
    int offered[COUNT(row->shares)] = {0};
    uint64_t seed = 5;
    for (int i = 0; i < IDS; i++) {
        /* Half look like machine ids, and half like names that count up. */
        char id[40];
        uint64_t number = random_below(&seed, UINT64_MAX);
        if (i % 2)
            snprintf(id, sizeof id, "%016" PRIx64 "%016" PRIx64, number, ~number);
        else
            snprintf(id, sizeof id, "cluster-%d", i);
        double wariness = wariness_of_id(id, strlen(id));
        for (size_t hour = 0; hour < COUNT(offered); hour++)
            offered[hour] += wariness <= valve_level(valve, (Epoch)hour * 3600);
    }
    for (size_t hour = 0; hour < COUNT(offered); hour++) {
        double share = row->shares[hour], deviation = sqrt(IDS * share * (1 - share));
        if (fabs(offered[hour] - IDS * share) > 4 * deviation)
            fail_msg("%d of %d ids after %zu hours, where %g are due", offered[hour], IDS, hour,
                     IDS * share);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_path_skips_a_barrier),
        cmocka_unit_test(an_offer_comes_when_promised_and_stays_unless_paused),
        cmocka_unit_test(a_prebuilt_reply_is_the_clients_own),
        cmocka_unit_test(a_servers_client_chooses_as_a_folders_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + RUN_TABLE(curves, check_curve);
}
