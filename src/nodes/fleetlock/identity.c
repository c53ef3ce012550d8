#include "nodes/fleetlock/identity.h"

#include "base/str.h"

#include <openssl/crypto.h>
#include <openssl/err.h>
#include <openssl/hmac.h>

ZincatiId zincati_id(const char *machine_id)
{
    static const unsigned char application[] = {0xde, 0x35, 0x10, 0x6b, 0x6e, 0xc2, 0x46, 0x88,
                                                0xb6, 0x3a, 0xfd, 0xda, 0xa1, 0x56, 0x67, 0x9b};
    ZincatiId id = {""};
    unsigned char key[16], sum[EVP_MAX_MD_SIZE];
    size_t len = 0;
    if (!OPENSSL_hexstr2buf_ex(key, sizeof key, &len, machine_id, '-') || len != sizeof key ||
        !HMAC(EVP_sha256(), key, sizeof key, application, sizeof application, sum, NULL)) {
        ERR_clear_error();
        return id;
    }
    /* It is made to look like a version 4 UUID. */
    sum[6] = (sum[6] & 0x0F) | 0x40;
    sum[8] = (sum[8] & 0x3F) | 0x80;
    for (size_t i = 0; i < sizeof key; i++)
        snprintf(id.hex + 2 * i, 3, "%02x", sum[i]);
    return id;
}

static bool is_annotated(const json_t *node, const char *id)
{
    return str_eq(json_annotation(node, ANNOTATION_LOCK_ID), id);
}

static bool has_machine_id(const json_t *node, const char *id)
{
    return str_eq(zincati_id(json_text(node, "status.nodeInfo.machineID")).hex, id);
}

/* A kubelet in a container may report its image's machine id. A virtual machine's real one is often
 * its firmware's UUID. */
static bool has_system_uuid(const json_t *node, const char *id)
{
    return str_eq(zincati_id(json_text(node, "status.nodeInfo.systemUUID")).hex, id);
}

json_t *lock_find_node(const json_t *nodes, const char *id, Err *err)
{
    static bool (*const tests[])(const json_t *, const char *) = {is_annotated, has_machine_id,
                                                                  has_system_uuid};
    for (size_t test = 0; *id && test < COUNT(tests); test++) {
        json_t *found = NULL, *node;
        size_t i;
        json_array_foreach (nodes, i, node) {
            if (!tests[test](node, id))
                continue;
            if (found) {
                err_set(err, "Nodes %s and %s both have this id", json_text(found, "metadata.name"),
                        json_text(node, "metadata.name"));
                return NULL;
            }
            found = node;
        }
        if (found)
            return found;
    }
    err_set(
        err,
        "no Node has this id, so none can be drained; annotate its Node with " ANNOTATION_LOCK_ID
        ", or use a group with method None");
    return NULL;
}
