#include "sandbox.h"

#include "render/content.h"
#include "render/helm/chart.h"

#define CRD(name)                                                                                  \
    "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: " name  \
    "}\n"

/* A chart whose one template puts that expression into data.it. */
static HelmInput chart_showing(const char *expression)
{
    put("root/web/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}");
    AUTO_FREE char *text = xasprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: it}\n"
                                     "data:\n  it: {{ %s | quote }}\n",
                                     expression);
    put("root/web/templates/it.yaml", text);
    return (HelmInput){.root = "root",
                       .path = "web",
                       .release_name = "shop",
                       .namespace = "prod",
                       .kube_version = "v1.34.3"};
}

/* Lasts until the next call. */
static const char *shown(const HelmInput *input)
{
    static char *text;
    AUTO_RENDER Render render = {0};
    Err err;
    assert_ok(helm_render_once(input, &render, &err), err);
    assert_int_equal(render.count, 1);
    AUTO_JSON json_t *object = json_loads(render.objects[0].json, 0, NULL);
    str_assign(&text, json_text(object, "data.it"));
    return text;
}

static void assert_refused(const HelmInput *input, const char *part)
{
    AUTO_RENDER Render render = {0};
    Err err;
    assert_false(helm_render_once(input, &render, &err));
    assert_contains(err.text, part);
    assert_lacks(err.text, sandbox.dir);
    assert_lacks(err.text, "--debug");
    assert_int_equal(err.kind, ERR_INPUT);
}

static void the_chart_sees_its_release_and_no_cluster(void **state)
{
    (void)state;
    HelmInput input = chart_showing("list .Release.Name .Release.Namespace .Release.IsUpgrade "
                                    ".Capabilities.KubeVersion.Minor "
                                    "(lookup \"v1\" \"Secret\" \"prod\" \"x\")");
    assert_string_equal(shown(&input), "[shop prod false 34 map[]]");
    input.upgrade = true;
    input.kube_version = "v1.29.1-eks-b9c9ed7";
    assert_string_equal(shown(&input), "[shop prod true 29 map[]]");
}

static void the_deepest_template_sees_the_revision(void **state)
{
    (void)state;
    HelmInput input = chart_showing("printf \"%d\" .Release.Revision");
    input.revision = 7;
    assert_string_equal(shown(&input), "7");
    put("root/web/charts/zz/Chart.yaml", "{apiVersion: v2, name: zz, version: 1.0.0}");
    shell("cd root/web; mkdir -p charts/zz/templates/z/z; mv templates/it.yaml "
          "charts/zz/templates/z/z/zz.yaml; tar czf charts/zz.tgz -C charts zz; rm -r charts/zz");
    assert_string_equal(shown(&input), "7");
}

static void the_last_of_a_duplicate_key_counts(void **state)
{
    (void)state;
    HelmInput input = chart_showing("\"first\"");
    shell("echo '  it: last' >> root/web/templates/it.yaml");
    assert_string_equal(shown(&input), "last");
}

static void thousands_of_apis_fit(void **state)
{
    (void)state;
    HelmInput input = chart_showing("list (.Capabilities.APIVersions.Has "
                                    "\"group-0.provider.example.com/v1beta1/SomeLongKind\") "
                                    "(.Capabilities.APIVersions.Has "
                                    "\"group-9999.provider.example.com/v1beta1/SomeLongKind\") "
                                    "(.Capabilities.APIVersions.Has \"other/v1\")");
    AUTO_STRLIST StrList apis = {0};
    for (int i = 0; i < 10000; i++)
        strlist_addf(&apis, "group-%d.provider.example.com/v1beta1/SomeLongKind", i);
    input.api_versions = &apis;
    assert_string_equal(shown(&input), "[true true false]");
}

static void values_merge_as_several_files_do(void **state)
{
    (void)state;
    HelmInput input = chart_showing("toJson .Values");
    put("root/web/values.yaml", "{kept: 1, dropped: 1, back: {a: 1}, deep: {a: 1, b: 1}}");
    const char *first =
        "{\"deep\":{\"b\":null,\"c\":2},\"list\":[1,2],\"back\":null,\"m\":{\"a\":1}}";
    const char *second = "{\"dropped\":null,\"deep\":{\"d\":\"no\"},\"list\":[3],\"m\":\"1.10\","
                         "\"back\":{\"b\":\"x\\n---\\ny\"}}";
    put("first.json", first);
    put("second.json", second);
    AUTO_JSON json_t *values =
        json_pack("[o,n,o]", json_loads(first, 0, NULL), json_loads(second, 0, NULL));
    AUTO_JSON json_t *untouched = json_deep_copy(values);
    AUTO_HELM_VALUES HelmValues merged = {0};
    Err err;
    assert_ok(helm_values_read(&(Content){.values = values}, NULL, &merged, &err), err);
    input.values = merged;
    AUTO_JSON json_t *by_helm = json_loads(
        shell("helm template x root/web -f first.json -f second.json | sed -n 's/  it: //p'"),
        JSON_DECODE_ANY, NULL);
    const char *ours = shown(&input);
    assert_string_equal(ours, json_string_value(by_helm));
    assert_lacks(ours, "dropped");
    assert_true(json_equal(values, untouched));
    json_array_append_new(values, json_array());
    assert_false(helm_values_read(&(Content){.values = values}, NULL, &merged, &err));
    assert_contains(err.text, "must be a mapping");
}

static void long_names_are_shortened_apart(void **state)
{
    (void)state;
    HelmInput input = chart_showing(".Release.Name");
    input.release_name = "a123456789b123456789c123456789d123456789e12.f123456789-one";
    AUTO_FREE char *one = xstrdup(shown(&input));
    assert_true(str_starts(one, "a123456789b123456789c123456789d123456789e12-"));
    assert_string_equal(shown(&input), one);
    input.release_name = "a123456789b123456789c123456789d123456789e12.f123456789-two";
    assert_string_not_equal(shown(&input), one);
    input.release_name = "--help";
    assert_refused(&input, "release name");
}

static void objects_know_their_file_and_whether_they_are_shared(void **state)
{
    (void)state;
    HelmInput input = chart_showing("1");
    put("root/web/crds/two.yaml", CRD("a") "---\n# Source: web/templates/old.yaml\n" CRD("b"));
    put("root/web/charts/db/Chart.yaml", "{apiVersion: v2, name: db, version: 1.0.0}");
    put("root/web/charts/db/crds/c.yaml", CRD("c"));
    put("root/web/templates/crds/d.yaml", CRD("d"));
    put("root/web/templates/hook.yaml", "{apiVersion: batch/v1, kind: Job, metadata: {name: j, "
                                        "annotations: {helm.sh/hook: pre-install}}}");
    shell("cd root; helm package web");
    const char *paths[] = {"web", "web-1.0.0.tgz"};
    for (size_t i = 0; i < COUNT(paths); i++) {
        AUTO_RENDER Render render = {0};
        AUTO_BUF Buf places = {0};
        Err err;
        input.path = paths[i];
        assert_ok(helm_render_once(&input, &render, &err), err);
        for (size_t j = 0; j < render.count; j++)
            buf_addf(&places, "%s%s ", render.objects[j].shared_crd ? "*" : "",
                     render.objects[j].place);
        assert_string_equal(buf_text(&places),
                            "*web/crds/two.yaml *web/crds/two.yaml *web/charts/db/crds/c.yaml "
                            "web/templates/crds/d.yaml web/templates/hook.yaml "
                            "web/templates/it.yaml ");
    }
}

static void errors_name_the_template(void **state)
{
    (void)state;
    HelmInput input = chart_showing("required \"set a host\" .Values.host");
    assert_refused(&input, "web/templates/it.yaml:5");
    put("root/web/templates/it.yaml", "a: [");
    assert_refused(&input, "web/templates/it.yaml");
    input.path = "stable/web";
    assert_refused(&input, "stable/web: No such file");
    input.path = ".";
    assert_refused(&input, "Chart.yaml: No such file");
}

static void links_stay_inside_the_source(void **state)
{
    (void)state;
    HelmInput input = chart_showing(".Files.Get \"file\"");
    put("root/shared", "inside");
    put("secret", "outside");
    shell("ln -s ../shared root/web/file");
    assert_string_equal(shown(&input), "inside");
    shell("ln -sf ../../secret root/web/file");
    assert_refused(&input, "web/file: a link that is broken or leaves the source");
    put("root/web/.helmignore", "file\n");
    assert_string_equal(shown(&input), "");

    /* Rules that helm reads differently must not hide a link from the check. */
    shell("printf 'file\\0x' > root/web/.helmignore");
    assert_refused(&input, "NUL");
    shell("mv root/web/file root/web/file\u00a0");
    put("root/web/.helmignore", "file\u00a0");
    assert_refused(&input, "leaves the source");
}

static void schemas_are_checked_and_may_not_refer_outside(void **state)
{
    (void)state;
    HelmInput input = chart_showing("1");
    put("root/web/values.schema.json", "{\"$ref\": \"#/$defs/a\", \"$defs\": "
                                       "{\"a\": {\"required\": [\"host\"]}}}");
    assert_refused(&input, "host");
    put("root/web/values.schema.json", "{}");
    put("db/Chart.yaml", "{apiVersion: v2, name: db, version: 1.0.0}");
    put("lib/Chart.yaml", "{apiVersion: v2, name: lib, version: 1.0.0}");
    put("lib/values.schema.json", "{\"$ref\": \"other.json\"}");
    shell("mkdir db/charts root/web/charts; tar czf db/charts/lib.tgz lib; "
          "tar czf root/web/charts/db.tgz db");
    assert_refused(&input, "values.schema.json: $ref \"other.json\" leads outside");
    input.skip_schema = true;
    assert_string_equal(shown(&input), "1");
}

static void ignore_rules_do_not_reach_into_a_packed_subchart(void **state)
{
    (void)state;
    HelmInput input = chart_showing("list (.Files.Get \"a.txt\") (.Files.Get \"b.md\") "
                                    "(.Subcharts.db.Files.Get \"a.txt\")");
    put("db/Chart.yaml", "{apiVersion: v2, name: db, version: 1.0.0}");
    put("root/web/.helmignore", "*.txt\n?.md\n");
    shell("printf kept | tee db/a.txt root/web/a.txt root/web/b.md; mkdir root/web/charts; "
          "tar czf root/web/charts/db.tgz db");
    assert_string_equal(shown(&input), "[  kept]");

    shell("helm package root/web -d root; mkdir fetched; tar xf root/web-1.0.0.tgz -C fetched");
    input.path = "web-1.0.0.tgz";
    assert_string_equal(shown(&input), "[  kept]");
    input.root = "fetched/web";
    input.path = ".";
    input.packaged = true;
    assert_string_equal(shown(&input), "[  kept]");
}

static bool inputs_changed(const HelmInput *input, Digest *last)
{
    Digest before = *last;
    Err err;
    assert_ok(helm_input_digest(input, last, &err), err);
    return !digest_eq(&before, last);
}

static void the_digest_follows_the_inputs_and_nothing_else(void **state)
{
    (void)state;
    HelmInput input = chart_showing("randAlphaNum 20");
    put("root/web/.helmignore", "# editors\n*.swp\n/tmp/\n");
    Digest digest = {""};
    assert_true(inputs_changed(&input, &digest));
    shell("cp -r root moved");
    put("moved/web/templates/it.swp", "");
    put("moved/web/tmp/x", "");
    put("moved/web/.git/index", "");
    input.root = "moved";
    input.upgrade = true;
    input.kube_version = "v1.35.0";
    assert_false(inputs_changed(&input, &digest));

    put("moved/web/files/tmp/x", "");
    assert_true(inputs_changed(&input, &digest));
    put("moved/web/files/tmp/x", "1");
    assert_true(inputs_changed(&input, &digest));
    shell("cd moved/web/files/tmp; mv x y");
    assert_true(inputs_changed(&input, &digest));
    input.namespace = "test";
    assert_true(inputs_changed(&input, &digest));
    input.release_name = "store";
    assert_true(inputs_changed(&input, &digest));
    AUTO_JSON json_t *values = json_pack("[{s:n}]", "a");
    AUTO_HELM_VALUES HelmValues merged = {0};
    Err err;
    assert_ok(helm_values_read(&(Content){.values = values}, NULL, &merged, &err), err);
    input.values = merged;
    assert_true(inputs_changed(&input, &digest));
}

static bool fingerprint(Digest *objects, Digest *inputs)
{
    AUTO_CONTENT Content content = content_of_spec("helm", NULL);
    content.root = "root/web";
    content.name = "shop";
    return content_fingerprint(&content, objects, inputs, &(Err){0});
}

static void a_fingerprint_leaves_out_what_differs_each_time(void **state)
{
    (void)state;
    Digest objects[2], inputs[2];
    const char *const expressions[] = {"randAlpha 20", "now | unixEpoch"};
    for (size_t i = 0; i < COUNT(expressions); i++) {
        chart_showing(expressions[i]);
        assert_true(fingerprint(&objects[i], &inputs[i]));
    }
    assert_string_equal(objects[0].hex, objects[1].hex);
}

static void a_fingerprint_tells_objects_from_inputs(void **state)
{
    (void)state;
    Digest objects[4], inputs[4];
    const char *const expressions[] = {"2", "add 1 1", "3", "fail \"no\""};
    for (size_t i = 0; i < COUNT(expressions); i++) {
        chart_showing(expressions[i]);
        assert_int_equal(fingerprint(&objects[i], &inputs[i]), i < 3);
        assert_true(*inputs[i].hex && (i == 0 || !digest_eq(&inputs[i], &inputs[i - 1])));
    }
    assert_string_equal(objects[1].hex, objects[0].hex);
    assert_string_not_equal(objects[2].hex, objects[0].hex);
    assert_string_equal(objects[3].hex, "");
}

static int all_tests(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(the_chart_sees_its_release_and_no_cluster),
        SANDBOXED(the_deepest_template_sees_the_revision),
        SANDBOXED(the_last_of_a_duplicate_key_counts),
        SANDBOXED(thousands_of_apis_fit),
        SANDBOXED(values_merge_as_several_files_do),
        SANDBOXED(long_names_are_shortened_apart),
        SANDBOXED(objects_know_their_file_and_whether_they_are_shared),
        SANDBOXED(errors_name_the_template),
        SANDBOXED(links_stay_inside_the_source),
        SANDBOXED(schemas_are_checked_and_may_not_refer_outside),
        SANDBOXED(ignore_rules_do_not_reach_into_a_packed_subchart),
        SANDBOXED(the_digest_follows_the_inputs_and_nothing_else),
        SANDBOXED(a_fingerprint_tells_objects_from_inputs),
        SANDBOXED(a_fingerprint_leaves_out_what_differs_each_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

int main(void)
{
    return sandbox_run(all_tests);
}
