#include "io/queue.h"
#include "io/loop.h"
#include "unit.h"

enum { WORKERS = 2, JOBS = 7 };

typedef struct {
    Job job;
    struct Scene *scene;
    Millis takes;
} Chore;

typedef struct Scene {
    Millis takes[JOBS];
    size_t awaited, finished, most_running;
    Queue *queue;
    Signal changed;
} Scene;

static Millis run_chore(Job *job)
{
    const Chore *chore = (Chore *)job;
    Scene *scene = chore->scene;
    scene->most_running = MAX(scene->most_running, queue_running(scene->queue));
    scene->finished += task_sleep(chore->takes);
    signal_notify(&scene->changed);
    return NEVER;
}

static void play(void *context)
{
    Scene *scene = context;
    Chore chores[JOBS];
    scene->queue = queue_new(run_chore);
    for (size_t i = 0; i < JOBS; i++) {
        chores[i] = (Chore){.scene = scene, .takes = scene->takes[i]};
        job_init(&chores[i].job, scene->queue);
        job_wake(&chores[i].job);
    }
    queue_start(scene->queue, WORKERS);
    while (scene->finished < scene->awaited && signal_wait(&scene->changed, MINUTE))
        continue;
    queue_stop(scene->queue);
    for (size_t i = 0; i < JOBS; i++)
        job_end(&chores[i].job);
    queue_free(scene->queue);
}

static void jobs_that_end_keep_to_the_workers(void **state)
{
    (void)state;
    Scene scene = {{NEVER, 1, 1, 1, 1, 1, 1}, .awaited = JOBS - 1};
    task_main(play, &scene);
    assert_int_equal(scene.finished, JOBS - 1);
    assert_int_equal(scene.most_running, WORKERS);
}

static void workers_that_all_hang_are_replaced(void **state)
{
    (void)state;
    Scene scene = {{NEVER, NEVER, 1, 1, 1, 1, 1}, .awaited = JOBS - WORKERS};
    task_main(play, &scene);
    assert_int_equal(scene.finished, JOBS - WORKERS);
    assert_in_range(scene.most_running, WORKERS + 1, 2 * WORKERS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jobs_that_end_keep_to_the_workers),
        cmocka_unit_test(workers_that_all_hang_are_replaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
