/* What every unit test needs: cmocka, tables of named cases, and seeded random numbers. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/mem.h"
#include "base/str.h"

/* Runs check once for each row of a table whose rows begin with their name. *state is the row.
 * Gives the number that failed. */
#define RUN_TABLE(rows, check) run_table(#rows, rows, COUNT(rows), sizeof(rows)[0], check)

static inline int run_table(const char *title, const void *rows, size_t count, size_t size,
                            CMUnitTestFunction check)
{
    AUTO_FREE struct CMUnitTest *tests = xcalloc(count, sizeof *tests);
    for (size_t i = 0; i < count; i++) {
        void *row = (char *)rows + i * size;
        tests[i] = (struct CMUnitTest){
            .name = *(const char **)row, .test_func = check, .initial_state = row};
    }
    return _cmocka_run_group_tests(title, tests, count, NULL, NULL);
}

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        if (!str_contains(text, part))                                                             \
            fail_msg("\"%s\" lacks \"%s\"", text, part);                                           \
    } while (0)

/* A number below bound, or 0 (splitmix64). The same seed gives the same run everywhere. */
static inline uint64_t random_below(uint64_t *seed, uint64_t bound)
{
    uint64_t mixed = (*seed += 0x9e3779b97f4a7c15U);
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111ebU;
    return bound ? (mixed ^ mixed >> 31) % bound : 0;
}
