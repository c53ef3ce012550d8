#include "source/graph/signature.h"

#include "base/bom.h"
#include "base/digest.h"
#include "io/file.h"
#include "source/files/program.h"

#include <unistd.h>

SignedFiles signed_files_of(const char *name, const StreamFiles *files)
{
    const Buf *bytes = files->bytes;
    return (SignedFiles){name, files->present[STREAM_RELEASES] ? &bytes[STREAM_RELEASES] : NULL,
                         files->present[STREAM_UPDATES] ? &bytes[STREAM_UPDATES] : NULL,
                         files->present[STREAM_POLICY] ? &bytes[STREAM_POLICY] : NULL};
}

static void add_with_lf(Buf *out, const char *text, size_t len)
{
    for (const char *crlf; (crlf = memmem(text, len, "\r\n", 2));) {
        buf_add(out, text, (size_t)(crlf - text));
        len -= (size_t)(crlf + 1 - text);
        text = crlf + 1;
    }
    buf_add(out, text, len);
}

static void list_file(const char *name, const Buf *file, Buf *out)
{
    if (!file) {
        buf_addf(out, "%s absent\n", name);
        return;
    }
    AUTO_BUF Buf canonical = {0};
    const char *text = buf_text(file);
    /* In UTF-16 these two bytes are no line end, and one more would shift all that follows. */
    if (str_starts(text, "\xff\xfe") || str_starts(text, "\xfe\xff"))
        buf_add(&canonical, text, file->len);
    else
        add_with_lf(&canonical, text, file->len);
    char hex[65];
    sha256_hex(buf_text(&canonical), canonical.len, hex);
    buf_addf(out, "%s sha256:%s\n", name, hex);
}

void graph_signature_listing(const SignedFiles *files, Buf *out)
{
    buf_adds(out, GRAPH_SIGNATURE_NAMESPACE " 1\nstream ");
    buf_add_url_escaped(out, files->stream);
    buf_adds(out, "\n");
    list_file("policy.yaml", files->policy, out);
    list_file("releases.json", files->releases, out);
    list_file("updates.json", files->updates, out);
}

/* ssh-keygen takes all but the message as files. */
static void remove_scratch(char **dir)
{
    if (*dir)
        dir_remove(*dir);
    free(*dir);
}

/* ssh-keygen reads neither a byte order mark nor, in a signature, CRLF. */
static bool write_clean(const char *dir, const char *name, const char *text, Err *err)
{
    text += bom_length(text, strlen(text));
    AUTO_BUF Buf clean = {0};
    add_with_lf(&clean, text, strlen(text));
    AUTO_FREE char *path = path_join(dir, name);
    return file_write(path, clean.data, clean.len, err);
}

bool graph_signature_make(const SignedFiles *files, const char *key, Buf *out, Err *err)
{
    if (access(key, R_OK) != 0 || file_is_dir(key))
        return err_input(err, "%s: not a key file that can be read", key);
    AUTO_BUF Buf listing = {0};
    graph_signature_listing(files, &listing);
    CLEANUP(remove_scratch) char *dir = dir_make_temp(NULL, err);
    if (!dir || !write_clean(dir, "listing", listing.data, err))
        return false;
    AUTO_FREE char *message = path_join(dir, "listing"), *signature = path_join(dir, "listing.sig");
    /* The agent is found through the environment, and a passphrase is asked at the terminal. */
    Command sign = {.argv = (const char *[]){"ssh-keygen", "-q", "-Y", "sign", "-n",
                                             GRAPH_SIGNATURE_NAMESPACE, "-f", key, message, NULL},
                    .inherit_env = true,
                    .interactive = isatty(STDIN_FILENO)};
    if (!program_run(PROGRAM_RENDERS, &sign, NULL, NULL, err))
        return err_wrap(err, "cannot sign with %s", key);
    return file_read(signature, MIB, out, err);
}

typedef struct {
    char *dir;
    Buf listing;
} Check;

static void check_free(Check *check)
{
    remove_scratch(&check->dir);
    buf_free(&check->listing);
}

static bool check_prepare(Check *check, const SignedFiles *files, const Buf *signature, Err *err)
{
    if (!signature)
        return err_input(err, "not signed: there is no " GRAPH_SIGNATURE_FILE);
    if (!str_contains(buf_text(signature), "-----BEGIN SSH SIGNATURE-----"))
        return err_input(err, GRAPH_SIGNATURE_FILE " is not an SSH signature");
    graph_signature_listing(files, &check->listing);
    check->dir = dir_make_temp(NULL, err);
    return check->dir && write_clean(check->dir, "signature", buf_text(signature), err);
}

/* ERR_INPUT where ssh-keygen ran and said no. */
static bool ask(const Check *check, const char *const *argv, Buf *out, Err *err)
{
    Command command = {.argv = argv,
                       .dir = check->dir,
                       .input = check->listing.data,
                       .input_len = check->listing.len,
                       .timeout = 30 * SECOND,
                       .limit = MIB};
    return program_run(PROGRAM_RENDERS, &command, out, NULL, err);
}

static bool find_signer(const Check *check, char **signer, Err *err)
{
    AUTO_BUF Buf found = {0};
    const char *find[] = {"ssh-keygen", "-Y", "find-principals", "-f",
                          "signers",    "-s", "signature",       NULL};
    if (!ask(check, find, &found, err))
        return false;
    err_input(err, "no principal has this key");
    for (char *rest = found.data, *name; err->kind == ERR_INPUT && (name = strsep(&rest, "\n"));) {
        const char *verify[] = {"ssh-keygen", "-Y",      "verify", "-n", GRAPH_SIGNATURE_NAMESPACE,
                                "-f",         "signers", "-I",     name, "-s",
                                "signature",  NULL};
        if (str_empty(name) || !ask(check, verify, NULL, err))
            continue;
        str_make_printable(name);
        if (signer)
            *signer = xstrdup(name);
        return true;
    }
    return false;
}

static bool ask_for_any_key(const Check *check, Buf *said, Err *err)
{
    const char *argv[] = {
        "ssh-keygen", "-Y", "check-novalidate", "-n", GRAPH_SIGNATURE_NAMESPACE, "-s",
        "signature",  NULL};
    return ask(check, argv, said, err);
}

bool graph_signature_fits(const SignedFiles *files, const Buf *signature, Err *err)
{
    CLEANUP(check_free) Check check = {0};
    return check_prepare(&check, files, signature, err) && ask_for_any_key(&check, NULL, err);
}

/* ssh-keygen's own words do not tell a stranger's key from altered files. */
static bool explain_refusal(const Check *check, Err *err)
{
    Err refusal = *err;
    AUTO_BUF Buf said = {0};
    if (ask_for_any_key(check, &said, err)) {
        const char *fingerprint = str_or(strstr(buf_text(&said), "SHA256:"), "");
        return err_input(err, "signed with the key %.*s, which is not an allowed signer (%s)",
                         (int)strcspn(fingerprint, "\n"), fingerprint, refusal.text);
    }
    if (err->kind != ERR_INPUT)
        return false;
    return err_input(err, "the signature does not match: the files have changed since they were "
                          "signed, or it was made for something else");
}

bool graph_signature_verify(const SignedFiles *files, const Buf *signature,
                            const char *allowed_signers, char **signer, Err *err)
{
    CLEANUP(check_free) Check check = {0};
    if (!check_prepare(&check, files, signature, err) ||
        !write_clean(check.dir, "signers", str_or(allowed_signers, ""), err))
        return false;
    return find_signer(&check, signer, err) ||
           (err->kind == ERR_INPUT && explain_refusal(&check, err));
}
