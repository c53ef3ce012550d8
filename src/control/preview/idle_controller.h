/* A controller with no watches and no workers, which holds only the objects that it is given. With
 * it a command runs the controller's own code on the user's machine, and writes nothing. */
#pragma once

#include "control/release/release.h"

/* Borrows kube. Its sources are cached in a temporary folder. NULL on failure. */
Controller *idle_controller_new(Kube *kube, bool allow_file_sources, Err *err);
void idle_controller_free(Controller *controller);

/* Reads what ref names from object, of that reconciler's kind. *out is NULL if it does not exist.
 */
bool idle_fetch_referent(Reconciler *reconciler, const json_t *object, const json_t *ref,
                         json_t **out, Err *err);
/* A registry lends a chart's dependencies only its credentials, so it need not be listed. */
void idle_read_login(Source *registry, const json_t *object);
/* Visits the references to the repositories that hold a Release's values and mutations. */
typedef bool ReferenceFn(void *context, const json_t *ref, Err *err);
bool idle_each_file_source(const Pass *pass, ReferenceFn *visit, void *context, Err *err);
