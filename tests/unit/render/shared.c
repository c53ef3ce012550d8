/* How often a program runs for ten callers with equal inputs. */
#include "render/common/shared.h"

#include "sandbox.h"

typedef enum { STEADY, VARYING, OWN, FAILING } Behaviour;

typedef struct {
    const char *name;
    Behaviour behaviour;
    bool may_vary;
    size_t at_once;
    int runs;
} Case;

static const Case cases[] = {
    {"once for those that come together", STEADY, false, 10, 1},
    {"once for those that follow each other", STEADY, false, 1, 1},
    {"twice if it might be random", STEADY, true, 10, 2},
    {"for each if it is random", VARYING, true, 10, 10},
    {"for each if it has asked its cluster", OWN, false, 10, 10},
    {"for each if it fails", FAILING, false, 10, 10},
};

typedef struct {
    const Case *row;
    int runs;
    json_int_t sum;
} Trial;

static json_t *make(void *context, bool *own, Err *err)
{
    Trial *trial = context;
    Behaviour behaviour = trial->row->behaviour;
    int run = ++trial->runs;
    *own = behaviour == OWN;
    task_sleep(0);
    err_input(err, "it fails");
    return behaviour == FAILING ? NULL : json_integer(behaviour == STEADY ? 1 : run);
}

static bool ask(void *context, size_t index UNUSED, Err *err)
{
    Trial *trial = context;
    SharedRun run = {digest_of_text(trial->row->name), trial->row->may_vary, make, trial};
    AUTO_JSON json_t *result = shared_run(&run, err);
    trial->sum += json_integer_value(result);
    return result != NULL;
}

static void check(void **state)
{
    static const json_int_t sums[] = {[STEADY] = 10, [VARYING] = 55, [OWN] = 55, [FAILING] = 0};
    Trial trial = {.row = *state};
    Err err;
    assert_int_equal(task_each(10, trial.row->at_once, ask, &trial, &err),
                     trial.row->behaviour != FAILING);
    assert_int_equal(trial.runs, trial.row->runs);
    assert_int_equal(trial.sum, sums[trial.row->behaviour]);
    shared_runs_forget();
    ask(&trial, 0, &err);
    assert_int_equal(trial.runs, trial.row->runs + 1);
}

static int all_tests(void)
{
    return RUN_TABLE(cases, check);
}

int main(void)
{
    return sandbox_run(all_tests);
}
