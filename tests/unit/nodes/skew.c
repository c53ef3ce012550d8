#include "nodes/skew.h"
#include "unit.h"

static const struct Skew {
    const char *name, *kubelet, *server, *fault;
} skews[] = {
    {"the same", "v1.34.0", "v1.34.2", NULL},
    {"a later patch", "v1.34.9", "v1.34.2", NULL},
    {"a later minor", "v1.35.0", "v1.34.2", "newer than"},
    {"three behind", "v1.31.0-eks-113cf36", "v1.34.1-eks-d96d92f", NULL},
    {"four behind", "v1.30.14+k3s1", "v1.34.2", "more than 3 minor versions"},
    {"before 1.25 it was two", "v1.24.0", "v1.27.0", "more than 2"},
    {"a target without a patch", "1.35", "v1.34.2", "newer than"},
    {"no version", "simulated", "v1.34.2", NULL},
};

static void check_skew(void **state)
{
    const struct Skew *row = *state;
    Err err;
    assert_int_equal(kubelet_check_skew(row->kubelet, row->server, &err), !row->fault);
    if (row->fault)
        assert_contains(err.text, row->fault);
}

static const struct Match {
    const char *name, *kubelet, *wanted;
    bool fits;
} matches[] = {
    {"any patch", "v1.34.2", "1.34", true},
    {"that patch, of a distribution", "v1.34.2-gke.100", "v1.34.2", true},
    {"another patch", "v1.34.2", "1.34.0", false},
    {"a minor that begins alike", "v1.34.2", "1.3", false},
    {"nothing is asked for", "v1.34.2", NULL, true},
};

static void check_match(void **state)
{
    const struct Match *row = *state;
    assert_int_equal(kubelet_is_version(row->kubelet, row->wanted), row->fits);
}

int main(void)
{
    return RUN_TABLE(skews, check_skew) + RUN_TABLE(matches, check_match);
}
