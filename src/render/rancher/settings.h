/* A bundle's fleet.yaml, and what it comes to for one cluster. */
#pragma once

#include "base/json.h"
#include "base/map.h"
#include "source/files/tree.h"

/* For any Release: only the keys are checked. Errors begin with the file and the line. */
json_t *fleet_document_read(const char *name, const Buf *text, Err *err);

/* Zero is empty. */
typedef struct {
    char *shown; /* the file; or the folder, if it has none */
    Buf text;
    json_t *fields; /* from fleet_keys_typed */
} FleetSettings;

/* file is relative to folder. Without one it is fleet.yaml, or else fleet.yml, or else nothing. */
bool fleet_settings_read(const Node *folder, const char *file, FleetSettings *out, Err *err);
bool fleet_settings_parse(const char *name, const Buf *text, FleetSettings *out, Err *err);
void fleet_settings_free(FleetSettings *settings);
#define AUTO_FLEET_SETTINGS CLEANUP(fleet_settings_free)
/* Puts the file, and the line of a field such as "helm.chart", before the error. It returns false.
 */
bool fleet_settings_blame(const FleetSettings *settings, const char *field, Err *err);

/* options.c: no I/O. A cluster is {name, namespace, labels, annotations, values, groups}, and its
 * groups map the name of each ClusterGroup that holds it to that group's labels. */

/* A target is {clusterName, clusterSelector, clusterGroup, clusterGroupSelector}. All that it has
 * must match, and one with none matches nothing. */
bool fleet_target_matches(const json_t *target, const json_t *cluster);
/* Lists `targets` and then `targetCustomizations`. */
json_t *fleet_customizations(const json_t *fields) NEVER_NULL;
/* The fields, with the customizations for the cluster merged in. Values may need files, so they are
 * listed in valuesLayers: [{values, valuesFiles}], of which the later wins. */
json_t *fleet_options(const json_t *fields, const json_t *cluster) NEVER_NULL;
/* Where objects go that name no namespace. */
const char *fleet_namespace(const json_t *options, const char *fallback);
/* Merges mappings at any depth; anything else in layer replaces. */
void fleet_merge_values(json_t *values, const json_t *layer);

/* names.c. Fleet's name for a bundle, "REPO/PATH", and for its Helm release. The caller frees it.
 */
char *fleet_release_name(const char *text) NEVER_NULL;
