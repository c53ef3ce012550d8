/* What each type of mutation provides. Private to this folder. */
#pragma once

#include "render/mutate/patch.h"

/* One object on its way through a list of mutations. */
typedef struct {
    json_t *object;
    const char *namespace;
    json_t *identity; /* as a target: what no patch may change */
    PatchBudget budget;
} Mutant;

/* Each type keeps its settings in one field beside type and target. Errors begin with a field. */
typedef struct {
    const char *name, *field;
    bool (*check)(const json_t *mutation, Err *err);
    /* For an object that the target, if there is one, matches. */
    bool (*apply)(const json_t *mutation, Mutant *mutant, bool *matched, Err *err);
    void (*describe)(const json_t *mutation, Buf *out);
} MutationType;

extern const MutationType mutation_sync_wave, mutation_json_patch, mutation_strategic_merge;

bool mutation_has_target(const json_t *mutation);
bool target_matches(const json_t *target, const Mutant *mutant);
void target_describe(const json_t *target, Buf *out);
/* The target that matches just this object, or what a patch says of its object. */
json_t *target_naming(const json_t *object);
/* The objects that a strategicMergePatch without a target names. */
void inline_describe_targets(const json_t *mutation, Buf *out);
