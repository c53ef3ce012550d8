/* Reads kustomizations, and makes the one that a build starts from. */
#pragma once

#include "base/json.h"
#include "source/files/tree.h"

/* Rancher Fleet's name for a chart's output, which a kustomization may list itself. */
#define FIRST_RESOURCE "fleet-manifests.yaml"

bool is_kustomization_name(const char *name);
/* *out stays empty if the folder has none. */
bool kustomization_find(const Node *dir, Node *out, Err *err);
/* Always a mapping. */
json_t *kustomization_read(const Node *file, Err *err);
/* own is the folder's kustomization, or NULL where one is to be generated. */
json_t *kustomization_with_settings(const Node *dir, const json_t *own, const json_t *settings,
                                    Err *err);
