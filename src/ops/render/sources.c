/* The files of a source: the user's checkout, or with --fetch what its server gives to anyone. */
#include "io/file.h"
#include "ops/render/checkouts.h"
#include "ops/render/world.h"
#include "source/kinds.h"

#include <stdlib.h>

static bool fetch(Visit *visit, const SourceKind *kind, json_t *selector, SourceFiles *out,
                  Err *err)
{
    const json_t *spec = json_at(out->object, "spec");
    AUTO_JSON json_t *wanted = json_pack("[O*]", selector);
    Remote remote = {.kind = kind,
                     .url = json_text(spec, "url"),
                     .insecure = json_bool(spec, "tls.insecureSkipVerify", false),
                     .plain_http = json_bool(spec, "plainHTTP", false),
                     .skip_submodules = !json_bool(spec, "submodules", true),
                     .wanted = wanted};
    Listing *listing = source_list(visit->world->cache, &remote, NULL, err);
    if (!listing)
        return visit_lacks(visit, err, "%s (%s)", remote.url, err->text);
    bool found = listing_resolve(listing, selector, &out->revision, err);
    listing_unref(listing);
    if (found)
        out->checkout = source_checkout(visit->world->cache, &remote, &out->revision, err);
    out->root = out->checkout ? xstrdup(checkout_dir(out->checkout)) : NULL;
    return out->checkout;
}

/* A chart or an artifact has a checkout of its own, or is a folder in that of its registry. */
static char *find_artifact(const StrList *checkouts, const char *url, const char *whole,
                           const char *name)
{
    const char *own = checkout_for(checkouts, whole), *registry = checkout_for(checkouts, url);
    AUTO_FREE char *dir = own ? xstrdup(own) : registry ? path_join(registry, name) : NULL;
    return dir && file_is_dir(dir) ? realpath(dir, NULL) : NULL;
}

/* "" for what is likely the default branch. */
static const char *revision_in(json_t *ref)
{
    static const char *const usual[] = {"HEAD", "main", "master"};
    const char *revision = json_string_value(json_object_iter_value(json_object_iter(ref)));
    return !revision || STR_IN(revision, usual) ? "" : revision;
}

/* A checkout is at one revision, so it cannot stand for a second. */
static char *find_repository(World *world, const char *url, const char *revision)
{
    AUTO_FREE char *pinned = xasprintf("%s#%s", url, revision);
    const char *exact = checkout_for(world->options->checkouts, pinned);
    const char *dir = exact ?: checkout_for(world->options->checkouts, url);
    if (dir && !exact && !json_object_get(world->revisions, dir))
        json_object_set_new(world->revisions, dir, json_string(revision));
    return exact || (dir &&
                     str_eq(json_string_value(json_object_get(world->revisions, dir)), revision))
               ? realpath(dir, NULL)
               : NULL;
}

bool source_files_open(Visit *visit, const json_t *source, SourceFiles *out, Err *err)
{
    const SourceKind *kind = source_kind_named(json_text(source, "type"));
    const json_t *ref = json_object_get(source, kind->type);
    const char *namespace =
        str_or(json_str(ref, "namespace"), json_text(visit->object, "metadata.namespace"));
    out->object = visit_find(visit, kind->resource.kind, namespace, json_text(ref, "name"));
    if (!out->object)
        return visit_lacks(visit, err, "%s %s/%s", kind->resource.kind, namespace,
                           json_text(ref, "name"));
    if (json_at(out->object, "spec.hold")) {
        visit->is_held = true;
        return err_input(err, "%s", json_text(out->object, "spec.hold.message"));
    }
    const char *key = strrchr(kind->selector_path, '.') + 1;
    json_t *selector = json_at(ref, key) ?: json_at(json_at(out->object, "spec"), key);
    const char *url = json_text(out->object, "spec.url"), *name = json_text(selector, "name");
    AUTO_FREE char *whole = xasprintf("%s%s%s", url, *name && !str_ends(url, "/") ? "/" : "", name);
    const char *revision = kind == &git_source ? revision_in(selector) : "";
    out->root = kind == &git_source
                    ? find_repository(visit->world, url, revision)
                    : find_artifact(visit->world->options->checkouts, url, whole, name);
    if (out->root)
        return true;
    return visit->world->options->fetch
               ? fetch(visit, kind, selector, out, err)
               : visit_lacks(visit, err, "%s%s%s", whole, *revision ? "#" : "", revision);
}

void source_files_close(SourceFiles *files)
{
    if (files->checkout)
        checkout_release(files->checkout);
    revision_free(&files->revision);
    free(files->root);
}

Remote *anonymous_registry(void *context UNUSED, const char *repository, Err *err UNUSED)
{
    return remote_copy(&(Remote){.kind = &helm_source, .url = repository});
}

void visit_refuse_fetch(void *visit, const char *url, Err *err)
{
    const char *at = strrchr(url, '@'), *shown = at ? at + 1 : url;
    visit_lacks(visit, err, "%.*s", (int)strcspn(shown, "?"), shown);
}
