#include "kube/minimum.h"

#include "base/semver.h"

bool kube_version_suffices(const json_t *answer, Err *err)
{
    /* A server that emulates an older version has only that version's features. */
    AUTO_FREE char *emulated = xasprintf("%s.%s", json_text(answer, "emulationMajor"),
                                         json_text(answer, "emulationMinor"));
    const char *named = json_text(answer, "gitVersion");
    /* Vendors append all sorts of things. */
    AUTO_FREE char *numbers = xstrndup(named, strspn(named, "v0123456789."));
    Version version;
    if (!version_parse(emulated, &version) && !version_parse(numbers, &version))
        return true;
    return version_compare(&version, &(Version){.parts = {1, KUBE_MINIMUM_MINOR}}) >= 0 ||
           err_input(err, "convoy needs Kubernetes 1.%d or newer, and this cluster is %d.%d",
                     KUBE_MINIMUM_MINOR, (int)version.parts[0], (int)version.parts[1]);
}

bool kube_check_minimum(Kube *kube, Err *err)
{
    AUTO_JSON json_t *answer = kube_call(
        kube, &(KubeRequest){.path = "/version", .timeout = 5 * SECOND, .once = true}, err);
    return kube_version_suffices(answer, err);
}
