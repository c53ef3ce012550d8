#include "kube/credentials.h"

#include "base/codec.h"
#include "io/file.h"
#include "io/loop.h"
#include "kube/config_fields.h"
#include "kube/credentials_exec.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <sys/stat.h>

/* A plugin's answer is renewed this early, so that it does not expire on its way. */
#define EXPIRY_MARGIN (10 * SECOND)

/* What changes when a file is written or replaced. */
typedef struct {
    int64_t device, inode, size, changed_seconds, changed_nanos;
} FileStamp;

struct Credentials {
    const KubeConfig *config;
    char *authorization, *cert_pem, *key_pem;
    unsigned serial;
    FileStamp token_stamp, cert_stamp, key_stamp;

    Mutex plugin_turn;
    Millis renew_at;      /* by the wall clock; 0 before the first answer and after a refusal */
    unsigned plugin_runs; /* that ended by themselves */
    bool plugin_failed;
    Err plugin_error;
};

static void replace(Credentials *credentials, char **slot, const char *text)
{
    if (str_eq(*slot, text))
        return;
    str_assign(slot, str_or(text, NULL));
    credentials->serial++;
}

static void set_token(Credentials *credentials, const char *token)
{
    AUTO_FREE char *line = str_empty(token) ? NULL : xasprintf("Authorization: Bearer %s", token);
    replace(credentials, &credentials->authorization, line);
}

static void set_password(Credentials *credentials, const char *username, const char *password)
{
    AUTO_FREE char *pair = xasprintf("%s:%s", username, str_or(password, ""));
    AUTO_BUF Buf line = {0};
    buf_adds(&line, "Authorization: Basic ");
    base64_encode(pair, strlen(pair), &line);
    replace(credentials, &credentials->authorization, buf_text(&line));
}

static void set_certificate(Credentials *credentials, const char *cert_pem, const char *key_pem)
{
    replace(credentials, &credentials->cert_pem, cert_pem);
    replace(credentials, &credentials->key_pem, key_pem);
}

static bool key_fits_certificate(const char *cert_pem, const char *key_pem)
{
    BIO *cert_text = BIO_new_mem_buf(cert_pem, -1), *key_text = BIO_new_mem_buf(key_pem, -1);
    /* Without a passphrase, OpenSSL would ask for one on the terminal. */
    char passphrase[] = "";
    X509 *certificate = PEM_read_bio_X509(cert_text, NULL, NULL, passphrase);
    EVP_PKEY *key = PEM_read_bio_PrivateKey(key_text, NULL, NULL, passphrase);
    bool fits = certificate && key && X509_check_private_key(certificate, key) == 1;
    EVP_PKEY_free(key);
    X509_free(certificate);
    BIO_free(key_text);
    BIO_free(cert_text);
    ERR_clear_error();
    return fits;
}

/* Updates *stamp. */
static bool file_changed(const char *path, FileStamp *stamp)
{
    struct stat info;
    if (!path || stat(path, &info) != 0)
        return false;
    FileStamp now = {(int64_t)info.st_dev, (int64_t)info.st_ino, info.st_size, info.st_ctim.tv_sec,
                     info.st_ctim.tv_nsec};
    bool changed = memcmp(&now, stamp, sizeof now) != 0;
    *stamp = now;
    return changed;
}

static bool read_token_file(Credentials *credentials, Err *err)
{
    const char *path = credentials->config->token_file;
    AUTO_BUF Buf text = {0};
    if (!file_read(path, CREDENTIAL_MAX_BYTES, &text, err))
        return err_wrap(err, "token file");
    const char *token = text.len > 0 ? str_trim(text.data) : "";
    if (!*token || !fits_in_header(token))
        return err_input(err, "token file %s must hold one line of text", path);
    set_token(credentials, token);
    return true;
}

static bool refresh_token(Credentials *credentials, Err *err)
{
    const char *path = credentials->config->token_file;
    if (!path || (!file_changed(path, &credentials->token_stamp) && credentials->authorization))
        return true;
    if (read_token_file(credentials, err))
        return true;
    credentials->token_stamp = (FileStamp){0};
    return credentials->authorization != NULL;
}

static bool read_pem_file(const char *path, const char *fallback, Buf *out, Err *err)
{
    if (path)
        return file_read(path, CREDENTIAL_MAX_BYTES, out, err);
    buf_adds(out, str_or(fallback, ""));
    return true;
}

static bool read_certificate_files(Credentials *credentials, Err *err)
{
    const KubeConfig *config = credentials->config;
    AUTO_BUF Buf certificate = {0};
    AUTO_BUF Buf key = {0};
    if (!read_pem_file(config->cert_file, config->cert_pem, &certificate, err) ||
        !read_pem_file(config->key_file, config->key_pem, &key, err))
        return err_wrap(err, "client certificate");
    /* The two files are not replaced at the same instant. */
    if (!key_fits_certificate(buf_text(&certificate), buf_text(&key)))
        return err_input(err, "the client certificate and key are damaged, or are not a pair");
    set_certificate(credentials, buf_text(&certificate), buf_text(&key));
    return true;
}

static bool refresh_certificate(Credentials *credentials, Err *err)
{
    const KubeConfig *config = credentials->config;
    if (!config->cert_file && !config->key_file)
        return true;
    bool new_certificate = file_changed(config->cert_file, &credentials->cert_stamp);
    bool new_key = file_changed(config->key_file, &credentials->key_stamp);
    if (!new_certificate && !new_key && credentials->cert_pem)
        return true;
    if (read_certificate_files(credentials, err))
        return true;
    credentials->cert_stamp = credentials->key_stamp = (FileStamp){0};
    return credentials->cert_pem != NULL;
}

static bool ask_plugin(Credentials *credentials, Err *err)
{
    Millis expires = NEVER;
    AUTO_JSON json_t *status = credentials_exec(credentials->config, &expires, err);
    if (!status)
        return false;
    const char *cert_pem = json_text(status, "clientCertificateData");
    const char *key_pem = json_text(status, "clientKeyData");
    if (*cert_pem && !key_fits_certificate(cert_pem, key_pem))
        return err_set(err, "credential plugin %s: its certificate and key are not a pair",
                       json_text(credentials->config->exec, "command"));
    set_token(credentials, json_str(status, "token"));
    set_certificate(credentials, cert_pem, key_pem);
    /* A plugin with a cache of its own repeats its answer until that has really expired. */
    bool far_off = expires - clock_local() > 2 * EXPIRY_MARGIN;
    credentials->renew_at = far_off ? expires - EXPIRY_MARGIN : expires;
    return true;
}

static bool refresh_from_plugin(Credentials *credentials, Err *err)
{
    if (clock_local() < credentials->renew_at)
        return true;
    unsigned runs_before = credentials->plugin_runs;
    if (!mutex_lock(&credentials->plugin_turn, err))
        return false;
    /* Those who waited share the outcome, unless the one who ran it was cancelled. */
    if (credentials->plugin_runs == runs_before) {
        credentials->plugin_failed = !ask_plugin(credentials, &credentials->plugin_error);
        if (!credentials->plugin_failed || credentials->plugin_error.kind != ERR_CANCELLED)
            credentials->plugin_runs++;
    }
    mutex_unlock(&credentials->plugin_turn);
    if (credentials->plugin_failed)
        *err = credentials->plugin_error;
    return !credentials->plugin_failed;
}

static bool refresh_from_files(Credentials *credentials, Err *err)
{
    return refresh_token(credentials, err) && refresh_certificate(credentials, err);
}

Credentials *credentials_new(const KubeConfig *config)
{
    Credentials *credentials = NEW(Credentials);
    credentials->config = config;
    credentials->serial = 1;
    if (config->username)
        set_password(credentials, config->username, config->password);
    else
        set_token(credentials, config->token);
    set_certificate(credentials, config->cert_pem, config->key_pem);
    return credentials;
}

void credentials_free(Credentials *credentials)
{
    if (!credentials)
        return;
    free(credentials->authorization);
    free(credentials->cert_pem);
    free(credentials->key_pem);
    free(credentials);
}

bool credentials_get(Credentials *credentials, Identity *out, Err *err)
{
    bool ok = credentials->config->exec ? refresh_from_plugin(credentials, err)
                                        : refresh_from_files(credentials, err);
    *out = (Identity){credentials->authorization, credentials->cert_pem, credentials->key_pem,
                      credentials->serial};
    return ok;
}

bool credentials_refused(Credentials *credentials, unsigned serial)
{
    if (serial != credentials->serial)
        return true;
    if (credentials->config->exec) {
        credentials->renew_at = 0;
        return true;
    }
    /* Two writes within one tick of the file system's clock can leave the same stamp. */
    credentials->token_stamp = credentials->cert_stamp = credentials->key_stamp = (FileStamp){0};
    Err ignored;
    refresh_from_files(credentials, &ignored);
    return serial != credentials->serial;
}
