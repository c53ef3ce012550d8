/* Reads checkouts without trusting the disk: what was read is compared with the seal afterwards,
 * which also covers a change made while a renderer ran. */
#include "source/checkout.h"

#include "source/files/trail.h"

enum { MAX_TRIES = 3 };

const char *checkout_dir(const Checkout *checkout)
{
    return checkout->dir;
}

bool checkout_is_packaged_chart(const Checkout *checkout)
{
    return checkout && checkout->fetched.is_packaged_chart;
}

const StrList *checkout_fleet_files(const Checkout *checkout)
{
    return &checkout->fleet_files;
}

/* Releases the trail's checkouts. *err is left alone if all is well. */
static bool check_trail(Trail *trail, Err *err)
{
    bool ok = true;
    for (size_t i = 0; i < trail->checkout_count; i++) {
        Checkout *checkout = trail->checkouts[i];
        if (!trail_check(trail, &checkout->seal, err)) {
            ok = false;
            if (err->kind != ERR_CANCELLED) {
                trail->damaged = true;
                checkout_mark_damaged(checkout, err);
            }
        }
        checkout_release(checkout);
    }
    return ok;
}

ReadOutcome source_read(SourceCache *cache, const Remote *remote, const Revision *revision,
                        CheckoutReadFn *read, void *context, Err *err)
{
    for (int tries = 1;; tries++) {
        Trail trail;
        trail_begin(&trail);
        Checkout *checkout = source_checkout(cache, remote, revision, err);
        bool fetched = checkout != NULL, ok = fetched && read(context, checkout, err);
        checkout_release(checkout);
        ok = check_trail(&trail, err) && ok && !trail.damaged;
        bool again = trail.damaged && tries < MAX_TRIES && !task_cancelled();
        trail_end(&trail);
        if (!again)
            return ok ? READ_OK : fetched ? READ_FAILED : READ_FETCH_FAILED;
    }
}

bool checkout_verify(Checkout *checkout, Err *err)
{
    if (seal_check_all(&checkout->seal, err))
        return true;
    if (err->kind != ERR_CANCELLED)
        checkout_mark_damaged(checkout, err);
    return false;
}
