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
    json_t *status;
    bool holds_finalizer;
    int64_t concurrency; /* 0 leaves the spec alone */
    bool outdated;       /* the object is gone, or its status is no longer the one that was read */
    CycleSettings settings;
    Outbox *events;
} CyclePass;

/* A phase answers Go once it has changed the status, Wait, or Stop for a failure. */
typedef Gate PhaseFn(CyclePass *pass);

/* Runs step and stores the result, for as long as it answers Go. fail is given each Stop. */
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
/* "KIND/NAMESPACE/NAME", under which it cordons. The caller frees it. */
char *pass_cordon_owner(const CyclePass *pass);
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

/* Pauses, windows and freezes, of the request and of its NodeGroups. */
Gate request_time_gate(CyclePass *pass);
Gate request_query_gate(CyclePass *pass);
/* Go once no other request is at work on any of its cloud groups; it has then claimed them. */
Gate request_claim_groups(CyclePass *pass);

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
Gate checks_before_termination(CyclePass *pass, const json_t *entry);

/* Both do what they can, and only warn of the rest. protect fails if it cannot store its intent. */
bool request_protect(CyclePass *pass, const json_t *arrived, Err *err);
void request_unprotect(CyclePass *pass);
