/* One try at a render. It copies what it needs of the source, which may change while it waits. */
#pragma once

#include "control/release/release.h"
#include "control/source/extras.h"
#include "render/inputs/variables.h"

typedef struct {
    Pass *pass;
    const char *source_kind;
    Remote *remote;
    Revision revision;
    char *ignore;
    json_t *values, *project;
    json_t *mutations, *lifecycle; /* with all that they read, or NULL */
    Decryption *decryption;
    Variables *variables;
    Redactor secrets;
    Digest spec;   /* the parts of it that a render depends on */
    Digest inputs; /* with that */
    Digest chart;  /* likewise; none for other content */
    Content content;
    DependencyResolver resolver;

    Rerender rerender;
    Bundle bundle;
    Fingerprint *fingerprint; /* wanted in place of the bundle */
} Attempt;

void attempt_clear(Attempt *attempt);
/* Resolves the revision and reads the values. The source's gate must be open. */
Gate attempt_read_inputs(Attempt *attempt);
/* content.c. Its part that reads the keys, variables and values. */
bool attempt_read_references(Attempt *attempt, Err *err);
/* content.c. The ConfigMaps and Secrets beside the Release, read with its account. */
Holders release_holders(Pass *pass);
/* mutations.c. Its part that sets attempt->mutations and attempt->lifecycle. */
Gate attempt_read_mutations(Attempt *attempt);
/* mutations.c. Puts those in the attempt's bundle, filled in for its objects. */
Gate attempt_expand_mutations(Attempt *attempt);
/* Fetches and renders. */
Gate attempt_produce(Attempt *attempt);
/* A Stop with that error, in which the secret values are masked. */
Gate attempt_failed(const char *reason, const Attempt *attempt, const Err *err);
