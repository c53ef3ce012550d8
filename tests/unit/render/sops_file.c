/* What sops is shown of an encrypted file: no key that would make it call a server. */
#include "unit.h"

#include "render/inputs/sops_file.h"

typedef struct {
    const char *name, *text;
    const char *want; /* NULL for a refusal */
} Case;

static const Case cases[] = {
    {"YAML keeps its order and comments",
     "#c\nb: 1\na: 2\nsops:\n    kms:\n        - arn: x\n\n    age:\n        - enc: e\n    mac: "
     "m\n",
     "#c\nb: 1\na: 2\nsops: {\"age\":[{\"enc\":\"e\"}],\"mac\":\"m\"}\n"},
    {"each document", "a: 1\nsops:\n  hc_vault: [{}]\n---\nsops: {azure_kv: [{}]}\nb: 1\n",
     "a: 1\nsops: {}\n---\nsops: {}\nb: 1\n"},
    {"groups", "sops:\n  key_groups:\n  - {gcp_kms: [{}], pgp: [1]}\n  shamir_threshold: 2\n",
     "sops: {\"key_groups\":[{\"pgp\":[1]}],\"shamir_threshold\":2}\n"},
    {"a kind of key that is new", "sops:\n  novel: [{}]\n", "sops: {}\n"},
    {"YAML that sops did not write", "a: 1\n'sops': {kms: [{}]}\n", NULL},
    {"JSON, whose keys Go reads in any case",
     "{\"b\": 1, \"a\": 2, \"SOPS\": {\"kms\": [1]}, \"sops\": {\"KMS\": [1], \"age\": [2]}}",
     "{\"b\": 1, \"a\": 2, \"sops\": {\"age\": [2]}}"},
    {"dotenv",
     "a__list_0=1\nsops_kms__list_0__map_arn=x\nsops_age__list_0__map_enc=e\n"
     "sops_key_groups__list_0__map_hc_vault__list_0__map_enc=v\n"
     "sops_key_groups__list_0__map_pgp__list_0__map_enc=p\nsops_mac=m\n",
     "a__list_0=1\nsops_age__list_0__map_enc=e\n"
     "sops_key_groups__list_0__map_pgp__list_0__map_enc=p\nsops_mac=m\n"},
    {"INI", "[a]\nkms__list_0 = 1\n[sops]\nkms__list_0__map_arn = x\nmac = m\n",
     "[a]\nkms__list_0 = 1\n[sops]\nmac = m\n"},
};

static void check(void **state)
{
    const Case *c = *state;
    AUTO_BUF Buf text = {0};
    AUTO_BUF Buf out = {0};
    buf_adds(&text, c->text);
    assert_int_equal(sops_keep_local_keys(&text, &out, &(Err){0}), c->want != NULL);
    if (c->want)
        assert_string_equal(buf_text(&out), c->want);
}

int main(void)
{
    return RUN_TABLE(cases, check);
}
