/* Input: a fleet.yaml, which is also read as a template, a .fleetignore and a bundle's path. */
#include "base/dns.h"
#include "render/rancher/files.h"
#include "render/rancher/settings.h"
#include "render/rancher/values.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUF Buf text = {0};
    AUTO_BUF Buf converted = {0};
    AUTO_FLEET_SETTINGS FleetSettings settings = {0};
    AUTO_JSON json_t *cluster = json_pack("{sss{ss}}", "name", "a", "labels", "env", "dev");
    Err err;
    buf_add(&text, data, size);
    if (fleet_settings_parse("fleet.yaml", &text, &settings, &err))
        json_decref(fleet_options(settings.fields, cluster));
    fleet_template_convert(buf_text(&text), &converted, &err);
    fleet_ignores(buf_text(&text), "a.yaml", false);
    AUTO_FREE char *name = fleet_release_name(buf_text(&text));
    if (!is_dns_label(name))
        abort();
    return 0;
}
