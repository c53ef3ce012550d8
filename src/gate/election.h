/* Which shards a replica should hold. Shard 0's holder is the leader. */
#pragma once

#include "base/time.h"

enum { MOST_SHARDS = 64 };

/* Bit n stands for shard n. */
typedef uint64_t ShardSet;
#define SHARD(number) ((ShardSet)1 << (number))

typedef struct {
    size_t count;     /* of shards */
    ShardSet ours;    /* held by this replica */
    ShardSet vacant;  /* held by none that lives */
    ShardSet overdue; /* vacant for so long that whoever's turn it was has missed it */
    /* The fewest and the most shards that any other live replica holds; unused if alone. */
    size_t fewest, most;
    bool alone;
    /* The largest count, other than ours, by which a live holder divides the Clusters; or 0. */
    size_t rival_count;
} Election;

/* At most one shard changes hands at a time, unless all have to go. */
typedef struct {
    ShardSet take, give;
} ElectionMove;

ElectionMove election_decide(const Election *election);
size_t shard_set_size(ShardSet set);
