#include "web/graph/state.h"

#include "base/codec.h"
#include "base/log.h"
#include "io/file.h"
#include "kube/list.h"
#include "source/graph/write.h"

#include <unistd.h>

#define STATE_FILE "streams.json.gz"
#define MOST_BYTES (256 * MIB)
#define MOST_IN_CONFIG_MAP (1000 * KIB)
enum { STATE_FORMAT = 1 };

/* *version is the ConfigMap's. */
static bool read_bytes(const GraphState *state, Buf *out, char **version, Err *err)
{
    if (state->dir) {
        AUTO_FREE char *path = path_join(state->dir, STATE_FILE);
        return !file_exists(path) || file_read(path, MOST_BYTES, out, err);
    }
    AUTO_JSON json_t *found = NULL;
    if (!kube_read(state->kube, &resource_config_maps, kube_config(state->kube)->namespace,
                   state->config_map, NULL, &found, err))
        return false;
    if (!found)
        return err_set(err, "there is no such ConfigMap");
    *version = xstrdup(json_text(found, "metadata.resourceVersion"));
    const char *text = json_string_value(json_object_get(json_at(found, "binaryData"), STATE_FILE));
    return base64_decode(str_or(text, ""), out) || err_set(err, "it is damaged");
}

static json_t *read_records(const GraphState *state, char **version, Err *err)
{
    AUTO_BUF Buf packed = {0}, text = {0};
    if (!read_bytes(state, &packed, version, err))
        return NULL;
    if (packed.len == 0)
        return json_object();
    if (!gzip_expand(packed.data, packed.len, MOST_BYTES, &text, err))
        return NULL;
    AUTO_JSON json_t *whole = json_parse(buf_text(&text), text.len, err);
    if (json_int(whole, "format", 0) == STATE_FORMAT && json_is_object(json_at(whole, "streams")))
        return json_incref(json_at(whole, "streams"));
    err_set(err, "it is damaged, or of a newer convoy");
    return NULL;
}

static void pack(json_t *records, Buf *out)
{
    AUTO_JSON json_t *whole = json_pack("{sisO}", "format", STATE_FORMAT, "streams", records);
    AUTO_FREE char *text = json_to_text(whole);
    buf_free(out);
    gzip_compress(text, strlen(text), out);
}

static bool write_records(const GraphState *state, json_t *records, const char *version, Err *err)
{
    AUTO_BUF Buf packed = {0}, text = {0};
    pack(records, &packed);
    if (state->dir) {
        AUTO_FREE char *path = path_join(state->dir, STATE_FILE);
        return file_write(path, packed.data, packed.len, err);
    }
    if (packed.len > MOST_IN_CONFIG_MAP) {
        log_warn("the streams do not fit in a ConfigMap, so only their serials are kept");
        const char *name;
        json_t *record;
        json_object_foreach (records, name, record)
            json_object_del(record, "files");
        pack(records, &packed);
    }
    base64_encode(packed.data, packed.len, &text);
    AUTO_FREE char *path = resource_path(&resource_config_maps, kube_config(state->kube)->namespace,
                                         state->config_map);
    AUTO_JSON json_t *patch = json_pack("{s{ss}s{ss}}", "metadata", "resourceVersion", version,
                                        "binaryData", STATE_FILE, text.data);
    return kube_do(state->kube,
                   &(KubeRequest){"PATCH", path, patch, .content_type = CONTENT_MERGE_PATCH}, err);
}

static json_t *named(const GraphState *state, json_t *records, Err *err)
{
    if (!records)
        err_wrap(err, "the state in %s%s", state->dir ? "" : "ConfigMap ",
                 state->dir ?: state->config_map);
    return records;
}

json_t *graph_state_read(const GraphState *state, Err *err)
{
    AUTO_FREE char *version = NULL;
    return named(state, read_records(state, &version, err), err);
}

static json_t *merge(const GraphState *state, const json_t *records, Err *err)
{
    AUTO_FREE char *version = NULL;
    AUTO_JSON json_t *stored = read_records(state, &version, err);
    if (!stored)
        return NULL;
    bool changed = false;
    const char *name;
    json_t *record;
    json_object_foreach ((json_t *)records, name, record) {
        const json_t *old = json_object_get(stored, name);
        if (json_int(record, "serial", 0) < json_int(old, "serial", 0) || json_equal(record, old))
            continue;
        json_object_set(stored, name, record);
        changed = true;
    }
    return !changed || write_records(state, stored, version, err) ? TAKE(stored) : NULL;
}

json_t *graph_state_add(const GraphState *state, const json_t *records, Err *err)
{
    if (!state->dir) {
        json_t *all = merge(state, records, err);
        /* Replicas see a change together, and the second then finds it stored. */
        if (!all && err->status == HTTP_CONFLICT)
            all = merge(state, records, err);
        return named(state, all, err);
    }
    int lock = dir_make(state->dir, err) ? graph_data_lock(state->dir, err) : -1;
    json_t *all = lock < 0 ? NULL : merge(state, records, err);
    if (lock >= 0)
        close(lock);
    return named(state, all, err);
}
