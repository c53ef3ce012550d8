/* Where an inventory's renders are. Storing a small one takes no write of its own, and nor does
 * dropping it from the history. */
#include "sync/store/store.h"

#include "base/codec.h"

/* So that the longest history and the largest record fit in one Secret. */
#define SMALL_RENDER (4 * KIB)
#define KEY_PREFIX "render."

static char *key_of(const BlobRef *ref)
{
    return xasprintf(KEY_PREFIX "%s", ref->digest.hex);
}

static bool is_small(const BlobRef *ref)
{
    return *ref->digest.hex && ref->parts == 0;
}

BlobRef inventory_render_ref(const Buf *packed)
{
    BlobRef ref = blob_ref(packed);
    ref.parts = packed->len <= SMALL_RENDER ? 0 : ref.parts;
    return ref;
}

void inventory_take_renders(Inventory *inventory, const json_t *secret)
{
    json_decref(inventory->renders);
    inventory->renders = json_object();
    const char *key;
    json_t *value;
    json_object_foreach (json_at(secret, "data"), key, value)
        if (str_starts(key, KEY_PREFIX))
            json_object_set(inventory->renders, key, value);
}

void inventory_rest(Inventory *inventory)
{
    json_decref(TAKE(inventory->renders));
    record_rest(&inventory->record);
}

static bool have_renders(Inventory *inventory, Err *err)
{
    AUTO_FREE char *path = inventory_path(inventory);
    AUTO_JSON json_t *secret = NULL;
    if (!inventory->renders && inventory_exists(inventory) &&
        !kube_get(inventory->target->store, path, NULL, &secret, err))
        return false;
    if (!inventory->renders)
        inventory_take_renders(inventory, secret);
    return true;
}

bool inventory_add_render(Inventory *inventory, const BlobRef *ref, const Buf *packed, Err *err)
{
    if (!have_renders(inventory, err))
        return false;
    AUTO_FREE char *key = key_of(ref);
    AUTO_BUF Buf text = {0};
    base64_encode(packed->data, packed->len, &text);
    json_set_text(inventory->renders, key, buf_text(&text));
    return true;
}

bool inventory_read_render(Inventory *inventory, const BlobRef *ref, Buf *out, Err *err)
{
    BlobHome home = inventory_home(inventory);
    if (!is_small(ref))
        return blob_read(&home, ref, out, err);
    if (!have_renders(inventory, err))
        return false;
    AUTO_FREE char *key = key_of(ref);
    const char *text = json_string_value(json_object_get(inventory->renders, key));
    if (!text) {
        err_set(err, "it is not stored");
        err->status = HTTP_NOT_FOUND;
        return false;
    }
    base64_decode(text, out);
    Digest found = digest_of(out->data, out->len);
    return digest_eq(&found, &ref->digest) || err_set(err, "it is damaged");
}

bool inventory_put_renders(Inventory *inventory, json_t *secret, Err *err)
{
    const Record *record = &inventory->record;
    for (size_t age = 0; age <= record->history_count; age++) {
        /* A copy, as the inventory may come to rest while its lock is being renewed. */
        BlobRef ref = record_run(record, age)->bundle;
        if (!is_small(&ref))
            continue;
        if (!have_renders(inventory, err))
            return false;
        AUTO_FREE char *key = key_of(&ref);
        json_t *render = json_object_get(inventory->renders, key);
        if (render)
            json_object_set(json_ensure(secret, "data"), key, render);
    }
    return true;
}
