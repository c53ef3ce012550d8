#include "nodes/provider/provider.h"
#include "nodes/spec.h"
#include "nodes/target/decide.h"
#include "nodes/yaml.h"

/* An image is a digit. */
#define UPGRADE(from, to) "{previous: {g: {image: '" from "'}}, target: {image: '" to "'}}"
#define BACK(from, to)                                                                             \
    "{previous: {g: {image: '" from "'}}, target: {image: '" to "'}, goingBack: true}"
#define REQUEST(image, phase, more)                                                                \
    "{metadata: {name: r, annotations: {" ANNOTATION_TARGET_IMAGE ": '" image "', " more "}}, "    \
    "status: {phase: " phase ", nodesToTerminate: [a, b]}},"
#define UNFIT ANNOTATION_CYCLE_STATE ": '{\"format\":1,\"unfit\":true}'"
#define ROLLBACK ANNOTATION_ROLLBACK ": 'true'"

/* `images` is that of the group, and then those of its members a and b. */
static const struct Case {
    const char *name, *target, *images, *upgrade, *requests;
    bool closed;
    const char *want;
} cases[] = {
    {"reached", "1", "111", NULL, "", true, "report "},
    {"no target", NULL, "123", NULL, "", false, "report "},
    {"the gates come first", "2", "111", NULL, "", true, "report Paused"},
    {"then the way back is stored", "2", "111", NULL, "", false, "store 2 from 1"},
    {"the provider is changed", "2", "111", UPGRADE("1", "2"), "", false, "set 2"},
    {"but not behind a closed gate", "2", "111", UPGRADE("1", "2"), "", true, "report Paused"},
    {"what is stale is cycled", "2", "221", UPGRADE("1", "2"), "", false, "request b"},
    {"once", "2", "211", UPGRADE("1", "2"), REQUEST("2", "ScalingUp", ""), false, "report Cycling"},
    {"the upgrade ends", "2", "222", UPGRADE("1", "2"), REQUEST("2", "Successful", ""), true,
     "store"},
    {"a straggler gets a request", "2", "221", UPGRADE("1", "2"), REQUEST("2", "Successful", ""),
     false, "request b"},
    {"no progress does not", "2", "211", UPGRADE("1", "2"), REQUEST("2", "Successful", ""), false,
     "report CycleFailed"},
    {"a failure stays", "2", "221", UPGRADE("1", "2"), REQUEST("2", "Failed", ""), false,
     "report CycleFailed"},
    {"an unfit image turns it round", "2", "221", UPGRADE("1", "2"), REQUEST("2", "Healing", UNFIT),
     true, "store 2 from 1 back"},
    {"so does the old target", "1", "221", UPGRADE("1", "2"), "", true, "store 2 from 1 back"},
    {"the provider goes back before healing ends", "2", "221", BACK("1", "2"),
     REQUEST("2", "Healing", UNFIT), true, "set 1"},
    {"then the nodes that got the image", "2", "123", BACK("1", "2"), REQUEST("2", "Failed", UNFIT),
     true, "request a"},
    {"all are back", "2", "111", BACK("1", "2"), REQUEST("2", "Failed", UNFIT), true, "store"},
    {"it is not tried again", "2", "111", NULL, REQUEST("2", "Failed", UNFIT), false,
     "report CycleFailed"},
    {"another target is", "3", "111", NULL, REQUEST("2", "Failed", UNFIT), false, "delete"},
    {"a way back that is stuck", "1", "121", BACK("1", "2"), REQUEST("2", "Failed", ROLLBACK),
     false, "report CycleFailed"},
    {"does not hold a fix", "3", "121", BACK("1", "2"), REQUEST("2", "Failed", ROLLBACK), false,
     "store"},
    {"a new target keeps the last good image", "3", "221", UPGRADE("1", "2"), "", false,
     "store 3 from 1"},
    {"a target is removed", NULL, "221", UPGRADE("1", "2"), "", false, "store"},
};

static void describe(const TargetStep *step, Buf *out)
{
    static const char *const actions[] = {
        [TARGET_REPORT] = "report ", [TARGET_OBSERVE] = "observe", [TARGET_STORE] = "store",
        [TARGET_DELETE] = "delete",  [TARGET_SET] = "set ",        [TARGET_REQUEST] = "request",
        [TARGET_RETIRE] = "retire"};
    buf_addf(out, "%s%s%s", actions[step->action], str_or(step->gate.reason, ""),
             json_text(step->version, "image"));
    if (step->upgrade)
        buf_addf(out, " %s from %s%s", json_text(step->upgrade, "target.image"),
                 json_text(step->upgrade, "previous.g.image"),
                 json_bool(step->upgrade, "goingBack", false) ? " back" : "");
    for (size_t i = 0; i < step->nodes.count; i++)
        buf_addf(out, " %s", step->nodes.items[i]);
}

static json_t *version_of(const char *digit)
{
    return digit ? cloud_version_new((char[]){*digit, 0}, NULL) : NULL;
}

static void check(void **state)
{
    const struct Case *row = *state;
    AUTO_CLOUD_GROUPS CloudGroups cloud = {0};
    CloudGroup *group = cloud_add_group(&cloud, "g");
    group->version = version_of(row->images);
    for (int i = 0; i < 2; i++)
        cloud_add_instance(group, i ? "b" : "a", "InService", MACHINE_IN_SERVICE, 1)->version =
            version_of(row->images + 1 + i);
    AUTO_FREE char *list = xasprintf("[%s]", row->requests);
    AUTO_JSON json_t *target = version_of(row->target), *upgrade = from_yaml(row->upgrade);
    AUTO_JSON json_t *requests = from_yaml(list),
                     *nodes = from_yaml("{a: {name: a}, b: {name: b}}");
    Gate allowed = row->closed ? gate_wait(REASON_PAUSED, NEVER, "paused") : gate_go();
    AUTO_TARGET_STEP TargetStep step = target_decide(&(TargetFacts){
        target, upgrade, requests, allowed, .cloud = &cloud, .nodes = nodes, .valid = gate_go()});
    AUTO_BUF Buf got = {0};
    describe(&step, &got);
    assert_string_equal(got.data, row->want);
}

int main(void)
{
    return RUN_TABLE(cases, check);
}
