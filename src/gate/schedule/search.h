/* Finds when a timetable opens and closes, with a bound on the work that this may take. */
#pragma once

#include "gate/schedule/timetable.h"

/* A covered stretch that ends after `at`, with nothing covered between the two. What is covered
 * may go on before and after it. Both ends are NEVER if there is none. */
Window period_next(const Period *period, Millis at);

typedef struct SearchMemo SearchMemo;

typedef struct {
    const Timetable *timetable;
    SearchMemo *memos;    /* the last stretch of each window, then of each freeze */
    Millis cycle;         /* what does not happen within this long is taken never to happen */
    Millis horizon;       /* no opening is sought beyond it */
    int steps_left;       /* once they are spent, what is not known to be open counts as closed */
    Millis gave_up_at;    /* where they ran out in the search for an opening, or NEVER */
    const Period *freeze; /* the last that put off an opening, or NULL */
} Search;

Search search_begin(const Timetable *timetable, Millis from);
void search_end(Search *search);
#define AUTO_SEARCH CLEANUP(search_end)

/* The first open instant from `from` on, or NEVER. */
Millis search_opening(Search *search, Millis from);
/* The first closed instant from `from` on; or, if that is not before `enough`, any between the
 * two. */
Millis search_closing(Search *search, Millis from, Millis enough);
/* The first frozen instant from `from` on, or NEVER. *which is the freeze. */
Millis search_freezing(Search *search, Millis from, const Period **which);
/* Where the open stretch around `at` began; `at` itself if that was over a cycle ago. */
Millis search_beginning(Search *search, Millis at);
