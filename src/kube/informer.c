#include "kube/informer.h"

struct Informer {
    Watch *watch;
    InformerOptions options;
    json_t *objects; /* NULL if it keeps no trees */
    Map own_items;   /* without a store */
    bool spans_namespaces;
};

static void keep_field(json_t *to, const json_t *from, const char *path)
{
    json_t *value = json_at(from, path);
    if (!value)
        return;
    const char *dot = strrchr(path, '.');
    AUTO_FREE char *parent = dot ? xstrndup(path, (size_t)(dot - path)) : NULL;
    json_object_set(dot ? json_ensure(to, parent) : to, dot ? dot + 1 : path, value);
}

json_t *object_cut_down(const json_t *object, const char *const *paths)
{
    json_t *kept = json_object();
    keep_field(kept, object, "metadata.name");
    keep_field(kept, object, "metadata.namespace");
    keep_field(kept, object, "metadata.uid");
    for (const char *const *path = paths; *path; path++)
        keep_field(kept, object, *path);
    return kept;
}

static void wake(const Informer *informer)
{
    if (informer->options.wake)
        informer->options.wake(informer->options.context);
}

static json_t *tree_of(const InformerOptions *options, json_t *object)
{
    json_object_del(json_at(object, "metadata"), "managedFields");
    if (options->fields)
        return object_cut_down(object, options->fields);
    return options->keep ? options->keep(object) : json_incref(object);
}

/* object is NULL if it is gone. */
static void set_tree(Informer *informer, const char *key, json_t *object)
{
    if (!informer->objects)
        return;
    AUTO_JSON json_t *before = json_incref(informer_get(informer, key));
    AUTO_JSON json_t *after = object ? tree_of(&informer->options, object) : NULL;
    if (after)
        json_object_set(informer->objects, key, after);
    else
        json_object_del(informer->objects, key);
    if (before == after || json_equal(before, after))
        return;
    if (informer->options.changed)
        informer->options.changed(informer->options.context, before, after);
    wake(informer);
}

static char *key_of(const Informer *informer, const json_t *object)
{
    const InformerStore *store = &informer->options.store;
    if (store->key)
        return store->key(store->context, object);
    const char *name = json_text(object, "metadata.name");
    return informer->spans_namespaces
               ? xasprintf("%s/%s", json_text(object, "metadata.namespace"), name)
               : xstrdup(name);
}

static void remove_item(Informer *informer, const char *key, json_t *last)
{
    const InformerStore *store = &informer->options.store;
    InformerItem *item = map_remove(store->items, key);
    if (store->remove)
        store->remove(store->context, key, item, last);
    else
        free(item);
    set_tree(informer, key, NULL);
}

/* Some aggregated APIs give no versions; then every report counts. */
static bool is_news(const Informer *informer, uint64_t known, uint64_t version, bool deleted)
{
    if (version && version < known)
        return watch_overrules(informer->watch, known);
    return !version || version > known || deleted;
}

static void on_object(void *context, json_t *object, bool deleted)
{
    NO_WAIT("a watch handler");
    Informer *informer = context;
    const InformerStore *store = &informer->options.store;
    AUTO_FREE char *key = key_of(informer, object);
    InformerItem *item = map_get(store->items, key);
    uint64_t version = object_version(object);
    if (item && !is_news(informer, item->version, version, deleted)) {
        item->listing = watch_listing(informer->watch);
    } else if (deleted) {
        remove_item(informer, key, object);
    } else {
        item = store->update ? store->update(store->context, key, item, object)
                             : item ?: NEW(InformerItem);
        *item = (InformerItem){version, watch_listing(informer->watch)};
        map_put(store->items, key, item);
        set_tree(informer, key, object);
    }
}

static void on_listed(void *context)
{
    Informer *informer = context;
    MAP_EACH (informer->options.store.items, entry) {
        const InformerItem *item = entry->value;
        /* What we made after the listing's snapshot is not in it, and is not gone. */
        if (item->listing == watch_listing(informer->watch) ||
            (watch_position(informer->watch) && !watch_overrules(informer->watch, item->version)))
            continue;
        AUTO_FREE char *key = xstrdup(entry->key);
        remove_item(informer, key, NULL);
    }
    wake(informer);
}

static void on_failure_change(void *context)
{
    const Informer *informer = context;
    if (informer->options.failure_changed)
        informer->options.failure_changed(informer->options.context);
    wake(informer);
}

Informer *informer_start(Kube *kube, const Collection *collection, const InformerOptions *options)
{
    Informer *informer = NEW(Informer);
    informer->options = *options;
    informer->objects = !options->store.update || options->keep ? json_object() : NULL;
    informer->options.store.items = options->store.items ?: &informer->own_items;
    informer->spans_namespaces =
        collection->resource->namespaced && str_empty(collection->namespace);
    WatchHandlers handlers = {informer, on_object, on_listed, on_failure_change};
    informer->watch = (options->lists_only ? watch_once : watch_start)(kube, collection, &handlers);
    return informer;
}

void informer_follow(Informer *informer)
{
    watch_follow(informer->watch);
}

void informer_stop(Informer *informer)
{
    if (!informer)
        return;
    watch_stop(informer->watch);
    MAP_FREE_VALUES(&informer->own_items, free);
    json_decref(informer->objects);
    free(informer);
}

bool informer_ready(Informer *informer, Err *err)
{
    return watch_ready(informer->watch, err);
}

const Err *informer_failure(const Informer *informer)
{
    return watch_failure(informer->watch);
}

void informer_put(Informer *informer, const json_t *object)
{
    uint64_t version = object_version(object);
    /* A watch that is past this version knows better: the object may be gone again. */
    if (version && version <= watch_position(informer->watch))
        return;
    AUTO_JSON json_t *own =
        informer->objects ? json_deep_copy(object) : json_incref((json_t *)object);
    on_object(informer, own, false);
}

json_t *informer_objects(const Informer *informer)
{
    return informer ? informer->objects : NULL;
}

json_t *informer_get(const Informer *informer, const char *key)
{
    return json_object_get(informer_objects(informer), key);
}

json_t *informer_list(Informer *informer, Err *err)
{
    if (!informer_ready(informer, err))
        return NULL;
    AUTO_STRLIST StrList keys = map_keys(informer->options.store.items);
    json_t *objects = json_array();
    for (size_t i = 0; i < keys.count; i++)
        json_array_append(objects, informer_get(informer, keys.items[i]));
    return objects;
}

typedef struct {
    const char *const *paths;
    json_t *items;
} Trimmer;

static bool keep_trimmed(void *context, json_t *object)
{
    Trimmer *trimmer = context;
    json_array_append_new(trimmer->items, object_cut_down(object, trimmer->paths));
    return true;
}

json_t *kube_list_cut_down(Kube *kube, const Collection *collection, const char *const *paths,
                           Err *err)
{
    AUTO_JSON json_t *items = json_array();
    if (kube_list(kube, collection, keep_trimmed, &(Trimmer){paths, items}, NULL, err))
        return TAKE(items);
    err_wrap(err, "listing %s", collection->resource->plural);
    return NULL;
}
