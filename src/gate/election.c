#include "gate/election.h"

size_t shard_set_size(ShardSet set)
{
    return (size_t)__builtin_popcountll(set);
}

static ShardSet lowest(ShardSet set)
{
    return set & -set;
}

static ShardSet highest(ShardSet set)
{
    return SHARD(MOST_SHARDS - 1 - __builtin_clzll(set));
}

ElectionMove election_decide(const Election *election)
{
    /* Two ways to divide would give one Cluster two owners. If both have begun, the finer stays. */
    if (election->rival_count)
        return (ElectionMove){.give = election->rival_count > election->count ? election->ours : 0};
    size_t held = shard_set_size(election->ours);
    if (election->vacant) {
        bool our_turn = election->alone || held <= election->fewest;
        return (ElectionMove){.take = lowest(our_turn ? election->vacant : election->overdue)};
    }
    /* The highest, so that the leader stays the leader. */
    bool has_too_many = !election->alone && held >= election->most && held > election->fewest + 1;
    return (ElectionMove){.give = has_too_many ? highest(election->ours) : 0};
}
