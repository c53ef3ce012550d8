/* Git repositories, through the git program. Each fetch has a throwaway repository, so nothing
 * grows with history and a kill leaves no lock or damage behind. */
#include "source/remote/kind.h"

#include "io/file.h"
#include "source/files/tree.h"
#include "source/git/refs.h"
#include "source/git/run.h"
#include "source/git/submodules.h"
#include "source/git/url.h"

#define CHECKOUT_MAX_BYTES (2048 * MIB)
#define LIST_TIMEOUT MINUTE
#define FETCH_TIMEOUT (10 * MINUTE)

static Listing *list_refs(const FetchJob *job, const Listing *previous, Err *err)
{
    (void)previous;
    AUTO_BUF Buf output = {0};
    /* Version 2 would take a second round trip, and still send every ref. */
    if (!git_prepare(job, err) ||
        !git_run(job,
                 GIT("-c", "protocol.version=0", "ls-remote", "--symref", "--", job->address.url,
                     "HEAD", "refs/heads/*", "refs/tags/*"),
                 LIST_TIMEOUT, &output, NULL, err))
        return NULL;
    Listing *listing = listing_new(job->remote->kind, job->address.url);
    if (git_refs_read(buf_text(&output), listing, err))
        return listing;
    listing_unref(listing);
    return NULL;
}

static bool init_repository(const FetchJob *job, const char *commit, Err *err)
{
    /* These outrank the repository's own attributes, so files come out as they were committed. */
    static const char attributes[] = "* -text -eol -ident -filter -working-tree-encoding\n";
    AUTO_FREE char *repository = path_join(job->scratch, "repository");
    AUTO_FREE char *info = path_join(repository, "info");
    AUTO_FREE char *attributes_file = path_join(info, "attributes");
    const char *format = strlen(commit) == 64 ? "--object-format=sha256" : "--object-format=sha1";
    dir_remove(repository);
    return git_run(job, GIT("init", "--quiet", "--bare", "--template=", format), MINUTE, NULL, NULL,
                   err) &&
           dir_make(info, err) && file_write(attributes_file, attributes, strlen(attributes), err);
}

/* Tries the cheapest way first. A server may refuse a hash that it does not advertise, or any
 * shallow fetch, and the ref may have moved since it was listed. */
static bool fetch_commit(const FetchJob *job, const Revision *revision, Err *err)
{
    const char *url = job->address.url;
    const char *const *ways[] = {
        GIT("fetch", "--quiet", "--no-tags", "--depth=1", "--", url, revision->id),
        is_ref_name(revision->name) && !str_starts(revision->name, "+")
            ? GIT("fetch", "--quiet", "--no-tags", "--depth=50", "--", url, revision->name)
            : NULL,
        GIT("fetch", "--quiet", "--no-tags", "--", url, "+refs/heads/*:refs/heads/*",
            "+refs/tags/*:refs/tags/*"),
    };
    AUTO_FREE char *commit = xasprintf("%s^{commit}", revision->id);
    bool fetched = false, refused = true;
    for (size_t i = 0; refused && i < COUNT(ways); i++) {
        if (!ways[i])
            continue;
        if (!init_repository(job, revision->id, err))
            return false;
        fetched = git_run(job, ways[i], FETCH_TIMEOUT, NULL, &refused, err);
        if (fetched && git_run(job, GIT("cat-file", "-e", commit), MINUTE, NULL, &refused, err))
            return true;
    }
    return fetched && refused ? err_set(err, "no branch or tag leads to commit %s", revision->id)
                              : false;
}

/* A commit and its submodules, which share the limits. */
typedef struct {
    const Address *home;
    size_t entries, bytes, submodules;
    FileTotal files;
} Tree;

/* Before any file is written: a tiny pack can stand for an enormous tree. */
static bool measure_commit(const FetchJob *job, const char *commit, Tree *tree,
                           bool *has_submodules, Err *err)
{
    AUTO_BUF Buf sizes = {0};
    if (!git_run(job, GIT("ls-tree", "-r", "-t", "--format=%(objectsize) %(objecttype)", commit),
                 MINUTE, &sizes, NULL, err))
        return false;
    *has_submodules = str_contains(buf_text(&sizes), " commit\n");
    for (char *rest = sizes.data, *line; (line = strsep(&rest, "\n")) && *line; tree->entries++) {
        size_t size = MIN(strtoull(line, NULL, 10), CHECKOUT_MAX_BYTES);
        tree->bytes += size + DISK_BYTES_PER_FILE;
        tree->files.count += str_ends(line, " blob");
        tree->files.bytes += size;
    }
    if (tree->entries > TREE_MAX_ENTRIES || tree->bytes > CHECKOUT_MAX_BYTES)
        return err_input(err, "the commit is over the limit of %d files or %zu MiB",
                         TREE_MAX_ENTRIES, CHECKOUT_MAX_BYTES / MIB);
    return true;
}

static bool verify_commit(const FetchJob *job, const char *id, Err *err)
{
    AUTO_FREE char *commit = xasprintf("%s^{commit}", id);
    bool refused;
    if (git_run(job, GIT("verify-commit", commit), MINUTE, NULL, &refused, err))
        return true;
    if (!refused)
        return false;
    AUTO_BUF Buf text = {0};
    Err unread;
    if (git_run(job, GIT("cat-file", "commit", id), MINUTE, &text, NULL, &unread) &&
        !str_contains(buf_text(&text), " -----BEGIN SSH SIGNATURE-----\n"))
        return err_input(err, "the commit has no ssh signature");
    return err_input(err, "the commit is not signed by an allowed signer: %s", err->text);
}

static bool find_submodules(const FetchJob *job, const char *commit, Submodules *out, Err *err)
{
    AUTO_BUF Buf folders = {0};
    if (!git_run(job, GIT("ls-tree", "-r", "-d", "-z", commit), MINUTE, &folders, NULL, err))
        return false;
    AUTO_BUF Buf settings = {0};
    AUTO_FREE char *file = xasprintf("--blob=%s:.gitmodules", commit);
    if (!git_run(job, GIT("config", "--no-includes", "-z", file, "--list"), MINUTE, &settings, NULL,
                 err))
        return err_wrap(err, "it has submodules, and .gitmodules cannot be read");
    return submodules_read(&folders, &settings, job->address.url, out, err);
}

static bool check_out(const FetchJob *job, const Revision *revision, const char *dir, int depth,
                      Tree *tree, Err *err);

static bool check_out_submodule(const FetchJob *parent, const Submodule *submodule,
                                const char *parent_dir, int depth, Tree *tree, Err *err)
{
    if (depth > SUBMODULES_MAX_DEPTH || ++tree->submodules > SUBMODULES_MAX)
        return err_input(err, "over the limit of %d submodules, nested %d deep", SUBMODULES_MAX,
                         SUBMODULES_MAX_DEPTH);
    /* A crafted tree can have both a link and a submodule under one name. */
    AUTO_FREE char *dir = path_join(parent_dir, submodule->path);
    AUTO_FREE char *real = realpath(dir, NULL);
    if (!str_eq(real, dir) || !file_is_dir(dir))
        return err_input(err, "its path is not a plain folder");
    AUTO_ADDRESS Address address = {0};
    if (!git_locate_submodule(tree->home, submodule->url, &address, err))
        return false;
    AUTO_FREE char *scratch = dir_make_temp(parent->scratch, err);
    FetchJob job = *parent;
    job.address = address;
    job.scratch = scratch;
    return (scratch &&
            check_out(&job, &(Revision){.id = submodule->commit}, dir, depth, tree, err)) ||
           err_wrap(err, "%s", address.shown);
}

static bool check_out(const FetchJob *job, const Revision *revision, const char *dir, int depth,
                      Tree *tree, Err *err)
{
    if (!is_commit_hash(revision->id))
        return err_input(err, "the commit is not a full hash");
    /* The signature at the top covers the hashes of the submodules. */
    bool must_verify = job->remote->allowed_signers && depth == 0;
    bool has_submodules = false;
    CLEANUP(submodules_free) Submodules submodules = {0};
    if (!git_prepare(job, err) || !fetch_commit(job, revision, err) ||
        (must_verify && !verify_commit(job, revision->id, err)) ||
        !measure_commit(job, revision->id, tree, &has_submodules, err) ||
        !git_run(job, GIT("--work-tree", dir, "read-tree", "--reset", "-u", revision->id),
                 FETCH_TIMEOUT, NULL, NULL, err) ||
        (has_submodules && !job->remote->skip_submodules &&
         !find_submodules(job, revision->id, &submodules, err)))
        return false;
    for (size_t i = 0; i < submodules.count; i++)
        if (!check_out_submodule(job, &submodules.items[i], dir, depth + 1, tree, err))
            return err_wrap(err, "submodule %s", submodules.items[i].path);
    return true;
}

static bool fetch_tree(const FetchJob *job, const Revision *revision, const char *dir, Fetched *out,
                       Err *err)
{
    Tree tree = {.home = &job->address};
    bool ok = check_out(job, revision, dir, 0, &tree, err);
    *out = (Fetched){.bytes = tree.bytes, .files = tree.files};
    return ok;
}

const SourceKind git_source = {
    .resource = SOURCE_RESOURCE("GitRepository", "gitrepositories"),
    .type = "gitRepository",
    .selector_path = "spec.source.gitRepository.ref",
    .version_key = "tag",
    .workers = 16,
    .locate = git_locate,
    .list = list_refs,
    .resolve = git_refs_resolve,
    .fetch = fetch_tree,
};
