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
    Digest spec;     /* the parts of it that a render depends on */
    Digest settings; /* of all that it depends on but the revision */
    char *selector;
    char *known_as; /* the revision's id, or that of an earlier one which gives the same render */
    Digest inputs;  /* with spec and known_as */
    Digest chart;   /* likewise; none for other content */
    Content content;
    DependencyResolver resolver;

    Rerender rerender;
    Bundle bundle, stored;
    Buf reads;
    bool has_reads;
    Fingerprint *fingerprint; /* wanted in place of the bundle */
} Attempt;

void attempt_clear(Attempt *attempt);
/* Resolves the revision and reads the values. The source's gate must be open. */
Gate attempt_read_inputs(Attempt *attempt);
/* Sets known_as and inputs, by what the Release's basis says now. */
void attempt_identify(Attempt *attempt);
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
/* render.c. Renders, and fills in the mutations. */
Gate attempt_make_bundle(Attempt *attempt);
/* render.c. Renders, unless the stored render will do and this is not forced. */
Gate attempt_make_sync(Attempt *attempt, bool forced, Sync **out);
/* A Stop with that error, in which the secret values are masked. */
Gate attempt_failed(const char *reason, const Attempt *attempt, const Err *err);
Gate attempt_fetch_failed(const Attempt *attempt, Err *err);

/* basis.c */
/* Whether the Release's basis says that it gives the same render; or might, after a check. */
bool attempt_is_known(const Attempt *attempt);
bool attempt_may_be_known(const Attempt *attempt);
/* Fetches the revision for that. */
Gate attempt_check_basis(Attempt *attempt);
/* Gives a Release without a basis the one that was stored with its last sync, if that fits. */
void attempt_recall_basis(Attempt *attempt);
/* Makes that sync's render the attempt's bundle, if it is known to be the same. */
bool attempt_take_stored(Attempt *attempt);
/* After attempt_produce: notes what it has read, in the Release and in the bundle. */
void attempt_leave_basis(Attempt *attempt);
/* The Release's newest render is the attempt's. */
void attempt_confirm_basis(const Attempt *attempt);
