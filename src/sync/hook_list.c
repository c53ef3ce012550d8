/* The hooks of a Sync, and their order. */
#include "sync/hooks.h"

void hooks_add(Sync *sync, Item item, json_t *object, const HookRule *rule, const char *place)
{
    Hook *hook = ARRAY_PUSH(sync->hooks, sync->hook_count);
    *hook = (Hook){item, *rule, !json_str(object, "metadata.name"),
                   item.expires ? json_int(object, "spec.ttlSecondsAfterFinished", -1) : -1};
    hook->item.is_hook = true;
    hook->item.expires = false;
    if (item.expires)
        json_object_del(json_at(object, "spec"), "ttlSecondsAfterFinished");
    item_seal(&hook->item, object, place);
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
    bool listed = str_starts(a->item.place, "lifecycle."),
         other_listed = str_starts(b->item.place, "lifecycle.");
    int by_name =
        listed || other_listed ? listed - other_listed : strcmp(a->item.id->name, b->item.id->name);
    return by_name ? by_name
                   : (a->item.position > b->item.position) - (a->item.position < b->item.position);
}

void hooks_sort(Sync *sync)
{
    if (sync->hooks)
        qsort(sync->hooks, sync->hook_count, sizeof *sync->hooks, compare_hooks);
}
