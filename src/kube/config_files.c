#include "kube/config_files.h"

#include "io/file.h"
#include "manifest/yaml/yaml.h"

#include <errno.h>
#include <unistd.h>

#define KUBECONFIG_MAX_BYTES (64 * MIB)

typedef enum { TEXT, PATH, COMMAND, BOOLEAN, LIST, TEXT_LIST, MAPPING } FieldType;

static const struct {
    const char *stanza, *path;
    FieldType type;
} fields[] = {
    {"context", "cluster", TEXT},
    {"context", "user", TEXT},
    {"context", "namespace", TEXT},
    {"cluster", "server", TEXT},
    {"cluster", "tls-server-name", TEXT},
    {"cluster", "proxy-url", TEXT},
    {"cluster", "certificate-authority", PATH},
    {"cluster", "certificate-authority-data", TEXT},
    {"cluster", "insecure-skip-tls-verify", BOOLEAN},
    {"cluster", "disable-compression", BOOLEAN},
    {"user", "client-certificate", PATH},
    {"user", "client-certificate-data", TEXT},
    {"user", "client-key", PATH},
    {"user", "client-key-data", TEXT},
    {"user", "token", TEXT},
    {"user", "tokenFile", PATH},
    {"user", "username", TEXT},
    {"user", "password", TEXT},
    {"user", "as", TEXT},
    {"user", "as-uid", TEXT},
    {"user", "as-groups", TEXT_LIST},
    {"user", "as-user-extra", MAPPING},
    {"user", "auth-provider", MAPPING},
    {"user", "exec", MAPPING},
    {"user", "exec.command", COMMAND},
    {"user", "exec.args", TEXT_LIST},
    {"user", "exec.env", LIST},
    {"user", "exec.apiVersion", TEXT},
    {"user", "exec.installHint", TEXT},
    {"user", "exec.interactiveMode", TEXT},
    {"user", "exec.provideClusterInfo", BOOLEAN},
};

static const char *const stanzas[] = {"cluster", "user", "context"};

static bool is_absent(const json_t *value)
{
    return !value || json_is_null(value);
}

static bool is_text_list(const json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!json_is_string(json_array_get(value, i)))
            return false;
    return json_is_array(value);
}

/* What the value should have been, or NULL if it is that. */
static const char *type_mismatch(const json_t *value, FieldType type)
{
    switch (type) {
    case BOOLEAN:
        return json_is_boolean(value) ? NULL : "true or false";
    case LIST:
        return json_is_array(value) ? NULL : "a list";
    case TEXT_LIST:
        return is_text_list(value) ? NULL : "a list of strings";
    case MAPPING:
        return json_is_object(value) ? NULL : "a mapping";
    default:
        return json_is_string(value) ? NULL : "a string";
    }
}

static bool prepare_entry(const char *stanza, json_t *entry, const char *dir, Err *err)
{
    for (size_t i = 0; i < COUNT(fields); i++) {
        json_t *value = json_at(entry, fields[i].path);
        if (!str_eq(fields[i].stanza, stanza) || is_absent(value))
            continue;
        const char *wanted = type_mismatch(value, fields[i].type);
        if (wanted)
            return err_input(err, "%s must be %s", fields[i].path, wanted);
        const char *text = json_string_value(value);
        /* A bare command is looked up in PATH. */
        if ((fields[i].type == PATH && !str_empty(text)) ||
            (fields[i].type == COMMAND && str_contains(text, "/"))) {
            AUTO_FREE char *absolute = path_join(dir, text);
            json_string_set_nocheck(value, absolute);
        }
    }
    return true;
}

static bool merge_stanzas(json_t *merged, const json_t *document, const char *stanza,
                          const char *path, const char *dir, Err *err)
{
    AUTO_FREE char *plural = xasprintf("%ss", stanza);
    const json_t *list = json_object_get(document, plural);
    if (!is_absent(list) && !json_is_array(list))
        return err_input(err, "%s: %s must be a list", path, plural);

    AUTO_JSON json_t *entries = json_object();
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i), *name_value = json_at(item, "name");
        if (!json_is_object(item) || !(is_absent(name_value) || json_is_string(name_value)))
            return err_input(err, "%s: %s[%zu] must have a name that is a string", path, plural, i);
        const char *name = json_text(item, "name");
        AUTO_FREE char *origin = xasprintf("%s: %s \"%s\"", path, stanza, name);
        json_t *body = json_object_get(item, stanza);
        if (!is_absent(body) && !json_is_object(body))
            return err_input(err, "%s must be a mapping", origin);
        if (json_object_get(entries, name))
            return err_input(err, "%s is defined twice", origin);
        json_t *entry = is_absent(body) ? json_object() : json_deep_copy(body);
        json_object_set_new(entries, name, entry);
        json_object_set_new(entry, "origin", json_string_nocheck(origin));
        if (!prepare_entry(stanza, entry, dir, err))
            return err_wrap(err, "%s", origin);
    }
    json_object_update_missing(json_ensure(merged, stanza), entries);
    return true;
}

static bool merge_text(json_t *merged, const char *path, const char *dir, const char *text,
                       size_t len, Err *err)
{
    AUTO_JSON json_t *document = yaml_read_one(path, text, len, err);
    if (!document)
        return false;
    if (json_is_null(document))
        return true;
    if (!json_is_object(document) ||
        !str_eq(str_or(json_str(document, "kind"), "Config"), "Config"))
        return err_input(err, "%s: not a kubeconfig", path);

    const json_t *current = json_object_get(document, "current-context");
    if (!is_absent(current) && !json_is_string(current))
        return err_input(err, "%s: current-context must be a string", path);
    if (!json_str(merged, "current-context"))
        json_set_text(merged, "current-context", json_string_value(current));

    for (size_t i = 0; i < COUNT(stanzas); i++)
        if (!merge_stanzas(merged, document, stanzas[i], path, dir, err))
            return false;
    return true;
}

static bool merge_file(json_t *merged, const char *path, Err *err)
{
    AUTO_BUF Buf text = {0};
    if (!file_read(path, KUBECONFIG_MAX_BYTES, &text, err))
        return err_wrap(err, "kubeconfig");
    AUTO_FREE char *here = getcwd(NULL, 0);
    AUTO_FREE char *absolute = path_join(str_or(here, "."), path);
    AUTO_FREE char *dir = path_dir(absolute);
    return merge_text(merged, path, dir, buf_text(&text), text.len, err);
}

static bool merge_file_if_present(json_t *merged, const char *path, Err *err)
{
    bool missing = access(path, F_OK) != 0 && errno == ENOENT;
    return missing || merge_file(merged, path, err);
}

static bool merge_default_files(json_t *merged, Err *err)
{
    AUTO_FREE char *list = xstrdup(getenv("KUBECONFIG"));
    if (str_empty(list)) {
        const char *home = getenv("HOME");
        AUTO_FREE char *path = str_empty(home) ? NULL : path_join(home, ".kube/config");
        return !path || merge_file_if_present(merged, path, err);
    }
    for (char *rest = list, *path; (path = strsep(&rest, ":"));)
        if (*path && !merge_file_if_present(merged, path, err))
            return false;
    return true;
}

json_t *kube_config_read_files(const char *explicit_path, Err *err)
{
    AUTO_JSON json_t *merged = json_object();
    bool ok = str_empty(explicit_path) ? merge_default_files(merged, err)
                                       : merge_file(merged, explicit_path, err);
    return ok ? TAKE(merged) : NULL;
}

json_t *kube_config_read_text(const char *where, const char *text, Err *err)
{
    AUTO_JSON json_t *merged = json_object();
    return merge_text(merged, where, "/", text, strlen(text), err) ? TAKE(merged) : NULL;
}

const char *kube_config_local_field(const char *stanza, const json_t *entry)
{
    for (size_t i = 0; i < COUNT(fields); i++)
        if (str_eq(fields[i].stanza, stanza) && fields[i].type == PATH &&
            !str_empty(json_str(entry, fields[i].path)))
            return fields[i].path;
    return str_eq(stanza, "user") && !is_absent(json_at(entry, "exec")) ? "exec" : NULL;
}
