#include "render/inputs/sops.h"

#include "base/codec.h"
#include "base/str.h"
#include "io/file.h"
#include "source/files/program.h"

#define SOPS_MAX_BYTES (16 * MIB)
/* An environment variable can hold twice this. */
#define AGE_KEYS_MAX_BYTES (64 * KIB)
#define IN_MEMORY "/dev/shm"
#define NOWHERE "/proc/self/nowhere"
enum { EXIT_NO_KEY = 128 };

static bool add_age_keys(Buf *keys, const char *text, Err *err)
{
    AUTO_FREE char *lines = xstrdup(text);
    size_t before = keys->len;
    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));) {
        line = str_trim(line);
        if (str_starts(line, "AGE-SECRET-KEY-"))
            buf_addf(keys, "%s\n", line);
    }
    if (keys->len > AGE_KEYS_MAX_BYTES)
        return err_input(err, "more than %zu KiB of age keys", AGE_KEYS_MAX_BYTES / KIB);
    return keys->len > before || err_input(err, "no line begins with AGE-SECRET-KEY-");
}

/* Without its armour, sops reads a key by itself, and needs no gpg. */
static bool add_pgp_keys(Buf *ring, const char *text, Err *err)
{
    AUTO_FREE char *lines = xstrdup(text);
    AUTO_BUF Buf body = {0};
    size_t before = ring->len;
    bool inside = false;
    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));) {
        line = str_trim(line);
        if (str_starts(line, "-----")) {
            if (inside && !base64_decode(buf_text(&body), ring))
                return err_input(err, "its key is not base64");
            buf_resize(&body, 0);
            inside = str_eq(line, "-----BEGIN PGP PRIVATE KEY BLOCK-----");
        } else if (inside && !strchr(line, ':') && !(line[0] == '=' && strlen(line) == 5)) {
            buf_adds(&body, line); /* neither a header nor the checksum */
        }
    }
    return ring->len > before || err_input(err, "it holds no PGP PRIVATE KEY BLOCK");
}

bool sops_keys_add(SopsKeys *keys, json_t *entries, Err *err)
{
    const char *name;
    json_t *value;
    json_object_foreach (entries, name, value) {
        const char *text = json_string_value(value);
        if ((str_ends(name, ".agekey") && !add_age_keys(&keys->age, text, err)) ||
            (str_ends(name, ".asc") && !add_pgp_keys(&keys->pgp, text, err)))
            return err_wrap(err, "%s", name);
    }
    return keys->age.len || keys->pgp.len ||
           err_input(err, "has no key that ends in .agekey or .asc; convoy decrypts with age and "
                          "PGP, and not with a KMS or Vault");
}

void sops_keys_free(SopsKeys *keys)
{
    buf_free(&keys->age);
    buf_free(&keys->pgp);
}

static bool run(const Buf *text, SopsFormat format, const char *const *env, Buf *out, Err *err)
{
    static const char *const names[] = {[SOPS_BINARY] = "binary",
                                        [SOPS_DOTENV] = "dotenv",
                                        [SOPS_INI] = "ini",
                                        [SOPS_JSON] = "json",
                                        [SOPS_YAML] = "yaml"};
    /* The checksum also covers plain fields, which kustomize changes. Each encrypted value has a
     * seal of its own, which includes its path. */
    const char *argv[] = {"sops",          "--config=/dev/null", "decrypt",
                          "--ignore-mac",  "--input-type",       names[sops_format_found(text)],
                          "--output-type", names[format],        NULL};
    Command command = {.argv = argv,
                       .env = env,
                       .inherit_env = !env,
                       .input = text->data,
                       .input_len = text->len,
                       .limit = 4 * SOPS_MAX_BYTES,
                       .party = "sops"};
    int code;
    if (program_run(PROGRAM_RENDERS, &command, out, &code, err))
        return true;
    /* What sops says may quote a key, or a value. */
    if (code == EXIT_NO_KEY && env)
        return err_input(err, "none of the age and PGP keys in spec.content.decryption opens it");
    if (code > 0 && code != EXIT_NO_KEY)
        return err_input(err,
                         "sops cannot decrypt it (exit code %d): it is damaged, or a value "
                         "was added, moved or changed without sops",
                         code);
    return false;
}

static bool run_confined(const SopsKeys *keys, const char *pgp_home, const Buf *text,
                         SopsFormat format, Buf *out, Err *err)
{
    AUTO_FREE char *age = xasprintf("SOPS_AGE_KEY=%s", buf_text(&keys->age));
    AUTO_FREE char *pgp = xasprintf("GNUPGHOME=%s", pgp_home);
    /* The file names no server any more. The settings after PATH are a second wall. */
    const char *const env[] = {age,
                               pgp,
                               ("HOME=" NOWHERE),
                               ("PATH=" NOWHERE),
                               "SOPS_DISABLE_VERSION_CHECK=1",
                               "SOPS_HC_VAULT_ALLOWLIST=none",
                               "AWS_EC2_METADATA_DISABLED=true",
                               "AZURE_TOKEN_CREDENTIALS=EnvironmentCredential",
                               ("GOOGLE_APPLICATION_CREDENTIALS=" NOWHERE),
                               "GCE_METADATA_HOST=127.0.0.1:99999",
                               "HTTP_PROXY=http://127.0.0.1:99999",
                               "HTTPS_PROXY=http://127.0.0.1:99999",
                               "http_proxy=",
                               "https_proxy=",
                               "NO_PROXY=",
                               "no_proxy=",
                               NULL};
    return run(text, format, env, out, err);
}

bool sops_decrypt(const SopsKeys *keys, const Buf *text, SopsFormat format, Buf *out, Err *err)
{
    if (text->len > SOPS_MAX_BYTES)
        return err_input(err, "an encrypted file is limited to %zu MiB", SOPS_MAX_BYTES / MIB);
    if (!keys)
        return run(text, format, NULL, out, err);
    AUTO_BUF Buf local = {0};
    if (!sops_keep_local_keys(text, &local, err))
        return false;
    if (!keys->pgp.len)
        return run_confined(keys, NOWHERE, &local, format, out, err);
    AUTO_FREE char *home = dir_make_temp(IN_MEMORY, err);
    if (!home)
        return false;
    AUTO_FREE char *ring = path_join(home, "secring.gpg");
    bool ok = file_write(ring, keys->pgp.data, keys->pgp.len, err) &&
              run_confined(keys, home, &local, format, out, err);
    dir_remove(home);
    return ok;
}
