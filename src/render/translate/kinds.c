/* The kinds of other tools, and the names of their Releases. */
#include "base/digest.h"
#include "manifest/object.h"
#include "render/translate/flux.h"

#define NO_EQUAL "it has no equal"
#define OPERATOR_GROUP "fluxcd.controlplane.io"

enum { LONGEST_NAME = 253, KEPT_OF_LONG_NAME = 200 };

static json_t *whole_spec(const json_t *object)
{
    return json_pack("{sO*}", "spec", json_at(object, "spec"));
}

static void refuse(Origin *origin)
{
    import_note(origin, EFFECT_SKIPPED, "kind", "a %s cannot be translated", origin->kind);
}

static const ImportKind kinds[] = {
    {"argoproj.io", "Application", import_application, "Release", .suffix = ""},
    {"argoproj.io", "ApplicationSet", import_application_set, "Release", .suffix = ".set"},
    {"argoproj.io", "AppProject", import_app_project, .becomes = "ConfigMap"},
    {"argoproj.io", "ArgoCD", .unused = "it would install Argo CD"},
    {"helm.toolkit.fluxcd.io", "HelmRelease", import_helm_release, "Release", .suffix = ".helm"},
    {"kustomize.toolkit.fluxcd.io", "Kustomization", import_kustomization, "Release", .suffix = ""},
    {FLUX_SOURCE_GROUP, "GitRepository", import_flux_git, .becomes = "GitRepository"},
    {FLUX_SOURCE_GROUP, "HelmRepository", import_flux_charts, .becomes = "HelmRegistry"},
    {FLUX_SOURCE_GROUP, "OCIRepository", import_flux_oci, .becomes = "OCIRegistry"},
    {FLUX_SOURCE_GROUP, "HelmChart", .reference = whole_spec},
    {FLUX_SOURCE_GROUP, .unused = NO_EQUAL},
    {FLUX_GENERATOR_GROUP, "ArtifactGenerator", .reference = whole_spec},
    {"notification.toolkit.fluxcd.io", .unused = NO_EQUAL},
    {"image.toolkit.fluxcd.io", .unused = NO_EQUAL},
    {OPERATOR_GROUP, "FluxInstance", .convert = import_flux_instance},
    {OPERATOR_GROUP, "ResourceSet", refuse, "Release", .suffix = ".resources"},
    {OPERATOR_GROUP, .unused = NO_EQUAL},
    {"fleet.cattle.io", "GitRepo", import_git_repo, "Release", .suffix = ".repo"},
    {"fleet.cattle.io", "Bundle", import_fleet_bundle, "Release", .suffix = ".bundle"},
    {"fleet.cattle.io", "HelmOp", refuse, "Release", .suffix = ".helmop"},
    {"fleet.cattle.io", "Cluster", .convert = import_fleet_cluster},
    {"fleet.cattle.io", "ClusterGroup", .convert = import_fleet_cluster},
    {"fleet.cattle.io", .unused = NO_EQUAL},
};

const ImportKind *import_kind_of(const json_t *object)
{
    for (size_t i = 0; i < COUNT(kinds); i++)
        if (object_is(object, kinds[i].group, str_or(kinds[i].kind, json_text(object, "kind"))))
            return &kinds[i];
    return NULL;
}

bool import_replaces(const json_t *object)
{
    return import_kind_of(object) != NULL;
}

bool import_is_app(const json_t *object)
{
    const ImportKind *row = import_kind_of(object);
    return row && str_eq(row->becomes, "Release");
}

char *import_release_name(const char *kind, const char *name)
{
    const char *suffix = "";
    bool looks_suffixed = str_ends(name, ".app") || str_ends(name, ".held");
    for (size_t i = 0; i < COUNT(kinds); i++) {
        if (str_eq(kinds[i].kind, kind))
            suffix = str_or(kinds[i].suffix, "");
        looks_suffixed |= !str_empty(kinds[i].suffix) && str_ends(name, kinds[i].suffix);
    }
    /* The Kustomization "web.helm" must not take the name of the HelmRelease "web". */
    if (!*suffix && looks_suffixed)
        suffix = ".app";
    if (strlen(name) + strlen(suffix) <= LONGEST_NAME)
        return xasprintf("%s%s", name, suffix);
    return xasprintf("%.*s%s%s", KEPT_OF_LONG_NAME, name, digest_of_text(name).hex, suffix);
}
