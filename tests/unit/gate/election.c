#include "gate/election.h"
#include "unit.h"

typedef struct {
    const char *name;
    Election in;
    ElectionMove want;
} Case;

static Case cases[] = {
    {"alone, it takes the lowest", {3, .vacant = 06, .ours = 01, .alone = true}, {.take = 02}},
    {"one that has fewer goes first", {3, .ours = 01, .vacant = 06}, {0}},
    {"unless it misses its turn", {3, .ours = 01, .vacant = 06, .overdue = 04}, {.take = 04}},
    {"a standby waits", {1, .fewest = 1, .most = 1}, {0}},
    {"a leader does not yield to a standby", {1, .ours = 01}, {0}},
    {"a newcomer gets the highest", {3, .ours = 07}, {.give = 04}},
    {"the fullest gives first", {5, .ours = 03, .most = 3}, {0}},
    {"nothing is taken beside another count", {3, .vacant = 07, .rival_count = 2}, {0}},
    {"the coarser count yields", {2, .ours = 03, .rival_count = 3}, {.give = 03}},
    {"the finer count stays", {3, .ours = 04, .rival_count = 2}, {0}},
};

static void check(void **state)
{
    const Case *row = *state;
    ElectionMove move = election_decide(&row->in);
    assert_int_equal(move.take, row->want.take);
    assert_int_equal(move.give, row->want.give);
}

enum { REPLICAS = 6 };

static bool move_one(ShardSet held[REPLICAS], size_t replicas, size_t who, size_t count)
{
    Election election = {count, held[who], .fewest = SIZE_MAX, .alone = replicas == 1};
    election.vacant = count == MOST_SHARDS ? ~(ShardSet)0 : SHARD(count) - 1;
    for (size_t i = 0; i < replicas; i++) {
        election.vacant &= ~held[i];
        if (i == who)
            continue;
        election.fewest = MIN(election.fewest, shard_set_size(held[i]));
        election.most = MAX(election.most, shard_set_size(held[i]));
    }
    ElectionMove move = election_decide(&election);
    assert_int_equal(move.take & ~election.vacant, 0);
    held[who] = (held[who] | move.take) & ~move.give;
    return move.take || move.give;
}

static void any_start_settles_evenly_with_the_same_leader(void **state)
{
    (void)state;
    for (uint64_t run = 0; run < 500; run++) {
        uint64_t seed = run;
        size_t count = 1 + random_below(&seed, MOST_SHARDS);
        size_t replicas = 1 + random_below(&seed, REPLICAS);
        ShardSet held[REPLICAS] = {SHARD(0)};
        size_t spread = 1 + random_below(&seed, replicas);
        for (size_t shard = 1; shard < count; shard++)
            if (random_below(&seed, 4))
                held[random_below(&seed, spread)] |= SHARD(shard);
        size_t moves = 0;
        for (size_t quiet = 0, who = 0; quiet < replicas; who = (who + 1) % replicas) {
            bool moved = move_one(held, replicas, who, count);
            quiet = moved ? 0 : quiet + 1;
            assert_in_range(moves += moved, 0, 2 * count);
        }
        size_t total = 0;
        for (size_t i = 0; i < replicas; i++) {
            total += shard_set_size(held[i]);
            assert_in_range(shard_set_size(held[i]), count / replicas, count / replicas + 1);
        }
        assert_int_equal(total, count);
        assert_true(held[0] & SHARD(0));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_start_settles_evenly_with_the_same_leader)};
    return RUN_TABLE(cases, check) + cmocka_run_group_tests(tests, NULL, NULL);
}
