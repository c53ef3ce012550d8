/* Charts name their objects after the release, so any other name than Fleet's would deploy a second
 * copy. */
#include "render/rancher/settings.h"

#include <ctype.h>
#include <openssl/evp.h>

enum { LONGEST_NAME = 53, ODD_NAME_DIGITS = 8, LONG_NAME_DIGITS = 5, NO_NAME_DIGITS = 24 };

static void add_md5(Buf *out, const char *text, int digits)
{
    unsigned char sum[EVP_MAX_MD_SIZE];
    if (!EVP_Digest(text, strlen(text), sum, NULL, EVP_md5(), NULL))
        abort();
    for (int i = 0; i < digits; i++)
        buf_addf(out, "%x", i % 2 ? sum[i / 2] & 15 : sum[i / 2] >> 4);
}

static bool is_alphanumeric(char letter)
{
    return (unsigned char)letter < 128 && isalnum((unsigned char)letter);
}

char *fleet_release_name(const char *text)
{
    AUTO_FREE char *dashed = xstrdup(text);
    bool is_odd = false;
    for (char *at = dashed; *at; at++) {
        if (*at == '/')
            *at = '-';
        is_odd |= *at != '-' && (!is_alphanumeric(*at) || isupper((unsigned char)*at));
    }
    AUTO_BUF Buf marked = {0};
    buf_addf(&marked, "%s-", dashed);
    if (is_odd)
        add_md5(&marked, dashed, ODD_NAME_DIGITS);
    AUTO_BUF Buf name = {0};
    bool gap = false;
    for (const char *at = buf_text(&marked); *at; gap = !is_alphanumeric(*at++))
        if (is_alphanumeric(*at))
            buf_addf(&name, "%s%c", gap && name.len ? "-" : "", tolower((unsigned char)*at));
    if (!name.len)
        add_md5(&name, text, NO_NAME_DIGITS);
    if (name.len > LONGEST_NAME) {
        AUTO_FREE char *whole = xstrdup(buf_text(&name));
        buf_resize(&name, LONGEST_NAME - LONG_NAME_DIGITS - 1);
        buf_adds(&name, str_ends(buf_text(&name), "-") ? "" : "-");
        add_md5(&name, whole, LONG_NAME_DIGITS);
    }
    return buf_take(&name);
}
