/* Which refusals fail a run, and so may roll it back, and which only hold it up. */
#include "sync/state/engine.h"
#include "unit.h"

typedef struct {
    const char *name;
    int status;
    GateAnswer want;
    const char *text;
} Refusal;

static const Refusal refusals[] = {
    {"an outage passes", 503, GATE_WAIT, "the server is currently unable to handle the request"},
    {"a server whose caches are cold passes", 403, GATE_WAIT,
     "services \"web\" is forbidden: not yet ready to handle request"},
    {"a quota that is not counted yet passes", 403, GATE_WAIT,
     "services \"web\" is forbidden: status unknown for quota: all, resources: services"},
    {"an account that is not made yet passes", 403, GATE_WAIT,
     "pods \"web\" is forbidden: error looking up service account shop/default"},
    {"a quota that is used up fails", 403, GATE_STOP,
     "services \"web\" is forbidden: exceeded quota: all"},
    {"a lack of rights fails", 403, GATE_STOP,
     "services \"web\" is forbidden: User \"ci\" cannot patch resource"},
    {"a value that quotes those words fails", 422, GATE_STOP,
     "metadata.name: Invalid value: \"status unknown for quota\""},
};

static void check_refusal(void **state)
{
    const Refusal *refusal = *state;
    Err err;
    err_set(&err, "%s", refusal->text);
    err.status = refusal->status;
    Sync sync = {.begun = true};
    assert_int_equal(sync_failed(&sync, REASON_APPLY_FAILED, &err).answer, refusal->want);
}

int main(void)
{
    return RUN_TABLE(refusals, check_refusal);
}
