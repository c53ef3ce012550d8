/* The two forms of names that Kubernetes takes from RFC 1123. */
#pragma once

#include <stdbool.h>

enum { LONGEST_DNS_LABEL = 63, LONGEST_DNS_SUBDOMAIN = 253 };

/* As a namespace is named. */
bool is_dns_label(const char *text);
/* As most objects are. */
bool is_dns_subdomain(const char *text);
