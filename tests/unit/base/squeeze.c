#include "base/squeeze.h"
#include "unit.h"

#include <malloc.h>

static void any_text_comes_back(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (size_t len = 0; len < 300 * KIB; len = len * 3 / 2 + 1) {
        AUTO_FREE char *text = xcalloc(len + 1, 1);
        uint64_t letters = 1 + random_below(&seed, 255);
        for (size_t i = 0; i < len; i++)
            text[i] = (char)(1 + random_below(&seed, letters));
        AUTO_FREE Squeezed *squeezed = squeeze(text);
        AUTO_FREE char *back = unsqueeze(squeezed);
        assert_string_equal(back, text);
    }
}

static void a_small_object_takes_under_half(void **state)
{
    (void)state;
    const char *text = "{\"apiVersion\":\"v1\",\"kind\":\"ServiceAccount\",\"metadata\":{"
                       "\"annotations\":{\"convoy.kumodo.io/release\":\"shop/web\"},\"name\":"
                       "\"web\",\"namespace\":\"shop\"}}";
    AUTO_FREE Squeezed *squeezed = squeeze(text);
    assert_in_range(malloc_usable_size(squeezed), 1, strlen(text) / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_text_comes_back),
                                       cmocka_unit_test(a_small_object_takes_under_half)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
