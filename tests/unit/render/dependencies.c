/* The dependencies of a chart, from a Helm repository. */
#include "source/charts.h"

#include "render/helm/dependencies.h"

static Remote *only_repository(void *context, const char *repository, Err *err)
{
    (void)context, (void)repository, (void)err;
    Remote remote = repository_at("http://", "");
    return remote_copy(&remote);
}

static void assert_dependency(const char *version)
{
    AUTO_DEPENDENCIES Dependencies found = {0};
    DependencyResolver resolver = {.cache = cache, .remote_for = only_repository};
    Err err;
    assert_ok(chart_dependencies_resolve(".", "app", &resolver, &found, &err), err);
    assert_true(checkout_is_packaged_chart(found.items[0].checkout));
    assert_string_equal(shell("cat %s/templates/*", found.items[0].files.real), version);
}

static void the_locks_that_helm_writes_hold(void **state)
{
    (void)state;
    publish("1.0.0", "");
    put("app/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0, dependencies: "
                          "[{name: web, version: 1.x, repository: '@ours'}]}");
    shell("export HOME=$PWD; helm repo add ours %s; helm dependency update app",
          repository_at("http://", "").url);
    publish("1.1.0", "");
    assert_dependency("1.0.0");
    shell("mv app/Chart.lock app/requirements.lock");
    assert_dependency("1.0.0");
    shell("rm app/requirements.lock");
    assert_dependency("1.1.0");
}

static int all_tests(void)
{
    const struct CMUnitTest tests[] = {WITH_CACHE(the_locks_that_helm_writes_hold)};
    web = web_server_start();
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    server_stop(&web);
    return failures;
}

int main(void)
{
    return sandbox_run(all_tests);
}
