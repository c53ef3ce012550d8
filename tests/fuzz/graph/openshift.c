/* Input: a raw graph, metadata.json, a channel and any number of blocks, parted by form feeds. */
#include "graph/openshift/openshift.h"
#include "base/json.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void take_file(const uint8_t **data, const uint8_t *end, OpenShiftFile *out)
{
    const uint8_t *feed = memchr(*data, '\f', (size_t)(end - *data));
    out->name = xstrdup("file");
    buf_add(&out->bytes, *data, (size_t)((feed ? feed : end) - *data));
    *data = feed ? feed + 1 : end;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *end = data + size;
    AUTO_OPENSHIFT_FILES OpenShiftFiles files = {.version.name = xstrdup("version")};
    buf_adds(&files.version.bytes, "1.1.0");
    take_file(&data, end, &files.raw);
    take_file(&data, end, &files.metadata);
    take_file(&data, end, ARRAY_PUSH(files.channels, files.channel_count));
    while (data < end)
        take_file(&data, end, ARRAY_PUSH(files.blocks, files.block_count));
    Err err;
    OpenShiftGraph *graph = openshift_build(&files, &err);
    if (!graph && (err.kind != ERR_INPUT || !str_starts(err.text, "file:")))
        abort();
    for (size_t i = 0; graph && i < openshift_channels(graph)->count; i++) {
        AUTO_BUF Buf text = {0};
        OpenShiftCounts counts =
            openshift_reply(graph, openshift_channels(graph)->items[i], "amd64", &text);
        AUTO_JSON json_t *reply = json_loadb(text.data, text.len, JSON_ALLOW_NUL, NULL);
        if (!reply || json_array_size(json_at(reply, "nodes")) != counts.nodes)
            abort();
    }
    openshift_free(graph);
    return 0;
}
