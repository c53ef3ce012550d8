/* Who a request to the shared dashboard is from. No I/O.
 *
 * oauth2-proxy has signed the person in and verified the ID token that it passes on, and nothing
 * else can reach the socket. The token is read in place of the proxy's own headers, in which a
 * comma inside a group's name would make two groups. */
#pragma once

#include "base/err.h"
#include "base/str.h"

/* As the API server's flags --oidc-username-claim and so on. The prefixes may be NULL. */
typedef struct {
    const char *username_claim, *username_prefix, *groups_claim, *groups_prefix;
} ClaimRules;

typedef struct {
    char *name;
    StrList groups;
} Person;

enum { PERSON_MOST_GROUPS = 1000 };

/* authorization is that header, or NULL. The error's status is 401 without a token, and 403 for a
 * person who is refused. Free *out in either case. */
bool person_read(const char *authorization, const ClaimRules *rules, Person *out, Err *err);
void person_free(Person *person);
