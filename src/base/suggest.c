#include "base/suggest.h"

enum { LONGEST_WORD = 40, FAR = LONGEST_WORD + 1 };

/* Insertions, deletions, changes and swaps of neighbours. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t a_len = strlen(a), b_len = strlen(b);
    if (a_len > LONGEST_WORD || b_len > LONGEST_WORD)
        return FAR;
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (size_t i = 0; i <= a_len; i++) {
        for (size_t k = 0; k <= b_len; k++) {
            if (i == 0 || k == 0) {
                cost[i][k] = i + k;
                continue;
            }
            size_t best = MIN(cost[i - 1][k], cost[i][k - 1]) + 1;
            best = MIN(best, cost[i - 1][k - 1] + (a[i - 1] != b[k - 1]));
            if (i > 1 && k > 1 && a[i - 1] == b[k - 2] && a[i - 2] == b[k - 1])
                best = MIN(best, cost[i - 2][k - 2] + 1);
            cost[i][k] = best;
        }
    }
    return cost[a_len][b_len];
}

const char *suggest(const char *typed, const StrList *candidates)
{
    size_t len = strlen(typed), tolerated = len < 5 ? 1 : 2, least = tolerated + 1;
    const char *best = NULL;
    for (size_t i = 0; i < candidates->count; i++) {
        const char *candidate = candidates->items[i];
        size_t distance = edit_distance(typed, candidate);
        bool has_more_words = str_starts(typed, candidate) && typed[strlen(candidate)] == '-';
        if (has_more_words || (len >= 3 && str_starts(candidate, typed)))
            distance = MIN(distance, tolerated);
        if (distance < least) {
            least = distance;
            best = candidate;
        }
    }
    return best;
}
