/* GitRepository and HelmRegistry: each is listed once per interval, for all of its Releases. */
#pragma once

#include "control/state.h"

typedef struct {
    Tracked tracked;
    char *url;
    int64_t generation;
    Listing *listing; /* the last good one of this URL, or NULL */
    char *failure;    /* of the last try, or NULL */
    unsigned failures;
    uint64_t asked, answered; /* tickets; see source_ask */
    Millis tried_at;          /* steady clock; 0 if never */
    Millis min_interval, due_in;
    char *request; /* the last value of the sync annotation that was seen */
} Source;

/* Asks for a listing that begins after now. It is there once `answered` reaches the ticket. */
uint64_t source_ask(Source *source);
/* Whether minSyncInterval would hold such a listing back. */
bool source_is_resting(const Source *source);
SourceType source_type(const Source *source);

/* release_peers.c. With news, what it offers has changed; otherwise it has only answered. */
void releases_hear_source(const Source *source, bool news);
/* Its Releases are out of date until that ticket is answered. */
void releases_await_source(const Source *source, uint64_t ticket);
