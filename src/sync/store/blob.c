#include "sync/store/blob.h"

#include "base/codec.h"
#include "io/task.h"
#include "kube/list.h"
#include "sync/store/in_use.h"

enum { PARTS_AT_ONCE = 4 };

static char *name_prefix(const BlobHome *home, const BlobRef *ref)
{
    return xasprintf("convoy.%.16s.%s.", home->owner->hex, ref->digest.hex);
}

static char *part_name(const BlobHome *home, const BlobRef *ref, size_t index)
{
    AUTO_FREE char *prefix = name_prefix(home, ref);
    return xasprintf("%s%zu", prefix, index);
}

BlobRef blob_ref(const Buf *bytes)
{
    return (BlobRef){digest_of(bytes->data, bytes->len),
                     (bytes->len + BLOB_PART_SIZE - 1) / BLOB_PART_SIZE};
}

typedef struct {
    const BlobHome *home;
    const BlobRef *ref;
    const Buf *bytes;
} Upload;

static bool write_part(void *context, size_t index, Err *err)
{
    const Upload *upload = context;
    const BlobHome *home = upload->home;
    size_t start = index * BLOB_PART_SIZE;
    AUTO_BUF Buf encoded = {0};
    base64_encode(upload->bytes->data + start, MIN(upload->bytes->len - start, BLOB_PART_SIZE),
                  &encoded);
    AUTO_FREE char *name = part_name(home, upload->ref, index);
    AUTO_JSON json_t *secret =
        json_pack("{s:{s:s,s:{s:s}},s:s,s:b,s:{s:s}}", "metadata", "name", name, "labels",
                  LABEL_PART_OF, home->owner->hex, "type", "convoy.kumodo.io/part", "immutable",
                  true, "data", "part", buf_text(&encoded));
    if (home->in_use_by) {
        secret_mark_in_use(secret);
        json_set_text(json_ensure(secret, "metadata.annotations"), ANNOTATION_RELEASE,
                      home->in_use_by);
    }
    AUTO_FREE char *path = resource_path(&resource_secrets, home->namespace, NULL);
    KubeRequest request = {
        .method = "POST", .path = path, .body = secret, .accept = ACCEPT_METADATA, .urgent = true};
    /* One of that name has that content. */
    return kube_do(home->kube, &request, err) || err->status == HTTP_CONFLICT;
}

bool blob_write(const BlobHome *home, const BlobRef *ref, const Buf *bytes, Err *err)
{
    return task_each(ref->parts, PARTS_AT_ONCE, write_part, &(Upload){home, ref, bytes}, err);
}

bool blob_read(const BlobHome *home, const BlobRef *ref, Buf *out, Err *err)
{
    for (size_t i = 0; i < ref->parts; i++) {
        AUTO_FREE char *name = part_name(home, ref, i);
        AUTO_FREE char *path = resource_path(&resource_secrets, home->namespace, name);
        AUTO_JSON json_t *secret = kube_call(home->kube, &(KubeRequest){.path = path}, err);
        if (!secret)
            return false;
        base64_decode(json_text(secret, "data.part"), out);
    }
    Digest found = digest_of(out->data, out->len);
    return digest_eq(&found, &ref->digest) || err_set(err, "its parts are damaged");
}

static bool delete_secret(const BlobHome *home, const char *name, Err *err)
{
    AUTO_FREE char *path = resource_path(&resource_secrets, home->namespace, name);
    KubeRequest request = {.method = "DELETE", .path = path, .accept = ACCEPT_METADATA};
    AUTO_JSON json_t *left = kube_call(home->kube, &request, err);
    if (!left)
        return err->status == HTTP_NOT_FOUND;
    return !json_is_being_deleted(left) || secret_set_in_use(home->kube, left, false, NULL, err);
}

bool blob_delete(const BlobHome *home, const BlobRef *ref, Err *err)
{
    for (size_t i = 0; i < ref->parts; i++) {
        AUTO_FREE char *name = part_name(home, ref, i);
        if (!delete_secret(home, name, err))
            return false;
    }
    return true;
}

static json_t *list_parts(const BlobHome *home, Err *err)
{
    AUTO_FREE char *labels = xasprintf(LABEL_PART_OF "=%s", home->owner->hex);
    Collection collection = {&resource_secrets, home->namespace, labels, NULL,
                             .metadata_only = true};
    return kube_list_some(home->kube, &collection, SIZE_MAX, err);
}

bool blob_mark_all(const BlobHome *home, Err *err)
{
    AUTO_JSON json_t *parts = list_parts(home, err);
    for (size_t i = 0; i < json_array_size(parts); i++)
        if (!secret_set_in_use(home->kube, json_array_get(parts, i), home->in_use_by != NULL,
                               home->in_use_by, err))
            return false;
    return parts != NULL;
}

bool blob_sweep(const BlobHome *home, const BlobRef *keep, size_t keep_count, Err *err)
{
    AUTO_FREE char *ours = xasprintf("convoy.%.16s.", home->owner->hex);
    AUTO_JSON json_t *parts = list_parts(home, err);
    size_t i;
    const json_t *part;
    json_array_foreach (parts, i, part) {
        const char *name = json_text(part, "metadata.name");
        bool kept = !str_starts(name, ours);
        for (size_t k = 0; k < keep_count; k++) {
            AUTO_FREE char *prefix = name_prefix(home, &keep[k]);
            kept |= keep[k].parts && str_starts(name, prefix);
        }
        if (!kept && !delete_secret(home, name, err))
            return false;
    }
    return parts != NULL;
}
