/* Inside the engine: one pass over a request or a CycleNodeStatus, and the phases of a request. */
#pragma once

#include "io/loop.h"
#include "nodes/cycle/cycle.h"
#include "nodes/cycle/decide.h"
#include "nodes/cycle/marks.h"
#include "nodes/spec.h"

enum { NODES_AT_ONCE = 16 };

typedef struct Outbox Outbox;

typedef struct {
    CycleHost *host;
    CycleMemory *memory;
    const Resource *resource;
    Informer *informer;
    char *name;
    json_t *stored; /* as last read or written */
    /* The next write: */
    json_t *status, *state; /* see cycle_state */
    bool holds_finalizer;
    int64_t concurrency; /* 0 leaves the spec alone */
    bool outdated;       /* the object is gone, or its status is no longer the one that was read */
    CycleSettings settings;
    Outbox *events;
} CyclePass;

/* A phase answers Go once it has changed the status, Wait, or Stop for a failure. */
typedef Gate PhaseFn(CyclePass *pass);

/* Runs step and stores the result, for as long as it answers Go. fail is given each Stop. One with
 * REASON_NODES_UNFIT is noted in the state, as `unfit`. */
Millis pass_run(CyclePass *pass, PhaseFn *step, void (*fail)(CyclePass *pass, const char *why));
/* Writes the status, unless it is stored already. Parts of pass->status stay valid. */
bool pass_save(CyclePass *pass, Err *err);
const char *pass_phase(const CyclePass *pass);
/* Gives Go. */
Gate pass_enter(CyclePass *pass, const char *phase);
void pass_stamp(CyclePass *pass, const char *field);
void pass_add_message(CyclePass *pass, const char *text);
/* Does not wait: events are sent in order beside the pass, which ends after the last. */
void pass_event(const CyclePass *pass, bool warning, const char *reason, const char *format, ...)
    PRINTF(4, 5);
/* Wait, for another try, if the error may pass and has not lasted too long; otherwise Stop. */
Gate pass_error(CyclePass *pass, const Err *err);
/* The same, but never Stop. */
Gate pass_retry(CyclePass *pass, const Err *err);
/* Has a Wait looked at again soon, as no watch will tell of its end. */
Gate pass_poll(const CyclePass *pass, Gate gate);
/* Turns a Wait into a Stop, with `what` before its message, once the deadline has come. */
Gate gate_by_deadline(Gate gate, Millis deadline, const char *what);
/* The same for new nodes, whose fault it then is, unless a call kept failing. */
Gate unfit_by_deadline(Gate gate, Millis deadline, const char *what);
/* How long the pass has been waiting with that reason. */
Millis pass_waited(const CyclePass *pass, const char *reason);
/* "KIND/NAMESPACE/NAME", under which a request or a CycleNodeStatus cordons. The caller frees it.
 */
char *cycle_cordon_owner(const json_t *object);
/* The owner of a cordon on a node that is being reimaged, or has not proved itself since. */
#define CORDON_OF_REIMAGE "reimage"
/* A copy of the summaries of the Nodes that a selector matches, by name; NULL selects all. */
json_t *pass_nodes(CyclePass *pass, const json_t *selector, Err *err);
/* It lasts until pass_end_drains. */
Drain *pass_drain(CyclePass *pass, const char *node);
void pass_end_drains(CyclePass *pass);
bool pass_delete(CyclePass *pass, const Resource *resource, const json_t *object, Err *err);
DrainRules pass_drain_rules(const CyclePass *pass);

typedef struct {
    CyclePass *pass;
    const json_t *items;
} PassItems;

/* task_each over an array, with a PassItems as context. body must not save the pass. */
bool pass_each(CyclePass *pass, const json_t *items, TaskEachFn *body, Err *err);

/* A copy of the summaries of the selected Nodes, by name. */
json_t *request_nodes(CyclePass *pass, Err *err);
bool request_describe(CyclePass *pass, CloudGroups *out, Err *err);
/* Adds to *existing the machines of those entries that are in none of the groups, yet exist. */
bool request_find_strays(CyclePass *pass, const json_t *entries, const CloudGroups *groups,
                         StrList *existing, Err *err);
/* A new array of its CycleNodeStatuses. */
json_t *request_children(const CyclePass *pass);
/* The names of entries with commas between them. The caller frees it. */
char *entries_text(const json_t *entries);

Gate request_time_gate(CyclePass *pass);
Gate request_query_gate(CyclePass *pass);
/* Go once no other request is at work on any of its cloud groups; it has then claimed them. */
Gate request_claim_groups(CyclePass *pass);

/* Keeps new nodes from work until they have passed their checks. Wait while one has not. */
Gate request_admit(CyclePass *pass);
/* Go if the workloads of the last batch are still as ready as before. */
Gate request_workloads_gate(CyclePass *pass);
/* The same, and also for the nodes that are being drained. */
Gate request_all_workloads_gate(CyclePass *pass);
/* Keeps the baseline of a CycleNodeStatus that has done its work. */
void request_keep_baseline(CyclePass *pass, const json_t *child);

Gate request_pending(CyclePass *pass);
Gate request_choose_batch(CyclePass *pass);
Gate request_scale_up(CyclePass *pass);
Gate request_cordon(CyclePass *pass);
Gate request_await_termination(CyclePass *pass);
Gate request_finish(CyclePass *pass);
/* In Healing, and in Failed for what was left over. */
Gate request_heal(CyclePass *pass);

Gate checks_before_start(CyclePass *pass, const json_t *entries);
Gate checks_of_arrivals(CyclePass *pass, const json_t *arrived);
/* Of a node of the request. Stop once a check's period has passed since that time. */
Gate checks_of_node(const CyclePass *pass, const json_t *request, const json_t *summary,
                    const char *since);
/* Stop for a kubelet outside the skew policy, or of another version than the request's target. */
Gate check_kubelet(CyclePass *pass, const json_t *request, const json_t *summary);
Gate checks_before_termination(CyclePass *pass, const json_t *entry);

/* Both do what they can, and only warn of the rest. protect fails if it cannot store its intent. */
bool request_protect(CyclePass *pass, const json_t *arrived, Err *err);
void request_unprotect(CyclePass *pass);

/* Of a CycleNodeStatus. Each guard is Go for one that a person made. */
const json_t *child_entry(const CyclePass *pass);
bool child_parent_goes_on(const CyclePass *pass);
/* The cloud's answer may be that old. */
Gate child_capacity_gate(CyclePass *pass, Millis most_age);
/* Puts the workloads of its node into the state, as `workloads`. */
Gate child_take_baseline(CyclePass *pass);
/* drained is when its Pods could go elsewhere, or NEVER while evictions go on. */
Gate child_workloads_gate(CyclePass *pass, Millis drained);
/* TerminatingNode, in place. Go has entered the next phase or changed the state. */
Gate child_reimage(CyclePass *pass);
