#include "control/runtime/leases.h"

#include "api/names.h"
#include "base/log.h"
#include "base/map.h"
#include "io/fence.h"
#include "io/loop.h"
#include "kube/watch.h"

#include <unistd.h>

#define WIND_DOWN_CHECK ((Millis)20)

typedef struct {
    char *name;
    size_t shard;   /* MOST_SHARDS for one that only says that its replica lives */
    json_t *object; /* NULL if it does not exist */
    uint64_t version;
    /* All on our steady clock: the times in a Lease come from another's, and are not trusted. */
    Millis vacant_at;   /* unless it is renewed */
    Millis valid_until; /* of our hold; 0 if we have none */
    Millis renew_at;
} Lease;

struct Leases {
    Kube *kube;
    LeaseOptions options;
    LeaseHandlers handlers;
    char *identity;
    Map by_name;
    Lease *shards[MOST_SHARDS];
    Lease *presence;  /* NULL with one shard, where there is nothing to share */
    ShardSet working; /* as last told to the handler */
    ShardSet leaving; /* still held, until work on them has ended */
    Watch *watch;
    Task *task;
    Signal changed;
    bool has_news, warned_of_rival;
};

static Millis renew_period(const Leases *leases)
{
    return leases->options.duration / 5;
}

static const char *holder_of(const Lease *lease)
{
    return json_text(lease->object, "spec.holderIdentity");
}

static bool names_us(const Leases *leases, const Lease *lease)
{
    return str_eq(holder_of(lease), leases->identity);
}

static Lease *lease_named(Leases *leases, const char *name)
{
    Lease *lease = map_get(&leases->by_name, name);
    if (lease)
        return lease;
    lease = NEW(Lease);
    int64_t number;
    size_t prefix = strlen(leases->options.name) + 1;
    bool of_shard = strlen(name) > prefix && str_to_int(name + prefix, &number) && number >= 0 &&
                    number < MOST_SHARDS;
    *lease = (Lease){.name = xstrdup(name),
                     .shard = of_shard ? (size_t)number : MOST_SHARDS,
                     .vacant_at = clock_steady()};
    map_put(&leases->by_name, name, lease);
    return lease;
}

static void lease_free(Lease *lease)
{
    json_decref(lease->object);
    free(lease->name);
    free(lease);
}

static ShardSet held_shards(const Leases *leases)
{
    ShardSet held = 0;
    for (size_t i = 0; i < leases->options.shards; i++)
        held |= leases->shards[i]->valid_until ? SHARD(i) : 0;
    return held;
}

/* Drops what has run out, and brings the work and the fence in line with the rest. */
static void settle(Leases *leases)
{
    Millis fence = NEVER;
    for (size_t i = 0; i < leases->options.shards; i++) {
        Lease *lease = leases->shards[i];
        bool taken = lease->object && !names_us(leases, lease);
        if (lease->valid_until && (taken || clock_steady() >= lease->valid_until)) {
            log_warn("lost Lease %s, as %s; its work stops", lease->name,
                     taken ? "another has it" : "it could not be renewed in time");
            lease->valid_until = 0;
        }
        fence = MIN(fence, lease->valid_until ?: NEVER);
    }
    leases->leaving &= held_shards(leases);
    ShardSet working = held_shards(leases) & ~leases->leaving;
    if (working != leases->working)
        leases->handlers.hold(leases->handlers.context, leases->working = working);
    fence_set(fence == NEVER ? 0 : fence);
}

static void on_lease(void *context, json_t *object, bool deleted)
{
    Leases *leases = context;
    Lease *lease = lease_named(leases, json_text(object, "metadata.name"));
    bool restored =
        object_version(object) < lease->version && watch_overrules(leases->watch, lease->version);
    if (object_version(object) < lease->version + !deleted && !restored)
        return;
    lease->version = object_version(object);
    /* The holder of one that was deleted may not know yet. */
    bool unheld = str_empty(json_str(object, "spec.holderIdentity"));
    Millis lasts = MIN(json_int(object, "spec.leaseDurationSeconds", 0), HOUR / SECOND) * SECOND;
    lease->vacant_at = clock_steady() + (unheld ? 0 : lasts);
    json_decref(lease->object);
    lease->object = deleted ? NULL : json_incref(object);
    leases->has_news = true;
    signal_notify(&leases->changed);
}

static char *lease_path(const Leases *leases, const Lease *lease)
{
    return resource_path(&resource_leases, leases->options.namespace, lease ? lease->name : NULL);
}

static json_t *ask(Leases *leases, KubeRequest request, Err *err)
{
    request.timeout = renew_period(leases);
    request.once = request.urgent = request.unfenced = true;
    return kube_call(leases->kube, &request, err);
}

static json_t *lease_held_by(const Leases *leases, const Lease *lease, const char *holder)
{
    json_t *object = json_deep_copy(lease->object) ?: json_object();
    json_set_text(json_ensure(object, "metadata"), "name", lease->name);
    json_set_text(json_ensure(object, "metadata.labels"), LABEL_ELECTION, leases->options.name);
    json_object_set_new(json_ensure(object, "metadata.annotations"), ANNOTATION_SHARDS,
                        json_sprintf("%zu", leases->options.shards));
    Millis now = clock_now();
    AUTO_JSON json_t *micro_time =
        json_sprintf("%.19s.%03d000Z", time_text(now).text, (int)(now % SECOND));
    json_t *spec = json_ensure(object, "spec");
    if (holder && !names_us(leases, lease)) {
        json_object_set(spec, "acquireTime", micro_time);
        json_object_set_new(spec, "leaseTransitions",
                            json_integer(json_int(spec, "leaseTransitions", -1) + 1));
    }
    json_set_text(spec, "holderIdentity", holder);
    json_object_set(spec, "renewTime", micro_time);
    json_object_set_new(spec, "leaseDurationSeconds",
                        json_integer((leases->options.duration + SECOND - 1) / SECOND));
    return object;
}

/* After a conflict, in case the watch has stalled. */
static void read_again(Leases *leases, Lease *lease)
{
    AUTO_FREE char *path = lease_path(leases, lease);
    Err err;
    AUTO_JSON json_t *object = ask(leases, (KubeRequest){.path = path}, &err);
    if (object)
        on_lease(leases, object, false);
    else if (err.status == HTTP_NOT_FOUND && lease->object)
        on_lease(leases, lease->object, true);
}

/* Succeeds only if the Lease is as we last saw it. */
static bool write_holder(Leases *leases, Lease *lease, const char *holder)
{
    AUTO_JSON json_t *wanted = lease_held_by(leases, lease, holder);
    AUTO_FREE char *path = lease_path(leases, lease->object ? lease : NULL);
    Err err;
    AUTO_JSON json_t *object = ask(
        leases, (KubeRequest){lease->object ? "PUT" : "POST", .path = path, .body = wanted}, &err);
    if (object)
        on_lease(leases, object, false);
    else if (err.status == HTTP_CONFLICT)
        read_again(leases, lease);
    else if (err.kind != ERR_CANCELLED)
        log_warn("cannot write Lease %s/%s: %s", leases->options.namespace, lease->name, err.text);
    return object != NULL;
}

/* Our hold ends a third earlier than the others take it to, for requests that are on their way. */
static void acquire_or_renew(Leases *leases, Lease *lease)
{
    Millis sent_at = clock_steady();
    bool written = write_holder(leases, lease, leases->identity);
    lease->renew_at = sent_at + renew_period(leases) / (written ? 1 : 4);
    if (!written || lease == leases->presence)
        return;
    /* A hold that ran out meanwhile was a loss, though nobody took the Lease. */
    settle(leases);
    if (!lease->valid_until)
        log_info("holding Lease %s as %s", lease->name, leases->identity);
    lease->valid_until = sent_at + leases->options.duration * 2 / 3;
    settle(leases);
}

static bool renew_if_due(void *context, size_t index, Err *err)
{
    (void)err;
    Leases *leases = context;
    Lease *lease = index < leases->options.shards ? leases->shards[index] : leases->presence;
    settle(leases);
    if (lease && (lease->valid_until || lease == leases->presence) &&
        clock_steady() >= lease->renew_at)
        acquire_or_renew(leases, lease);
    return true;
}

static bool lives_elsewhere(const Leases *leases, const Lease *lease)
{
    return clock_steady() < lease->vacant_at && !names_us(leases, lease);
}

static size_t shard_count_in(const Lease *lease)
{
    int64_t count;
    return str_to_int(str_or(json_annotation(lease->object, ANNOTATION_SHARDS), ""), &count)
               ? (size_t)count
               : 0;
}

static void count_in_replica(const Leases *leases, const char *identity, Election *election)
{
    size_t held = 0;
    for (size_t i = 0; i < election->count; i++)
        held += str_eq(holder_of(leases->shards[i]), identity);
    election->alone = false;
    election->fewest = MIN(election->fewest, held);
    election->most = MAX(election->most, held);
}

static Election survey(const Leases *leases)
{
    Election election = {leases->options.shards, held_shards(leases), .fewest = SIZE_MAX,
                         .alone = true};
    MAP_EACH (&leases->by_name, slot) {
        const Lease *lease = slot->value;
        size_t count = shard_count_in(lease);
        if (!lives_elsewhere(leases, lease)) {
            if (lease->shard >= election.count || lease->valid_until)
                continue;
            election.vacant |= SHARD(lease->shard);
            if (clock_steady() >= lease->vacant_at + renew_period(leases))
                election.overdue |= SHARD(lease->shard);
        } else if (lease->shard == MOST_SHARDS && count == election.count) {
            count_in_replica(leases, holder_of(lease), &election);
        } else if (lease->shard < MOST_SHARDS && count != election.count) {
            election.rival_count = MAX(election.rival_count, count);
        }
    }
    return election;
}

static void give_up_leaving(Leases *leases)
{
    for (size_t i = 0; i < leases->options.shards; i++) {
        if (!(leases->leaving & SHARD(i)))
            continue;
        leases->shards[i]->valid_until = 0;
        settle(leases);
        if (write_holder(leases, leases->shards[i], NULL))
            log_info("gave up Lease %s", leases->shards[i]->name);
    }
}

static void delete_presence(Leases *leases, const Lease *lease)
{
    AUTO_FREE char *path = lease_path(leases, lease);
    Err err;
    json_decref(ask(leases, (KubeRequest){"DELETE", .path = path}, &err));
}

/* One in each round. A replica that does live makes its Lease again. */
static void forget_a_dead_replica(Leases *leases)
{
    Lease *dead = NULL;
    MAP_EACH (&leases->by_name, slot) {
        Lease *lease = slot->value;
        if (lease->shard == MOST_SHARDS && lease != leases->presence &&
            clock_steady() >= lease->vacant_at + leases->options.duration)
            dead = lease;
    }
    if (!dead)
        return;
    map_remove(&leases->by_name, dead->name);
    if (dead->object)
        delete_presence(leases, dead);
    lease_free(dead);
}

static void make_a_move(Leases *leases)
{
    Election election = survey(leases);
    if (election.rival_count && !leases->warned_of_rival)
        log_warn("waiting for the replicas with --shards %zu to end", election.rival_count);
    leases->warned_of_rival = election.rival_count > 0;
    ElectionMove move = election_decide(&election);
    Lease *wanted = move.take ? leases->shards[__builtin_ctzll(move.take)] : NULL;
    if (wanted && clock_steady() >= wanted->renew_at)
        acquire_or_renew(leases, wanted);
    leases->leaving = move.give;
    settle(leases);
}

static Millis next_look(const Leases *leases)
{
    Millis now = clock_steady(), next = now + renew_period(leases);
    MAP_EACH (&leases->by_name, slot) {
        const Lease *lease = slot->value;
        bool renews = lease->valid_until || lease == leases->presence;
        const Millis moments[] = {lease->vacant_at, lease->vacant_at + renew_period(leases),
                                  lease->valid_until, lease->renew_at};
        for (size_t i = 0; i < COUNT(moments); i++)
            next = moments[i] > now ? MIN(next, moments[i]) : next;
        next = renews ? MIN(next, lease->renew_at) : next;
    }
    return MIN(next - now + 1, leases->leaving ? WIND_DOWN_CHECK : NEVER);
}

static void run(void *context)
{
    Leases *leases = context;
    while (!task_cancelled()) {
        leases->has_news = false;
        Err err;
        task_each(leases->options.shards + 1, MOST_SHARDS + 1, renew_if_due, leases, &err);
        if (!leases->leaving)
            make_a_move(leases);
        else if (!leases->handlers.is_winding_down(leases->handlers.context))
            give_up_leaving(leases);
        forget_a_dead_replica(leases);
        if (!leases->has_news)
            signal_wait(&leases->changed, next_look(leases));
    }
}

static void leases_free(Leases *leases)
{
    watch_stop(leases->watch);
    MAP_FREE_VALUES(&leases->by_name, lease_free);
    free(leases->identity);
    free(leases);
}

Leases *leases_open(Kube *kube, const LeaseOptions *options, const LeaseHandlers *handlers,
                    Err *err)
{
    char host[64] = "", token[13];
    gethostname(host, sizeof host - 1);
    random_hex(token, sizeof token - 1);
    Leases *leases = NEW(Leases);
    *leases = (Leases){kube, *options, *handlers, .identity = xasprintf("%s_%s", host, token)};
    for (size_t i = 0; i < options->shards; i++) {
        AUTO_FREE char *name = xasprintf("%s-%zu", options->name, i);
        leases->shards[i] = lease_named(leases, name);
    }
    AUTO_FREE char *presence = xasprintf("%s-replica-%s", options->name, token);
    leases->presence = options->shards > 1 ? lease_named(leases, presence) : NULL;
    AUTO_FREE char *selector = xasprintf(LABEL_ELECTION "=%s", options->name);
    leases->watch =
        watch_start(kube, &(Collection){&resource_leases, options->namespace, .labels = selector},
                    &(WatchHandlers){leases, .on_object = on_lease});
    if (!watch_ready(leases->watch, err)) {
        err_wrap(err, "cannot list Leases in namespace %s", options->namespace);
        leases_free(leases);
        return NULL;
    }
    settle(leases);
    leases->task = task_start(run, leases);
    return leases;
}

/* A renewal that was cut short may have been written, and has then moved the version on. */
static bool give_up_at_last(void *context, size_t index, Err *err)
{
    (void)err;
    Leases *leases = context;
    if (index == leases->options.shards) {
        delete_presence(leases, leases->presence);
        return true;
    }
    Lease *lease = leases->shards[index];
    for (uint64_t tried = 0; names_us(leases, lease) && tried != lease->version;) {
        tried = lease->version;
        write_holder(leases, lease, NULL);
    }
    return true;
}

static void give_up_all(void *context)
{
    Leases *leases = context;
    Err err;
    task_each(leases->options.shards + (leases->presence != NULL), MOST_SHARDS + 1, give_up_at_last,
              leases, &err);
}

void leases_close(Leases *leases)
{
    if (!leases)
        return;
    task_stop(&leases->task);
    bool was_shielded = task_shield();
    task_join(task_start(give_up_all, leases));
    task_unshield(was_shielded);
    leases_free(leases);
}
