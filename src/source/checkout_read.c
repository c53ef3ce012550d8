/* Reads checkouts without trusting the disk: what was read is compared with the seal afterwards,
 * which also covers a change made while a renderer ran. */
#include "source/checkout.h"

#include "source/files/fleet_settings.h"
#include "source/files/reads.h"

enum { MAX_TRIES = 3 };

const char *checkout_dir(const Checkout *checkout)
{
    return checkout->dir;
}

json_t *checkout_commit(const Checkout *checkout)
{
    return checkout->fetched.commit;
}

bool checkout_is_packaged_chart(const Checkout *checkout)
{
    return checkout && checkout->fetched.is_packaged_chart;
}

const StrList *checkout_fleet_files(const Checkout *checkout)
{
    return &checkout->fleet_files;
}

bool checkout_list_fleet_files(Checkout *checkout, const char *top, Err *err)
{
    Trail own;
    trail_begin(&own);
    bool ok = fleet_files_in(top, &checkout->fleet_files, err);
    map_free(&own.paths);
    free(TAKE(own.failure));
    trail_end(&own);
    return ok;
}

/* Of what every render depends on without looking for it. */
static Digest digest_of_top(const Checkout *checkout)
{
    Digest top = checkout->fetched.mount->layout;
    for (size_t i = 0; i < checkout->fleet_files.count; i++)
        digest_add_text(&top, checkout->fleet_files.items[i]);
    return top;
}

bool checkout_reads(const Checkout *checkout, Buf *out)
{
    const Trail *trail = trail_current();
    Mount *mount = checkout->fetched.mount;
    buf_free(out);
    if (!trail || trail->doubted)
        return false;
    if (!mount)
        return true;
    Digest top = digest_of_top(checkout);
    buf_add(out, top.hex, sizeof top.hex);
    Err err;
    return reads_write(trail, mount, out, &err);
}

bool checkout_has_reads(const Checkout *checkout, const char *reads, size_t len)
{
    Mount *mount = checkout->fetched.mount;
    Digest top = mount ? digest_of_top(checkout) : (Digest){""};
    return mount && len >= sizeof top.hex && memcmp(reads, top.hex, sizeof top.hex) == 0 &&
           reads_hold(reads + sizeof top.hex, len - sizeof top.hex, mount);
}

static bool mount_is_whole(const Mount *mount, Err *err)
{
    return mount->ops->is_whole(mount) ||
           err_set(err, "the repository was changed or removed in the disk cache");
}

/* Releases the trail's checkouts. *err is left alone if all is well. */
static bool check_trail(Trail *trail, Err *err)
{
    bool ok = !trail->failure;
    if (!ok)
        *err = *trail->failure;
    for (size_t i = 0; i < trail->checkout_count; i++) {
        Checkout *checkout = trail->checkouts[i];
        const Mount *mount = checkout->fetched.mount;
        /* What comes from a mount is checked as it is read. */
        if (mount ? trail->failure && !mount_is_whole(mount, err)
                  : !trail_check(trail, &checkout->seal, err)) {
            ok = false;
            if (err->kind != ERR_CANCELLED) {
                trail->damaged = true;
                checkout_mark_damaged(checkout, err);
            }
        }
        checkout_release(checkout);
    }
    free(TAKE(trail->failure));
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
    const Mount *mount = checkout->fetched.mount;
    if (mount ? mount_is_whole(mount, err) : seal_check_all(&checkout->seal, err))
        return true;
    if (err->kind != ERR_CANCELLED)
        checkout_mark_damaged(checkout, err);
    return false;
}
