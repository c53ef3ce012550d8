/* Git repositories, through the git program. */
#include "source/remote/kind.h"

#include "io/file.h"
#include "source/git/about.h"
#include "source/git/commit.h"
#include "source/git/refs.h"
#include "source/git/run.h"
#include "source/git/submodules.h"
#include "source/git/url.h"

#define LIST_TIMEOUT MINUTE

static Listing *list_refs(const FetchJob *job, const Listing *previous, Err *err)
{
    (void)previous;
    AUTO_BUF Buf output = {0};
    /* Version 2 would take a second round trip, and still send every ref. */
    if (!git_prepare(job, err) ||
        !git_run(job, NULL,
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

static bool verify_commit(const FetchJob *job, const char *dir, const char *id, Err *err)
{
    AUTO_FREE char *commit = xasprintf("%s^{commit}", id);
    bool refused;
    if (git_run(job, dir, GIT("verify-commit", commit), MINUTE, NULL, &refused, err))
        return true;
    if (!refused)
        return false;
    AUTO_BUF Buf text = {0};
    Err unread;
    if (git_run(job, dir, GIT("cat-file", "commit", id), MINUTE, &text, NULL, &unread) &&
        !str_contains(buf_text(&text), " -----BEGIN SSH SIGNATURE-----\n"))
        return err_input(err, "the commit has no ssh signature");
    return err_input(err, "the commit is not signed by an allowed signer: %s", err->text);
}

static bool find_submodules(const FetchJob *job, const char *dir, const char *commit,
                            Submodules *out, Err *err)
{
    AUTO_BUF Buf folders = {0};
    if (!git_run(job, dir, GIT("ls-tree", "-r", "-d", "-z", commit), MINUTE, &folders, NULL, err))
        return false;
    if (!memmem(buf_text(&folders), folders.len, SUBMODULE_MARK, strlen(SUBMODULE_MARK)))
        return true;
    AUTO_BUF Buf settings = {0};
    AUTO_FREE char *file = xasprintf("--blob=%s:.gitmodules", commit);
    if (!git_run(job, dir, GIT("config", "--no-includes", "-z", file, "--list"), MINUTE, &settings,
                 NULL, err))
        return err_wrap(err, "it has submodules, and .gitmodules cannot be read");
    return submodules_read(&folders, &settings, job->address.url, out, err);
}

/* A commit and its submodules, which share the limits. */
typedef struct {
    const Address *home;
    size_t submodules;
} Family;

static GitCommit *fetch_commit(const FetchJob *job, const Revision *revision, int depth,
                               Family *family, Err *err);

static bool add_submodule(const FetchJob *parent_job, GitCommit *parent, const Submodule *submodule,
                          int depth, Family *family, Err *err)
{
    if (depth > SUBMODULES_MAX_DEPTH || ++family->submodules > SUBMODULES_MAX)
        return err_input(err, "over the limit of %d submodules, nested %d deep", SUBMODULES_MAX,
                         SUBMODULES_MAX_DEPTH);
    AUTO_ADDRESS Address address = {0};
    if (!git_locate_submodule(family->home, submodule->url, &address, err))
        return false;
    AUTO_FREE char *scratch = dir_make_temp(parent_job->scratch, err);
    const GitCommit *before = (const GitCommit *)parent_job->previous;
    FetchJob job = *parent_job;
    job.address = address;
    job.scratch = scratch;
    job.previous = before ? map_get(&before->submodules, submodule->path) : NULL;
    GitCommit *commit =
        scratch ? fetch_commit(&job, &(Revision){.id = submodule->commit}, depth, family, err)
                : NULL;
    if (!commit)
        return err_wrap(err, "%s", address.shown);
    mount_close(map_put(&parent->submodules, submodule->path, commit));
    digest_add_text(&parent->mount.layout, submodule->path);
    digest_add_text(&parent->mount.layout, commit->mount.layout.hex);
    return true;
}

static bool add_submodules(const FetchJob *job, GitCommit *commit, const char *id, int depth,
                           Family *family, Err *err)
{
    const GitFolder *top = mirror_folder(commit->mirror, &commit->top, err);
    if (!top)
        return false;
    /* To look for them takes a walk through every folder. */
    bool looks = !job->remote->skip_submodules && git_folder_find(top, ".gitmodules");
    commit->knows_modules = looks || job->remote->skip_submodules;
    commit->mount.layout = digest_of(&looks, sizeof looks);
    CLEANUP(submodules_free) Submodules submodules = {0};
    if (looks && !find_submodules(job, mirror_dir(commit->mirror), id, &submodules, err))
        return false;
    for (size_t i = 0; i < submodules.count; i++)
        if (!add_submodule(job, commit, &submodules.items[i], depth + 1, family, err))
            return err_wrap(err, "submodule %s", submodules.items[i].path);
    return true;
}

static GitCommit *fetch_commit(const FetchJob *job, const Revision *revision, int depth,
                               Family *family, Err *err)
{
    if (!is_commit_hash(revision->id)) {
        err_input(err, "the commit is not a full hash");
        return NULL;
    }
    const GitCommit *before = (const GitCommit *)job->previous;
    ContentId top;
    FetchJob holder = *job;
    if (revision->url)
        holder.address = (Address){.url = revision->url, .shown = revision->url};
    Mirror *mirror = git_prepare(job, err) ? mirror_fetch(&holder, before ? before->mirror : NULL,
                                                          revision, &top, err)
                                           : NULL;
    if (!mirror)
        return NULL;
    GitCommit *commit = git_commit_new(mirror, &top);
    /* The signature at the top covers the hashes of the submodules. */
    bool must_verify = job->remote->allowed_signers && depth == 0 && !revision->url;
    if ((!must_verify || verify_commit(job, mirror_dir(mirror), revision->id, err)) &&
        add_submodules(job, commit, revision->id, depth, family, err))
        return commit;
    mount_close(&commit->mount);
    return NULL;
}

static bool fetch_tree(const FetchJob *job, const Revision *revision, const char *dir UNUSED,
                       Fetched *out, Err *err)
{
    GitCommit *commit = fetch_commit(job, revision, 0, &(Family){.home = &job->address}, err);
    if (!commit)
        return false;
    ContentId id = {""};
    memcpy(id.hex, revision->id, strlen(revision->id));
    AUTO_BUF Buf object = {0};
    /* One that cannot be read still has its link. */
    mirror_read(commit->mirror, &id, MIB, &object, &(Err){0});
    commit->about = commit_about(revision->id, buf_text(&object), job->address.shown);
    *out = (Fetched){
        .bytes = git_commit_bytes(commit), .mount = &commit->mount, .commit = commit->about};
    return true;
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
