#include "source/files/program.h"

#include "base/map.h"
#include "io/file.h"
#include "io/limit.h"
#include "io/task.h"

#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

/* Exists while it has programs that run or wait. */
typedef struct {
    size_t users, running;
} Party;

typedef struct Waiter {
    TAILQ_ENTRY(Waiter) link;
    Party *party;
    Signal signal;
    bool given;
    unsigned entry;
} Waiter;

typedef struct {
    ConcurrencyLimit limit;
    size_t most_of_party;
    Map parties;
    TAILQ_HEAD(, Waiter) queue;
} Pool;

static void give_slots(void *context)
{
    Pool *pool = context;
    while (limit_has_slot(&pool->limit)) {
        Waiter *next = NULL, *waiter;
        TAILQ_FOREACH (waiter, &pool->queue, link)
            if (waiter->party->running < (next ? next->party->running : pool->most_of_party))
                next = waiter;
        if (!next)
            return;
        TAILQ_REMOVE(&pool->queue, next, link);
        next->given = true;
        next->party->running++;
        next->entry = limit_enter(&pool->limit);
        signal_notify(&next->signal);
    }
}

static Pool fetchers = {{MAX_FETCHING_PROGRAMS, 64, 2 * SECOND, give_slots, .context = &fetchers},
                        .most_of_party = 32,
                        .queue = TAILQ_HEAD_INITIALIZER(fetchers.queue)};
static Pool renderers = {
    {MAX_RENDERING_PROGRAMS, 12, 5 * SECOND, give_slots, .context = &renderers},
    .most_of_party = 5,
    .queue = TAILQ_HEAD_INITIALIZER(renderers.queue)};

static bool run_in_pool(Pool *pool, const Command *command, Buf *out, int *exit_code, Err *err)
{
    const char *name = str_or(command->party, "");
    Waiter waiter = {.party = map_get(&pool->parties, name) ?: NEW(Party)};
    if (waiter.party->users++ == 0)
        map_put(&pool->parties, name, waiter.party);
    TAILQ_INSERT_TAIL(&pool->queue, &waiter, link);
    give_slots(pool);
    if (!waiter.given)
        signal_wait(&waiter.signal, NEVER);
    bool ok = waiter.given ? process_run(command, out, exit_code, err) : err_cancelled(err);
    if (waiter.given) {
        waiter.party->running--;
        limit_leave(&pool->limit, waiter.entry);
        give_slots(pool);
    } else {
        TAILQ_REMOVE(&pool->queue, &waiter, link);
    }
    if (--waiter.party->users == 0) {
        map_remove(&pool->parties, name);
        free(waiter.party);
    }
    return ok; // NOLINT(clang-analyzer-core.StackAddressEscape): it has left the queue either way
}

/* NULL if it is not in the PATH. The caller frees it. */
static char *program_path(const char *name)
{
    AUTO_FREE char *dirs = xstrdup(str_or(getenv("PATH"), "/bin:/usr/bin"));
    for (char *rest = dirs, *dir; (dir = strsep(&rest, ":"));) {
        AUTO_FREE char *path = path_join(dir, name);
        if (access(path, X_OK) == 0 && !file_is_dir(path))
            return TAKE(path);
    }
    return NULL;
}

bool program_installed(const char *name)
{
    AUTO_FREE char *path = program_path(name);
    return path != NULL;
}

Digest programs_identity(void)
{
    static const char *const names[] = {"/proc/self/exe", "kustomize", "kubectl",
                                        "helm",           "jsonnet",   "sops"};
    static Digest identity;
    for (size_t i = *identity.hex ? COUNT(names) : 0; i < COUNT(names); i++) {
        AUTO_FREE char *path = program_path(names[i]);
        struct stat info = {0};
        if (path)
            stat(path, &info);
        int64_t facts[] = {info.st_size, info.st_mtim.tv_sec};
        digest_add(&identity, facts, sizeof facts);
    }
    return identity;
}

/* More renderers than processors take more memory and no less time. */
static size_t renderers_at_once(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return MAX_RENDERING_PROGRAMS;
    return (size_t)MIN(MAX(CPU_COUNT(&allowed), 2), MAX_RENDERING_PROGRAMS);
}

static char last_missed[MESSAGE_SIZE];

bool programs_were_found(Err *err)
{
    return !*last_missed || err_set(err, "%s", last_missed);
}

bool program_run(ProgramRole role, const Command *command, Buf *out, int *exit_code, Err *err)
{
    int code = -1;
    exit_code = exit_code ? exit_code : &code;
    *exit_code = -1;
    if (!program_installed(command->argv[0])) {
        message_format(last_missed, "the %s program is needed for this, and is not in PATH",
                       command->argv[0]);
        return err_set(err, "%s", last_missed);
    }
    if (role == PROGRAM_FETCHES)
        return run_in_pool(&fetchers, command, out, exit_code, err);
    renderers.limit.usual = renderers_at_once();
    Command capped = *command;
    capped.memory = RENDERER_MAX_MEMORY;
    bool ok = run_in_pool(&renderers, &capped, out, exit_code, err);
    if (*exit_code > 0)
        err->kind = ERR_INPUT;
    return ok;
}
