/* Releases that have changed need a fresh listing of their source, but not one each. */
#include "control/preview/idle_controller.h"
#include "control/release/release.h"
#include "unit.h"

enum { RELEASES = 100 };

typedef struct {
    uint64_t by_all, by_a_latecomer;
} Asked;

static Managed *take(Reconciler *kind, const char *name, const char *spec)
{
    AUTO_JSON json_t *object = json_pack("{s:{s:s,s:s,s:s,s:s,s:i},s:o}", "metadata", "namespace",
                                         "shop", "name", name, "uid", name, "resourceVersion", "1",
                                         "generation", 1, "spec", json_loads(spec, 0, NULL));
    return reconciler_take(kind, object);
}

static Managed *take_release(const Controller *controller, const char *name)
{
    return take(controller->releases, name,
                "{\"source\":{\"type\":\"gitRepository\",\"gitRepository\":{\"name\":\"repo\"}}}");
}

static void try_to_render(Managed *release)
{
    AUTO_JSON json_t *object = managed_object(release);
    release_source_gate(&(Pass){(Release *)release, .object = object});
}

static void play(void *context)
{
    Asked *asked = context;
    Err err;
    Controller *controller = idle_controller_new(NULL, false, &err);
    Source *source = (Source *)take(controller->git_repositories, "repo", "{}");
    source->answered = source->asked;
    source->tried_at = 1;
    for (int i = 0; i < RELEASES; i++) {
        AUTO_FREE char *name = xasprintf("r%d", i);
        take_release(controller, name);
    }
    MAP_EACH (&controller->releases->objects, slot)
        try_to_render(slot->value);
    asked->by_all = source->asked - source->answered;
    try_to_render(take_release(controller, "late"));
    asked->by_a_latecomer = source->asked - source->answered - asked->by_all;
    idle_controller_free(controller);
}

static void one_listing_serves_all_that_changed_before_it(void **state)
{
    (void)state;
    Asked asked = {0};
    task_main(play, &asked);
    assert_int_equal(asked.by_all, 1);
    assert_int_equal(asked.by_a_latecomer, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_listing_serves_all_that_changed_before_it)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
