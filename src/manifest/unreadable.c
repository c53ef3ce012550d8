#include "manifest/unreadable.h"

#include "base/bom.h"
#include "base/codec.h"
#include "base/str.h"
#include "manifest/annotation.h"

#include <ctype.h>
#include <strings.h>

#define SOPS_START "ENC[AES256_GCM,data:"
#define VAULT_START "$ANSIBLE_VAULT;"
#define LFS_OID "oid sha256:"
#define BASE64 "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="
#define SPACE " \t\r\n"

static const char git_crypt_start[] = "\0GITCRYPT"; /* with the NUL that ends it */

enum { LFS_POINTER_MAX = 1024, OID_DIGITS = 64, EXCERPT_LEN = 60, LEAST_BASE64 = 12 };

/* Past the value that SOPS wrote at text, or NULL. */
static const char *skip_sops_value(const char *text)
{
    static const char *const parts[] = {SOPS_START, ",iv:", ",tag:", ",type:"};
    for (size_t i = 0; i < COUNT(parts); i++) {
        if (!str_starts(text, parts[i]))
            return NULL;
        text += strlen(parts[i]);
        text += strspn(text, BASE64);
    }
    return *text == ']' ? text + 1 : NULL;
}

static const char *find_sops_value(const char *text)
{
    while ((text = strstr(text, SOPS_START)) && !skip_sops_value(text))
        text++;
    return text;
}

/* Every SOPS file has a checksum: `mac: ENC[`, `"mac": "ENC[`, `sops_mac=ENC[` or `mac = ENC[`. */
static bool has_sops_mac(const char *text)
{
    for (const char *value = text; (value = find_sops_value(value)); value++) {
        const char *key_end = value;
        while (key_end > text && strchr(SPACE "\"':=", key_end[-1]))
            key_end--;
        const char *key = key_end;
        while (key > text && isalnum((unsigned char)key[-1]))
            key--;
        if (key_end - key == 3 && strncasecmp(key, "mac", 3) == 0)
            return true;
    }
    return false;
}

static bool is_lfs_version(const char *text)
{
    return str_starts(text, "version https://git-lfs.github.com/spec/v1") ||
           str_starts(text, "version https://hawser.github.com/spec/v1");
}

static const char *find_lfs_oid(const char *text)
{
    while ((text = strstr(text, LFS_OID)) &&
           strspn(text + strlen(LFS_OID), "0123456789abcdefABCDEF") != OID_DIGITS)
        text++;
    return text;
}

static bool is_lfs_pointer(const char *text)
{
    const char *rest = is_lfs_version(text) ? find_lfs_oid(text) : NULL;
    if (!rest || rest - text > LFS_POINTER_MAX)
        return false;
    rest += strlen(LFS_OID) + OID_DIGITS;
    rest += strspn(rest, SPACE);
    return str_starts(rest, "size ") && !rest[4 + strspn(rest + 4, SPACE "0123456789")];
}

/* The text without its byte order mark and leading space. All marks are ASCII, so UTF-16 only has
 * to lose its NULs; it is then kept in narrowed. bytes is followed by a NUL. */
static const char *plain_text(const char *bytes, size_t len, Buf *narrowed)
{
    const char *text = bytes + bom_length(bytes, len);
    if (str_starts(bytes, "\xff\xfe") || str_starts(bytes, "\xfe\xff")) {
        for (size_t i = 2; i < len; i++)
            if (bytes[i])
                buf_add(narrowed, bytes + i, 1);
        text = buf_text(narrowed);
    }
    return text + strspn(text, SPACE);
}

static bool is_git_crypt(const char *bytes, size_t len)
{
    return len >= sizeof git_crypt_start &&
           memcmp(bytes, git_crypt_start, sizeof git_crypt_start) == 0;
}

static Unreadable unreadable_plain_text(const char *text)
{
    if (is_lfs_pointer(text))
        return UNREADABLE_LFS_POINTER;
    if (str_starts(text, VAULT_START) && isdigit((unsigned char)text[strlen(VAULT_START)]))
        return UNREADABLE_ANSIBLE_VAULT;
    if (*text == '{' && str_contains(text, "\"EJ[1:") && str_contains(text, "\"_public_key\""))
        return UNREADABLE_EJSON;
    return has_sops_mac(text) ? UNREADABLE_SOPS : UNREADABLE_NO;
}

Unreadable unreadable_file(const char *bytes, size_t len)
{
    AUTO_BUF Buf narrowed = {0};
    return is_git_crypt(bytes, len) ? UNREADABLE_GIT_CRYPT
                                    : unreadable_plain_text(plain_text(bytes, len, &narrowed));
}

bool document_is_sops(const json_t *document)
{
    return str_starts(json_str(document, "sops.mac"), "ENC[");
}

static const struct {
    const char *text, *advice;
} wording[] = {
    [UNREADABLE_SOPS] = {"is encrypted with SOPS",
                         "it is not decrypted. spec.content.decryption or --decrypt does that for "
                         "manifests, patches, a secretGenerator's files and values files"},
    [UNREADABLE_EJSON] = {"is encrypted with ejson",
                          "convoy does not decrypt it, so run `ejson decrypt` first"},
    [UNREADABLE_ANSIBLE_VAULT] = {"is encrypted with ansible-vault",
                                  "convoy does not decrypt it, so run `ansible-vault decrypt` "
                                  "first"},
    [UNREADABLE_GIT_CRYPT] = {"is encrypted with git-crypt",
                              "convoy does not decrypt it, so deploy from a working copy after "
                              "`git-crypt unlock`"},
    [UNREADABLE_LFS_POINTER] = {"is a Git LFS pointer",
                                "convoy does not fetch from LFS, so commit the file itself, or "
                                "deploy from a working copy after `git lfs pull`"},
};

const char *unreadable_text(Unreadable kind)
{
    return wording[kind].text;
}

bool unreadable_refuse(Unreadable kind, const char *name, Err *err)
{
    return kind == UNREADABLE_NO ||
           err_input(err, "%s: %s; %s", name, wording[kind].text, wording[kind].advice);
}

bool unreadable_is_possible(const char *json)
{
    static const char *const signs[] = {
        "ENC[", "EJ[1:", "ANSIBLE_VAULT", "GITCRYPT", "oid sha256:", ".github.com/spec/v1",
        /* Their base64 may be broken into lines, or be that of UTF-16. */
        "\"kind\":\"Secret\"", "\"binaryData\"",
        /* In base64 elsewhere: "AES256_GCM," at each alignment, then the starts of the others. */
        "QUVTMjU2X0dD", "RVMyNTZfR0NN", "UzI1Nl9HQ00s", "JEFOU0lCTEVf", "AEdJVENSWVBU",
        "dmVyc2lvbiBodHRw"};
    for (size_t i = 0; i < COUNT(signs); i++)
        if (strstr(json, signs[i]))
            return true;
    return false;
}

typedef struct {
    UnreadableFieldFn *each;
    void *context;
    Buf field;
    bool allows_ciphertext;
} Search;

static bool report(Search *search, UnreadableField found, Err *err)
{
    found.field = buf_text(&search->field);
    return (search->allows_ciphertext && found.kind != UNREADABLE_LFS_POINTER) ||
           search->each(search->context, &found, err);
}

static bool search_bytes(Search *search, const char *bytes, size_t len, Err *err)
{
    if (is_git_crypt(bytes, len))
        return report(search,
                      (UnreadableField){UNREADABLE_GIT_CRYPT, .certain = true, .excerpt = bytes,
                                        .excerpt_len = MIN(len, EXCERPT_LEN)},
                      err);
    AUTO_BUF Buf narrowed = {0};
    const char *text = plain_text(bytes, len, &narrowed);
    const char *value = find_sops_value(text), *oid = find_lfs_oid(text);
    const char *value_end = value ? skip_sops_value(value) : NULL;
    UnreadableField found = {.kind = unreadable_plain_text(text), .certain = true};
    if (found.kind == UNREADABLE_NO) {
        found.kind = value ? UNREADABLE_SOPS : oid ? UNREADABLE_LFS_POINTER : UNREADABLE_NO;
        found.certain = value == text && value_end && !value_end[strspn(value_end, SPACE)];
    }
    if (found.kind == UNREADABLE_SOPS && value_end) {
        found.excerpt = value;
        found.excerpt_len = (size_t)(value_end - value);
    } else if (found.kind == UNREADABLE_LFS_POINTER && oid) {
        found.excerpt = oid;
        found.excerpt_len = strlen(LFS_OID) + OID_DIGITS;
    } else {
        found.excerpt = text;
        found.excerpt_len = strnlen(text, EXCERPT_LEN);
    }
    return found.kind == UNREADABLE_NO || report(search, found, err);
}

static bool search_string(Search *search, const json_t *value, Err *err)
{
    const char *text = json_string_value(value);
    AUTO_BUF Buf decoded = {0};
    if (strspn(text, BASE64) >= LEAST_BASE64 && base64_decode(text, &decoded))
        return search_bytes(search, buf_text(&decoded), decoded.len, err);
    return search_bytes(search, text, json_string_length(value), err);
}

/* kustomize makes a key of each line of a file in `envs`. */
static bool search_key(Search *search, const char *key, Err *err)
{
    Unreadable kind = is_lfs_version(key)            ? UNREADABLE_LFS_POINTER
                      : str_starts(key, VAULT_START) ? UNREADABLE_ANSIBLE_VAULT
                                                     : UNREADABLE_NO;
    UnreadableField found = {kind, .certain = true, .excerpt = key, .excerpt_len = strlen(key)};
    return kind == UNREADABLE_NO || report(search, found, err);
}

/* Operators that decrypt have kinds such as SopsSecret and GlobalSopsSecret. */
static bool is_for_sops_operator(const json_t *value)
{
    const char *kind = json_text(value, "kind");
    return strcasestr(kind, "sops") && !str_starts(kind, "ENC[");
}

bool object_may_hold_ciphertext(const json_t *object)
{
    return is_for_sops_operator(object) || object_has_mark(object, MARK_CIPHERTEXT);
}

static bool search_value(Search *search, const json_t *value, Err *err)
{
    if (json_is_string(value))
        return search_string(search, value, err);
    size_t len = search->field.len;
    bool allowed_outside = search->allows_ciphertext;
    search->allows_ciphertext |= object_may_hold_ciphertext(value);
    for (size_t i = 0; i < json_array_size(value); i++) {
        buf_addf(&search->field, "[%zu]", i);
        if (!search_value(search, json_array_get(value, i), err))
            return false;
        buf_resize(&search->field, len);
    }
    const char *key;
    const json_t *member;
    json_object_foreach ((json_t *)value, key, member) {
        if (!search_key(search, key, err))
            return false;
        buf_addf(&search->field, "%s%s", len ? "." : "", key);
        if (!search_value(search, member, err))
            return false;
        buf_resize(&search->field, len);
    }
    search->allows_ciphertext = allowed_outside;
    return true;
}

bool unreadable_each_field(const json_t *object, UnreadableFieldFn *each, void *context, Err *err)
{
    Search search = {.each = each, .context = context};
    const char *mac = json_text(object, "sops.mac");
    UnreadableField whole = {UNREADABLE_SOPS, .certain = true, .excerpt = mac,
                             .excerpt_len = strlen(mac)};
    bool ok = document_is_sops(object) && !is_for_sops_operator(object)
                  ? report(&search, whole, err)
                  : search_value(&search, object, err);
    buf_free(&search.field);
    return ok;
}
