#include "sync/store/store.h"

#include "base/codec.h"
#include "io/loop.h"
#include "sync/store/in_use.h"

#include <unistd.h>

#define ANNOTATION_WRITER ANNOTATION_PREFIX "writer"
#define ANNOTATION_SYNC ANNOTATION_PREFIX "sync"
#define ANNOTATION_LOCKED_BY ANNOTATION_PREFIX "locked-by"
#define ANNOTATION_LOCKED_UNTIL ANNOTATION_PREFIX "locked-until"
#define ANNOTATION_OVERFLOW ANNOTATION_PREFIX "overflow"
#define ANNOTATION_OVERFLOW_PARTS ANNOTATION_PREFIX "overflow-parts"

#define LEASE (15 * SECOND)
#define RENEW_EVERY (3 * SECOND)
/* We stop writing this long before others may take the lock: clocks agree only to a second or two,
 * and requests are still on their way. */
#define LEASE_MARGIN (4 * SECOND)
#define LOCK_RETRY ((Millis)200)

Inventory *inventory_open(Target *target, const char *namespace, const char *name)
{
    Inventory *inventory = NEW(Inventory);
    inventory->target = target;
    inventory->namespace = xstrdup(namespace);
    inventory->name = xstrdup(name);
    inventory->release = xasprintf("%s/%s", namespace, name);
    inventory->owner = owner_of(inventory->release);
    random_hex(inventory->writer, sizeof inventory->writer - 1);
    return inventory;
}

static void drop_lock(Inventory *inventory)
{
    inventory->held_until = 0;
    task_stop(&inventory->renewer);
}

void inventory_close(Inventory *inventory)
{
    if (!inventory)
        return;
    drop_lock(inventory);
    record_clear(&inventory->record);
    inventory_rest(inventory);
    MAP_FREE_VALUES(&inventory->deferrals, free);
    free(inventory->namespace);
    free(inventory->name);
    free(inventory->release);
    free(inventory->secret_version);
    free(inventory->other_holder);
    free(inventory);
}

bool inventory_exists(const Inventory *inventory)
{
    return inventory->secret_version != NULL;
}

bool inventory_is_elsewhere(const Inventory *inventory)
{
    return inventory->record.run.state != RUN_NONE &&
           !str_eq(inventory->record.cluster, inventory->target->remote);
}

bool inventory_is_disowned(const Inventory *inventory)
{
    return inventory->record.disowned;
}

bool inventory_lists_hook(const Inventory *inventory, const json_t *step)
{
    AUTO_FREE ObjectId *id = object_id_of_json(step);
    const Entry *entry = record_find(&inventory->record, id);
    return entry && entry->hook;
}

static char *secret_name(const Inventory *inventory)
{
    bool fits = strlen(inventory->name) <= 200;
    return fits ? xasprintf("convoy.inventory.%s", inventory->name)
                : xasprintf("convoy.inventory-%s", inventory->owner.hex);
}

char *inventory_path(const Inventory *inventory)
{
    AUTO_FREE char *name = secret_name(inventory);
    return resource_path(&resource_secrets, inventory->namespace, name);
}

static BlobRef overflow_of(const json_t *secret)
{
    int64_t parts = 0;
    str_to_int(json_annotation(secret, ANNOTATION_OVERFLOW_PARTS), &parts);
    return (BlobRef){digest_parse(json_annotation(secret, ANNOTATION_OVERFLOW)), (uint16_t)parts};
}

static bool read_record(const Inventory *inventory, const json_t *secret, Record *out, Err *err)
{
    AUTO_BUF Buf packed = {0};
    AUTO_BUF Buf text = {0};
    BlobHome home = inventory_home(inventory);
    BlobRef overflow = overflow_of(secret);
    if (overflow.parts == 0)
        base64_decode(json_text(secret, "data.inventory"), &packed);
    else if (!blob_read(&home, &overflow, &packed, err))
        return false;
    return gzip_expand(packed.data, packed.len, BLOB_MAX_EXPANDED, &text, err) &&
           record_decode(buf_text(&text), text.len, out, err);
}

static bool is_of_release(const Inventory *inventory)
{
    return inventory->has_release && !inventory->record.disowned;
}

static bool load_once(Inventory *inventory, Err *err)
{
    AUTO_FREE char *path = inventory_path(inventory);
    AUTO_JSON json_t *secret = NULL;
    Record record = {0};
    if (!kube_get(inventory->target->store, path, NULL, &secret, err) ||
        (secret && !read_record(inventory, secret, &record, err)))
        return false;
    record_clear(&inventory->record);
    inventory->record = record;
    inventory->overflow = overflow_of(secret);
    inventory_take_renders(inventory, secret);
    str_assign(&inventory->secret_version, json_str(secret, "metadata.resourceVersion"));
    bool ours = str_eq(json_annotation(secret, ANNOTATION_WRITER), inventory->writer);
    str_assign(&inventory->other_holder,
               ours ? NULL : json_annotation(secret, ANNOTATION_LOCKED_BY));
    inventory->other_until = 0;
    time_parse(json_annotation(secret, ANNOTATION_LOCKED_UNTIL), &inventory->other_until);
    inventory->in_use = secret_is_in_use(secret);
    inventory->deleted = json_is_being_deleted(secret);
    inventory->dirty = secret && ((!inventory->in_use && inventory_wants_finalizer(inventory)) ||
                                  (!record.of_release && is_of_release(inventory)));
    inventory->loaded = true;
    return true;
}

bool inventory_load(Inventory *inventory, Err *err)
{
    if (inventory->loaded)
        return true;
    drop_lock(inventory);
    inventory->conflicted = false;
    /* A part goes missing when a writer replaces the record while we read it. */
    for (int tries = 0; tries < 3; tries++) {
        if (load_once(inventory, err))
            return true;
        if (err->status != HTTP_NOT_FOUND)
            break;
    }
    AUTO_FREE char *name = secret_name(inventory);
    return err_wrap(err, "cannot read the inventory (Secret %s/%s)", inventory->namespace, name);
}

Gate inventory_lock_gate(Inventory *inventory)
{
    if (!inventory->other_holder)
        return gate_go();
    if (kube_server_time(inventory->target->store) > inventory->other_until) {
        inventory->sweep_owed = true; /* its holder died, perhaps between two writes */
        return gate_go();
    }
    inventory->loaded = false;
    return gate_wait(REASON_WAITING_FOR_LOCK, clock_now() + LOCK_RETRY,
                     "another sync of %s is writing (%s)", inventory->release,
                     inventory->other_holder);
}

/* Nothing more is written until it has been read again. */
static void lose_track(Inventory *inventory)
{
    inventory->loaded = false;
    inventory->held_until = 0;
}

static bool is_mid_removal(const Record *record)
{
    return record->run.state == RUN_REMOVING && record->entries.count > 0;
}

static bool is_refused_by_namespace(const Err *err)
{
    return err->status == HTTP_FORBIDDEN && str_contains(err->text, "it is being terminated");
}

/* Sends the Secret, or a patch of it, on the condition that nobody else has written since we read.
 */
static bool write_secret(Inventory *inventory, KubeRequest request, json_t *body, Err *err)
{
    Kube *kube = inventory->target->store;
    AUTO_FREE char *path = inventory_path(inventory);
    AUTO_FREE char *collection = resource_path(&resource_secrets, inventory->namespace, NULL);
    const char *method = request.method;
    request.body = body;
    request.accept = ACCEPT_METADATA;
    request.urgent = true;
    for (int tries = 0; tries < 3; tries++) {
        bool exists = inventory_exists(inventory);
        request.method = exists ? method : "POST";
        request.path = exists ? path : collection;
        json_set_text(json_ensure(body, "metadata"), "resourceVersion", inventory->secret_version);
        AUTO_JSON json_t *stored = kube_call(kube, &request, err);
        bool written = stored != NULL;
        /* Its namespace is being deleted, and takes all that the record listed. */
        if (!written && is_refused_by_namespace(err) && is_mid_removal(&inventory->record))
            break;
        if (!written && err->status != HTTP_CONFLICT && !(exists && err->status == HTTP_NOT_FOUND))
            return false;
        if (!written && !kube_get(kube, path, ACCEPT_METADATA, &stored, err))
            return false;
        /* A deletion goes on from memory if someone has deleted the record first. */
        if (!stored && str_eq(method, "PUT") && is_mid_removal(&inventory->record)) {
            free(TAKE(inventory->secret_version));
            continue;
        }
        /* If the last write was ours after all, only its reply was lost. */
        if (!str_eq(json_annotation(stored, ANNOTATION_WRITER), inventory->writer))
            break;
        str_assign(&inventory->secret_version, json_str(stored, "metadata.resourceVersion"));
        if (written)
            return true;
    }
    lose_track(inventory);
    inventory->conflicted = true;
    return err_set(err, "another sync of %s changed it meanwhile", inventory->release);
}

static void add_lock(const Inventory *inventory, json_t *secret)
{
    char host[64] = "";
    gethostname(host, sizeof host - 1);
    AUTO_FREE char *holder = xasprintf("process %d on %s", (int)getpid(), host);
    json_t *annotations = json_ensure(secret, "metadata.annotations");
    json_set_text(annotations, ANNOTATION_LOCKED_BY, holder);
    json_set_text(annotations, ANNOTATION_LOCKED_UNTIL,
                  time_text(kube_server_time(inventory->target->store) + LEASE).text);
}

static void renew_lock(void *context)
{
    Inventory *inventory = context;
    Err err;
    while (task_sleep(RENEW_EVERY) && mutex_lock(&inventory->writing, &err)) {
        AUTO_JSON json_t *patch = json_object();
        add_lock(inventory, patch);
        Millis sent_at = clock_steady();
        KubeRequest request = {
            .method = "PATCH", .content_type = CONTENT_MERGE_PATCH, .timeout = LEASE, .once = true};
        if (inventory->held_until && write_secret(inventory, request, patch, &err))
            inventory->held_until = sent_at + LEASE - LEASE_MARGIN;
        mutex_unlock(&inventory->writing);
    }
}

static json_t *build_secret(const Inventory *inventory, const Buf *packed, const BlobRef *overflow,
                            const Digest *sync)
{
    AUTO_FREE char *name = secret_name(inventory);
    json_t *secret =
        json_pack("{s:{s:s,s:{s:s},s:{s:s,s:s,s:s}},s:s}", "metadata", "name", name, "labels",
                  LABEL_INVENTORY, inventory->owner.hex, "annotations", ANNOTATION_RELEASE,
                  inventory->release, ANNOTATION_WRITER, inventory->writer, ANNOTATION_SYNC,
                  sync->hex, "type", "convoy.kumodo.io/inventory");
    AUTO_BUF Buf text = {0};
    if (overflow->parts) {
        json_t *annotations = json_at(secret, "metadata.annotations");
        buf_addf(&text, "%zu", overflow->parts);
        json_set_text(annotations, ANNOTATION_OVERFLOW, overflow->digest.hex);
        json_set_text(annotations, ANNOTATION_OVERFLOW_PARTS, text.data);
    } else {
        base64_encode(packed->data, packed->len, &text);
        json_set_text(json_ensure(secret, "data"), "inventory", text.data);
    }
    return secret;
}

static void discard(Inventory *inventory, const BlobRef *blob)
{
    BlobHome home = inventory_home(inventory);
    Err err;
    inventory->sweep_owed |= !blob_delete(&home, blob, &err);
}

static bool write_record(Inventory *inventory, bool locked, Err *err)
{
    AUTO_BUF Buf packed = {0};
    Buf text = {0};
    record_encode(&inventory->record, &text);
    gzip_compress(text.data, text.len, &packed);
    buf_free(&text);
    inventory->dirty = false;

    BlobHome home = inventory_home(inventory);
    BlobRef overflow = packed.len > BLOB_PART_SIZE ? blob_ref(&packed) : (BlobRef){{""}, 0};
    bool in_use = inventory_wants_finalizer(inventory);
    if (in_use && overflow.parts)
        home.in_use_by = inventory->release;
    if (!inventory_mark_parts(inventory, err))
        return false;
    if (!blob_write(&home, &overflow, &packed, err)) {
        if (!is_refused_by_namespace(err))
            return false;
        /* Such a namespace takes no new part. A deletion can do with the old record, and the lock.
         */
        if (!is_mid_removal(&inventory->record) || !inventory->overflow.parts) {
            lose_track(inventory);
            return false;
        }
        overflow = inventory->overflow;
    }
    AUTO_JSON json_t *secret =
        build_secret(inventory, &packed, &overflow, &inventory->record.run.id);
    if (!inventory_put_renders(inventory, secret, err))
        return false;
    if (in_use)
        secret_mark_in_use(secret);
    if (locked)
        add_lock(inventory, secret);
    Millis sent_at = clock_steady();
    if (!write_secret(inventory, (KubeRequest){.method = "PUT"}, secret, err))
        return false;
    inventory->held_until = locked ? sent_at + LEASE - LEASE_MARGIN : 0;
    inventory->in_use = in_use;
    free(TAKE(inventory->other_holder));
    BlobRef replaced = inventory->overflow;
    inventory->overflow = overflow;
    if (!digest_eq(&replaced.digest, &overflow.digest))
        discard(inventory, &replaced);
    return true;
}

static bool save(Inventory *inventory, bool locked, Err *err)
{
    if (!mutex_lock(&inventory->writing, err))
        return false;
    inventory->record.of_release = is_of_release(inventory);
    bool ok = write_record(inventory, locked, err);
    inventory->dirty |= !ok;
    mutex_unlock(&inventory->writing);
    return ok || err_wrap(err, "cannot write the inventory of %s", inventory->release);
}

bool inventory_save_locked(Inventory *inventory, Err *err)
{
    if (!save(inventory, true, err))
        return false;
    if (!inventory->renewer)
        inventory->renewer = task_start(renew_lock, inventory);
    return true;
}

/* Under the lock, so that nobody can name one of them again meanwhile. */
static void collect_garbage(Inventory *inventory)
{
    Record *record = &inventory->record;
    size_t count = record->history_count + 2;
    AUTO_FREE BlobRef *named = xcalloc(count, sizeof *named);
    for (size_t age = 0; age <= record->history_count; age++)
        named[age] = record_run(record, age)->bundle;
    named[count - 1] = inventory->overflow;
    while (record->garbage_count) {
        BlobRef blob = record->garbage[--record->garbage_count];
        bool wanted = false;
        for (size_t i = 0; i < count; i++)
            wanted |= blob_ref_eq(&named[i], &blob);
        if (!wanted)
            discard(inventory, &blob);
    }
    BlobHome home = inventory_home(inventory);
    Err err;
    if (inventory->sweep_owed)
        inventory->sweep_owed = !blob_sweep(&home, named, count, &err);
}

bool inventory_save_unlocked(Inventory *inventory, Err *err)
{
    if (inventory_may_write(inventory, err))
        collect_garbage(inventory);
    /* If this write fails, the lock runs out by itself. */
    drop_lock(inventory);
    return save(inventory, false, err);
}

bool inventory_is_locked(const Inventory *inventory)
{
    return inventory->renewer != NULL;
}

bool inventory_may_write(const Inventory *inventory, Err *err)
{
    return clock_steady() < inventory->held_until ||
           err_set(err, "the lock of %s was lost", inventory->release);
}

bool inventory_disown(Inventory *inventory, Err *err)
{
    if (!inventory_load(inventory, err))
        return false;
    if (!inventory_exists(inventory) || inventory->record.disowned)
        return true;
    Gate lock = inventory_lock_gate(inventory);
    if (lock.answer != GATE_GO)
        return err_set(err, "%s", lock.message);
    inventory->record.disowned = true;
    inventory->loaded = inventory_save_unlocked(inventory, err);
    return inventory->loaded;
}

bool inventory_forget(Inventory *inventory, Err *err)
{
    BlobHome home = inventory_home(inventory);
    if (!inventory_load(inventory, err))
        return false;
    if (!inventory_exists(inventory))
        return true;
    /* Emptied first, so that a kill leaves neither a record without its parts nor the reverse. */
    record_clear(&inventory->record);
    inventory->record.run.state = RUN_REMOVING;
    inventory->record.cluster = xstrdup(inventory->target->remote);
    bool ok = inventory_save_locked(inventory, err) && blob_sweep(&home, NULL, 0, err);
    drop_lock(inventory);
    if (!ok)
        return false;
    AUTO_FREE char *path = inventory_path(inventory);
    AUTO_JSON json_t *options =
        json_pack("{s:{s:s}}", "preconditions", "resourceVersion", inventory->secret_version);
    if (!kube_do(home.kube, &(KubeRequest){.method = "DELETE", .path = path, .body = options},
                 err) &&
        err->status != HTTP_NOT_FOUND) {
        inventory->loaded = false;
        return err_wrap(err, "cannot delete the inventory of %s", inventory->release);
    }
    free(TAKE(inventory->secret_version));
    record_clear(&inventory->record);
    return true;
}

Watch *inventory_watch(const Inventory *inventory, const WatchHandlers *handlers)
{
    AUTO_FREE char *name = secret_name(inventory);
    AUTO_FREE char *fields = xasprintf("metadata.name=%s", name);
    Collection collection = {&resource_secrets, inventory->namespace, NULL, fields,
                             .metadata_only = true};
    return watch_start(inventory->target->store, &collection, handlers);
}

Digest inventory_sync_of(const json_t *secret)
{
    return digest_parse(json_annotation(secret, ANNOTATION_SYNC));
}
