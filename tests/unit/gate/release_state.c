#include "api/names.h"
#include "gate/release/state.h"
#include "unit.h"

#define EARLIER "2027-01-01T00:00:00Z"
#define ASKED "2027-01-02T00:00:00Z"
#define LATER "2027-01-03T00:00:00Z"

static void annotate(json_t *release, const char *key, const char *value)
{
    json_set_text(json_ensure(release, "metadata.annotations"), key, value);
}

static void restart(ReleaseState *state, json_t *release)
{
    json_t *status = json_object();
    release_state_write(state, status);
    json_object_set_new(release, "status", status);
    release_state_read(state, release);
}

typedef enum { NOTHING, README, NEW_RENDER, NEW_REQUEST, SYNC_BEGINS } Since;

typedef struct {
    const char *name;
    const char *options_at, *only_revision;
    Since since;
    bool approved, override, mass_prune, rerender;
} RequestCase;

static const RequestCase requests[] = {
    {"a request brings its options", ASKED, NULL, NOTHING, true, true, true, true},
    {"not those of an earlier one", EARLIER, NULL, NOTHING, true, false, false, false},
    {"a mass prune may be for one revision", ASKED, "other", NOTHING, true, true, false, true},
    {"it outlasts a README commit", ASKED, "main", README, true, true, true, true},
    {"it allows nothing for another render", ASKED, NULL, NEW_RENDER, false, false, false, true},
    {"nor once a later request has come", ASKED, NULL, NEW_REQUEST, false, false, false, true},
    {"it ends when its sync begins", ASKED, NULL, SYNC_BEGINS, false, false, false, false},
};

static void check_request(void **row)
{
    const RequestCase *c = *row;
    AUTO_JSON json_t *release = json_object();
    annotate(release, ANNOTATION_SYNC_REQUESTED, ASKED);
    annotate(release, ANNOTATION_IGNORE_WINDOW, c->options_at);
    annotate(release, ANNOTATION_IGNORE_WINDOW_REASON, "an emergency");
    annotate(release, ANNOTATION_RERENDER_REQUESTED, c->options_at);
    annotate(release, ANNOTATION_MASS_PRUNE_REQUESTED, c->options_at);
    annotate(release, ANNOTATION_MASS_PRUNE_REVISION, c->only_revision);
    CLEANUP(release_state_clear) ReleaseState state = {0};
    Digest first = digest_of_text("1"), second = digest_of_text("2");
    candidate_offer(&state.candidate, &first, &first);
    sync_request_take(&state, sync_request_open(&state, release), &first);
    restart(&state, release);
    assert_null(sync_request_open(&state, release));
    if (c->since == README || c->since == NEW_RENDER)
        candidate_offer(&state.candidate, &second, c->since == README ? &first : &second);
    if (c->since == NEW_REQUEST)
        annotate(release, ANNOTATION_SYNC_REQUESTED, LATER);
    if (c->since == SYNC_BEGINS)
        sync_request_end(&state, ASKED);
    restart(&state, release);
    RequestOptions options = pending_request(&state, release, "main");
    assert_int_equal(options.approved, c->approved);
    assert_int_equal(options.override != NULL, c->override);
    assert_int_equal(options.allow_mass_prune, c->mass_prune);
    assert_int_equal(options.rerender, c->rerender);
}

typedef struct {
    const char *name, *sync_at;
    bool is_held, overrules_rollback, hurries_deletion;
} OrderCase;

/* The rollback, or the deletion, is of ASKED. */
static const OrderCase orders[] = {
    {"an earlier sync request has no say", EARLIER, true, false, false},
    {"a later one has", LATER, true, true, true},
    {"also if an outage kept the rollback from being taken up", LATER, false, true, true},
};

static void check_order(void **row)
{
    const OrderCase *c = *row;
    AUTO_JSON json_t *release =
        json_pack("{s:{s:s},s:{s:s*}}", "metadata", "deletionTimestamp", ASKED, "status",
                  "heldRollbackAt", c->is_held ? ASKED : NULL);
    annotate(release, ANNOTATION_SYNC_REQUESTED, c->sync_at);
    CLEANUP(release_state_clear) ReleaseState state = {0};
    assert_int_equal(rollback_is_overruled(release, ASKED), c->overrules_rollback);
    assert_int_equal(deletion_take_request(&state, release), c->hurries_deletion);
    json_set_text(json_at(release, "status"), "lastHandledSyncAt", c->sync_at);
    assert_int_equal(rollback_is_overruled(release, ASKED), c->overrules_rollback && c->is_held);
}

typedef struct {
    const char *name, *reason, *also;
    bool automatic, approved;
} UpgradeCase;

static const UpgradeCase upgrades[] = {
    {"the first release's wait for a window shows an approval", REASON_WAITING_FOR_WINDOW, "Ready",
     false, true},
    {"its wait for a person does not", REASON_WAITING_FOR_SYNC, "Ready", false, false},
    {"nor does an automatic Release's", REASON_WAITING_FOR_WINDOW, "Ready", true, false},
    {"nor a status of today", REASON_WAITING_FOR_WINDOW, "Reconciling", false, false},
};

static void check_upgrade(void **row)
{
    const UpgradeCase *c = *row;
    AUTO_JSON json_t *release = json_pack(
        "{s:{s:i},s:{s:{s:b}},s:{s:i,s:s,s:[{s:s,s:s},{s:s}]}}", "metadata", "generation", 1,
        "spec", "syncPolicy", "automatic", c->automatic, "status", "observedGeneration", 1,
        "revision", "main", "conditions", "type", "Applied", "reason", c->reason, "type", c->also);
    CLEANUP(release_state_clear) ReleaseState state = {0};
    release_state_read(&state, release);
    assert_string_equal(str_or(state.approved_revision, ""), c->approved ? "main" : "");
}

static void the_state_is_read_back_whole(void **unused UNUSED)
{
    AUTO_JSON json_t *release = json_object();
    Candidate candidate = {digest_of_text("1"),
                           digest_of_text("2"),
                           .approved = true,
                           .waiting_since = 3,
                           .admitted = true,
                           .verdict = MEMBER_FAILED,
                           .content = {true, digest_of_text("4"), digest_of_text("5")}};
    CLEANUP(release_state_clear)
    ReleaseState state = {xstrdup(ASKED),
                          xstrdup(LATER),
                          true,
                          .broken_by = xstrdup("abc"),
                          .candidate = candidate,
                          .membership = {MEMBER_RETRYING, 6, 7, 8}};
    restart(&state, release);
    assert_string_equal(state.sync_request, ASKED);
    assert_string_equal(state.rollback_request, LATER);
    assert_string_equal(state.broken_by, "abc");
    const Candidate *read = &state.candidate;
    assert_true(state.sync_pending && read->approved && read->admitted && read->content.known);
    assert_string_equal(read->inputs.hex, candidate.inputs.hex);
    assert_string_equal(read->render.hex, candidate.render.hex);
    assert_string_equal(read->content.objects.hex, candidate.content.objects.hex);
    assert_string_equal(read->content.chart.hex, candidate.content.chart.hex);
    assert_int_equal(read->waiting_since, 3);
    assert_int_equal(read->verdict, MEMBER_FAILED);
    assert_int_equal(state.membership.state, MEMBER_RETRYING);
    assert_int_equal(state.membership.healthy_since, 6);
    assert_int_equal(state.membership.soaked_at, 7);
    assert_int_equal(state.membership.sync, 8);
}

static void a_release_at_rest_stores_nothing(void **unused UNUSED)
{
    AUTO_JSON json_t *status = json_object();
    release_state_write(&(ReleaseState){.candidate = {{"i"}, {"r"}, .admitted = true}}, status);
    assert_int_equal(json_object_size(status), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_state_is_read_back_whole),
                                       cmocka_unit_test(a_release_at_rest_stores_nothing)};
    return RUN_TABLE(requests, check_request) + RUN_TABLE(orders, check_order) +
           RUN_TABLE(upgrades, check_upgrade) + cmocka_run_group_tests(tests, NULL, NULL);
}
