/* A source cache for each test, and short ways to use it. */
#pragma once

#include "source/servers.h"

#include "manifest/yaml/yaml.h"
#include "source/fetch.h"
#include "source/files/tree.h"
#include "source/kinds.h"

#define WITH_CACHE(test) cmocka_unit_test_setup_teardown(test, cache_setup, cache_teardown)
#define AUTO_LISTING CLEANUP(drop_listing)
#define AUTO_REVISION CLEANUP(revision_free)

static SourceCache *cache;

static inline int cache_setup(void **state)
{
    Err err;
    cache = sandbox_setup(state) == 0 ? source_cache_open("cache", &err) : NULL;
    return cache ? 0 : -1;
}

static inline int cache_teardown(void **state)
{
    (void)state;
    source_cache_close(cache);
    return 0;
}

static inline void drop_listing(Listing **listing)
{
    listing_unref(*listing);
}

static inline Listing *must_list(const Remote *remote, const Listing *previous)
{
    Err err;
    Listing *listing = source_list(cache, remote, previous, &err);
    assert_ok(listing, err);
    return listing;
}

static inline bool resolve(const Listing *listing, const char *selector, Revision *out, Err *err)
{
    AUTO_JSON json_t *value = yaml_read_one("selector", selector, strlen(selector), err);
    assert_ok(value, *err);
    return listing_resolve(listing, value, out, err);
}

static inline Revision must_pin(const Remote *remote, const char *selector)
{
    AUTO_LISTING Listing *listing = must_list(remote, NULL);
    Revision revision;
    Err err;
    assert_ok(resolve(listing, selector, &revision, &err), err);
    return revision;
}

static inline void assert_unresolved(const Listing *listing, const char *selector, const char *part)
{
    Revision revision;
    Err err;
    assert_false(resolve(listing, selector, &revision, &err));
    assert_contains(err.text, part);
    assert_int_equal(err.kind, ERR_INPUT);
}

static inline Checkout *must_check_out(const Remote *remote, const Revision *revision)
{
    Err err;
    Checkout *checkout = source_checkout(cache, remote, revision, &err);
    assert_ok(checkout, err);
    return checkout;
}

static inline void assert_file(const Remote *remote, const Revision *revision, const char *name,
                               const char *want)
{
    Checkout *checkout = must_check_out(remote, revision);
    AUTO_FREE char *path = path_join(checkout_dir(checkout), name);
    AUTO_BUF Buf text = {0};
    Err err;
    assert_ok(entry_read(path, MIB, &text, &err), err);
    assert_string_equal(buf_text(&text), want);
    checkout_release(checkout);
}

static inline void assert_no_checkout(const Remote *remote, const Revision *revision,
                                      const char *part)
{
    Err err;
    AUTO_FREE char *before = xstrdup(shell("ls cache/*"));
    assert_null(source_checkout(cache, remote, revision, &err));
    assert_contains(err.text, part);
    assert_lacks(err.text, "cret");
    assert_string_equal(shell("ls cache/*"), before);
}

static inline void assert_no_listing(const Remote *remote, const char *part, ErrKind kind)
{
    Err err;
    assert_null(source_list(cache, remote, NULL, &err));
    assert_contains(err.text, part);
    assert_lacks(err.text, "cret");
    assert_int_equal(err.kind, kind);
}
