/* A controller with no watches and no workers, which holds only the objects that it is given. With
 * it a command runs the controller's own code on the user's machine, and writes nothing. */
#pragma once

#include "control/runtime/state.h"

/* Borrows kube. Its sources are cached in a temporary folder. NULL on failure. */
Controller *idle_controller_new(Kube *kube, bool allow_file_sources, Err *err);
void idle_controller_free(Controller *controller);

/* Reads what ref names from object, of that reconciler's kind. *out is NULL if it does not exist.
 */
bool idle_fetch_referent(Reconciler *reconciler, const json_t *object, const json_t *ref,
                         json_t **out, Err *err);
