#include "unit.h"

#include "control/cluster/identity.h"

/* An identity is written "uid@endpoint", or "@endpoint" where the UID may not be read. */
typedef struct {
    const char *name, *known, *seen, *confirmed;
    const char *stored; /* NULL if it is held */
} Case;

static const Case cases[] = {
    {"the first one seen is stored", NULL, "a@x", NULL, "a@x"},
    {"also without a UID", NULL, "@x", NULL, "@x"},
    {"a cluster may move, or change its CA", "a@x", "a@y", NULL, "a@y"},
    {"another cluster is held", "a@x", "b@y", NULL, NULL},
    {"also at the same address", "a@x", "b@x", NULL, NULL},
    {"until it is confirmed", "a@x", "b@y", "b", "b@y"},
    {"a confirmation is for one cluster", "b@y", "c@z", "b", NULL},
    {"an endpoint confirms no UID", "a@x", "b@x", "x", NULL},
    {"credentials with fewer rights keep the UID", "a@x", "@x", NULL, "a@x"},
    {"credentials with more rights add it", "@x", "a@x", NULL, "a@x"},
    {"without a UID a move is held", "@x", "@y", NULL, NULL},
    {"also if only the old one is known", "a@x", "@y", NULL, NULL},
    {"or only the new one", "@x", "a@y", NULL, NULL},
    {"a confirmed endpoint drops the old UID", "a@x", "@y", "y", "@y"},
};

static json_t *identity_of(const char *text)
{
    if (!text)
        return NULL;
    const char *at = strchr(text, '@');
    AUTO_FREE char *uid = at > text ? xstrndup(text, (size_t)(at - text)) : NULL;
    return json_pack("{s:s*,s:s}", "uid", uid, "endpointDigest", at + 1);
}

static void check(void **state)
{
    const Case *c = *state;
    AUTO_JSON json_t *known = identity_of(c->known), *seen = identity_of(c->seen);
    AUTO_JSON json_t *wanted = identity_of(c->stored);
    AUTO_JSON json_t *stored = identity_accept(known, seen, c->confirmed);
    assert_true(wanted ? json_equal(stored, wanted) : !stored);
}

int main(void)
{
    return RUN_TABLE(cases, check);
}
