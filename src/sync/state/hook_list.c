/* The hooks of a Sync: their order, and which objects are theirs. */
#include "sync/state/engine.h"

/* A Job's name becomes a label value. */
enum { LONGEST_PREFIX = 57, SUFFIX_DIGITS = 6 };

void hooks_add(Sync *sync, Item item, json_t *object, const HookRule *rule, const char *position)
{
    Hook *hook = ARRAY_PUSH(sync->hooks, sync->hook_count);
    *hook = (Hook){item, *rule, !json_str(object, "metadata.name"),
                   item.expires ? json_int(object, "spec.ttlSecondsAfterFinished", -1) : -1};
    hook->item.is_hook = true;
    hook->item.expires = false;
    if (item.expires)
        json_object_del(json_at(object, "spec"), "ttlSecondsAfterFinished");
    item_seal(&hook->item, object, position);
    /* A lifecycle hook's settings are not in its body. */
    AUTO_BUF Buf settings = {0};
    buf_add(&settings, rule->occasions, sizeof rule->occasions);
    buf_addf(&settings, "%d %lld %d%d%d", rule->weight, (long long)rule->timeout, rule->may_fail,
             rule->delete_on_success, rule->delete_on_failure);
    digest_add(&hook->item.hash, settings.data, settings.len);
}

static int compare_hooks(const void *left, const void *right)
{
    const Hook *a = left, *b = right;
    if (a->rule.weight != b->rule.weight)
        return a->rule.weight < b->rule.weight ? -1 : 1;
    if (a->item.phase != b->item.phase)
        return a->item.phase < b->item.phase ? -1 : 1;
    /* Helm and Argo CD go by name, and a lifecycle by its list. */
    bool listed = str_starts(a->item.position, "lifecycle."),
         other_listed = str_starts(b->item.position, "lifecycle.");
    int by_name =
        listed || other_listed ? listed - other_listed : strcmp(a->item.id->name, b->item.id->name);
    return by_name ? by_name : (a->item.index > b->item.index) - (a->item.index < b->item.index);
}

void hooks_sort(Sync *sync)
{
    if (sync->hooks)
        qsort(sync->hooks, sync->hook_count, sizeof *sync->hooks, compare_hooks);
}

ObjectId *hook_object_id(const Hook *hook, const HookRecord *record)
{
    const ObjectId *id = hook->item.id;
    if (!hook->generated)
        return object_id_copy(id);
    AUTO_FREE char *name =
        xasprintf("%.*s%.*s", LONGEST_PREFIX, id->name, SUFFIX_DIGITS, record->token);
    return object_id_new(id->group, id->kind, id->namespace, name);
}

Occasion occasion_of(RunKind kind, bool installed)
{
    return kind != RUN_SYNC ? ON_ROLLBACK : installed ? ON_UPGRADE : ON_INSTALL;
}

/* A pin runs a rollback's hooks, so a render would get past the hook that has kept it out. */
RunKind coming_kind(const Sync *sync)
{
    bool is_first = sync->kind == RUN_PIN && !plan_was_applied(sync_record(sync), &sync->id);
    return is_first ? RUN_SYNC : sync->kind;
}

bool hook_is_due(const Sync *sync, const Hook *hook, HookPoint point)
{
    const Item *regular = map_get(&sync->items_by_key, hook->item.id->key);
    return !sync->policy.skip_hooks && !(regular && item_live(regular)) &&
           (hook->rule.occasions[point] &
            occasion_of(coming_kind(sync), sync_record(sync)->installed));
}

HookRecord *hook_record(const Sync *sync, const Hook *hook, HookPoint point)
{
    const Run *run = &sync_record(sync)->run;
    for (size_t i = 0; i < run->hook_count; i++)
        if (run->hooks[i].point == point && digest_eq(&run->hooks[i].hook, &hook->item.hash))
            return &run->hooks[i];
    return NULL;
}

bool hooks_include(const Sync *sync, const ObjectId *id)
{
    for (size_t i = 0; i < sync->hook_count; i++) {
        const Hook *hook = &sync->hooks[i];
        if (!hook->generated && sync->purpose == SYNC_APPLY && str_eq(hook->item.id->key, id->key))
            return true;
        for (HookPoint point = 0; point < HOOK_POINTS; point++) {
            const HookRecord *record = hook_record(sync, hook, point);
            AUTO_FREE ObjectId *made = record ? hook_object_id(hook, record) : NULL;
            if (made && str_eq(made->key, id->key))
                return true;
        }
    }
    return false;
}

bool hooks_hold(const Sync *sync, const Entry *entry)
{
    if (entry->hook &&
        (sync->purpose == SYNC_OBSERVE || entry->leftover == LEFTOVER_ORPHANED ||
         (entry->leftover == LEFTOVER_UNTIL_DELETION && sync->purpose == SYNC_APPLY)))
        return true;
    return hooks_include(sync, entry->id);
}
