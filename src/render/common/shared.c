#include "render/common/shared.h"

#include "base/map.h"
#include "io/loop.h"
#include "source/files/program.h"

#define KEPT_BYTES (2 * MIB)

typedef struct Result {
    TAILQ_ENTRY(Result) link; /* while it has no users */
    Digest inputs;
    size_t users, bytes;
    Mutex making;
    json_t *value;
    unsigned equal_runs;
    bool varies;
    Millis used_at;
} Result;

static Map results;
static TAILQ_HEAD(, Result) unused = TAILQ_HEAD_INITIALIZER(unused); /* the oldest first */
static size_t unused_bytes;

static void take_from_unused(Result *result)
{
    TAILQ_REMOVE(&unused, result, link);
    unused_bytes -= result->bytes;
}

/* The newest stays whatever its size, for the next of a Fleet's Releases. */
static void forget_until(Millis moment)
{
    for (Result *oldest = TAILQ_FIRST(&unused), *next; oldest; oldest = next) {
        next = TAILQ_NEXT(oldest, link);
        if (oldest->used_at > moment && (unused_bytes <= KEPT_BYTES || !next))
            break;
        take_from_unused(oldest);
        map_remove(&results, oldest->inputs.hex);
        json_decref(oldest->value);
        free(oldest);
    }
}

void shared_runs_forget(void)
{
    forget_until(NEVER);
}

static Result *join(const Digest *inputs)
{
    forget_until(clock_steady() - SHARED_RUNS_KEPT_FOR);
    Result *result = map_get(&results, inputs->hex);
    if (!result) {
        result = NEW(Result);
        result->inputs = *inputs;
        map_put(&results, inputs->hex, result);
    } else if (result->users == 0) {
        take_from_unused(result);
    }
    result->users++;
    return result;
}

static size_t bytes_of(const json_t *value)
{
    size_t bytes = KIB / 16 + json_string_length(value);
    for (size_t i = 0; i < json_array_size(value); i++)
        bytes += bytes_of(json_array_get(value, i));
    return bytes;
}

static void leave(Result *result)
{
    if (--result->users > 0)
        return;
    result->used_at = clock_steady();
    result->bytes = sizeof *result + bytes_of(result->value);
    unused_bytes += result->bytes;
    TAILQ_INSERT_TAIL(&unused, result, link);
    forget_until(result->used_at - SHARED_RUNS_KEPT_FOR);
}

static json_t *make_for_all(Result *result, const SharedRun *run, Err *err)
{
    bool own = false;
    json_t *value = run->make(run->context, &own, err);
    if (!value && err->kind == ERR_CANCELLED)
        return NULL;
    result->varies = !value || own || (result->value && !json_equal(result->value, value));
    json_decref(result->value);
    result->value = result->varies ? NULL : json_incref(value);
    result->equal_runs++;
    return value;
}

json_t *shared_run(const SharedRun *run, Err *err)
{
    Result *result = join(&run->inputs);
    json_t *value = NULL;
    bool alone = result->varies;
    if (!alone && mutex_lock(&result->making, err)) {
        alone = result->varies;
        if (!alone)
            value = result->equal_runs > run->may_vary ? json_incref(result->value)
                                                       : make_for_all(result, run, err);
        mutex_unlock(&result->making);
    }
    if (alone)
        value = run->make(run->context, &(bool){false}, err);
    leave(result);
    return value;
}

static json_t *run_program(void *command, bool *own UNUSED, Err *err)
{
    AUTO_BUF Buf out = {0};
    return program_run(PROGRAM_RENDERS, command, &out, NULL, err)
               ? json_stringn_nocheck(buf_text(&out), out.len)
               : NULL;
}

bool shared_program_run(const Digest *inputs, const Command *command, Buf *out, Err *err)
{
    AUTO_JSON json_t *printed =
        shared_run(&(SharedRun){*inputs, .make = run_program, .context = (void *)command}, err);
    if (printed)
        buf_add(out, json_string_value(printed), json_string_length(printed));
    return printed != NULL;
}
