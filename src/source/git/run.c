#include "source/git/run.h"

#include "io/file.h"
#include "source/files/program.h"

/* In the scratch folder, which is git's current one, so that no path needs quoting for a shell. */
#define KEY_FILE "identity"
#define HOSTS_FILE "known_hosts"
#define ROOTS_FILE "roots.pem"
#define SIGNERS_FILE "allowed_signers"

/* ssh refuses a key whose last line is not ended. */
static bool write_lines(const FetchJob *job, const char *name, const char *text, Err *err)
{
    if (!text)
        return true;
    AUTO_FREE char *path = path_join(job->scratch, name);
    AUTO_FREE char *ended = xasprintf("%s\n", text);
    return file_write(path, ended, strlen(ended), err);
}

bool git_prepare(const FetchJob *job, Err *err)
{
    const Remote *remote = job->remote;
    if (!write_lines(job, ROOTS_FILE, job->roots, err) ||
        !write_lines(job, SIGNERS_FILE, remote->allowed_signers, err))
        return false;
    if (!address_is_ssh(&job->address))
        return true;
    if (job->address.foreign)
        return err_input(err, "ssh needs a key, and a source's key is only for its own host");
    if (!remote->ssh_key || !remote->known_hosts)
        return err_input(err, "ssh needs a key and known hosts; set auth.type to sshKey");
    return write_lines(job, KEY_FILE, remote->ssh_key, err) &&
           write_lines(job, HOSTS_FILE, remote->known_hosts, err);
}

typedef struct {
    StrList variables;
    size_t settings;
} Environment;

static void add_setting(Environment *env, const char *key, const char *value)
{
    strlist_addf(&env->variables, "GIT_CONFIG_KEY_%zu=%s", env->settings, key);
    strlist_addf(&env->variables, "GIT_CONFIG_VALUE_%zu=%s", env->settings, value);
    env->settings++;
}

/* The helper's text is fixed, and printf is built into the shell, so the secret is in no command
 * line. */
static void add_login(Environment *env, const Address *address)
{
    AUTO_FREE char *key = xasprintf("credential.%s.helper", address->origin);
    add_setting(
        env, key,
        "!printf 'username=%s\\npassword=%s\\n' \"$CONVOY_USERNAME\" \"$CONVOY_PASSWORD\" #");
    strlist_addf(&env->variables, "CONVOY_USERNAME=%s", address->username);
    strlist_addf(&env->variables, "CONVOY_PASSWORD=%s", address->password);
    /* git moves all later requests to where the first was sent on, and its curl handle keeps a
     * login that it has used once. */
    add_setting(env, "http.followRedirects", "false");
}

static void add_trust(Environment *env, const FetchJob *job)
{
    const char *roots = job->roots ? ROOTS_FILE : getenv("SSL_CERT_FILE");
    if (!str_empty(roots))
        strlist_addf(&env->variables, "GIT_SSL_CAINFO=%s", roots);
    if (job->remote->insecure && !job->address.foreign)
        add_setting(env, "http.sslVerify", "false");
    add_setting(env, "gpg.ssh.allowedSignersFile", SIGNERS_FILE);
    add_setting(env, "gpg.minTrustLevel", "fully");
    add_setting(env, "gpg.openpgp.program", "false");
    add_setting(env, "gpg.x509.program", "false");
}

static StrList build_environment(const FetchJob *job, const char *repository)
{
    static const char *const fixed[] = {
        "GIT_CONFIG_NOSYSTEM=1",
        "GIT_CONFIG_GLOBAL=/dev/null",
        "GIT_TERMINAL_PROMPT=0",
        "GIT_HTTP_LOW_SPEED_LIMIT=1",
        "GIT_HTTP_LOW_SPEED_TIME=60",
        ("GIT_SSH_COMMAND=ssh -F /dev/null -o BatchMode=yes -o PreferredAuthentications=publickey"
         " -o IdentityFile=" KEY_FILE " -o IdentitiesOnly=yes -o IdentityAgent=none"
         " -o UserKnownHostsFile=" HOSTS_FILE " -o GlobalKnownHostsFile=/dev/null"
         " -o StrictHostKeyChecking=yes -o UpdateHostKeys=no"
         " -o ConnectTimeout=30 -o ServerAliveInterval=20"),
    };
    Environment env = {0};
    for (size_t i = 0; i < COUNT(fixed); i++)
        strlist_add(&env.variables, fixed[i]);
    strlist_addf(&env.variables, "GIT_ALLOW_PROTOCOL=%s",
                 str_starts(job->address.url, "file://") ? "file"
                 : address_is_ssh(&job->address)         ? "ssh"
                                                         : "http:https:git");
    strlist_addf(&env.variables, "HOME=%s", job->scratch);
    strlist_addf(&env.variables, "GIT_DIR=%s", repository ?: "/dev/null/none");
    add_setting(&env, "maintenance.auto", "false");
    add_setting(&env, "core.fsync", "none"); /* no repository outlasts this process */
    add_setting(&env, "fetch.unpackLimit", "1");
    add_trust(&env, job);
    if (job->address.username)
        add_login(&env, &job->address);
    strlist_addf(&env.variables, "GIT_CONFIG_COUNT=%zu", env.settings);
    return env.variables;
}

/* Asking such a server for more history would only add to its load, and to our wait. */
static bool got_no_answer(const char *complaint)
{
    static const char *const signs[] = {"unable to connect",
                                        "unable to access",
                                        "Authentication failed",
                                        "prompts disabled",
                                        "Could not read from remote",
                                        "Operation too slow",
                                        "RPC failed; HTTP 429",
                                        "RPC failed; HTTP 502",
                                        "RPC failed; HTTP 503",
                                        "RPC failed; HTTP 504",
                                        "rate limited by",
                                        "' not found"};
    for (size_t i = 0; i < COUNT(signs); i++)
        if (str_contains(complaint, signs[i]))
            return true;
    return false;
}

bool git_run(const FetchJob *job, const char *repository, const char *const *argv, Millis timeout,
             Buf *out, bool *refused, Err *err)
{
    AUTO_STRLIST StrList env = build_environment(job, repository);
    Command command = {.argv = argv,
                       .env = (const char *const *)env.items,
                       .dir = job->scratch,
                       .timeout = timeout,
                       .limit = 64 * MIB,
                       .party = str_or(job->address.origin, job->address.url)};
    int exit_code;
    bool ok = program_run(PROGRAM_FETCHES, &command, out, &exit_code, err);
    if (refused)
        *refused = exit_code > 0 && !got_no_answer(err->text);
    if (exit_code > 0 && job->address.username && str_contains(err->text, "returned error: 30"))
        err_wrap(err, "a login does not follow a redirect; give the final URL, which may only "
                      "lack \".git\"");
    return ok;
}
