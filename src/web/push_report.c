#include "web/push_report.h"

#include "base/buf.h"
#include "base/digest.h"
#include "base/str.h"

#include <openssl/crypto.h>
#include <openssl/hmac.h>

/* By their hashes, so that not even the length shows in the time taken. */
static bool equal_in_constant_time(const char *a, const char *b)
{
    char hash_a[65], hash_b[65];
    sha256_hex(a, strlen(a), hash_a);
    sha256_hex(b, strlen(b), hash_b);
    return CRYPTO_memcmp(hash_a, hash_b, sizeof hash_a) == 0;
}

static bool matches(const PushReport *report, const char *secret)
{
    if (!report->github_signature)
        return equal_in_constant_time(str_or(report->gitlab_token, ""), secret);
    unsigned char mac[EVP_MAX_MD_SIZE];
    unsigned len = 0;
    HMAC(EVP_sha256(), secret, (int)strlen(secret), (const unsigned char *)report->body,
         report->body_len, mac, &len);
    AUTO_BUF Buf expected = {0};
    buf_adds(&expected, "sha256=");
    for (unsigned i = 0; i < len; i++)
        buf_addf(&expected, "%02x", mac[i]);
    return len > 0 && equal_in_constant_time(report->github_signature, buf_text(&expected));
}

bool push_report_proves(const PushReport *report, const char *secret)
{
    return matches(report, str_or(secret, "none")) && !str_empty(secret);
}

bool push_report_is_push(const PushReport *report)
{
    return str_eq(report->github_event, "push") || str_eq(report->gitlab_event, "Push Hook") ||
           str_eq(report->gitlab_event, "Tag Push Hook");
}
