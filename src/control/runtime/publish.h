/* The controller's writes to its own objects: status, finalizer and events. */
#pragma once

#include "control/runtime/reconciler.h"

/* Replaces the status, unless object has that one already. Afterwards it has. */
bool managed_write_status(Managed *managed, json_t *object, json_t *status, Err *err);
/* The same for a status that several replicas write. It fails with 409 if object is out of date. */
bool managed_swap_status(Managed *managed, json_t *object, json_t *status, Err *err);
bool object_has_finalizer(const json_t *object);
bool managed_set_finalizer(Managed *managed, json_t *object, bool wanted, Err *err);
/* Asks for the deletion of each; they may be freed while this waits. */
bool managed_delete_all(Managed **objects, size_t count, Err *err);
/* Also logs it. An event that cannot be written is lost. */
void managed_event(const Managed *managed, const json_t *object, const char *reason,
                   const char *message);
void object_event(Kube *kube, const json_t *object, bool warning, const char *reason,
                  const char *message);

/* What people may be notified of. The first three are Warning events. */
#define NOTIFY_FAILURE "failure"
#define NOTIFY_ROLLBACK "rollback"
#define NOTIFY_GUARD "guard"
#define NOTIFY_FINISHED "finished"
#define NOTIFY_APPROVAL "approval"

void managed_report(const Managed *managed, const json_t *object, const char *category,
                    const char *reason, const char *message);
/* Has hear called with all of that; it must not wait. There is one listener, or NULL. */
typedef void ReportFn(void *context, const json_t *object, const char *category, const char *reason,
                      const char *message);
void reports_listen(ReportFn *hear, void *context);

typedef enum { CONDITION_FALSE, CONDITION_TRUE, CONDITION_UNKNOWN } ConditionStatus;

/* A new status for object, with its observedGeneration. */
json_t *status_new(const json_t *object);
/* Adds a condition, keeping the transition time that object has for it if it has not flipped. */
void status_add_condition(json_t *status, const json_t *object, const char *type,
                          ConditionStatus value, const char *reason, const char *message);
/* Adds Ready and, if that is False, Reconciling or Stalled as kstatus has them. */
void status_add_ready(json_t *status, const json_t *object, bool ready, const char *reason,
                      const char *message);
/* For `convoy why`: the object that is waited for (kind may be NULL), and when a gate opens by
 * itself. */
void status_set_waiting(json_t *status, const char *kind, const char *key, Millis until);
