/* The input is a stored kubeconfig, an API server's refusal, a label selector and base64 at once.
 */
#include "kube/config.h"
#include "base/codec.h"
#include "kube/reply.h"
#include "kube/selector.h"
#include "manifest/yaml/yaml.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_kubeconfig(const char *text)
{
    CLEANUP(kube_config_free) KubeConfig config = {0};
    Err err;
    if (kube_config_parse("secret", text, NULL, false, &config, &err) &&
        (!config.server || config.exec || config.token_file || config.cert_file || config.key_file))
        abort();
}

static void check_base64(const char *text)
{
    AUTO_BUF Buf encoded = {0};
    AUTO_BUF Buf decoded = {0};
    base64_decode(text, &decoded);
    buf_resize(&decoded, 0);
    base64_encode(text, strlen(text), &encoded);
    if (!base64_decode(buf_text(&encoded), &decoded) || !str_eq(buf_text(&decoded), text))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xstrndup((const char *)data, size);
    check_kubeconfig(text);
    check_base64(text);
    Err err;
    AUTO_JSON json_t *value = yaml_read_one("input", text, strlen(text), &err);
    if (status_to_error(422, value, text, &err) || err.status != 422)
        abort();
    free(selector_to_text(value));
    selector_matches(value, json_at(value, "matchLabels"));
    return 0;
}
