/* A Fleet counts only the members that have changed. That must agree with counting all. */
#include "control/fleet/fleet.h"
#include "control/preview/idle_controller.h"
#include "unit.h"

enum { CLUSTERS = 40, CANARIES = 4, CHANGES = 2000 };

static Managed *take(Reconciler *kind, const char *name, json_t *owned)
{
    AUTO_JSON json_t *object = owned;
    json_object_update_new(json_ensure(object, "metadata"),
                           json_pack("{s:s,s:s,s:s,s:s,s:i}", "namespace", "shop", "name", name,
                                     "uid", name, "resourceVersion", "1", "generation", 1));
    return reconciler_take(kind, object);
}

static Fleet *make_fleet(Controller *controller)
{
    for (int i = 0; i < CLUSTERS; i++) {
        AUTO_FREE char *name = xasprintf("c%d", i);
        take(controller->clusters, name,
             json_pack("{s:{s:{s:s}}}", "metadata", "labels", "tier", i < CANARIES ? "a" : "b"));
    }
    take(controller->templates, "app", json_pack("{s:{}}", "spec"));
    AUTO_JSON json_t *object = json_loads(
        "{\"apiVersion\":\"core.convoy.kumodo.io/v1alpha1\",\"spec\":{\"clusterSelector\":{},"
        "\"templateSelector\":{},\"rollout\":{\"strategy\":\"staged\",\"stages\":[{\"name\":"
        "\"canary\",\"clusterSelector\":{\"matchLabels\":{\"tier\":\"a\"}}}]}}}",
        0, NULL);
    Fleet *fleet = (Fleet *)take(controller->fleets, "f", json_incref(object));
    Err err;
    fleet_plan_make(controller, object, NULL, &fleet->plan, &err);
    MAP_EACH (&fleet->plan.members, slot)
        take(controller->releases, strchr(slot->key, '/') + 1,
             fleet_release_object(controller, object, slot->value, &err));
    return fleet;
}

static void change_a_member(const Fleet *fleet, uint64_t *seed)
{
    Release *release =
        member_release(fleet, &fleet->plan.lineups->members[random_below(seed, CLUSTERS)]);
    if (random_below(seed, 4) == 0) {
        release_note_change(release);
        return;
    }
    release->fleet_generation = release->spec.generation;
    release->summary.applied = true;
    release->summary.membership =
        (Membership){.state = (MemberState)random_below(seed, MEMBER_STATES),
                     .healthy_since = (Millis)random_below(seed, 1000)};
    release_settle(release, release->freshness.changes);
}

typedef struct {
    size_t compared, miscounted, soaks_cut_short, healthy;
} Findings;

static void compare_with_all(const Fleet *fleet, Findings *findings)
{
    Lineup *lineup = fleet->plan.lineups;
    Stage all[2] = {0};
    for (size_t i = 0; i < lineup->member_count; i++) {
        const Member *member = &lineup->members[i];
        stage_count(&all[member->stage], member_state(fleet, member),
                    member_healthy_since(fleet, member));
    }
    const Stage *kept = lineup_rollout(fleet, lineup).stages;
    for (size_t i = 0; i < COUNT(all); i++) {
        findings->miscounted += memcmp(kept[i].members, all[i].members, sizeof all->members) != 0;
        findings->soaks_cut_short += kept[i].healthy_since < all[i].healthy_since;
        findings->healthy += all[i].members[MEMBER_HEALTHY];
    }
    findings->compared++;
}

static void play(void *findings)
{
    Err err;
    Controller *controller = idle_controller_new(NULL, false, &err);
    Fleet *fleet = make_fleet(controller);
    uint64_t seed = 1;
    for (int i = 0; i < CHANGES; i++) {
        change_a_member(fleet, &seed);
        if (random_below(&seed, 100) == 0)
            fleet_recount(fleet);
        if (random_below(&seed, 3) == 0)
            compare_with_all(fleet, findings);
    }
    idle_controller_free(controller);
}

static void counts_follow_any_order_of_changes(void **state)
{
    (void)state;
    Findings findings = {0};
    task_main(play, &findings);
    assert_true(findings.compared > 0 && findings.healthy > 0);
    assert_int_equal(findings.miscounted, 0);
    assert_int_equal(findings.soaks_cut_short, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(counts_follow_any_order_of_changes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
