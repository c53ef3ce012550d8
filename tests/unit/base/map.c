#include "base/map.h"
#include "unit.h"

#include <stdio.h>

enum { KEYS = 300 };

static void behaves_like_an_array(void **state)
{
    (void)state;
    static char values[16];
    void *model[KEYS] = {0};
    size_t count = 0;
    AUTO_MAP Map map = {0};
    uint64_t seed = 1;
    for (int step = 0; step < 50000; step++) {
        int index = (int)random_below(&seed, KEYS);
        char key[16];
        snprintf(key, sizeof key, "%.0d", index); /* the key of 0 is empty */
        void *value = random_below(&seed, 3) ? &values[random_below(&seed, COUNT(values))] : NULL;
        assert_ptr_equal(map_get(&map, key), model[index]);
        assert_ptr_equal(value ? map_put(&map, key, value) : map_remove(&map, key), model[index]);
        count = count + (value != NULL) - (model[index] != NULL);
        model[index] = value;
        assert_int_equal(map.count, count);
    }
}

static void a_walk_may_remove_as_it_goes(void **state)
{
    (void)state;
    int visits[KEYS] = {0};
    AUTO_MAP Map map = {0};
    assert_null(map_next(&map, NULL));
    for (int i = 0; i < KEYS; i++) {
        AUTO_FREE char *key = xasprintf("%d", i);
        map_put(&map, key, &visits[i]);
    }
    MAP_EACH (&map, entry)
        ++*(int *)map_remove(&map, entry->key);
    assert_int_equal(map.count, 0);
    for (int i = 0; i < KEYS; i++)
        assert_int_equal(visits[i], 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(behaves_like_an_array),
                                       cmocka_unit_test(a_walk_may_remove_as_it_goes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
