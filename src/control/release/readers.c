/* Which Releases have read which ConfigMaps and Secrets. These are not watched. But when a sync of
 * this replica writes one, its readers must hear of it before that sync counts as applied, or one
 * commit's code would go out with the values of the commit before. */
#include "control/release/release.h"

static char *key_of(const Connection *connection, const char *kind, const char *namespace,
                    const char *name)
{
    return xasprintf("%p %s/%s/%s", (const void *)connection, kind, namespace, name);
}

static json_t *member_of(json_t **map, const char *key)
{
    *map = *map ?: json_object();
    if (!json_object_get(*map, key))
        json_object_set_new(*map, key, json_object());
    return json_object_get(*map, key);
}

void readers_add(Release *release, const Connection *connection, const char *kind,
                 const char *namespace, const char *name)
{
    AUTO_FREE char *key = key_of(connection, kind, namespace, name);
    json_object_set_new(member_of(&releases_of(release)->readers, key), release->managed.key,
                        json_true());
    if (!strlist_has(&release->freshness.holders, key))
        strlist_add(&release->freshness.holders, key);
}

void readers_remove(Release *release)
{
    json_t *all = releases_of(release)->readers;
    StrList *holders = &release->freshness.holders;
    for (size_t i = 0; i < holders->count; i++) {
        json_t *readers = json_object_get(all, holders->items[i]);
        json_object_del(readers, release->managed.key);
        if (json_object_size(readers) == 0)
            json_object_del(all, holders->items[i]);
    }
    strlist_free(holders);
}

void readers_tell(const Release *writer, const ObjectId *id)
{
    if (!object_id_is(id, "", "ConfigMap") && !object_id_is(id, "", "Secret"))
        return;
    AUTO_FREE char *key = key_of(writer->link.connection, id->kind, id->namespace, id->name);
    const char *each;
    json_t *unused;
    json_object_foreach (json_object_get(releases_of(writer)->readers, key), each, unused) {
        Release *reader = map_get(&writer->managed.reconciler->objects, each);
        /* A chart that reads its own random values would never rest. */
        if (reader == writer)
            continue;
        release_note_change(reader);
        reader->freshness.values_changed_at = reader->freshness.changes;
    }
}
