#include "web/dashboard/access.h"

#include "base/digest.h"
#include "base/str.h"

#include <openssl/crypto.h>
#include <openssl/rand.h>
#include <strings.h>

#define BEARER "Bearer "
#define SCHEME "http://"

static void make_secret(char out[DASHBOARD_SECRET_DIGITS + 1])
{
    unsigned char bytes[DASHBOARD_SECRET_DIGITS / 2];
    if (RAND_bytes(bytes, sizeof bytes) != 1)
        abort();
    sha256_hex(bytes, sizeof bytes, out);
}

static bool bears(const char *authorization, const char *secret)
{
    return str_starts(authorization, BEARER) &&
           strlen(authorization) == strlen(BEARER) + DASHBOARD_SECRET_DIGITS &&
           CRYPTO_memcmp(authorization + strlen(BEARER), secret, DASHBOARD_SECRET_DIGITS) == 0;
}

void dashboard_access_init(DashboardAccess *access)
{
    make_secret(access->token);
    make_secret(access->key);
}

bool dashboard_access_redeem(DashboardAccess *access, const char *authorization)
{
    if (!bears(authorization, access->token))
        return false;
    make_secret(access->token);
    return true;
}

bool dashboard_access_admits(const DashboardAccess *access, const char *authorization)
{
    return bears(authorization, access->key);
}

static bool is_port_or_nothing(const char *text)
{
    return !*text || (*text == ':' && text[1] && !text[1 + strspn(text + 1, "0123456789")]);
}

bool dashboard_request_is_local(const char *host, const char *origin)
{
    static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
    if (!host || (origin && !(str_starts(origin, SCHEME) && str_eq(origin + strlen(SCHEME), host))))
        return false;
    for (size_t i = 0; i < COUNT(names); i++)
        if (strncasecmp(host, names[i], strlen(names[i])) == 0)
            return is_port_or_nothing(host + strlen(names[i]));
    return false;
}

bool dashboard_request_is_own(const SiteHeaders *headers)
{
    if (!headers->page_mark)
        return false;
    /* In case whatever stands in front allows other origins. Browsers send it only over TLS. */
    if (headers->fetch_site)
        return str_eq(headers->fetch_site, "same-origin");
    const char *host = headers->origin ? strstr(headers->origin, "://") : NULL;
    return !headers->origin || (host && str_eq(host + strlen("://"), headers->host));
}
