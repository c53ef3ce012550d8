#include "cli/nodes/cycling_flags.h"

#include "nodes/spec.h"

#include <ctype.h>

const Flag cloud_flags[] = {
    {"cloud-provider", 0, FLAG_CHOICE, offsetof(CloudSettings, provider), "aws|cluster-api|http",
     "Where the nodes' machines come from", "aws"},
    {"cloud-namespace", 0, FLAG_TEXT, offsetof(CloudSettings, namespace), "NAME",
     .help = "For cluster-api: the namespace of the MachineDeployments"},
    {"cloud-kubeconfig", 0, FLAG_TEXT, offsetof(CloudSettings, kubeconfig), "FILE",
     .help = "For cluster-api: the management cluster, if it is another one"},
    {"cloud-url", 0, FLAG_TEXT, offsetof(CloudSettings, url), "URL",
     .help = "The address of the http provider"},
    {"cloud-token-file", 0, FLAG_TEXT, offsetof(CloudSettings, token_file), "FILE",
     .help = "Its bearer token, read for each call; otherwise $CONVOY_CLOUD_TOKEN"},
    {"cloud-ca-file", 0, FLAG_TEXT, offsetof(CloudSettings, ca_file), "FILE",
     .help = "The authorities that vouch for it, in place of the system's"},
    {"cloud-cert-file", 0, FLAG_TEXT, offsetof(CloudSettings, cert_file), "FILE",
     .help = "A client certificate to show it"},
    {"cloud-key-file", 0, FLAG_TEXT, offsetof(CloudSettings, key_file), "FILE",
     .help = "The key of that certificate"},
    {0},
};

#define DURATION(name, member, help, preset)                                                       \
    {                                                                                              \
        name, 0, FLAG_DURATION, offsetof(CyclingFlags, options.member), "DURATION", help, preset   \
    }

const Flag cycling_flags[] = {
    {"messaging-provider", 0, FLAG_TEXT, offsetof(CyclingFlags, messaging_provider), "slack",
     .help = "Post a thread for each CycleNodeRequest"},
    {"lock-namespace", 0, FLAG_TEXT, offsetof(CyclingFlags, options.lock_namespace), "NAME",
     .help = "Where the ConfigMap cyclops-lock is, if not beside the CycleNodeRequests"},
    {"delete-cnr", 0, FLAG_BOOL, offsetof(CyclingFlags, delete_requests),
     .help = "Delete Successful CycleNodeRequests once they have expired"},
    DURATION("delete-cnr-expiry", limits.keep_for, "How long after its creation that is", "168h"),
    DURATION("health-check-timeout", limits.check_timeout, "For one health check of a node", "5s"),
    DURATION("default-cns-cycling-expiry", limits.cycling_timeout,
             "For a node's drain, where no cyclingTimeout is set", "3h"),
    DURATION("unhealthy-pod-termination-after", limits.unhealthy_after,
             "Delete a Pod that its budget holds once it has been unready this long", "5m"),
    DURATION("cnr-scale-up-limit", limits.scale_up_limit,
             "For a batch's new nodes to pass their checks", "20m"),
    DURATION("cnr-node-equilibrium-wait-limit", limits.settle_limit,
             "For nodes and machines to agree, and for healing", "5m"),
    DURATION("cnr-requeue-duration", limits.longest_retry, "The longest pause between two tries",
             "30s"),
    DURATION("cns-draining-retry-requeue", limits.eviction_retry,
             "The longest pause before a refused eviction is tried again", "15s"),
    DURATION("node-controller-requeue-after", sweep_interval,
             "How soon leftover autoscaler protection is looked at again", "5m"),
    {0},
};

bool flags_from_cyclops_variables(const Args *args, const Flag *flags, void *group, Err *err)
{
    for (const Flag *flag = flags; flag->name; flag++) {
        AUTO_FREE char *variable = xasprintf("CYCLOPS_%s", flag->name);
        for (char *letter = variable; *letter; letter++)
            *letter = (char)(*letter == '-' ? '_' : toupper((unsigned char)*letter));
        const char *value = getenv(variable);
        if (!str_empty(value) && !args_given(args, flag->name) &&
            !flag_store(flag, value, group, err))
            return err_wrap(err, "%s", variable);
    }
    return true;
}

bool cycling_options_read(const Args *args, CyclingFlags flags, CyclingOptions *out, Err *err)
{
    if (!flags_from_cyclops_variables(args, cycling_flags, &flags, err) ||
        !flags_from_cyclops_variables(args, cloud_flags, &flags.options.cloud, err))
        return false;
    *out = flags.options;
    out->namespace =
        str_or(args->kube.namespace, str_or(getenv("CYCLOPS_NAMESPACE"), CYCLE_DEFAULT_NAMESPACE));
    out->lock_namespace = str_or(out->lock_namespace, out->namespace);
    out->slack = !str_empty(flags.messaging_provider);
    if (!flags.delete_requests)
        out->limits.keep_for = NEVER;
    return !out->slack || str_eq(flags.messaging_provider, "slack") ||
           err_input(err, "--messaging-provider: \"%s\" is not slack", flags.messaging_provider);
}
