#include "cli/nodes/cycling_flags.h"

#include "cli/flags/cloud.h"
#include "nodes/spec.h"

#include <ctype.h>

#define DURATION(name, member, help, preset)                                                       \
    {                                                                                              \
        name, 0, FLAG_DURATION, OPTION(cycling.member), "DURATION", help, preset                   \
    }
#define UNUSED_WAIT(name) DURATION(name, unused_wait, NULL, NULL)

const Flag cycling_flags[] = {
    {"messaging-provider", 0, FLAG_TEXT, OPTION(cycling.messaging_provider), "slack",
     .help = "Post a thread for each CycleNodeRequest"},
    {"lock-namespace", 0, FLAG_TEXT, OPTION(cycling.lock_namespace), "NAME",
     .help = "Where the ConfigMap cyclops-lock is, if not beside the CycleNodeRequests"},
    {"delete-cnr", 0, FLAG_BOOL, OPTION(cycling.delete_requests),
     .help = "Delete Successful CycleNodeRequests once they have expired"},
    DURATION("delete-cnr-expiry", request_expiry, "How long after its creation that is", "168h"),
    DURATION("health-check-timeout", check_timeout, "For one health check of a node", "5s"),
    DURATION("default-cns-cycling-expiry", cycling_timeout,
             "For a node's drain, where no cyclingTimeout is set", "3h"),
    DURATION("unhealthy-pod-termination-after", unhealthy_after,
             "Delete a Pod that its budget holds once it has been unready this long", "5m"),
    DURATION("cnr-scale-up-limit", scale_up_limit, "For a batch's new nodes to pass their checks",
             "20m"),
    DURATION("cnr-node-equilibrium-wait-limit", settle_limit,
             "For nodes and machines to agree, and for healing", "5m"),
    DURATION("cnr-requeue-duration", longest_retry, "The longest pause between two tries", "30s"),
    DURATION("cns-draining-retry-requeue", eviction_retry,
             "The longest pause before a refused eviction is tried again", "15s"),
    DURATION("node-controller-requeue-after", sweep_interval,
             "How soon leftover autoscaler protection is looked at again", "5m"),
    {0},
};

const Flag cycling_unused_flags[] = {
    UNUSED_WAIT("delete-cnr-requeue"),
    UNUSED_WAIT("cnr-scale-up-wait"),
    UNUSED_WAIT("cnr-transition-duration"),
    UNUSED_WAIT("cns-transition-duration"),
    UNUSED_WAIT("cns-waiting-pods-requeue"),
    UNUSED_WAIT("cns-removing-labels-pods-requeue"),
    UNUSED_WAIT("cns-draining-pods-requeue"),
    {"node-controller-reconcile-concurrency", 0, FLAG_INTEGER, OPTION(cycling.unused_count),
     .value = "N"},
    {0},
};

bool flags_from_cyclops_variables(const Flag *flags, Options *options, Err *err)
{
    for (const Flag *flag = flags; flag->name; flag++) {
        AUTO_FREE char *variable = xasprintf("CYCLOPS_%s", flag->name);
        for (char *letter = variable; *letter; letter++)
            *letter = (char)(*letter == '-' ? '_' : toupper((unsigned char)*letter));
        const char *value = getenv(variable);
        if (!str_empty(value) && !options_given(options, flag->name) &&
            !flag_store(flag, value, options, err))
            return err_wrap(err, "%s", variable);
    }
    return true;
}

bool cycling_options_read(const Options *options, CyclingOptions *out, Err *err)
{
    Options merged = *options;
    if (!flags_from_cyclops_variables(cycling_flags, &merged, err) ||
        !flags_from_cyclops_variables(cloud_flags, &merged, err))
        return false;
    const CyclingFlags *flags = &merged.cycling;
    if (!str_empty(flags->messaging_provider) && !str_eq(flags->messaging_provider, "slack"))
        return err_input(err, "--messaging-provider: \"%s\" is not slack",
                         flags->messaging_provider);
    const char *namespace = str_or(options->kube.namespace,
                                   str_or(getenv("CYCLOPS_NAMESPACE"), CYCLE_DEFAULT_NAMESPACE));
    *out = (CyclingOptions){
        .namespace = namespace,
        .lock_namespace = str_or(flags->lock_namespace, namespace),
        .cloud = merged.cloud,
        .slack = !str_empty(flags->messaging_provider),
        .limits = {.check_timeout = flags->check_timeout,
                   .settle_limit = flags->settle_limit,
                   .scale_up_limit = flags->scale_up_limit,
                   .cycling_timeout = flags->cycling_timeout,
                   .unhealthy_after = flags->unhealthy_after,
                   .eviction_retry = flags->eviction_retry,
                   .longest_retry = flags->longest_retry,
                   .keep_for = flags->delete_requests ? flags->request_expiry : NEVER},
        .sweep_interval = flags->sweep_interval};
    return true;
}
