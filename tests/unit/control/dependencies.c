/* spec.dependsOn among the Releases of a controller that does not run. */
#include "control/release/dependencies.h"
#include "control/preview/idle_controller.h"
#include "gate/release/decide.h"
#include "manifest/yaml/yaml.h"
#include "unit.h"

/* given: {on, wave, cluster, branch, labels, allows, deployer, deleting, unready, elsewhere}. With
 * `elsewhere`, another replica has it Ready at that revision. */
static Release *add(Controller *controller, const char *key, const json_t *given)
{
    const char *slash = strchr(key, '/');
    AUTO_FREE char *namespace = slash ? xstrndup(key, (size_t)(slash - key)) : xstrdup("shop");
    AUTO_JSON json_t *object = json_pack(
        "{s:{s:s,s:s,s:s,s:s,s:i,s:O*,s:{s:O*},s:s*},"
        "s:{s:O*,s:O*,s:{s:s,s:s},s:{s:{s:O*}},s:{s:s,s:{s:s,s:{s:s}}}},"
        "s:{s:i,s:O*,s:[{s:s,s:s}]}}",
        "metadata", "namespace", namespace, "name", slash ? slash + 1 : key, "uid", key,
        "resourceVersion", "1", "generation", 1, "labels", json_at(given, "labels"), "annotations",
        "convoy.kumodo.io/release", json_at(given, "deployer"), "deletionTimestamp",
        json_at(given, "deleting") ? "2030-01-01T00:00:00Z" : NULL, "spec", "dependsOn",
        json_at(given, "on"), "allowedNamespaces", json_at(given, "allows"), "clusterRef",
        "namespace", "shop", "name", str_or(json_str(given, "cluster"), "local"), "syncPolicy",
        "waveStrategy", "wave", json_at(given, "wave"), "source", "type", "gitRepository",
        "gitRepository", "name", "git", "ref", "branch", str_or(json_str(given, "branch"), "main"),
        "status", "observedGeneration", 1, "appliedRevision", json_at(given, "elsewhere"),
        "conditions", "type", "Ready", "status", "True");
    Release *release = (Release *)reconciler_take(controller->releases, object);
    release->managed.foreign = json_at(given, "elsewhere");
    release->render.revision = xstrdup("main@2");
    release->summary.applied = !release->managed.foreign;
    release->summary.assessed = true;
    release->summary.healthy = !json_at(given, "unready");
    release->summary.trouble = xstrdup(json_str(given, "unready"));
    if (!json_at(given, "stale"))
        release_settle(release, release->freshness.changes);
    return release;
}

static Controller *controller_with(const json_t *releases, bool multi_tenant)
{
    Err err;
    Controller *controller = idle_controller_new(NULL, false, &err);
    controller->multi_tenant = multi_tenant;
    const char *key;
    const json_t *given;
    json_object_foreach ((json_t *)releases, key, given)
        add(controller, key, given);
    return controller;
}

/* Long after any deletion began. */
static Gate ask(const Release *release, Move move, char awaited[MESSAGE_SIZE])
{
    CLEANUP(dependency_view_clear) DependencyView view = {0};
    ReleaseFacts facts = {.move = move, .namespace = "shop"};
    dependencies_observe(release, &facts, &view);
    if (move == MOVE_DELETE)
        peers_observe(release, &facts);
    Decision decision = release_decide(&facts, HOUR);
    message_format(awaited, "%s", str_or(decision.awaited.key, ""));
    return decision.gate;
}

typedef struct {
    const char *name, *releases;
    const char *message, *awaited; /* of shop/a */
} Case;

#define ON(name) "\"on\": [{name: " name "}]"
#define ON_OTHER "\"on\": [{name: b, namespace: other}]"
#define ON_TIER "\"on\": [{selector: {matchLabels: {tier: db}}}]"

/* Those whose name speaks of a tenant run with --multi-tenant. */
static const Case cases[] = {
    {"a Ready dependency holds nothing", "{a: {" ON("b") "}, b: {}}", "", ""},
    {"its trouble is passed on", "{a: {" ON("b") "}, b: {unready: it crashes}}",
     "waits for Release shop/b to be Ready: it crashes", "shop/b"},
    {"one that has yet to render the commit does not count", "{a: {" ON("b") "}, b: {stale: 1}}",
     "has not been looked at", "shop/b"},
    {"nor does one that is being deleted", "{a: {" ON("b") "}, b: {deleting: 1}}",
     "is being deleted", "shop/b"},
    {"a missing one is named", "{a: {" ON("b") "}}",
     "spec.dependsOn names Release shop/b, which does not exist", ""},
    {"indirect ones count", "{a: {" ON("b") "}, b: {" ON("c") "}, c: {unready: it crashes}}",
     "shop/c, a dependency of shop/b, to be Ready", "shop/c"},
    {"also if they are missing", "{a: {" ON("b") "}, b: {" ON("c") "}}",
     "Release shop/b, which it depends on, names Release shop/c", "shop/b"},
    {"another shard is Ready for the same commit", "{a: {" ON("b") "}, b: {elsewhere: main@2}}", "",
     ""},
    {"not for an older one", "{a: {" ON("b") "}, b: {elsewhere: main@1}}",
     "it is at revision main@1, and not at main@2", "shop/b"},
    {"unless it follows another branch", "{a: {" ON("b") "}, b: {elsewhere: x@1, branch: x}}", "",
     ""},
    {"a cycle shows its path", "{a: {" ON("b") "}, b: {" ON("c") "}, c: {" ON("a") "}}",
     "each other: shop/a -> shop/b -> shop/c -> shop/a", ""},
    {"a Release that names itself is a cycle", "{a: {" ON("a") "}}", "shop/a -> shop/a", ""},
    {"a dependency in a higher wave is a cycle", "{a: {" ON("b") "}, b: {wave: 1}}",
     "shop/a -> shop/b -> shop/a (a lower cluster wave)", ""},
    {"but not on another Cluster", "{a: {" ON("b") "}, b: {wave: 1, cluster: far}}", "", ""},
    {"a cycle further on is not its own", "{a: {" ON("b") "}, b: {" ON("b") "}}", "", ""},
    {"a selector needs every match",
     "{a: {" ON_TIER "}, b: {labels: {tier: db}}, c: {labels: {tier: db}, unready: no way}}",
     "shop/c", "shop/c"},
    {"it leaves out other Clusters and the asker",
     "{a: {" ON_TIER ", labels: {tier: db}}, b: {labels: {tier: db}, cluster: far}}",
     "selects shop/* with the labels \"tier=db\", which no Release", ""},
    {"namespaces are open without tenants", "{a: {" ON_OTHER "}, other/b: {}}", "", ""},
    {"a tenant needs to be allowed", "{a: {" ON_OTHER "}, other/b: {}}",
     "other/b, which does not exist, or does not list namespace shop", ""},
    {"a tenant is told the same of a missing one", "{a: {" ON_OTHER "}}",
     "other/b, which does not exist, or does not list namespace shop", ""},
    {"a tenant that is allowed goes on", "{a: {" ON_OTHER "}, other/b: {allows: [shop]}}", "", ""},
    {"a tenant learns nothing of what is behind",
     "{a: {" ON_OTHER "}, other/b: {allows: ['*'], " ON("c") "}, other/c: {unready: private}}",
     "other/b to be Ready: its status, or that of its dependencies, says why", "other/b"},
    {"nor does a tenant learn what is missing there",
     "{a: {" ON_OTHER "}, other/b: {allows: ['*'], " ON("c") "}}",
     "other/b to be Ready: its status", "other/b"},

    {"a dependent is deleted first", "{a: {deleting: 1}, b: {" ON("a") ", deleting: 1}}",
     "deletion waits for Release shop/b", "shop/b"},
    {"one that stays holds no deletion", "{a: {deleting: 1}, b: {" ON("a") "}}", "", ""},
    {"nor does one that deployed it",
     "{a: {deleting: 1, deployer: shop/b}, b: {" ON("a") ", deleting: 1}}", "", ""},
    {"nor a tenant that is not allowed",
     "{a: {deleting: 1}, other/b: {\"on\": [{name: a, namespace: shop}], deleting: 1}}", "", ""},
};

static void check(void **state)
{
    const Case *c = *state;
    Err err;
    AUTO_JSON json_t *releases = yaml_read_one("case", c->releases, strlen(c->releases), &err);
    assert_non_null(releases);
    Controller *controller = controller_with(releases, str_contains(c->name, "a tenant"));
    const Release *asker = map_get(&controller->releases->objects, "shop/a");
    char awaited[MESSAGE_SIZE];
    Gate gate = ask(asker, asker->managed.deleting ? MOVE_DELETE : MOVE_SYNC, awaited);
    idle_controller_free(controller);
    assert_contains(gate.message, c->message);
    assert_int_equal(gate.answer == GATE_GO, !*c->message);
    assert_string_equal(awaited, c->awaited);
}

enum { RELEASES = 6, GRAPHS = 100 };

static json_t *random_deletion(uint64_t *seed)
{
    json_t *releases = json_object();
    for (int i = 0; i < RELEASES; i++) {
        json_t *on = json_array();
        for (uint64_t edges = random_below(seed, 3); edges > 0; edges--)
            json_array_append_new(
                on, json_pack("{s:o}", "name",
                              json_sprintf("%c", 'a' + (int)random_below(seed, RELEASES))));
        json_object_set_new(releases, (char[]){(char)('a' + i), 0},
                            json_pack("{s:o,s:i,s:i}", "on", on, "wave", (int)random_below(seed, 2),
                                      "deleting", 1));
    }
    return releases;
}

static void every_deletion_ends_whatever_the_cycles_and_waves(void **state UNUSED)
{
    uint64_t seed = 1;
    size_t waits = 0;
    for (int graph = 0; graph < GRAPHS; graph++) {
        AUTO_JSON json_t *releases = random_deletion(&seed);
        Controller *controller = controller_with(releases, false);
        size_t removed = 0;
        char awaited[MESSAGE_SIZE];
        for (int round = 0; round < RELEASES; round++)
            MAP_EACH (&controller->releases->objects, slot) {
                Release *release = slot->value;
                if (release->summary.removed)
                    continue;
                Gate gate = ask(release, MOVE_DELETE, awaited);
                waits += str_eq(gate.reason, REASON_WAITING_FOR_DEPENDENCY);
                removed += release->summary.removed = gate.answer == GATE_GO;
            }
        idle_controller_free(controller);
        assert_int_equal(removed, RELEASES);
    }
    assert_true(waits > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_deletion_ends_whatever_the_cycles_and_waves)};
    return RUN_TABLE(cases, check) + cmocka_run_group_tests(tests, NULL, NULL);
}
