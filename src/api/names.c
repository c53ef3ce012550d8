#include "api/names.h"

#define CORE "core.convoy.kumodo.io", "v1alpha1"
#define EXTENSIONS "extensions.convoy.kumodo.io", "v1alpha1"

const Resource resource_clusters = {CORE, "Cluster", "clusters", true};
const Resource resource_global_rule_sets = {EXTENSIONS, "GlobalHealthRuleSet",
                                            "globalhealthrulesets", false};
const Resource resource_rule_sets = {EXTENSIONS, "HealthRuleSet", "healthrulesets", true};
const Resource resource_fleets = {CORE, "Fleet", "fleets", true};
const Resource resource_release_templates = {CORE, "ReleaseTemplate", "releasetemplates", true};
const Resource resource_update_streams = {CORE, "UpdateStream", "updatestreams", true};
