#include "base/squeeze.h"

#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

/* A small window and hash table, as both are cleared for every text. */
enum { RAW_WINDOW_BITS = -13, MEMORY_LEVEL = 4, LEVEL = 3 };

struct Squeezed {
    uint32_t len, text_len;
    unsigned char bytes[];
};

/* A text of a kilobyte repeats little of itself, but much of this: what Releases and everyday
 * objects have in common, with keys in the order of json_write. */
static const char common[] =
    "\"livenessProbe\":{\"httpGet\":{\"path\":\"/\",\"readinessProbe\":\"securityContext\":{"
    "\"volumeMounts\":[{\"mountPath\":\"volumes\":[{\"configMap\":\"env\":[{\"name\":\"value\":"
    "\"valueFrom\":{\"secretKeyRef\":{\"key\":\"imagePullPolicy\":\"IfNotPresent\","
    "\"app.kubernetes.io/instance\":\"app.kubernetes.io/name\":\"protocol\":\"TCP\",\"targetPort\":"
    "{\"apiVersion\":\"apps/v1\",\"kind\":\"Deployment\",\"spec\":{\"replicas\":1,\"selector\":{"
    "\"matchLabels\":{\"app\":\"}},\"template\":{\"metadata\":{\"labels\":{\"app\":\"spec\":{"
    "\"containers\":[{\"envFrom\":[{\"configMapRef\":{\"name\":\"image\":\"ports\":[{"
    "\"containerPort\":\"resources\":{\"limits\":\"requests\":{\"cpu\":\"memory\":"
    "\"serviceAccountName\":{\"apiVersion\":\"v1\",\"data\":{\"kind\":\"ConfigMap\",\"Secret\","
    "{\"apiVersion\":\"v1\",\"kind\":\"ServiceAccount\",\"metadata\":{\"annotations\":{"
    "\"convoy.kumodo.io/release\":\"},\"labels\":{\"convoy.kumodo.io/owner\":\"},\"name\":\""
    "\",\"namespace\":\"default\"},\"spec\":{\"ports\":[{\"port\":}],\"selector\":{"
    "{\"apiVersion\":\"core.convoy.kumodo.io/v1alpha1\",\"kind\":\"Release\",\"metadata\":{"
    "\"creationTimestamp\":\"\",\"finalizers\":[\"convoy.kumodo.io/finalizer\"],\"generation\":1,"
    "\"name\":\"\",\"resourceVersion\":\"\",\"uid\":\"\"},\"spec\":{\"clusterRef\":{\"name\":\"\"},"
    "\"content\":{\"helm\":{\"releaseName\":\"releaseNamespace\":\"manifests\":{\"paths\":[\"\"],"
    "\"targetNamespace\":\"\"},\"type\":\"manifests\"},\"healthAssessment\":{"
    "\"globalRuleSetSelector\":{\"matchLabels\":{\"convoy.kumodo.io/default\":\"true\"}}},"
    "\"source\":{\"gitRepository\":{\"name\":\"\",\"ref\":{\"branch\":\"main\"}},\"type\":"
    "\"gitRepository\"},\"syncPolicy\":{\"automatic\":true,\"prune\":{\"orphaned\":true}},"
    "\"status\":{\"appliedRevision\":\"main@\",\"conditions\":[{\"lastTransitionTime\":\"Z\","
    "\"message\":\"revision main@ is applied\",\"observedGeneration\":1,\"reason\":\"Applied\","
    "\"status\":\"True\",\"type\":\"Applied\"}, objects are healthy\",\"type\":\"Healthy\"},"
    "\"type\":\"Ready\"}],\"lastAppliedAt\":\"\",\"renderRef\":\"\",\"resources\":4,\"revision\":"
    "\"waveCount\":1,\"waves\":[{\"applied\":true,\"completedAt\":\"\",\"healthy\":true,\"number\":"
    "0,\"readyResources\":\"startedAt\":\"\",\"state\":\"Completed\"}]}}";

/* Both streams last as long as the process, which has one thread. */
Squeezed *squeeze(const char *text)
{
    static z_stream stream;
    if ((stream.state ? deflateReset(&stream)
                      : deflateInit2(&stream, LEVEL, Z_DEFLATED, RAW_WINDOW_BITS, MEMORY_LEVEL,
                                     Z_DEFAULT_STRATEGY)) != Z_OK ||
        deflateSetDictionary(&stream, (const Bytef *)common, sizeof common - 1) != Z_OK)
        abort();
    stream.next_in = (const Bytef *)text;
    stream.avail_in = (uInt)strlen(text);
    stream.avail_out = (uInt)deflateBound(&stream, stream.avail_in);
    AUTO_FREE Bytef *room = stream.next_out = xreallocarray(NULL, stream.avail_out, 1);
    uInt text_len = stream.avail_in;
    if (deflate(&stream, Z_FINISH) != Z_STREAM_END)
        abort();
    Squeezed *squeezed = xcalloc(1, sizeof *squeezed + stream.total_out);
    *squeezed = (Squeezed){(uint32_t)stream.total_out, text_len};
    memcpy(squeezed->bytes, room, squeezed->len);
    return squeezed;
}

char *unsqueeze(const Squeezed *squeezed)
{
    static z_stream stream;
    if ((stream.state ? inflateReset(&stream) : inflateInit2(&stream, RAW_WINDOW_BITS)) != Z_OK ||
        inflateSetDictionary(&stream, (const Bytef *)common, sizeof common - 1) != Z_OK)
        abort();
    char *text = xcalloc(squeezed->text_len + 1, 1);
    stream.next_in = squeezed->bytes;
    stream.avail_in = squeezed->len;
    stream.next_out = (Bytef *)text;
    stream.avail_out = squeezed->text_len + 1;
    if (inflate(&stream, Z_FINISH) != Z_STREAM_END)
        abort();
    return text;
}
