#include "source/oci/syntax.h"

#include "api/resource.h"
#include "base/str.h"

#include <ctype.h>
#include <strings.h>

#define DIGITS "0123456789"
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum { NAME_MAX_BYTES = 255, TAG_MAX_BYTES = 128, SHA256_DIGITS = 64 };

bool oci_is_name(const char *text)
{
    size_t len = strlen(text);
    if (len == 0 || len > NAME_MAX_BYTES || strspn(text, LOWER DIGITS "._-/") != len)
        return false;
    for (size_t i = 0; i < len; i++) {
        bool at_edge = i == 0 || i + 1 == len || text[i - 1] == '/' || text[i + 1] == '/';
        if (at_edge && !isalnum((unsigned char)text[i]))
            return false;
    }
    return true;
}

bool oci_is_tag(const char *text)
{
    size_t len = strlen(text);
    return len > 0 && len <= TAG_MAX_BYTES && strspn(text, LOWER UPPER DIGITS "._-") == len &&
           *text != '.' && *text != '-';
}

static char *respell(const char *text, char from, char to)
{
    char *copy = xstrdup(text);
    for (char *at = copy; (at = strchr(at, from)); at++)
        *at = to;
    return copy;
}

char *oci_tag_of_version(const char *version)
{
    return respell(version, '+', '_');
}

char *oci_version_of_tag(const char *tag)
{
    return oci_is_tag(tag) ? respell(tag, '_', '+') : NULL;
}

const char *oci_api_host(const char *host)
{
    return str_eq(host, "docker.io") ? "registry-1.docker.io" : host;
}

const char *oci_digest_hex(const char *text)
{
    if (!str_starts(text, "sha256:"))
        return NULL;
    const char *hex = text + strlen("sha256:");
    return strspn(hex, DIGITS "abcdef") == SHA256_DIGITS && !hex[SHA256_DIGITS] ? hex : NULL;
}

/* Gives what follows the value. */
static const char *read_value(const char *at, Buf *out)
{
    if (*at != '"') {
        size_t len = strcspn(at, ",; \t");
        buf_add(out, at, len);
        return at + len;
    }
    for (at++; *at && *at != '"'; at++) {
        at += at[0] == '\\' && at[1];
        buf_add(out, at, 1);
    }
    return at + (*at == '"');
}

char *oci_challenge_parameter(const char *challenge, const char *name)
{
    for (const char *at = challenge; *(at += strspn(at, ",; \t"));) {
        size_t len = strcspn(at, "=,; \t");
        bool wanted = len == strlen(name) && strncasecmp(at, name, len) == 0;
        at += len;
        if (*at != '=')
            continue;
        AUTO_BUF Buf value = {0};
        at = read_value(at + 1, &value);
        if (wanted)
            return buf_take(&value);
    }
    return NULL;
}

char *oci_token_url(const char *realm, const char *challenge)
{
    AUTO_FREE char *service = oci_challenge_parameter(challenge, "service");
    AUTO_FREE char *scopes = oci_challenge_parameter(challenge, "scope");
    char *url = xstrdup(realm);
    path_add_query(&url, "service", service);
    for (char *rest = scopes; rest;)
        path_add_query(&url, "scope", strsep(&rest, " "));
    return url;
}

char *oci_next_link(const char *links)
{
    for (const char *start, *end; (start = strchr(links, '<')) && (end = strchr(start, '>'));
         links = end) {
        AUTO_FREE char *parameters = xstrndup(end + 1, strcspn(end + 1, "<"));
        AUTO_FREE char *relation = oci_challenge_parameter(parameters, "rel");
        if (str_eq(relation, "next"))
            return xstrndup(start + 1, (size_t)(end - start - 1));
    }
    return NULL;
}
