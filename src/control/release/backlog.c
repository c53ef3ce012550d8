/* The Releases whose status lacks only a newer revision. A commit leaves most of a repository's as
 * they are, and their writes must not get in the way of the few that it changes. */
#include "control/release/release.h"

#include "io/loop.h"

#include <event2/event.h>

/* So a burst of commits shares one write. */
#define AFTER_A_PAUSE_OF (2 * SECOND)
#define AT_THE_LATEST_AFTER (30 * SECOND)
#define TICK ((Millis)20)
enum { WAKES_PER_TICK = 4 };

typedef struct Due {
    STAILQ_ENTRY(Due) link;
    Millis since;
    char key[];
} Due;

typedef struct Backlog {
    Reconciler *releases;
    STAILQ_HEAD(, Due) queue;
    Map queued;
    Millis last_added_at;
    struct event *timer;
} Backlog;

static Millis time_to_first(const Backlog *backlog)
{
    const Due *first = STAILQ_FIRST(&backlog->queue);
    return MIN(backlog->last_added_at + AFTER_A_PAUSE_OF, first->since + AT_THE_LATEST_AFTER) -
           clock_steady();
}

static void drop_first(Backlog *backlog)
{
    Due *first = STAILQ_FIRST(&backlog->queue);
    STAILQ_REMOVE_HEAD(&backlog->queue, link);
    map_remove(&backlog->queued, first->key);
    free(first);
}

static void on_timer(evutil_socket_t fd UNUSED, short what UNUSED, void *context)
{
    Backlog *backlog = context;
    for (int woken = 0;
         woken < WAKES_PER_TICK && !STAILQ_EMPTY(&backlog->queue) && time_to_first(backlog) <= 0;
         woken++) {
        Managed *release = map_get(&backlog->releases->objects, STAILQ_FIRST(&backlog->queue)->key);
        if (release)
            managed_wake(release);
        drop_first(backlog);
    }
    if (STAILQ_EMPTY(&backlog->queue))
        map_free(&backlog->queued);
    else
        loop_set_timer(backlog->timer, MAX(time_to_first(backlog), TICK));
}

static Backlog *backlog_new(Reconciler *releases)
{
    Backlog *backlog = NEW(Backlog);
    backlog->releases = releases;
    STAILQ_INIT(&backlog->queue);
    backlog->timer = evtimer_new(loop_base(), on_timer, backlog);
    return backlog;
}

void release_wake_later(Release *release)
{
    if (!releases_are_a_crowd(release)) {
        managed_wake(&release->managed);
        return;
    }
    Releases *shared = releases_of(release);
    Backlog *backlog = shared->backlog =
        shared->backlog ?: backlog_new(release->managed.reconciler);
    const char *key = release->managed.key;
    backlog->last_added_at = clock_steady();
    if (STAILQ_EMPTY(&backlog->queue))
        loop_set_timer(backlog->timer, AFTER_A_PAUSE_OF);
    if (map_put(&backlog->queued, key, backlog))
        return;
    Due *due = xcalloc(1, sizeof *due + strlen(key) + 1);
    due->since = backlog->last_added_at;
    memcpy(due->key, key, strlen(key) + 1);
    STAILQ_INSERT_TAIL(&backlog->queue, due, link);
}

void backlog_free(Backlog *backlog)
{
    if (!backlog)
        return;
    while (!STAILQ_EMPTY(&backlog->queue))
        drop_first(backlog);
    map_free(&backlog->queued);
    event_free(backlog->timer);
    free(backlog);
}
