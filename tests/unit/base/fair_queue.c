#include "base/fair_queue.h"
#include "unit.h"

/* A script is a row of steps. A letter adds an entry to the group of that letter, '.' takes one,
 * '<' puts the last one taken back, and '-' removes the last one added. What is left is then taken.
 * The result gives each entry taken by its place in the script. */
static void lines_follow_their_scripts(void **state)
{
    (void)state;
    static const struct {
        const char *rule, *script, *taken;
    } rows[] = {
        {"an empty line gives nothing", "..", ""},
        {"one group goes by arrival", "aaa", "012"},
        {"groups take turns", "aaabbc", "035142"},
        {"a newcomer waits for one of a long group", "aaaa.b", "01523"},
        {"an entry that is put back is next", "aab.<", "0021"},
        {"even if its group had gone", "ab.<", "001"},
        {"a removed entry takes its empty group along", "aab-", "01"},
        {"removing one that was taken does nothing", "a.-b", "03"},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        FairQueue queue;
        fair_queue_init(&queue);
        FairQueueEntry entries[10] = {0}, *added = entries, *last = entries;
        char taken[16] = "", *end = taken;
        const char *script = rows[i].script;
        for (const char *at = script; *at || queue.groups.count > 0; at += *at != '\0') {
            FairQueueEntry *next = *at == '.' || !*at ? fair_queue_take(&queue) : NULL;
            if (next)
                *end++ = (char)('0' + ((last = next) - entries));
            else if (*at == '<')
                fair_queue_put_back(&queue, (char[]){script[last - entries], '\0'}, last);
            else if (*at == '-')
                fair_queue_remove(&queue, added);
            else if (*at != '.')
                fair_queue_add(&queue, (char[]){*at, '\0'}, added = &entries[at - script]);
        }
        if (strcmp(taken, rows[i].taken) != 0)
            fail_msg("%s: got %s", rows[i].rule, taken);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(lines_follow_their_scripts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
