/* Git repositories, through the git program. Each fetch has a throwaway repository, so nothing
 * grows with history and a kill leaves no lock or damage behind. */
#include "source/fetcher.h"

#include "io/file.h"
#include "source/listing.h"
#include "source/program.h"
#include "source/tree.h"

#define CHECKOUT_MAX_BYTES (2048 * MIB)
#define LIST_TIMEOUT MINUTE
#define FETCH_TIMEOUT (10 * MINUTE)

#define ARGS(...) ((const char *const[]){"git", __VA_ARGS__, NULL})

static void add_setting(StrList *env, size_t *count, const char *key, const char *value)
{
    strlist_addf(env, "GIT_CONFIG_KEY_%zu=%s", *count, key);
    strlist_addf(env, "GIT_CONFIG_VALUE_%zu=%s", *count, value);
    ++*count;
}

/* Unlike a header, a helper is not asked again after a redirect to another host. Its text is
 * fixed, and printf is built into the shell, so the secret is in no command line. */
static void add_login(StrList *env, size_t *count, const Address *address)
{
    AUTO_FREE char *key = xasprintf("credential.%s.helper", address->origin);
    add_setting(
        env, count, key,
        "!printf 'username=%s\\npassword=%s\\n' \"$CONVOY_USERNAME\" \"$CONVOY_PASSWORD\" #");
    strlist_addf(env, "CONVOY_USERNAME=%s", address->username);
    strlist_addf(env, "CONVOY_PASSWORD=%s", address->password);
}

static void add_environment(StrList *env, const FetchJob *job)
{
    static const char *const fixed[] = {
        "GIT_CONFIG_NOSYSTEM=1",
        "GIT_CONFIG_GLOBAL=/dev/null",
        "GIT_TERMINAL_PROMPT=0",
        "GIT_ALLOW_PROTOCOL=http:https:ssh:git",
        "GIT_HTTP_LOW_SPEED_LIMIT=1",
        "GIT_HTTP_LOW_SPEED_TIME=60",
        ("GIT_SSH_COMMAND=ssh -F /dev/null -o BatchMode=yes -o StrictHostKeyChecking=yes "
         "-o ConnectTimeout=30 -o ServerAliveInterval=20"),
    };
    for (size_t i = 0; i < COUNT(fixed); i++)
        strlist_add(env, fixed[i]);
    strlist_addf(env, "HOME=%s", job->scratch);
    strlist_addf(env, "GIT_DIR=%s/repository", job->scratch);
    if (!str_empty(getenv("SSL_CERT_FILE")))
        strlist_addf(env, "GIT_SSL_CAINFO=%s", getenv("SSL_CERT_FILE"));
    size_t count = 0;
    add_setting(env, &count, "maintenance.auto", "false");
    add_setting(env, &count, "fetch.unpackLimit", "1");
    if (job->address.username)
        add_login(env, &count, &job->address);
    strlist_addf(env, "GIT_CONFIG_COUNT=%zu", count);
}

/* *refused (optional) says that git got an answer, so that asking differently may help. */
static bool run_git(const FetchJob *job, const char *const *argv, Millis timeout, Buf *out,
                    bool *refused, Err *err)
{
    AUTO_STRLIST StrList env = {0};
    add_environment(&env, job);
    Command command = {.argv = argv,
                       .env = (const char *const *)env.items,
                       .dir = job->scratch,
                       .timeout = timeout,
                       .limit = 64 * MIB};
    int exit_code;
    bool ok = program_run(PROGRAM_FETCHES, &command, out, &exit_code, err);
    if (refused)
        *refused = exit_code > 0 && !str_contains(err->text, "unable to connect") &&
                   !str_contains(err->text, "unable to access") &&
                   !str_contains(err->text, "Authentication failed");
    return ok;
}

/* "HASH\tNAME", "HASH\tNAME^{}" for the commit under the tag just listed, or "ref: NAME\tHEAD". */
static bool add_ref_line(Listing *listing, char *line, Err *err)
{
    char *name = line;
    const char *value = strsep(&name, "\t");
    if (str_starts(value, "ref: ") && str_eq(name, "HEAD"))
        str_assign(&listing->default_branch, value + strlen("ref: "));
    if (!name || !is_commit_hash(value))
        return true;
    if (str_ends(name, "^{}")) {
        name[strlen(name) - strlen("^{}")] = '\0';
        if (listing->count > 0 && str_eq(listing->entries[listing->count - 1].name, name))
            free(listing->entries[--listing->count].name);
    }
    bool wanted =
        str_eq(name, "HEAD") || str_starts(name, "refs/heads/") || str_starts(name, "refs/tags/");
    return !wanted || listing_add(listing, name, value, "", "", err);
}

static Listing *list_refs(const FetchJob *job, const Listing *previous, Err *err)
{
    (void)previous;
    AUTO_BUF Buf output = {0};
    if (!run_git(job,
                 ARGS("ls-remote", "--symref", "--", job->address.url, "HEAD", "refs/heads/*",
                      "refs/tags/*"),
                 LIST_TIMEOUT, &output, NULL, err))
        return NULL;
    Listing *listing = listing_new(SOURCE_GIT, job->address.url);
    for (char *rest = output.data, *line; (line = strsep(&rest, "\n"));) {
        if (!add_ref_line(listing, line, err)) {
            listing_unref(listing);
            return NULL;
        }
    }
    return listing;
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
    return run_git(job, ARGS("init", "--quiet", "--bare", "--template=", format), MINUTE, NULL,
                   NULL, err) &&
           dir_make(info, err) && file_write(attributes_file, attributes, strlen(attributes), err);
}

/* Tries the cheapest way first. A server may refuse a hash that it does not advertise, or any
 * shallow fetch, and the ref may have moved since it was listed. */
static bool fetch_commit(const FetchJob *job, const Revision *revision, Err *err)
{
    const char *url = job->address.url;
    const char *const *ways[] = {
        ARGS("fetch", "--quiet", "--no-tags", "--depth=1", "--", url, revision->id),
        is_ref_name(revision->name) && revision->name[0] != '+'
            ? ARGS("fetch", "--quiet", "--no-tags", "--depth=50", "--", url, revision->name)
            : NULL,
        ARGS("fetch", "--quiet", "--no-tags", "--", url, "+refs/heads/*:refs/heads/*",
             "+refs/tags/*:refs/tags/*"),
    };
    AUTO_FREE char *commit = xasprintf("%s^{commit}", revision->id);
    bool fetched = false, refused = true;
    for (size_t i = 0; refused && i < COUNT(ways); i++) {
        if (!ways[i])
            continue;
        if (!init_repository(job, revision->id, err))
            return false;
        fetched = run_git(job, ways[i], FETCH_TIMEOUT, NULL, &refused, err);
        if (fetched && run_git(job, ARGS("cat-file", "-e", commit), MINUTE, NULL, &refused, err))
            return true;
    }
    return fetched && refused ? err_set(err, "no branch or tag leads to commit %s", revision->id)
                              : false;
}

/* Before any file is written: a tiny pack can stand for an enormous tree. */
static bool measure_commit(const FetchJob *job, const char *commit, size_t *bytes, Err *err)
{
    AUTO_BUF Buf sizes = {0};
    if (!run_git(job, ARGS("ls-tree", "-r", "-t", "--format=%(objectsize)", commit), MINUTE, &sizes,
                 NULL, err))
        return false;
    size_t entries = 0;
    *bytes = 0;
    for (char *rest = sizes.data, *line; (line = strsep(&rest, "\n")) && *line; entries++)
        *bytes += MIN(strtoull(line, NULL, 10), CHECKOUT_MAX_BYTES) + DISK_BYTES_PER_FILE;
    if (entries > TREE_MAX_ENTRIES || *bytes > CHECKOUT_MAX_BYTES)
        return err_input(err, "the commit is over the limit of %d files or %zu MiB",
                         TREE_MAX_ENTRIES, CHECKOUT_MAX_BYTES / MIB);
    return true;
}

static bool fetch_tree(const FetchJob *job, const Revision *revision, const char *dir,
                       size_t *bytes, Err *err)
{
    if (!is_commit_hash(revision->id))
        return err_input(err, "the commit is not a full hash");
    return fetch_commit(job, revision, err) && measure_commit(job, revision->id, bytes, err) &&
           run_git(job, ARGS("--work-tree", dir, "read-tree", "--reset", "-u", revision->id),
                   FETCH_TIMEOUT, NULL, NULL, err);
}

const Fetcher git_fetcher = {list_refs, fetch_tree};
