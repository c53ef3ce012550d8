#include "nodes/skew.h"

#include "base/semver.h"
#include "base/str.h"

/* Older kubelets may be only two minor versions behind. */
enum { FIRST_WITH_THREE = 25 };

static bool parse(const char *text, Version *out)
{
    return !str_empty(text) && version_parse(text, out);
}

bool kubelet_check_skew(const char *kubelet, const char *server, Err *err)
{
    Version node, api;
    if (!parse(kubelet, &node) || !parse(server, &api))
        return true;
    if (node.parts[0] > api.parts[0] ||
        (node.parts[0] == api.parts[0] && node.parts[1] > api.parts[1]))
        return err_input(err, "kubelet %s is newer than the API server, %s; upgrade that first",
                         kubelet, server);
    unsigned most = node.parts[1] < FIRST_WITH_THREE ? 2 : 3;
    return (node.parts[0] == api.parts[0] && api.parts[1] - node.parts[1] <= most) ||
           err_input(err, "kubelet %s is more than %u minor versions behind the API server, %s",
                     kubelet, most, server);
}

bool kubelet_is_version(const char *kubelet, const char *wanted)
{
    Version has, wants;
    if (!parse(kubelet, &has) || !parse(wanted, &wants))
        return true;
    bool any_patch = strchr(wanted, '.') == strrchr(wanted, '.');
    return has.parts[0] == wants.parts[0] && has.parts[1] == wants.parts[1] &&
           (any_patch || has.parts[2] == wants.parts[2]);
}
