#include "unit.h"

#include "nodes/cycle/decide.h"
#include "nodes/cycle/marks.h"
#include "nodes/cycle/surplus.h"
#include "nodes/spec.h"

/* With ' for ". NULL gives NULL. */
static json_t *parsed(const char *text)
{
    AUTO_FREE char *copy = xstrdup(text);
    for (char *at = copy; at && *at; at++)
        *at = (char)(*at == '\'' ? '"' : *at);
    json_t *value = copy ? json_loads(copy, 0, NULL) : NULL;
    assert_true(value || !text);
    return value;
}

/* Each letter is a node whose machine has the same name. a and b are listed, and being replaced; c
 * is listed for later; k is to be kept; the rest are new, and w weighs as much as two. */
typedef struct {
    const char *name;
    const char *ready, *unready, *members, *starting;
    size_t wanted;
    const char *waits_for; /* NULL for Go */
} ScaleUp;

static ScaleUp scale_ups[] = {
    {"one new node for each old one", "abckxy", "", "ckxy", "", 2, NULL},
    {"one does not do for two", "abckx", "", "ckx", "", 2, "1 of 2"},
    {"one that is not Ready does not count", "abckx", "y", "ckxy", "", 2, "1 of 2"},
    {"nor does one of another group", "abckxy", "", "ckx", "", 2, "1 of 2"},
    {"the old must have left", "abckxy", "", "ackxy", "", 2, "node a has yet to leave"},
    {"old nodes may vanish", "ckxy", "", "ckxy", "", 2, NULL},
    {"a kept node must be Ready", "abcxy", "k", "ckxy", "", 2, "node k is not Ready"},
    {"one that goes anyway need not be", "abkxy", "c", "ckxy", "", 2, NULL},
    {"every member needs a node", "abckxy", "", "ckxyz", "", 2, "machine z"},
    {"and must be in service", "abckxy", "", "ckxy", "y", 2, "is Pending"},
    {"a group replaced them earlier", "abckxy", "", "ckxy", "", 0, NULL},
    {"or only some of them", "abckx", "", "ckx", "", 0, "3 of its 4"},
    {"or both with a larger one", "abckw", "", "ckw", "", 0, NULL},
};

static json_t *summary_named(char letter, bool ready)
{
    char name[] = {letter, 0};
    return json_pack("{sssssssssb}", "name", name, "providerId", name, "nodeGroupName", "g",
                     "created", letter > 'k' ? "after" : "", "ready", ready);
}

static json_t *entries_of(const char *letters)
{
    json_t *entries = json_array();
    for (; *letters; letters++)
        json_array_append_new(entries, summary_named(*letters, true));
    return entries;
}

static void add_nodes(json_t *nodes, const char *letters, bool ready)
{
    for (; *letters; letters++)
        json_object_set_new(nodes, (char[]){*letters, 0}, summary_named(*letters, ready));
}

static json_t *status_of(const char *listed, const char *current, const char *available)
{
    return json_pack("{s:o,s:o,s:o}", "nodesToTerminate", entries_of(listed), "currentNodes",
                     entries_of(current), "nodesAvailable", entries_of(available));
}

typedef struct {
    char ids[8][2];
    CloudInstance members[8];
} Letters;

static CloudGroup group_of(Letters *storage, const char *members, const char *starting,
                           int64_t desired)
{
    static char pending[] = "Pending", name[] = "g";
    *storage = (Letters){0};
    CloudGroup group = {.name = name, .desired = desired, .instances = storage->members};
    for (const char *letter = members; *letter; letter++, group.count++) {
        storage->ids[group.count][0] = *letter;
        int64_t weight = *letter == 'w' ? 2 : 1;
        group.capacity += weight;
        storage->members[group.count] = (CloudInstance){
            storage->ids[group.count], pending,
            strchr(starting, *letter) ? MACHINE_STARTING : MACHINE_IN_SERVICE, .weight = weight};
    }
    return group;
}

static void check_scale_up(void **state)
{
    const ScaleUp *row = *state;
    AUTO_JSON json_t *status = status_of("abc", "ab", "c");
    AUTO_JSON json_t *before = json_object(), *nodes = json_object();
    add_nodes(before, "abck", true);
    nodes_note_present(status, before);
    add_nodes(nodes, row->ready, true);
    add_nodes(nodes, row->unready, false);
    Letters letters;
    CloudGroup group = group_of(&letters, row->members, row->starting, 4);
    Gate gate = replacements_ready(status, nodes, &(CloudGroups){&group, 1}, row->wanted);
    assert_int_equal(gate.answer, row->waits_for ? GATE_WAIT : GATE_GO);
    if (row->waits_for)
        assert_contains(gate.message, row->waits_for);
    else
        assert_int_equal(replacements_ready(status, nodes, NULL, row->wanted).answer, GATE_GO);
}

/* The group had four, and a and b are being drained. */
static const struct Capacity {
    const char *name, *ready, *unready, *members, *starting;
    int64_t desired;
    GateAnswer answer;
} capacities[] = {
    {"all are there", "abckxy", "", "ckxy", "", 4, GATE_GO},
    {"a replacement is no longer Ready", "abckx", "y", "ckxy", "", 4, GATE_WAIT},
    {"it is gone, and its Node has yet to notice", "abckxy", "", "ckx", "", 4, GATE_WAIT},
    {"the next one is starting", "abckx", "", "ckxz", "z", 4, GATE_WAIT},
    {"a kept node has failed", "abcxy", "k", "ckxy", "", 4, GATE_WAIT},
    {"one that goes anyway counts as it is", "abkxy", "c", "ckxy", "", 4, GATE_GO},
    {"an autoscaler has shrunk the group", "abckx", "", "ckx", "", 3, GATE_GO},
    {"its growth is not waited for", "abckxy", "", "ckxyz", "z", 5, GATE_GO},
    {"weights count", "abckw", "", "ckw", "", 4, GATE_GO},
};

static void check_capacity(void **state)
{
    const struct Capacity *row = *state;
    AUTO_JSON json_t *request = json_pack("{so}", "status", status_of("abc", "", "c"));
    AUTO_JSON json_t *nodes = json_object(), *leaving = entries_of("ab");
    add_nodes(nodes, row->ready, true);
    add_nodes(nodes, row->unready, false);
    Letters letters;
    CloudGroup group = group_of(&letters, row->members, row->starting, row->desired);
    assert_int_equal(capacity_gate(request, leaving, nodes, &group, 4).answer, row->answer);
}

/* The group had a, b and k, and the request failed with a and b taken. */
static const struct Surplus {
    const char *name, *members, *returned, *withdrawn;
    int64_t desired, count;
} surpluses[] = {
    {"nothing was detached", "abk", "", "", 3, 0},
    {"both have returned", "abkxy", "ab", "", 5, 2},
    {"their replacements have yet to be launched", "abk", "ab", "", 5, 2},
    {"one was replaced for good", "bkxy", "b", "", 4, 1},
    {"a spare has gone", "abky", "ab", "x", 4, 1},
    {"both have", "abk", "ab", "xy", 3, 0},
    {"an autoscaler took one", "abky", "ab", "", 4, 1},
    {"what an autoscaler added stays", "abkxyz", "ab", "", 6, 2},
    {"also after the spares have gone", "abkz", "ab", "xy", 4, 0},
};

static void check_surplus(void **state)
{
    const struct Surplus *row = *state;
    AUTO_JSON json_t *status = status_of("ab", "ab", ""), *nodes = json_object();
    AUTO_JSON json_t *stored = json_pack("{soso}", "returned", entries_of(row->returned), "spares",
                                         entries_of(row->withdrawn));
    size_t i;
    json_t *spare;
    json_array_foreach (json_at(stored, "spares"), i, spare)
        json_object_set_new(spare, "withdrawn", json_true());
    add_nodes(nodes, row->members, true);
    Letters letters;
    CloudGroup group = group_of(&letters, row->members, "", row->desired);
    SurplusFacts facts = {status, stored, "after", nodes, &group, &(StrList){0}};
    assert_int_equal(surplus_count(&facts), row->count);
}

typedef enum { GONE, OUTSIDE, MOVING, IN_SERVICE } Machine;

typedef struct {
    const char *name;
    Machine machine;
    const char *summary;
    NodeFate fate;
    Remedy remedy;
} Standing;

static Standing standings[] = {
    {"a member", IN_SERVICE, "{'ready':true}", FATE_REPLACE, REMEDY_RELEASE},
    {"a member that is not Ready", IN_SERVICE, "{}", FATE_REPLACE, REMEDY_RELEASE},
    {"a member without a Node", IN_SERVICE, NULL, FATE_REPLACE, REMEDY_RELEASE},
    {"half detached", MOVING, "{'detachedFrom':'g'}", FATE_UNCLEAR, REMEDY_WAIT},
    {"detached by a cycle", OUTSIDE, "{'detachedFrom':'g'}", FATE_RETIRE, REMEDY_ATTACH},
    {"detached by a person", OUTSIDE, "{'ready':true}", FATE_UNCLEAR, REMEDY_ATTACH},
    {"its Node is being deleted", OUTSIDE, "{'deleting':true}", FATE_UNCLEAR, REMEDY_TERMINATE},
    {"its Node is gone", OUTSIDE, NULL, FATE_UNCLEAR, REMEDY_TERMINATE},
    {"only the Node is left", GONE, "{}", FATE_RETIRE, REMEDY_REMOVE},
    {"a Ready Node is never just deleted", GONE, "{'ready':true}", FATE_RETIRE, REMEDY_WAIT},
    {"nothing is left", GONE, NULL, FATE_DROP, REMEDY_RELEASE},
};

static void check_standing(void **state)
{
    const Standing *row = *state;
    AUTO_JSON json_t *summary = parsed(row->summary);
    CloudInstance instance = {.stage = row->machine == IN_SERVICE ? MACHINE_IN_SERVICE
                                                                  : MACHINE_LEAVING};
    const CloudInstance *member = row->machine >= MOVING ? &instance : NULL;
    assert_int_equal(node_fate(member, row->machine != GONE, summary), row->fate);
    assert_int_equal(node_remedy(member, row->machine != GONE, summary), row->remedy);
}

typedef struct {
    const char *name;
    NodePatchFn *patch;
    const char *argument, *metadata, *wanted;
} Mark;

#define DISABLED "'" ANNOTATION_SCALE_DOWN_DISABLED "':"
#define MANAGED "'" ANNOTATION_PROTECTION_MANAGED "':"
#define OWNER "'" ANNOTATION_PROTECTED_BY "':"
#define PROTECTED "{'annotations':{" DISABLED "'true'," MANAGED "'true'," OWNER "'new'}}"
#define LIFTED "{'annotations':{" DISABLED "null," MANAGED "null," OWNER "null}}"
#define FROM_G "'annotations':{'" ANNOTATION_NODE_GROUP "':'g'}"
#define DETACHED "{'finalizers':['x','" CYCLE_NODE_FINALIZER "']," FROM_G "}"

static Mark marks[] = {
    {"protection and its owner are one patch", mark_protected, "new", "{}", PROTECTED},
    {"a person's word stands", mark_protected, "new", "{'annotations':{" DISABLED "'false'}}",
     NULL},
    {"its owner lifts it", mark_unprotected, "new", PROTECTED, LIFTED},
    {"an older request does not", mark_unprotected, "old", PROTECTED, NULL},
    {"Cyclops's has no owner", mark_unprotected, "new",
     "{'annotations':{" DISABLED "'true'," MANAGED "'true'}}", LIFTED},
    {"a person's is not lifted", mark_unprotected, NULL, "{'annotations':{" DISABLED "'true'}}",
     NULL},
    {"other finalizers stay", mark_detached, "g", "{'finalizers':['x']}", DETACHED},
    {"marking is repeatable", mark_detached, "g", DETACHED, NULL},
    {"a Node that is going takes no finalizer", mark_detached, "g",
     "{'finalizers':['x'],'deletionTimestamp':'t'}", "{'finalizers':['x']," FROM_G "}"},
    {"release leaves no trace", mark_released, NULL, DETACHED,
     "{'finalizers':['x'],'annotations':{'" ANNOTATION_NODE_GROUP
     "':null},'labels':{'" LABEL_TERMINATE "':null}}"},
    {"and is repeatable", mark_released, NULL, "{'finalizers':['x']}", NULL},
};

static void check_mark(void **state)
{
    const Mark *row = *state;
    AUTO_JSON json_t *node = json_pack("{s:o}", "metadata", parsed(row->metadata));
    AUTO_JSON json_t *patch = row->patch(node, row->argument), *wanted = parsed(row->wanted);
    assert_true(wanted ? json_equal(json_at(patch, "metadata"), wanted) : !patch);
}

static void healing_covers_all_but_the_untouched(void **state)
{
    (void)state;
    AUTO_JSON json_t *status = status_of("abcd", "bz", "cd"), *wanted = entries_of("bza");
    AUTO_JSON json_t *touched = nodes_touched(status);
    assert_true(json_equal(touched, wanted));
}

static void any_order_of_drains_ends_within_the_concurrency(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 1000; round++) {
        size_t concurrency = 1 + random_below(&seed, 9), available = random_below(&seed, 40);
        for (size_t running = 0, all = available; available + running > 0;) {
            if (batch_is_due((int64_t)concurrency, running, all - available, available)) {
                size_t taken = MIN(concurrency - running, available);
                assert_true(taken > 0 && 2 * running <= concurrency);
                assert_true(running == 0 || all - available > concurrency);
                running += taken;
                available -= taken;
            } else {
                assert_true(running > 0);
                running -= 1 + random_below(&seed, running);
            }
        }
    }
}

static void a_period_is_never_cut_short(void **state)
{
    (void)state;
    assert_true(deadline_after(time_text(5999).text, MINUTE) >= 5999 + MINUTE);
    assert_true(deadline_after(NULL, MINUTE) == NEVER);
    assert_true(deadline_after(time_text(5999).text, NEVER) == NEVER);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(healing_covers_all_but_the_untouched),
        cmocka_unit_test(any_order_of_drains_ends_within_the_concurrency),
        cmocka_unit_test(a_period_is_never_cut_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + RUN_TABLE(scale_ups, check_scale_up) +
           RUN_TABLE(capacities, check_capacity) + RUN_TABLE(surpluses, check_surplus) +
           RUN_TABLE(standings, check_standing) + RUN_TABLE(marks, check_mark);
}
