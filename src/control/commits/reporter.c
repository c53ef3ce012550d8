#include "control/commits/reporter.h"

#include "base/log.h"
#include "base/metrics.h"
#include "control/commits/tally.h"
#include "control/release/release.h"
#include "control/source/access.h"
#include "io/loop.h"

/* GitHub asks for a second between two writes. It also lets a burst of statuses settle. */
#define POST_EVERY SECOND
/* It takes 500 an hour, so mere progress is told seldom. */
#define REWORD_EVERY (30 * SECOND)
#define LONGEST_RETRY (5 * MINUTE)
enum { MOST_OPEN = 200 };

static Metric outcomes = {"convoy_commit_statuses_total", "Commit statuses posted to forges.",
                          METRIC_COUNTER, .labels = {"result"}};

/* One GitRepository. */
typedef struct {
    Controller *controller;
    char *key;
    /* As commits_tally has them, with `at` by the steady clock. NULL until it has begun to lead. */
    json_t *posted;
    json_t *open; /* by the same keys; it is stored, so that a restart leaves none waiting */
    char *failure;
    unsigned failures;
    bool has_news;
    Signal changed;
    Task *task;
} Board;

struct Reporter {
    Controller *controller;
    Map boards;
    KindListener releases, sources;
};

static Source *led_source(const Board *board)
{
    Source *source = source_find(board->controller, &git_source, board->key);
    return source && source->reports_commits && !source->managed.foreign ? source : NULL;
}

static json_t *open_list(const Board *board)
{
    json_t *list = json_array(), *entry;
    const char *key;
    json_object_foreach (board->open, key, entry)
        json_array_append(list, entry);
    return list;
}

static void store(const Board *board)
{
    Source *source = led_source(board);
    AUTO_JSON json_t *status =
        json_pack("{so*ss*}", "waiting", json_object_size(board->open) ? open_list(board) : NULL,
                  "message", board->failure);
    if (!source || json_equal(source->commit_status, status))
        return;
    json_decref(source->commit_status);
    source->commit_status = TAKE(status);
    managed_wake(&source->managed);
}

static void set_open(Board *board, const json_t *entry, bool is_open)
{
    const char *commit = json_text(entry, "commit"), *context = json_text(entry, "context");
    AUTO_FREE char *key = xasprintf("%s %s", commit, context);
    if (!is_open)
        json_object_del(board->open, key);
    else if (json_object_size(board->open) < MOST_OPEN)
        json_object_set_new(board->open, key,
                            json_pack("{ssss}", "commit", commit, "context", context));
}

static json_t *tally(const Board *board, const Source *source, const json_t *object,
                     bool *is_settled)
{
    AUTO_JSON json_t *open = open_list(board);
    return commits_tally(source, str_or(json_str(object, "spec.commitStatus.name"), "convoy"), open,
                         is_settled);
}

/* What had ended before this controller began to lead has been told. */
static void begin(Board *board, const Source *source, const json_t *object)
{
    size_t i;
    json_t *entry;
    json_array_foreach (json_at(object, "status.commitStatus.waiting"), i, entry)
        set_open(board, entry, true);
    board->posted = json_object();
    bool is_settled;
    AUTO_JSON json_t *wanted = tally(board, source, object, &is_settled);
    const char *key;
    json_object_foreach (wanted, key, entry)
        if (json_int(entry, "state", 0) != COMMIT_WAITING && !json_object_get(board->open, key))
            json_object_set(board->posted, key, entry);
}

static void forget(Board *board)
{
    Source *source = source_find(board->controller, &git_source, board->key);
    if (source)
        json_decref(TAKE(source->commit_status));
    json_decref(TAKE(board->posted));
    json_object_clear(board->open);
}

/* By the steady clock, or NEVER. */
static Millis due_at(const json_t *posted, const json_t *wanted)
{
    int64_t state = json_int(posted, "state", -1);
    if (state == COMMIT_DEPLOYED || json_at(wanted, "unsure") ||
        json_equal(json_at(posted, "description"), json_at(wanted, "description")))
        return NEVER;
    return state == json_int(wanted, "state", 0) ? json_int(posted, "at", 0) + REWORD_EVERY : 0;
}

static bool post(const Board *board, const json_t *object, const json_t *entry, Millis *pause,
                 Err *err)
{
    const json_t *spec = json_at(object, "spec.commitStatus");
    AUTO_FREE char *token = NULL;
    AUTO_REMOTE Remote *remote = source_read_remote(board->controller, &git_source, object, err);
    if (!remote || !source_read_reference(board->controller, object, "spec.commitStatus.tokenRef",
                                          &resource_secrets, &token, err))
        return err_set(err, "%s", err->text);
    Forge forge = {json_text(spec, "provider"), json_str(spec, "apiURL"), token,
                   json_str(spec, "targetURL")};
    CommitStatus status = {json_text(entry, "commit"), json_text(entry, "context"),
                           json_text(entry, "description"),
                           (CommitState)json_int(entry, "state", 0)};
    return forge_post_status(board->controller->cache, remote, &forge, &status, pause, err);
}

/* Gives how long to rest. */
static Millis deliver(Board *board, const json_t *object, const char *key, json_t *entry)
{
    Millis pause = 0;
    Err err;
    bool sent = post(board, object, entry, &pause, &err);
    if (task_cancelled())
        return 0;
    SERIES(outcomes, sent ? "sent" : "failed")->value++;
    if (!sent && !str_eq(board->failure, err.text))
        log_warn("GitRepository %s: cannot post a commit status: %s", board->key, err.text);
    str_assign(&board->failure, sent ? NULL : err.text);
    if (!sent && err.kind != ERR_INPUT) {
        Millis delay = backoff_delay(++board->failures, SECOND, LONGEST_RETRY);
        return MAX(pause, delay);
    }
    board->failures = 0;
    json_object_set_new(entry, "at", json_integer(clock_steady()));
    json_object_set(board->posted, key, entry);
    set_open(board, entry, json_int(entry, "state", 0) == COMMIT_WAITING);
    return 0;
}

/* Posts one status, if any is due. Gives when the next is, by the steady clock. */
static Millis take_turn(Board *board, const Source *source)
{
    AUTO_JSON json_t *object = managed_object(&source->managed);
    if (!board->posted)
        begin(board, source, object);
    bool is_settled;
    AUTO_JSON json_t *wanted = tally(board, source, object, &is_settled);
    const char *key, *first = NULL;
    json_t *entry;
    void *next;
    json_object_foreach_safe (board->posted, next, key, entry) {
        if (is_settled && !json_object_get(wanted, key))
            json_object_del(board->posted, key);
    }
    Millis due = NEVER;
    json_object_foreach (wanted, key, entry) {
        Millis own = due_at(json_object_get(board->posted, key), entry);
        if (own <= clock_steady())
            set_open(board, entry, true);
        first = own < due ? key : first;
        due = MIN(due, own);
    }
    store(board);
    if (due > clock_steady())
        return is_settled ? due : 0;
    Millis rest = deliver(board, object, first, json_object_get(wanted, first));
    store(board);
    task_sleep(rest);
    return 0;
}

static void run_board(void *context)
{
    Board *board = context;
    const Source *source = led_source(board);
    if (source) {
        AUTO_JSON json_t *object = managed_object(&source->managed);
        begin(board, source, object);
    }
    while (task_sleep(POST_EVERY)) {
        board->has_news = false;
        source = led_source(board);
        if (!source)
            forget(board);
        Millis due = source ? take_turn(board, source) : NEVER;
        if (!board->has_news && due > clock_steady())
            signal_wait(&board->changed, due == NEVER ? NEVER : due - clock_steady());
    }
}

static void on_source(void *context, const Managed *managed, Notice notice UNUSED)
{
    Reporter *reporter = context;
    Board *board = map_get(&reporter->boards, managed->key);
    if (!board && ((const Source *)managed)->reports_commits) {
        board = NEW(Board);
        *board = (Board){reporter->controller, xstrdup(managed->key), .open = json_object()};
        board->task = task_start(run_board, board);
        map_put(&reporter->boards, managed->key, board);
    }
    if (!board)
        return;
    board->has_news = true;
    signal_notify(&board->changed);
}

static void on_release(void *reporter, const Managed *managed, Notice notice)
{
    const Release *release = (const Release *)managed;
    const Source *source =
        release->spec.source_kind == &git_source ? release_source(release) : NULL;
    if (source)
        on_source(reporter, &source->managed, notice);
}

Reporter *reporter_start(Controller *controller)
{
    Reporter *reporter = NEW(Reporter);
    *reporter = (Reporter){controller, .releases = {on_release, .context = reporter},
                           .sources = {on_source, .context = reporter}};
    kind_listen(controller->releases, &reporter->releases);
    kind_listen(controller->git_repositories, &reporter->sources);
    MAP_EACH (&controller->git_repositories->objects, slot)
        on_source(reporter, slot->value, NOTICE_EDITED);
    return reporter;
}

static void board_free(Board *board)
{
    task_stop(&board->task);
    json_decref(board->posted);
    json_decref(board->open);
    free(board->failure);
    free(board->key);
    free(board);
}

void reporter_stop(Reporter *reporter)
{
    kind_unlisten(&reporter->releases);
    kind_unlisten(&reporter->sources);
    MAP_FREE_VALUES(&reporter->boards, board_free);
    free(reporter);
}
