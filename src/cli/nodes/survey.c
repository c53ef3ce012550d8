#include "cli/nodes/survey.h"

#include "base/dns.h"
#include "nodes/spec.h"

const Flag survey_flags[] = {
    {"namespace", 'n', FLAG_TEXT, ARG(kube.namespace), "NAME", "The namespace of the requests",
     CYCLE_DEFAULT_NAMESPACE},
    {"namespaces", 0, FLAG_LIST, offsetof(SurveyOptions, namespaces), "NAME,...",
     .help = "Look for OnDelete DaemonSets in these (default " CYCLE_DEFAULT_NAMESPACE ")"},
    {0},
};

static bool split_namespaces(const StrList *given, StrList *out, Err *err)
{
    if (given->count == 0)
        strlist_add(out, CYCLE_DEFAULT_NAMESPACE);
    for (size_t i = 0; i < given->count; i++) {
        AUTO_FREE char *copy = xstrdup(given->items[i]);
        for (char *rest = copy; rest;) {
            const char *name = str_trim(strsep(&rest, ","));
            if (*name && !is_dns_label(name))
                return err_input(err, "--namespaces: \"%s\" is not a valid namespace", name);
            if (*name && !strlist_has(out, name))
                strlist_add(out, name);
        }
    }
    return true;
}

bool survey_access_open(SurveyAccess *access, const SurveyOptions *options, Err *err)
{
    if (!split_namespaces(&options->namespaces, &access->namespaces, err))
        return false;
    if (!args_connect(&options->args, &access->connection, err))
        return false;
    Cloud *cloud = cloud_open(&options->cloud, access->connection.kube, err);
    if (!cloud)
        return false;
    access->surveyor = (Surveyor){access->connection.kube, cloud,
                                  str_or(options->args.kube.namespace, CYCLE_DEFAULT_NAMESPACE),
                                  &access->namespaces};
    return true;
}

void survey_access_close(SurveyAccess *access)
{
    connection_close(&access->connection);
    cloud_close(TAKE(access->surveyor.cloud));
    strlist_free(&access->namespaces);
}
