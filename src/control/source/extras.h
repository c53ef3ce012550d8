/* What a Release needs from sources other than its own: values, patches and dependencies. */
#pragma once

#include "control/source/source.h"
#include "gate/gate.h"
#include "render/helm/dependencies.h"
#include "render/inputs/decryption.h"

/* Go once each GitRepository that the Release takes files from allows that, and has been tried. */
Gate source_files_gate(const Managed *release, const json_t *object);
/* Appends to values the files that ref ({name, namespace, ref, paths}) names. */
bool source_read_values(const Managed *release, const json_t *object, const json_t *ref,
                        const Decryption *decryption, json_t *values, Err *err);
/* The file that ref ({name, namespace, ref, path}) names. */
bool source_read_file(const Managed *release, const json_t *object, const json_t *ref, Buf *out,
                      Err *err);

/* Uses the credentials of the registries in the Release's namespace. */
DependencyResolver source_dependency_resolver(Managed *release);
