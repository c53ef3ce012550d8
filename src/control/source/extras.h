/* What a chart needs from sources other than its Release's own: values and dependencies. */
#pragma once

#include "control/source/source.h"
#include "gate/gate.h"
#include "render/helm/dependencies.h"
#include "render/inputs/decryption.h"

/* Go once each GitRepository that the Release takes values from allows that, and has been tried. */
Gate source_values_gate(const Managed *release, const json_t *object);
/* Appends to values the files that ref ({name, namespace, ref, paths}) names. */
bool source_read_values(const Managed *release, const json_t *object, const json_t *ref,
                        const Decryption *decryption, json_t *values, Err *err);

/* Uses the credentials of the registries in the Release's namespace. */
DependencyResolver source_dependency_resolver(Managed *release);
