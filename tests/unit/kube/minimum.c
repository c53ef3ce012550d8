#include "unit.h"

#include "kube/minimum.h"
#include "manifest/yaml/yaml.h"

typedef struct {
    const char *name, *answer;
    const char *refused_as; /* NULL if it will do */
} Case;

static const Case cases[] = {
    {"the minimum", "gitVersion: v1.28.0", NULL},
    {"just below it", "gitVersion: v1.27.16", "1.27"},
    {"numbers, not text", "gitVersion: v1.9.0", "1.9"},
    {"three digits", "gitVersion: v1.100.0", NULL},
    {"the next major", "gitVersion: v2.0.0", NULL},
    {"a vendor's suffix is no prerelease", "gitVersion: v1.28.0-eks-0123456", NULL},
    {"an old one with a suffix", "gitVersion: v1.25.3+k3s1", "1.25"},
    {"emulation counts", "{gitVersion: v1.34.3, emulationMajor: '1', emulationMinor: '27'}",
     "1.27"},
    {"an answer that tells nothing", "gitVersion: unknown", NULL},
};

static void check(void **state)
{
    const Case *c = *state;
    Err err;
    AUTO_JSON json_t *answer = yaml_read_one("answer", c->answer, strlen(c->answer), &err);
    assert_non_null(answer);
    assert_int_equal(kube_version_suffices(answer, &err), !c->refused_as);
    if (c->refused_as)
        assert_true(str_ends(err.text, c->refused_as));
}

int main(void)
{
    return RUN_TABLE(cases, check);
}
