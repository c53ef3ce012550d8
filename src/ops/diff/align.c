/* Items that occur once on each side are anchors, of which the longest run in order is kept. The
 * stretches between anchors are then aligned in the same way. */
#include "ops/diff/align.h"

#include "base/map.h"

/* Bounds the work at this many passes over the input. */
enum { MOST_DEPTH = 8 };

typedef struct {
    char *const *items;
    size_t start, end;
} Stretch;

typedef struct {
    size_t in_before, in_after; /* how often it occurs */
    size_t after_index;
} Occurrence;

typedef struct {
    size_t before, after;
    size_t previous; /* the anchor before it in the longest run that ends here */
} Anchor;

static Anchor *find_anchors(Stretch before, Stretch after, size_t *count)
{
    AUTO_FREE Occurrence *occurrences = xcalloc(before.end - before.start, sizeof *occurrences);
    AUTO_MAP Map by_text = {0};
    for (size_t i = before.start; i < before.end; i++) {
        Occurrence *first = map_get(&by_text, before.items[i]);
        if (!first)
            map_put(&by_text, before.items[i], first = &occurrences[i - before.start]);
        first->in_before++;
    }
    for (size_t i = after.start; i < after.end; i++) {
        Occurrence *known = map_get(&by_text, after.items[i]);
        if (known) {
            known->in_after++;
            known->after_index = i;
        }
    }
    Anchor *anchors = NULL;
    for (size_t i = before.start; i < before.end; i++) {
        const Occurrence *own = &occurrences[i - before.start];
        if (own->in_before == 1 && own->in_after == 1)
            *ARRAY_PUSH(anchors, *count) = (Anchor){i, own->after_index, UNMATCHED};
    }
    return anchors;
}

/* Links the longest run whose positions in after rise too, and gives its last anchor. */
static size_t link_longest_run(Anchor *anchors, size_t count)
{
    AUTO_FREE size_t *run_ends = xcalloc(count, sizeof *run_ends);
    size_t longest = 0;
    for (size_t i = 0; i < count; i++) {
        size_t low = 0, high = longest;
        while (low < high) {
            size_t middle = low + (high - low) / 2;
            if (anchors[run_ends[middle]].after < anchors[i].after)
                low = middle + 1;
            else
                high = middle;
        }
        anchors[i].previous = low ? run_ends[low - 1] : UNMATCHED;
        run_ends[low] = i;
        longest = MAX(longest, low + 1);
    }
    return run_ends[longest - 1];
}

static bool both_have_items(Stretch before, Stretch after)
{
    return before.start < before.end && after.start < after.end;
}

static void align_stretch(Stretch before, Stretch after, int depth, size_t *matches)
{
    while (both_have_items(before, after) &&
           str_eq(before.items[before.start], after.items[after.start]))
        matches[before.start++] = after.start++;
    while (both_have_items(before, after) &&
           str_eq(before.items[before.end - 1], after.items[after.end - 1]))
        matches[--before.end] = --after.end;
    if (!both_have_items(before, after) || depth == MOST_DEPTH)
        return;
    size_t count = 0;
    AUTO_FREE Anchor *anchors = find_anchors(before, after, &count);
    if (!anchors)
        return;
    for (size_t i = link_longest_run(anchors, count); i != UNMATCHED; i = anchors[i].previous) {
        matches[anchors[i].before] = anchors[i].after;
        align_stretch((Stretch){before.items, anchors[i].before + 1, before.end},
                      (Stretch){after.items, anchors[i].after + 1, after.end}, depth + 1, matches);
        before.end = anchors[i].before;
        after.end = anchors[i].after;
    }
    align_stretch(before, after, depth + 1, matches);
}

size_t *align(const StrList *before, const StrList *after)
{
    size_t *matches = xcalloc(before->count + 1, sizeof *matches);
    for (size_t i = 0; i < before->count; i++)
        matches[i] = UNMATCHED;
    align_stretch((Stretch){before->items, 0, before->count},
                  (Stretch){after->items, 0, after->count}, 0, matches);
    return matches;
}
