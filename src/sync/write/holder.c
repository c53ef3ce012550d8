#include "sync/write/write.h"

#include "sync/delete/remove.h"
#include "sync/write/apply.h"

static const Resource resource_services = {"", "v1", "Service", "services", true};
static const char *const exclusive_fields[] = {"clusterIP", "clusterIPs", "healthCheckNodePort"};

typedef struct {
    const Item *item;
    StrList wanted;
    StrList own; /* what the item's live object holds */
    ObjectId **holders;
    size_t count;
} Search;

static void search_clear(Search *search)
{
    for (size_t i = 0; i < search->count; i++)
        free(search->holders[i]);
    free(search->holders);
    strlist_free(&search->wanted);
    strlist_free(&search->own);
}

static bool is_allocated(const Err *refusal)
{
    return str_contains(refusal->text, "is already allocated");
}

bool holder_may_explain(const Err *refusal)
{
    return is_allocated(refusal) || (str_contains(refusal->text, "admission webhook") &&
                                     str_contains(refusal->text, "already"));
}

static void add_port(StrList *held, int64_t port)
{
    if (port)
        strlist_addf(held, "%lld", (long long)port);
}

static void list_held(const json_t *service, StrList *held)
{
    const json_t *spec = json_at(service, "spec"), *member;
    size_t i;
    json_array_foreach (json_at(spec, "ports"), i, member)
        add_port(held, json_int(member, "nodePort", 0));
    add_port(held, json_int(spec, "healthCheckNodePort", 0));
    json_array_foreach (json_at(spec, "clusterIPs"), i, member)
        if (strpbrk(str_or(json_string_value(member), ""), ".:"))
            strlist_add(held, json_string_value(member));
    if (strpbrk(json_text(spec, "clusterIP"), ".:"))
        strlist_add(held, json_text(spec, "clusterIP"));
}

static bool holds_any(const json_t *service, const StrList *wanted)
{
    AUTO_STRLIST StrList held = {0};
    list_held(service, &held);
    for (size_t i = 0; i < held.count; i++)
        if (strlist_has(wanted, held.items[i]))
            return true;
    return false;
}

static bool note_holder(void *context, json_t *service)
{
    Search *search = context;
    AUTO_FREE ObjectId *id = object_id_new("", "Service", json_text(service, "metadata.namespace"),
                                           json_text(service, "metadata.name"));
    if (str_eq(id->key, search->item->id->key))
        list_held(service, &search->own);
    else if (holds_any(service, &search->wanted))
        *ARRAY_PUSH(search->holders, search->count) = TAKE(id);
    return true;
}

static bool find_services(Sync *sync, Search *search, Err *err)
{
    AUTO_JSON json_t *desired = item_object(search->item);
    list_held(desired, &search->wanted);
    Collection services = {.resource = &resource_services};
    if (kube_list(sync_kube(sync), &services, note_holder, search, NULL, err))
        return true;
    services.namespace = search->item->id->namespace;
    return err->status == HTTP_FORBIDDEN &&
           (kube_list(sync_kube(sync), &services, note_holder, search, NULL, err) ||
            err->status == HTTP_FORBIDDEN);
}

static bool is_name_character(char c)
{
    return c && strchr("abcdefghijklmnopqrstuvwxyz0123456789-", c);
}

/* As ingress-nginx does: "... is already defined in ingress shop/web". */
static void find_named(const Sync *sync, Search *search, const char *text)
{
    const ObjectId *own = search->item->id;
    MAP_EACH (&sync_record(sync)->entries, slot) {
        const ObjectId *id = ((const Entry *)slot->value)->id;
        AUTO_FREE char *name = xasprintf(" %s/%s", id->namespace, id->name);
        const char *at = strstr(text, name);
        if (at && !is_name_character(at[strlen(name)]) && object_id_is(id, own->group, own->kind) &&
            is_stray(sync, slot->value))
            *ARRAY_PUSH(search->holders, search->count) = object_id_copy(id);
    }
}

/* The server allocates before it validates, so the refusal says nothing about the rest. */
static bool is_otherwise_valid(Sync *sync, const Item *item, Err *err)
{
    AUTO_JSON json_t *desired = item_object(item);
    json_t *spec = json_at(desired, "spec"), *port;
    size_t i;
    json_array_foreach (json_at(spec, "ports"), i, port)
        json_object_del(port, "nodePort");
    for (i = 0; i < COUNT(exclusive_fields); i++)
        json_object_del(spec, exclusive_fields[i]);
    AUTO_FREE char *path = item_write_path(item, NULL, true);
    return kube_do(sync_kube(sync), &(KubeRequest){.method = "POST", .path = path, .body = desired},
                   err) ||
           err->status == HTTP_CONFLICT ||
           /* The holder counts against the quota too. */
           (err->status == HTTP_FORBIDDEN && str_contains(err->text, "exceeded quota"));
}

bool holder_is_predecessor(Sync *sync, const Item *item, Err *err)
{
    const Err refusal = *err;
    CLEANUP(search_clear) Search search = {.item = item};
    if (!is_allocated(&refusal) || !object_id_is(item->id, "", "Service") ||
        !find_services(sync, &search, err) || !is_otherwise_valid(sync, item, err))
        return false;
    *err = refusal;
    return search.count == 0;
}

/* Whether the render changes the holder no later than the item, and takes it from it. In a swap,
 * neither can go first. */
static bool gives_it_up(const Sync *sync, const Search *search, const Item *holder)
{
    AUTO_JSON json_t *desired = item_object(holder);
    return holder->rule.number <= search->item->rule.number &&
           item_state(sync, holder) != STATE_SYNCED && !holds_any(desired, &search->wanted) &&
           !holds_any(desired, &search->own);
}

/* NULL if the delete path may have it. The caller frees it. */
static char *why_not_pruned(Sync *sync, const Entry *entry)
{
    const Record *record = sync_record(sync);
    Run coming = plan_coming_run(record, sync->kind);
    if (plan_stray(sync_is_recorded(sync) ? &record->run : &coming, entry, &sync->policy) !=
        STRAY_DELETE)
        return xstrdup("which this sync does not prune");
    if (entry_wanted_by(sync, entry))
        return xstrdup("which another Release renders now");
    Gate gate = check_pruning(sync);
    return gate.answer == GATE_GO ? NULL : xasprintf("which is not pruned: %s", gate.message);
}

/* *why (to be freed) is set if it stays. */
static bool inspect_holder(Sync *sync, const Search *search, const ObjectId *id, Removal *removal,
                           char **why, Err *err)
{
    const Item *rendered = map_get(&sync->items_by_key, id->key);
    Entry *entry = record_find(sync_record(sync), id);
    if (rendered)
        *why = gives_it_up(sync, search, rendered)
                   ? NULL
                   : xstrdup("which the render does not take it from first");
    else
        *why = entry ? why_not_pruned(sync, entry) : xstrdup("which is not part of this Release");
    if (rendered || *why)
        return true;
    removal->entry = entry;
    if (!removal_inspect(sync, removal, err))
        return false;
    if (removal->fate != FATE_DELETE && removal->fate != FATE_TERMINATING &&
        removal->fate != FATE_GONE)
        *why = xasprintf("which stays: %s", str_or(removal->note, ""));
    return true;
}

static bool delete_holder(Sync *sync, Removal *removal, const ObjectId *id, Err *err)
{
    /* Its own write runs beside ours. */
    if (!removal->entry)
        return task_sleep(SECOND) || err_cancelled(err);
    Gate gate = sync_permit(sync, ACT_PRUNE);
    if (gate.answer != GATE_GO)
        return err_set(err, "%s has to go first: %s", object_name(id).text, gate.message);
    return removal_delete(sync, removal, err) &&
           (removal->fate != FATE_TERMINATING ||
            err_set(err, "%s has to go first, and is not gone yet; %s", object_name(id).text,
                    str_or(removal->note, "")));
}

bool holder_make_way(Sync *sync, const Item *item, bool dry_run, Err *err)
{
    const Err refusal = *err;
    CLEANUP(search_clear) Search search = {.item = item};
    bool service = is_allocated(&refusal) && object_id_is(item->id, "", "Service");
    if (!service)
        find_named(sync, &search, refusal.text);
    else if (!find_services(sync, &search, err) || !is_otherwise_valid(sync, item, err))
        return false;
    *err = refusal;
    if (search.count == 0 && service)
        message_format(err->text, "%s (kubectl get services -A shows which Service has it)",
                       refusal.text);

    /* None goes unless all can. */
    AUTO_FREE Removal *removals = xcalloc(search.count, sizeof *removals);
    bool ok = search.count > 0;
    for (size_t i = 0; i < search.count && ok; i++) {
        AUTO_FREE char *why = NULL;
        ok = inspect_holder(sync, &search, search.holders[i], &removals[i], &why, err) && !why;
        if (!why)
            continue;
        *err = refusal;
        message_format(err->text,
                       "%s; it is held by %s, %s; delete or change that, or choose another value",
                       refusal.text, object_name(search.holders[i]).text, why);
    }
    for (size_t i = 0; i < search.count; i++) {
        ok = ok && (dry_run || delete_holder(sync, &removals[i], search.holders[i], err));
        removal_clear(&removals[i]);
    }
    return ok;
}
