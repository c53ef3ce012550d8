#include "base/digest.h"

#include "base/str.h"

#include <openssl/evp.h>

void sha256_hex(const void *bytes, size_t len, char out[65])
{
    /* Looking the algorithm up costs more than hashing a small object. */
    static EVP_MD *sha256;
    if (!sha256)
        sha256 = EVP_MD_fetch(NULL, "SHA256", NULL);
    unsigned char sum[32];
    if (!EVP_Digest(bytes, len, sum, NULL, sha256, NULL))
        abort();
    for (size_t i = 0; i < sizeof sum; i++) {
        out[2 * i] = "0123456789abcdef"[sum[i] >> 4];
        out[2 * i + 1] = "0123456789abcdef"[sum[i] & 15];
    }
    out[64] = '\0';
}

Digest digest_of(const void *bytes, size_t len)
{
    char hex[65];
    sha256_hex(bytes, len, hex);
    Digest digest = {""};
    memcpy(digest.hex, hex, sizeof digest.hex - 1);
    return digest;
}

Digest digest_of_text(const char *text)
{
    text = str_or(text, "");
    return digest_of(text, strlen(text));
}

void digest_add(Digest *digest, const void *bytes, size_t len)
{
    Digest pair[2] = {*digest, digest_of(bytes, len)};
    *digest = digest_of(pair, sizeof pair);
}

void digest_add_text(Digest *digest, const char *text)
{
    text = str_or(text, "");
    digest_add(digest, text, strlen(text));
}

bool digest_eq(const Digest *a, const Digest *b)
{
    return strcmp(a->hex, b->hex) == 0;
}

Digest digest_parse(const char *hex)
{
    Digest digest = {""};
    size_t len = sizeof digest.hex - 1;
    if (hex && strspn(hex, "0123456789abcdef") == len && !hex[len])
        memcpy(digest.hex, hex, len);
    return digest;
}
