#include "base/dns.h"

#include <string.h>

bool is_dns_label(const char *text)
{
    return strlen(text) <= LONGEST_DNS_LABEL && !strchr(text, '.') && is_dns_subdomain(text);
}

bool is_dns_subdomain(const char *text)
{
    if (strlen(text) > LONGEST_DNS_SUBDOMAIN)
        return false;
    for (;;) {
        size_t len = strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789-");
        if (len == 0 || text[0] == '-' || text[len - 1] == '-')
            return false;
        if (text[len] != '.')
            return !text[len];
        text += len + 1;
    }
}
