#include "render/argocd/project.h"

#include "base/glob.h"
#include "base/regex.h"
#include "manifest/object.h"

#include <fnmatch.h>

char *argocd_normal_url(const char *url)
{
    AUTO_FREE char *copy = str_lower(xstrdup(url));
    char *text = str_trim(copy), *colon = strchr(text, ':');
    if (colon && !str_contains(text, "://") && memchr(text, '@', (size_t)(colon - text)))
        *colon = '/';
    if (str_ends(text, ".git"))
        text[strlen(text) - strlen(".git")] = '\0';
    return xstrdup(text + (str_starts(text, "ssh://") ? strlen("ssh://") : 0));
}

/* As in Argo CD, a pattern that cannot be read matches nothing. */
static bool glob_match(const char *pattern, const char *text)
{
    AUTO_STRLIST StrList globs = {0};
    return globs_add(&globs, pattern, &(Err){0}) && globs_match(&globs, text);
}

/* Here only ** matches a "/". */
static bool url_match(const char *pattern, const char *url)
{
    AUTO_STRLIST StrList globs = {0};
    bool found = false;
    Err ignored;
    globs_add(&globs, pattern, &ignored);
    for (size_t i = 0; i < globs.count && !found; i++) {
        AUTO_BUF Buf regex = {0};
        buf_adds(&regex, "^");
        for (const char *at = globs.items[i]; *at; at++) {
            bool is_pair = str_starts(at, "**") || str_starts(at, "[!");
            if (is_pair || *at == '*' || *at == '?')
                buf_adds(&regex, *at == '['   ? "[^"
                                 : is_pair    ? ".*"
                                 : *at == '*' ? "[^/]*"
                                              : "[^/]");
            else
                buf_addf(&regex, "%s%c", strchr(".+()|^${}", *at) ? "\\" : "", *at);
            at += is_pair;
        }
        buf_adds(&regex, "$");
        regex_search(buf_text(&regex), url, strlen(url), &found, &ignored);
    }
    return found;
}

static bool permits_repository(const json_t *project, const char *url)
{
    AUTO_FREE char *normal = argocd_normal_url(url);
    bool permitted = false;
    size_t i;
    const json_t *each;
    json_array_foreach (json_at(project, "sourceRepos"), i, each) {
        const char *text = str_or(json_string_value(each), "");
        bool denies = text[0] == '!';
        AUTO_FREE char *pattern = argocd_normal_url(text + denies);
        bool matches = str_eq(text, "*") || url_match(pattern, normal);
        if (denies && matches)
            return false;
        permitted |= denies || matches;
    }
    return permitted;
}

static bool allows(const char *pattern, const char *text)
{
    return pattern[0] == '!' ? !glob_match(pattern + 1, text) : glob_match(pattern, text);
}

/* Of another cluster, an Application tells the name or the server. All that is certain of the
 * other is that it is not this cluster's. */
static bool allows_cluster(const char *pattern, const char *text, const char *local)
{
    return text ? allows(pattern, text)
                : str_eq(pattern, "*") || (pattern[0] == '!' && str_eq(pattern + 1, local));
}

static bool permits_destination(const json_t *project, const json_t *app, const char *namespace)
{
    bool permitted = false;
    size_t i;
    const json_t *each;
    json_array_foreach (json_at(project, "destinations"), i, each) {
        const char *name = json_text(each, "name"), *server = json_text(each, "server");
        bool by_name =
            allows_cluster(name, json_str(app, "application.destination.name"), ARGOCD_LOCAL_NAME);
        bool by_server = allows_cluster(server, json_str(app, "application.destination.server"),
                                        ARGOCD_LOCAL_SERVER);
        bool by_namespace = allows(json_text(each, "namespace"), namespace);
        if ((by_name || by_server) && by_namespace)
            permitted = true;
        else if ((!by_name && name[0] == '!') || (!by_server && server[0] == '!' && by_namespace) ||
                 (!by_namespace && json_text(each, "namespace")[0] == '!' && by_server))
            return false;
    }
    return permitted;
}

bool project_permits_app(const json_t *project, const json_t *app, Err *err)
{
    static const char *const unenforced[] = {"signatureKeys", "sourceIntegrity",
                                             "destinationServiceAccounts",
                                             "permitOnlyProjectScopedClusters"};
    for (size_t i = 0; i < COUNT(unenforced); i++) {
        const json_t *limit = json_at(project, unenforced[i]);
        if (json_is_true(limit) || json_array_size(limit) || json_object_size(limit))
            return err_input(err, "spec.%s: convoy cannot enforce it", unenforced[i]);
    }
    const json_t *others = json_at(app, "application.valuesRepoURLs");
    for (size_t i = 0; i <= json_array_size(others); i++) {
        const char *url =
            json_string_value(json_array_get(others, i)) ?: json_text(app, "application.repoURL");
        if (!permits_repository(project, url))
            return err_input(err, "spec.sourceRepos does not allow %s", url);
    }
    return permits_destination(project, app, json_text(app, "targetNamespace")) ||
           err_input(err, "spec.destinations does not allow namespace \"%s\" of this cluster",
                     json_text(app, "targetNamespace"));
}

static bool is_listed(const json_t *list, const json_t *object)
{
    AUTO_FREE char *group = api_version_group(json_text(object, "apiVersion"));
    size_t i;
    const json_t *each;
    json_array_foreach (list, i, each)
        if (fnmatch(json_text(each, "kind"), json_text(object, "kind"), 0) == 0 &&
            fnmatch(json_text(each, "group"), group, 0) == 0 &&
            fnmatch(str_or(json_str(each, "name"), "*"), json_text(object, "metadata.name"), 0) ==
                0)
            return true;
    return false;
}

/* These two give the field that refuses it, or NULL. */
static const char *refuses_cluster_scoped(const json_t *project, const json_t *object)
{
    return !is_listed(json_at(project, "clusterResourceWhitelist"), object)
               ? "clusterResourceWhitelist"
           : is_listed(json_at(project, "clusterResourceBlacklist"), object)
               ? "clusterResourceBlacklist"
               : NULL;
}

static const char *refuses_namespaced(const json_t *project, const json_t *app,
                                      const json_t *object)
{
    const json_t *allowed = json_at(project, "namespaceResourceWhitelist");
    const char *namespace =
        str_or(json_str(object, "metadata.namespace"), json_text(app, "targetNamespace"));
    return json_is_array(allowed) && !is_listed(allowed, object) ? "namespaceResourceWhitelist"
           : is_listed(json_at(project, "namespaceResourceBlacklist"), object)
               ? "namespaceResourceBlacklist"
           : !permits_destination(project, app, namespace) ? "destinations"
                                                           : NULL;
}

bool project_permits_object(const json_t *project, const json_t *app, const json_t *object,
                            KindScope scope, Err *err)
{
    const char *wide = scope == SCOPE_NAMESPACE ? NULL : refuses_cluster_scoped(project, object);
    const char *narrow = scope == SCOPE_CLUSTER ? NULL : refuses_namespaced(project, app, object);
    if (scope == SCOPE_EITHER ? !wide || !narrow : !wide && !narrow)
        return true;
    return err_input(err, "spec.%s does not allow %s %s%s", narrow ?: wide,
                     json_text(object, "kind"), json_text(object, "metadata.name"),
                     scope == SCOPE_UNSERVED ? ", whose kind the cluster does not serve yet" : "");
}

static bool is_for_app(const json_t *window, const json_t *app)
{
    static const struct {
        const char *list, *fields[2];
    } tests[] = {
        {"applications", {"application.name"}},
        {"namespaces", {"targetNamespace"}},
        {"clusters", {"application.destination.name", "application.destination.server"}},
    };
    size_t given = 0, passed = 0;
    for (size_t i = 0; i < COUNT(tests); i++) {
        const json_t *patterns = json_at(window, tests[i].list), *pattern;
        bool matches = false;
        size_t k;
        json_array_foreach (patterns, k, pattern)
            for (size_t f = 0; f < 2 && tests[i].fields[f]; f++)
                matches |= glob_match(str_or(json_string_value(pattern), ""),
                                      json_text(app, tests[i].fields[f]));
        given += json_array_size(patterns) > 0;
        passed += matches;
    }
    return passed > 0 && (passed == given || !json_bool(window, "andOperator", false));
}

json_t *project_schedule(const json_t *project, const json_t *app)
{
    json_t *schedule = NULL;
    size_t i;
    const json_t *window;
    json_array_foreach (json_at(project, "syncWindows"), i, window) {
        if (!is_for_app(window, app))
            continue;
        const char *list = str_eq(json_str(window, "kind"), "allow") ? "windows" : "freezes";
        schedule = schedule ?: json_object();
        if (!json_at(schedule, list))
            json_object_set_new(schedule, list, json_array());
        json_array_append_new(json_at(schedule, list),
                              json_pack("{ssssss*}", "cron", json_text(window, "schedule"),
                                        "duration", json_text(window, "duration"), "timeZone",
                                        str_or(json_str(window, "timeZone"), NULL)));
    }
    return schedule;
}
