#include "unit.h"

#include "base/codec.h"
#include "manifest/unreadable.h"
#include "manifest/values.h"
#include "manifest/yaml/yaml.h"

#define ENC "ENC[AES256_GCM,data:c2VjcmV0,iv:aXY=,tag:dGFn,type:str]"
#define LFS_VERSION "version https://git-lfs.github.com/spec/v1"
#define OID "oid sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define POINTER LFS_VERSION "\n" OID "\nsize 12\n"
#define BYTES(text) text, sizeof(text) - 1

typedef struct {
    const char *name, *bytes;
    size_t len;
    Unreadable want;
} File;

static const File files[] = {
    {"SOPS as YAML", BYTES("a: " ENC "\nsops:\n    mac: " ENC "\n"), UNREADABLE_SOPS},
    {"SOPS as JSON or binary", BYTES("{\"data\": \"" ENC "\", \"sops\": {\"mac\": \"" ENC "\"}}"),
     UNREADABLE_SOPS},
    {"SOPS as dotenv", BYTES("a=" ENC "\r\nsops_mac=" ENC "\r\n"), UNREADABLE_SOPS},
    {"SOPS as INI", BYTES("[db]\na = " ENC "\n[sops]\nmac      = " ENC "\n"), UNREADABLE_SOPS},
    {"SOPS's settings", BYTES("creation_rules:\n- age: age1abc\n  encrypted_regex: ^data$\n"),
     UNREADABLE_NO},
    {"a policy about SOPS", BYTES("mac: ENC[AES256_GCM,data:*]"), UNREADABLE_NO},
    {"a key that only ends in mac", BYTES("hmac: " ENC), UNREADABLE_NO},
    {"a pointer", BYTES(POINTER), UNREADABLE_LFS_POINTER},
    {"a pointer from Windows", BYTES("\xef\xbb\xbf" LFS_VERSION "\r\n" OID "\r\nsize 12\r\n"),
     UNREADABLE_LFS_POINTER},
    {"a pointer with an extension", BYTES(LFS_VERSION "\next-0-x sha256:00\n" OID "\nsize 1"),
     UNREADABLE_LFS_POINTER},
    {"prose about pointers", BYTES(POINTER "is what a pointer looks like"), UNREADABLE_NO},
    {"git-crypt", BYTES("\0GITCRYPT\0twelve bytes and more"), UNREADABLE_GIT_CRYPT},
    {"ansible-vault", BYTES("$ANSIBLE_VAULT;1.1;AES256\n3132\n"), UNREADABLE_ANSIBLE_VAULT},
    {"a script about it", BYTES("$ANSIBLE_VAULT; echo done"), UNREADABLE_NO},
    {"ejson", BYTES("{\"_public_key\": \"00\", \"a\": \"EJ[1:x:y:z]\"}"), UNREADABLE_EJSON},
    {"nothing", BYTES(""), UNREADABLE_NO},
};

static bool note(void *found, const UnreadableField *field, Err *err)
{
    (void)err;
    buf_addf(found, "<%s%s>", field->field, field->certain ? "" : "?");
    return true;
}

static char *search(const json_t *object)
{
    AUTO_FREE char *json = json_to_text(object);
    Buf found = {0};
    Err err;
    if (unreadable_is_possible(json))
        assert_true(unreadable_each_field(object, note, &found, &err));
    return buf_take(&found);
}

static void check_file(void **state)
{
    const File *c = *state;
    assert_int_equal(unreadable_file(c->bytes, c->len), c->want);
    AUTO_BUF Buf wide = {0};
    buf_adds(&wide, "\xff\xfe");
    for (size_t i = c->bytes[0] == '\xef' ? 3 : 0; i < c->len; i++)
        buf_add(&wide, (char[]){c->bytes[i], 0}, 2);
    if (c->want != UNREADABLE_GIT_CRYPT)
        assert_int_equal(unreadable_file(wide.data, wide.len), c->want);

    AUTO_BUF Buf encoded = {0};
    base64_encode(c->bytes, c->len, &encoded);
    AUTO_JSON json_t *secret =
        json_pack("{s:s,s:{s:s}}", "kind", "Secret", "data", "k", buf_text(&encoded));
    AUTO_FREE char *found = search(secret);
    assert_int_equal(str_eq(found, "<data.k>"), c->want != UNREADABLE_NO);
}

static void base64_is_seen_in_any_kind_at_any_alignment(void **state)
{
    (void)state;
    static const char *const texts[] = {"mac=" ENC, "\nmac=" ENC, "\n\nmac=" ENC, POINTER,
                                        "$ANSIBLE_VAULT;1.1;AES256\n"};
    for (size_t i = 0; i < COUNT(texts); i++) {
        AUTO_BUF Buf encoded = {0};
        base64_encode(texts[i], strlen(texts[i]), &encoded);
        AUTO_JSON json_t *object = json_pack("{s:s}", "caBundle", buf_text(&encoded));
        AUTO_FREE char *found = search(object);
        assert_string_equal(found, "<caBundle>");
    }
}

typedef struct {
    const char *name, *text, *want;
} Case;

#define ALLOWED "metadata: {annotations: {convoy.kumodo.io/allow-ciphertext: 'true'}}"
#define QUOTED_POINTER "\"" LFS_VERSION "\\n" OID "\\nsize 1\""

static const Case objects[] = {
    {"an encrypted manifest", "{kind: Secret, a: '" ENC "', sops: {mac: '" ENC "'}}", "<>"},
    {"a value without its metadata", "{env: [{value: '" ENC "'}]}", "<env[0].value>"},
    {"amid other text", "{url: 'db://u:" ENC "@host'}", "<url?>"},
    {"an operator's kind", "{kind: SopsSecret, a: '" ENC "', sops: {mac: '" ENC "'}}", ""},
    {"which may be nested", "{a: {kind: GlobalSopsSecret, b: '" ENC "'}, c: '" ENC "'}", "<c>"},
    {"ciphertext for the workload", "{" ALLOWED ", a: '" ENC "'}", ""},
    {"as Flux marks it",
     "{metadata: {annotations: {kustomize.toolkit.fluxcd.io/decrypt: Disabled}}, a: '" ENC "'}",
     ""},
    {"nothing can use a pointer", "{" ALLOWED ", a: " QUOTED_POINTER "}", "<a>"},
    {"a pointer read as variables", "{data: {'" LFS_VERSION "': ''}}", "<data>"},
};

static void check_object(void **state)
{
    const Case *c = *state;
    Err err;
    AUTO_JSON json_t *object = yaml_read_one("object", c->text, strlen(c->text), &err);
    assert_non_null(object);
    AUTO_FREE char *found = search(object);
    assert_string_equal(found, c->want);
}

static const Case values[] = {
    {"encrypted values", "a: " ENC "\nsops:\n  mac: " ENC, "v: is encrypted with SOPS"},
    {"values in another format", "a=" ENC "\nsops_mac=" ENC, "v: is encrypted with SOPS"},
    {"a pointer to values", POINTER, "v: is a Git LFS pointer"},
    {"values that carry a SopsSecret", "extra:\n- kind: SopsSecret\n  sops:\n    mac: " ENC, NULL},
    {"settings for a chart's own sops", "sops: {enabled: true, mac: false}", NULL},
    {"a list of values", "[a]", "v: values must be a mapping"},
};

static void check_values(void **state)
{
    const Case *c = *state;
    AUTO_BUF Buf text = {0};
    buf_adds(&text, c->text);
    Err err;
    AUTO_JSON json_t *read = values_read("v", &text, &err);
    assert_int_equal(read == NULL, c->want != NULL);
    if (!read)
        assert_contains(err.text, c->want);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(base64_is_seen_in_any_kind_at_any_alignment)};
    return RUN_TABLE(files, check_file) + RUN_TABLE(objects, check_object) +
           RUN_TABLE(values, check_values) + cmocka_run_group_tests(tests, NULL, NULL);
}
