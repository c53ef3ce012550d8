/* The commands that read and change FleetLock's Leases. None needs a running server. */
#include "cli/flags/command.h"
#include "cli/term/table.h"
#include "io/loop.h"
#include "nodes/fleetlock/store.h"

typedef struct {
    Args args;
    const char *reason;
} Options;

static const Flag reason_flags[] = {
    {"reason", 0, FLAG_TEXT, OPTION(reason), "TEXT",
     .help = "Why, for the machines that are refused"},
    {0},
};

/* groups holds the semaphore of the group that the first word names, or without words all. */
typedef bool Action(const Args *args, LockStore *store, const json_t *groups, Err *err);

static json_t *read_groups(const LockStore *store, const char *only, Err *err)
{
    Collection collection = lock_leases(store);
    AUTO_FREE char *name = only ? lock_lease_name(only) : NULL;
    AUTO_JSON json_t *leases = kube_list_some(store->kube, &collection, SIZE_MAX, err);
    AUTO_JSON json_t *groups = leases ? json_array() : NULL;
    size_t i;
    const json_t *lease;
    json_array_foreach (leases, i, lease)
        if ((!only || str_eq(json_str(lease, "metadata.name"), name)) &&
            json_array_append_new(groups, lock_semaphore_of(lease, err)) != 0)
            return NULL;
    if (!groups || !only || json_array_size(groups))
        return TAKE(groups);
    err_set(err, "namespace %s has no FleetLock group %s", store->namespace, only);
    return NULL;
}

static Outcome act(const Args *args, Action *action)
{
    Err err;
    AUTO_CONNECTION Connection connection = {0};
    if (!args_connect(args, &connection, &err))
        return outcome_of_error(&err);
    LockStore store = {.kube = connection.kube, .namespace = connection.namespace};
    AUTO_JSON json_t *groups =
        read_groups(&store, args->words.count ? args->words.items[0] : NULL, &err);
    return groups && action(args, &store, groups, &err) ? OUTCOME_DONE
                                                        : connection_report(&connection, &err);
}

static void add_row(Table *table, const json_t *entry, const char *state, const char *detail)
{
    table_add(table, PLAIN, "%s", json_text(entry, "id"));
    table_add(table, PLAIN, "%s", str_or(json_str(entry, "node"), "-"));
    table_add(table, YELLOW, "%s", state);
    table_add(table, PLAIN, "%s", str_or(json_str(entry, "since"), "-"));
    table_add(table, PLAIN, "%s", detail);
}

static void show_group(const json_t *group, Text *out)
{
    const json_t *holders = json_at(group, "holders"), *entry;
    const char *reason = json_text(group, "paused.reason");
    text_add(out, BOLD, "%s", json_text(group, "group"));
    text_add(out, PLAIN, ": %zu of %lld slots taken%s%s%s\n", json_array_size(holders),
             (long long)json_int(group, "slots", 0), json_at(group, "paused") ? ", paused" : "",
             *reason ? ": " : "", reason);
    AUTO_TABLE Table table = {0};
    table_heading(&table, "ID NODE STATE SINCE DETAIL");
    size_t i;
    json_array_foreach (holders, i, entry)
        add_row(&table, entry, json_text(entry, "state"), json_text(entry, "waitingFor"));
    json_array_foreach (json_at(group, "resting"), i, entry) {
        AUTO_FREE char *detail =
            xasprintf("until %s: %s", json_text(entry, "until"), json_text(entry, "cause"));
        add_row(&table, entry, "resting", detail);
    }
    if (table.count > table.columns)
        table_render(&table, out);
}

static bool show(const Args *args, LockStore *store, const json_t *groups, Err *err UNUSED)
{
    AUTO_TEXT Text out = output_text(stdout);
    size_t i;
    json_t *group;
    json_array_foreach (groups, i, group) {
        semaphore_forget_rested(group, clock_now());
        json_object_del(group, "format");
        show_group(group, &out);
    }
    if (json_array_size(groups) == 0)
        text_add(&out, PLAIN, "Namespace %s has no FleetLock groups\n", store->namespace);
    AUTO_JSON json_t *result = json_pack("{sO}", "groups", groups);
    if (args_want_json(args))
        output_json(result);
    else
        output_write(stdout, &out);
    return true;
}

static bool unlock(const Args *args, LockStore *store, const json_t *groups, Err *err)
{
    const char *group = args->words.items[0], *who = args->words.items[1];
    const json_t *semaphore = json_array_get(groups, 0);
    const json_t *holder =
        semaphore_holder(semaphore, "id", who) ?: semaphore_holder(semaphore, "node", who);
    if (!holder)
        return err_set(err, "%s holds no slot of group %s", who, group);
    Drainer *drainer = drainer_new(store->kube);
    bool ok = lock_release(store, drainer, group, holder, err);
    drainer_free(drainer);
    if (ok)
        output_line("The slot of %s in group %s is free", who, group);
    return ok;
}

static void set_pause(void *pause, json_t *semaphore)
{
    if (!pause)
        json_object_del(semaphore, "paused");
    else if (json_object_size(pause) || !json_at(semaphore, "paused"))
        json_object_set(semaphore, "paused", pause);
}

static bool store_pause(const Args *args, LockStore *store, json_t *pause, Err *err)
{
    const char *group = args->words.items[0];
    AUTO_JSON json_t *semaphore = lock_change(store, group, set_pause, pause, err);
    const char *reason = json_text(semaphore, "paused.reason");
    if (semaphore)
        output_line("Group %s is %s%s%s", group, pause ? "paused" : "resumed", *reason ? ": " : "",
                    reason);
    return semaphore != NULL;
}

static bool pause_group(const Args *args, LockStore *store, const json_t *groups UNUSED, Err *err)
{
    char reason[MESSAGE_SIZE];
    message_format(reason, "%s", str_or(((const Options *)args)->reason, ""));
    AUTO_JSON json_t *pause = json_object();
    json_set_text(pause, "reason", reason);
    return store_pause(args, store, pause, err);
}

static bool resume_group(const Args *args, LockStore *store, const json_t *groups UNUSED, Err *err)
{
    return store_pause(args, store, NULL, err);
}

static Outcome run_status(const Args *args)
{
    return args->words.count > 1 ? outcome_of_misuse("name at most one group") : act(args, show);
}

static Outcome run_unlock(const Args *args)
{
    return args->words.count != 2 ? outcome_of_misuse("name a group, and a holder's id or Node")
                                  : act(args, unlock);
}

static Outcome run_pause(const Args *args)
{
    return args->words.count != 1 ? outcome_of_misuse("name one group") : act(args, pause_group);
}

static Outcome run_resume(const Args *args)
{
    return args->words.count != 1 ? outcome_of_misuse("name one group") : act(args, resume_group);
}

const Command fleetlock_status_command = {
    .path = "fleetlock status",
    .usage = "[GROUP] [flags]",
    .summary = "Show who holds the reboot slots",
    .description = "List each group's holders and what they wait for, and the machines that rest "
                   "after a drain that failed.",
    .examples = "fleetlock status -n kube-system\n"
                "fleetlock status workers -n kube-system -o json",
    .name = NAME_WORDS,
    .flags = {FLAGS(namespace_flags), FLAGS(output_flags), FLAGS(timeout_flags)},
    .run = run_status,
};

const Command fleetlock_unlock_command = {
    .path = "fleetlock unlock",
    .usage = "GROUP (ID|NODE) [flags]",
    .summary = "Free the slot of a machine that will not come back",
    .description = "Take a slot from its holder, and lift the cordon that was set for it. Slots do "
                   "not expire, so a machine that dies in a reboot keeps its own until then.",
    .examples = "fleetlock unlock workers worker-7 -n kube-system",
    .name = NAME_WORDS,
    .flags = {FLAGS(namespace_flags), FLAGS(timeout_flags)},
    .run = run_unlock,
};

const Command fleetlock_pause_command = {
    .path = "fleetlock pause",
    .usage = "GROUP [--reason TEXT] [flags]",
    .summary = "Hold back a group's reboots",
    .description = "Grant no more slots. Drains that are under way are undone, and machines that "
                   "were already granted theirs go on.",
    .examples = "fleetlock pause workers -n kube-system --reason \"kernel regression\"",
    .name = NAME_WORDS,
    .flags = {FLAGS(namespace_flags), FLAGS(reason_flags), FLAGS(timeout_flags)},
    .options_size = sizeof(Options),
    .run = run_pause,
};

const Command fleetlock_resume_command = {
    .path = "fleetlock resume",
    .usage = "GROUP [flags]",
    .summary = "End a group's pause",
    .description = "Undo 'fleetlock pause'. Windows, freezes and a pause in the server's "
                   "configuration still hold.",
    .examples = "fleetlock resume workers -n kube-system",
    .name = NAME_WORDS,
    .flags = {FLAGS(namespace_flags), FLAGS(timeout_flags)},
    .run = run_resume,
};
