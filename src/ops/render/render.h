/* Follows Releases and Fleets from files down to the final objects, with no cluster. */
#pragma once

#include "manifest/redact.h"

typedef struct {
    const StrList *checkouts; /* URL=DIR */
    const char *kube_version; /* optional, for charts */
    bool fetch;               /* what no checkout has, without logging in */
    bool decrypt;             /* with the user's own keys */
    bool show_secrets;
    /* For a report that is to be compared with another. It is not masked, but this learns what
     * would be; its stand-ins differ where the ciphertext does; `world` has convoy's objects, and
     * an app's `asked` those that it has looked for. */
    Redactor *to_mask;
} RenderOptions;

#define APP_RENDERED "rendered"
#define APP_INCOMPLETE "incomplete"   /* rendered, with stand-ins for what is missing */
#define APP_UNAVAILABLE "unavailable" /* not rendered, for lack of what is missing */
#define APP_HELD "held"
#define APP_FAILED "failed"

/* roots is from roots_to_follow. Gives {apps, replaced, notes, summary}, with parents before their
 * apps. An app is {kind, namespace, name, state, from?, parent?, message?, missing?, checkout?,
 * targetNamespace?, objects?, replaced?}, where `replaced` is what translation took out of its
 * render. What goes wrong with one app is no error. */
json_t *render_follow(const json_t *roots, const RenderOptions *options, Err *err);
/* Takes the values of Secrets out of a report, or of anything with such `apps`. */
void report_mask(json_t *report, const Redactor *secrets);
