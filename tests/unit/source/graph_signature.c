#include "sandbox.h"

#include "source/graph/signature.h"

#define BYTES(text) (&(Buf){(char *)(text), sizeof(text) - 1, 0})
#define RELEASES BYTES("{\"releases\": []}\n")
#define POLICY BYTES("format: 1\nserial: 2\n")

static const SignedFiles original = {"shop", RELEASES, NULL, POLICY};
static Buf signature;

typedef struct {
    const char *name;
    SignedFiles files;
    const char *signers; /* the text before the key */
    const char *refusal; /* NULL if it passes */
} Case;

static const Case cases[] = {
    {"as signed", {"shop", RELEASES, NULL, POLICY}, "release@example.com", NULL},
    {"a checkout with CRLF",
     {"shop", BYTES("{\"releases\": []}\r\n"), NULL, BYTES("format: 1\r\nserial: 2\r\n")},
     "\xef\xbb\xbf# keys\r\nrelease@example.com",
     NULL},
    {"a key for this namespace",
     {"shop", RELEASES, NULL, POLICY},
     "release@example.com namespaces=\"git,convoy-policy\"",
     NULL},
    {"a key for Git only",
     {"shop", RELEASES, NULL, POLICY},
     "release@example.com namespaces=\"git\"",
     "not an allowed signer"},
    {"an expired key",
     {"shop", RELEASES, NULL, POLICY},
     "release@example.com valid-before=\"20200101\"",
     "not an allowed signer"},
    {"a key that is not listed", {"shop", RELEASES, NULL, POLICY}, "#", "SHA256:"},
    {"another stream", {"next", RELEASES, NULL, POLICY}, "a", "does not match"},
    {"an altered file",
     {"shop", RELEASES, NULL, BYTES("format: 1\nserial: 3\n")},
     "a",
     "does not match"},
    {"a lone CR is content",
     {"shop", RELEASES, NULL, BYTES("format: 1\r\r\nserial: 2\n")},
     "a",
     "does not match"},
    {"a dropped file", {"shop", RELEASES, NULL, NULL}, "a", "does not match"},
    {"an added empty file", {"shop", RELEASES, BYTES(""), POLICY}, "a", "does not match"},
    {"a file under another name", {"shop", RELEASES, POLICY, NULL}, "a", "does not match"},
};

static void check(void **state)
{
    const Case *c = *state;
    AUTO_FREE char *signers = xasprintf("%s %s\r\n", c->signers, shell("cat key.pub"));
    AUTO_FREE char *signer = NULL;
    Err err;
    bool ok = graph_signature_verify(&c->files, &signature, signers, &signer, &err);
    if (!c->refusal) {
        assert_ok(ok, err);
        assert_string_equal(signer, "release@example.com");
        return;
    }
    assert_false(ok);
    assert_int_equal(err.kind, ERR_INPUT);
    assert_contains(err.text, c->refusal);
}

/* Signatures in repositories depend on every byte of it. */
static void the_listing_is_frozen(void **state)
{
    (void)state;
    AUTO_BUF Buf listing = {0};
    graph_signature_listing(&(SignedFiles){"a\nb", BYTES("abc"), NULL, BYTES("")}, &listing);
    assert_string_equal(
        listing.data,
        "convoy-policy 1\nstream a%0Ab\n"
        "policy.yaml sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855\n"
        "releases.json sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad\n"
        "updates.json absent\n");
}

static void the_signature_file_may_have_crlf(void **state)
{
    (void)state;
    AUTO_FREE char *signers = xasprintf("* %s", shell("cat key.pub"));
    put("saved", signature.data);
    AUTO_BUF Buf saved = {0};
    buf_addf(&saved, "%s\r\n", shell("sed 's/$/\\r/' saved"));
    assert_contains(saved.data, "-----\r\n");
    Err err;
    assert_ok(graph_signature_verify(&original, &saved, signers, NULL, &err), err);
}

static void other_signatures_are_refused(void **state)
{
    (void)state;
    AUTO_FREE char *signers = xasprintf("* %s", shell("cat key.pub"));
    AUTO_BUF Buf listing = {0}, for_git = {0};
    graph_signature_listing(&original, &listing);
    put("listing", listing.data);
    buf_addf(&for_git, "%s\n", shell("ssh-keygen -q -Y sign -n git -f key <listing"));
    const Buf *bad[] = {NULL, BYTES(""), BYTES("-----BEGIN SSH SIGNATURE-----\nAAAA\n"), &for_git};
    for (size_t i = 0; i < COUNT(bad); i++) {
        Err err;
        assert_false(graph_signature_verify(&original, bad[i], signers, NULL, &err));
        assert_int_equal(err.kind, ERR_INPUT);
    }
}

static int run(void)
{
    Err err;
    shell("ssh-keygen -q -t ed25519 -N '' -f key");
    if (!graph_signature_make(&original, "key", &signature, &err))
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_listing_is_frozen),
        cmocka_unit_test(the_signature_file_may_have_crlf),
        cmocka_unit_test(other_signatures_are_refused),
    };
    return RUN_TABLE(cases, check) + cmocka_run_group_tests(tests, NULL, NULL);
}

int main(void)
{
    return sandbox_run(run);
}
