/* What each type of mutation provides. Private to this folder. */
#pragma once

#include "render/mutate/patch.h"
#include "render/mutate/templates.h"

/* One object on its way through a list of mutations. */
typedef struct {
    json_t *object;
    const char *namespace;
    json_t *identity; /* as a target: what no patch may change */
    PatchBudget budget;
    const json_t *context; /* of the mutation in hand, if it has MUTATION_READS_CONTEXT */
} Mutant;

/* How a type's settings get at the Cluster, the Release and the object. */
typedef enum {
    MUTATION_FIXED,
    MUTATION_MAY_BE_TEMPLATED,
    MUTATION_TEMPLATED,
    MUTATION_READS_CONTEXT,
} MutationInput;

/* Each type keeps its settings in one field beside type and target. Errors begin with a field. */
typedef struct {
    const char *name, *field;
    bool (*check)(const json_t *mutation, Err *err);
    /* For an object that the target, if there is one, matches. */
    bool (*apply)(const json_t *mutation, Mutant *mutant, bool *matched, Err *err);
    void (*describe)(const json_t *mutation, Buf *out);
    MutationInput input;
} MutationType;

extern const MutationType mutation_sync_wave, mutation_json_patch, mutation_strategic_merge,
    mutation_go_template, mutation_cel_transform;

/* NULL if it is unknown. */
const MutationType *mutation_type_of(const json_t *mutation);
TemplateChoice mutation_template_choice(const MutationType *type);
bool mutation_is_templated(const json_t *mutation);
/* An expanded template has `filled`: the settings for each object by this key, or for all. */
char *filled_key(const json_t *object) NEVER_NULL;
#define FILLED_FOR_ALL "*"
/* A copy that has those settings. */
json_t *mutation_with(const json_t *mutation, json_t *settings) NEVER_NULL;
/* Fails if the object is no longer the one that it was. */
bool mutant_check_identity(const Mutant *mutant, Err *err);

bool mutation_has_target(const json_t *mutation);
bool target_matches(const json_t *target, const Mutant *mutant);
void target_describe(const json_t *target, Buf *out);
/* The target that matches just this object, or what a patch says of its object. */
json_t *target_naming(const json_t *object);
/* The objects that a strategicMergePatch without a target names. */
void inline_describe_targets(const json_t *mutation, Buf *out);
