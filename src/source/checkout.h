/* What the cache knows of a checkout. Private to the cache. */
#pragma once

#include "base/digest.h"
#include "io/task.h"
#include "source/fetch.h"
#include "source/remote/kind.h"

struct Checkout {
    SourceCache *cache;
    Digest key, remote_key;
    uint64_t number; /* of its fetch */
    size_t holders;  /* with those who wait for it */
    char *dir;       /* NULL until it is whole */
    Fetched fetched;
    Seal seal;
    bool damaged; /* the cache has forgotten it, and it goes with its last holder */
    StrList fleet_files;
    Mutex lock;
    uint64_t failures;
    Err error;
    TAILQ_ENTRY(Checkout) idle_link;
};

/* checkout_read.c. It is no input of whoever has asked for the checkout. */
bool checkout_list_fleet_files(Checkout *checkout, const char *top, Err *err);
/* Whoever asks for its revision next fetches it again. The caller holds it. */
void checkout_mark_damaged(Checkout *checkout, const Err *cause);
