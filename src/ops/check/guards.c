#include "ops/check/guards.h"

void guard_not_empty(const Catalog *now, Findings *findings)
{
    if (now->deployed.count == 0)
        findings_add(findings, REASON_EMPTY_RENDER, NULL, NULL,
                     "there is no object to deploy, and a sync refuses that");
}

static bool is_dropped(const CatalogItem *item, const Catalog *from, const Catalog *other)
{
    return map_get(&from->deployed, item->id->key) == item &&
           !map_get(&other->deployed, item->id->key);
}

/* The ways in which a new object may be an old one: moved, or else renamed. */
static void add_likeness_keys(const ObjectId *id, StrList *out)
{
    strlist_addf(out, "%s/%s//%s", id->group, id->kind, id->name);
    strlist_addf(out, "%s/%s/%s/", id->group, id->kind, id->namespace);
}

static void index_newcomers(const Catalog *now, const Catalog *old, Map *out)
{
    for (size_t i = now->count; i-- > 0;) {
        AUTO_STRLIST StrList keys = {0};
        if (is_dropped(&now->items[i], now, old))
            add_likeness_keys(now->items[i].id, &keys);
        for (size_t k = 0; k < keys.count; k++)
            map_put(out, keys.items[k], &now->items[i]);
    }
}

static void describe_successor(const ObjectId *id, const Map *newcomers, Buf *out)
{
    AUTO_STRLIST StrList keys = {0};
    add_likeness_keys(id, &keys);
    const CatalogItem *moved = map_get(newcomers, keys.items[0]);
    const CatalogItem *successor = moved ? moved : map_get(newcomers, keys.items[1]);
    if (successor)
        buf_addf(out, " To %s it to %s (%s) is to delete it.", moved ? "move" : "rename",
                 object_name(successor->id).text, successor->rendered->place);
}

void guard_protected(const Catalog *now, const Catalog *old, Findings *findings)
{
    AUTO_MAP Map newcomers = {0};
    index_newcomers(now, old, &newcomers);
    for (size_t i = 0; i < old->count; i++) {
        const CatalogItem *item = &old->items[i];
        if (item->keep != KEEP_PROTECTED || !is_dropped(item, old, now))
            continue;
        AUTO_BUF Buf hint = {0};
        describe_successor(item->id, &newcomers, &hint);
        findings_add(
            findings, REASON_PRUNE_PROTECTED, item->rendered->place, object_name(item->id).text,
            "it is annotated prune: never, and the new content lacks it.%s Put it back, or "
            "deploy it without the annotation first",
            buf_text(&hint));
    }
}

void guard_mass_prune(const Catalog *now, const Catalog *old, Findings *findings)
{
    size_t pruned = 0;
    for (size_t i = 0; i < old->count; i++) {
        const CatalogItem *item = &old->items[i];
        pruned += is_dropped(item, old, now) && item->keep < KEEP_QUIETLY &&
                  !object_id_is_namespace(item->id) && !object_id_is_crd(item->id);
    }
    if (prune_is_massive(pruned, old->deployed.count))
        findings_add(findings, REASON_MASS_PRUNE, NULL, NULL,
                     "a sync would prune %zu of %zu objects, which is over half. If that is meant, "
                     "give --allow-mass-prune",
                     pruned, old->deployed.count);
}

void guard_required(const Catalog *now, const NameList *required, const char *file,
                    Findings *findings)
{
    AUTO_MAP Map present = {0};
    for (size_t i = 0; required->count && i < now->count; i++) {
        const ObjectId *id = now->items[i].id;
        AUTO_STRLIST StrList keys = {0};
        name_list_keys_of(id->group, id->kind, id->namespace, id->name, &keys);
        for (size_t k = 0; k < keys.count; k++)
            map_put(&present, keys.items[k], &now->items[i]);
    }
    for (size_t i = 0; i < required->count; i++) {
        const ListedName *name = &required->names[i];
        AUTO_FREE char *key = name_list_key(name->text);
        AUTO_FREE char *position = xasprintf("%s:%d", file, name->line);
        if (name->well_formed && !map_get(&present, key))
            findings_add(findings, REASON_REQUIRED_MISSING, position, name->text,
                         "it is required, and the content lacks it. Put it back, or take it off "
                         "this list");
    }
}
