/* A proposed template can turn a Secret's value into something that no mask would recognise. So it
 * is rendered a second time, with stand-ins for those values, and whatever then comes out otherwise
 * is taken to be made from them. No I/O. */
#pragma once

#include "gate/gate.h"
#include "manifest/redact.h"

#define WITHHELD "the cause is not shown, as it may be made from a Secret"
/* Which fields are hidden can itself spell something out. */
enum { MOST_DERIVED = 8 };

typedef struct {
    const Redactor *secrets;
    const json_t *real, *twin; /* as sync_manifests has them; twin is NULL if it has failed */
} Secrecy;

/* Takes that out of the steps of sync_preview and out of the gate's message. The keys of the
 * objects that had any are set in derived. False if there was so much that all new names and values
 * are gone. */
bool steps_hide_derived(json_t *steps, const Secrecy *secrecy, Gate *gate, json_t *derived);
/* Masks each old value that is neither a new one nor in twin, the render with stand-ins of what
 * is deployed. twin is NULL if that has failed. */
void steps_hide_old(json_t *steps, json_t *twin);
void steps_mask_names(json_t *steps, const Redactor *secrets);
