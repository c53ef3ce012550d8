#include "source/files/program.h"

#include "base/map.h"
#include "io/file.h"
#include "io/limit.h"
#include "io/task.h"

#include <unistd.h>

/* Exists while it has programs that run or wait. */
typedef struct {
    size_t users, running;
} Party;

typedef struct Place {
    TAILQ_ENTRY(Place) link;
    Party *party;
    Signal signal;
    bool given;
    unsigned entry;
} Place;

typedef struct {
    ConcurrencyLimit limit;
    size_t most_of_party;
    Map parties;
    TAILQ_HEAD(, Place) line;
} Pool;

static void give_places(void *context)
{
    Pool *pool = context;
    while (limit_has_slot(&pool->limit)) {
        Place *next = NULL, *place;
        TAILQ_FOREACH (place, &pool->line, link)
            if (place->party->running < (next ? next->party->running : pool->most_of_party))
                next = place;
        if (!next)
            return;
        TAILQ_REMOVE(&pool->line, next, link);
        next->given = true;
        next->party->running++;
        next->entry = limit_enter(&pool->limit);
        signal_notify(&next->signal);
    }
}

static Pool fetchers = {{MAX_FETCHING_PROGRAMS, 64, 2 * SECOND, give_places, .context = &fetchers},
                        .most_of_party = 32,
                        .line = TAILQ_HEAD_INITIALIZER(fetchers.line)};
static Pool renderers = {
    {MAX_RENDERING_PROGRAMS, 12, 5 * SECOND, give_places, .context = &renderers},
    .most_of_party = 5,
    .line = TAILQ_HEAD_INITIALIZER(renderers.line)};

static bool run_in_pool(Pool *pool, const Command *command, Buf *out, int *exit_code, Err *err)
{
    const char *name = str_or(command->party, "");
    Place place = {.party = map_get(&pool->parties, name) ?: NEW(Party)};
    if (place.party->users++ == 0)
        map_put(&pool->parties, name, place.party);
    TAILQ_INSERT_TAIL(&pool->line, &place, link);
    give_places(pool);
    if (!place.given)
        signal_wait(&place.signal, NEVER);
    bool ok = place.given ? process_run(command, out, exit_code, err) : err_cancelled(err);
    if (place.given) {
        place.party->running--;
        limit_leave(&pool->limit, place.entry);
        give_places(pool);
    } else {
        TAILQ_REMOVE(&pool->line, &place, link);
    }
    if (--place.party->users == 0) {
        map_remove(&pool->parties, name);
        free(place.party);
    }
    return ok; // NOLINT(clang-analyzer-core.StackAddressEscape): it has left the line either way
}

bool program_installed(const char *name)
{
    AUTO_FREE char *dirs = xstrdup(str_or(getenv("PATH"), "/bin:/usr/bin"));
    for (char *rest = dirs, *dir; (dir = strsep(&rest, ":"));) {
        AUTO_FREE char *path = path_join(dir, name);
        if (access(path, X_OK) == 0 && !file_is_dir(path))
            return true;
    }
    return false;
}

bool program_run(ProgramRole role, const Command *command, Buf *out, int *exit_code, Err *err)
{
    int code = -1;
    exit_code = exit_code ? exit_code : &code;
    *exit_code = -1;
    if (!program_installed(command->argv[0]))
        return err_set(err, "the %s program is needed for this, and is not in PATH",
                       command->argv[0]);
    if (role == PROGRAM_FETCHES)
        return run_in_pool(&fetchers, command, out, exit_code, err);
    Command capped = *command;
    capped.memory = RENDERER_MAX_MEMORY;
    bool ok = run_in_pool(&renderers, &capped, out, exit_code, err);
    if (*exit_code > 0)
        err->kind = ERR_INPUT;
    return ok;
}
