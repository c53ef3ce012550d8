#include "gate/release/state.h"
#include "unit.h"

enum { NOW = 1000, SOAK = 100 };

/* What is so of the Release's newest render. */
enum {
    ADMITTED = 1 << 0,
    RAN = 1 << 1,   /* the inventory's last sync is of it */
    AGAIN = 1 << 2, /* and another has been asked for */
    APPLIED = 1 << 3,
    HEALTHY = 1 << 4,
    UNHEALTHY = 1 << 5,
    SYNC_FAILED = 1 << 6,
    PINNED = 1 << 7,
    SOAKING = 1 << 8,
    UNPUBLISHED = 1 << 9, /* that sync is not in the status */
    REPLACED = 1 << 10,
};

typedef struct {
    const char *name;
    MemberState verdict;
    int given;
    const char *reason; /* NULL for Go */
    MemberState counts_as;
} MemberCase;

static const MemberCase members[] = {
    {"it has not begun", 0, 0, REASON_WAITING_FOR_STAGE, MEMBER_PENDING},
    {"it syncs until it is healthy", 0, RAN | APPLIED, NULL, MEMBER_SYNCING},
    {"health ends a failure", MEMBER_FAILED, RAN | APPLIED | HEALTHY, NULL, MEMBER_HEALTHY},
    {"degraded is failed", 0, RAN | APPLIED | UNHEALTHY, NULL, MEMBER_FAILED},
    {"also while a repair waits", 0, RAN | APPLIED | UNHEALTHY, REASON_PAUSED, MEMBER_FAILED},
    {"a pause that holds its rollback hides no failure", 0, RAN | SYNC_FAILED, REASON_PAUSED,
     MEMBER_FAILED},
    {"a failed render is a failure", 0, 0, REASON_RENDER_FAILED, MEMBER_FAILED},
    {"so is a rollback", 0, 0, REASON_ROLLING_BACK, MEMBER_FAILED},
    {"a window that is too short is none", 0, 0, REASON_WINDOW_TOO_SHORT, MEMBER_PENDING},
    {"nor is a source that is down", 0, 0, REASON_SOURCE_FAILED, MEMBER_PENDING},
    {"which ends none either", MEMBER_FAILED, 0, REASON_SOURCE_FAILED, MEMBER_FAILED},
    {"a retry still counts as a failure", MEMBER_FAILED, RAN, REASON_APPLYING, MEMBER_RETRYING},
    {"a failure stands while its Fleet looks at the others", MEMBER_FAILED, ADMITTED,
     REASON_WAITING_FOR_STAGE, MEMBER_FAILED},
    {"two failures do not hold each other", MEMBER_FAILED, ADMITTED, REASON_ROLLOUT_HALTED,
     MEMBER_PENDING},
    {"a request that waits does not free its slot", 0, RAN | AGAIN, REASON_PAUSED, MEMBER_SYNCING},
    {"a pin takes it out", MEMBER_FAILED, PINNED, NULL, MEMBER_SKIPPED},
    {"an outage skips one that was not involved", 0, 0, REASON_WAITING_FOR_CLUSTER, MEMBER_SKIPPED},
    {"not one that failed", MEMBER_FAILED, 0, REASON_WAITING_FOR_CLUSTER, MEMBER_FAILED},
    {"not one that was soaking", 0, SOAKING, REASON_WAITING_FOR_CLUSTER, MEMBER_SYNCING},
    {"unless its content has changed", MEMBER_FAILED, REPLACED, REASON_WAITING_FOR_CLUSTER,
     MEMBER_SKIPPED},
    {"the inventory tells of a sync that the status missed", 0, RAN | UNPUBLISHED,
     REASON_WAITING_FOR_CLUSTER, MEMBER_SYNCING},
    {"which ends no failure", MEMBER_FAILED, RAN | UNPUBLISHED, REASON_WAITING_FOR_CLUSTER,
     MEMBER_FAILED},
};

static void check_member(void **state)
{
    const MemberCase *c = *state;
    Gate gate = gate_go();
    if (c->reason)
        gate = reason_find(c->reason)->state == STATE_STOPPED && c->reason != REASON_ROLLOUT_HALTED
                   ? gate_stop(c->reason, "it stops")
                   : gate_wait(c->reason, NEVER, "it waits");
    ReleaseState release = {
        .candidate = {.render = {"new"},
                      .admitted = c->given & ADMITTED,
                      .verdict = c->verdict,
                      .replaced = c->given & REPLACED},
        .membership = {.soaked_at = c->given & SOAKING ? NOW + 1 : 0, .sync = 1}};
    member_decide(&release,
                  &(MemberFacts){.gate = &gate,
                                 .in_fleet = true,
                                 .pinned = c->given & PINNED,
                                 .deployed = true,
                                 .has_begun = (c->given & (RAN | AGAIN)) == RAN,
                                 .assessed = true,
                                 .healthy = c->given & HEALTHY,
                                 .unhealthy = c->given & UNHEALTHY,
                                 .soak = SOAK,
                                 .sync = c->given & UNPUBLISHED ? 2 : 1,
                                 .render = c->given & RAN ? (Digest){"new"} : (Digest){"old"},
                                 .sync_failed = c->given & SYNC_FAILED,
                                 .applied_at = c->given & APPLIED ? 1 : 0,
                                 .healthy_at = c->given & HEALTHY ? 2 : 0},
                  NOW);
    assert_string_equal(member_state_name(release.membership.state),
                        member_state_name(c->counts_as));
    assert_int_equal(release.membership.soaked_at, c->given & HEALTHY ? NOW + SOAK : 0);
    assert_int_equal(release.candidate.admitted, (c->given & (ADMITTED | RAN)) != 0);
}

typedef struct {
    const char *name;
    Fingerprint failed, fresh;
    bool replaced;
} CompareCase;

static const CompareCase comparisons[] = {
    {"a README commit leaves the objects", {true, {"a"}, {""}}, {true, {"a"}, {""}}, false},
    {"other objects are other content", {true, {"a"}, {""}}, {true, {"b"}, {""}}, true},
    {"a chart's random values are not", {true, {"a"}, {"c"}}, {true, {"b"}, {"c"}}, false},
    {"nor is a chart's README", {true, {"a"}, {"c"}}, {true, {"a"}, {"d"}}, false},
    {"a render that fails is no fix", {true, {"a"}, {"c"}}, {true, {""}, {"d"}}, false},
    {"not even of a chart that never rendered", {true, {""}, {"c"}}, {true, {""}, {"d"}}, false},
    {"a broken render is mended", {true, {""}, {""}}, {true, {"a"}, {""}}, true},
    {"the first fingerprint is of what failed", {false, {""}, {""}}, {true, {"a"}, {""}}, false},
};

static void check_comparison(void **state)
{
    const CompareCase *c = *state;
    ReleaseState release = {.candidate = {.verdict = MEMBER_FAILED, .content = c->failed},
                            .membership.state = MEMBER_SKIPPED};
    member_compare(&release, &c->fresh);
    assert_int_equal(release.candidate.replaced, c->replaced);
    assert_int_equal(member_doubt(&release), c->replaced);
    assert_int_equal(release.membership.state, c->replaced ? MEMBER_FAILED : MEMBER_SKIPPED);
}

typedef struct {
    const char *name;
    bool admitted;
    Digest inputs, render; /* it failed with "i" and "r" */
    bool stands;
} OfferCase;

static const OfferCase offers[] = {
    {"a failure outlasts a README commit", true, {"j"}, {"r"}, true},
    {"and a chart's random values", true, {"i"}, {"s"}, true},
    {"not another render", true, {"j"}, {"s"}, false},
    {"a failure to render ends when it renders", false, {"i"}, {"r"}, false},
    {"and no sooner", false, {"i"}, {""}, true},
};

static void check_offer(void **state)
{
    const OfferCase *c = *state;
    ReleaseState release = {
        .candidate = {{"i"}, {"r"}, .admitted = c->admitted, .verdict = MEMBER_FAILED}};
    candidate_offer(&release.candidate, &c->inputs, &c->render);
    assert_int_equal(release.candidate.verdict, c->stands ? MEMBER_FAILED : MEMBER_UNKNOWN);
    assert_int_equal(member_tries_again(&release), c->stands && c->admitted);
}

int main(void)
{
    return RUN_TABLE(members, check_member) + RUN_TABLE(comparisons, check_comparison) +
           RUN_TABLE(offers, check_offer);
}
