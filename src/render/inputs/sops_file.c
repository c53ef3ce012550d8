#include "render/inputs/sops_file.h"

#include "base/bom.h"
#include "base/str.h"
#include "manifest/yaml/yaml.h"

#include <strings.h>

SopsFormat sops_format_of(const char *name, SopsFormat fallback)
{
    if (str_ends(name, ".yaml") || str_ends(name, ".yml"))
        return SOPS_YAML;
    if (str_ends(name, ".json") || str_ends(name, ".dockerconfigjson"))
        return SOPS_JSON;
    return str_ends(name, ".env") ? SOPS_DOTENV : str_ends(name, ".ini") ? SOPS_INI : fallback;
}

static const char *without_bom(const Buf *text)
{
    return buf_text(text) + bom_length(buf_text(text), text->len);
}

static bool has_line(const char *text, const char *start)
{
    AUTO_FREE char *later = xasprintf("\n%s", start);
    return str_starts(text, start) || strstr(text, later);
}

SopsFormat sops_format_found(const Buf *file)
{
    const char *text = without_bom(file);
    if (text[strspn(text, " \t\r\n")] == '{')
        return SOPS_JSON;
    return has_line(text, "sops_mac=") ? SOPS_DOTENV
           : has_line(text, "[sops]")  ? SOPS_INI
                                       : SOPS_YAML;
}

static json_t *local_keys(const json_t *group)
{
    return json_pack("{sO*sO*}", "age", json_at(group, "age"), "pgp", json_at(group, "pgp"));
}

/* Keys stand in lists. All else is settings. */
static json_t *local_metadata(json_t *metadata)
{
    json_t *kept = local_keys(metadata), *value;
    const char *key;
    size_t i;
    json_object_foreach (metadata, key, value)
        if (!json_is_array(value) && !json_is_object(value) && !strstr(key, "__"))
            json_object_set(kept, key, value);
    AUTO_JSON json_t *groups = json_array();
    json_array_foreach (json_at(metadata, "key_groups"), i, value)
        json_array_append_new(groups, local_keys(value));
    if (json_array_size(groups))
        json_object_set(kept, "key_groups", groups);
    return kept;
}

static bool filter_json(const char *text, Buf *out, Err *err)
{
    AUTO_JSON json_t *file = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
    if (!json_is_object(file))
        return err_input(err, "it is not the JSON that sops wrote");
    json_t *kept = local_metadata(json_at(file, "sops")), *value;
    const char *key;
    void *next;
    json_object_foreach_safe (file, next, key, value)
        if (strcasecmp(key, "sops") == 0)
            json_object_del(file, key);
    json_object_set_new(file, "sops", kept);
    /* In the file's order, which the plain text keeps. */
    AUTO_FREE char *written = json_dumps(file, 0);
    buf_adds(out, written);
    return true;
}

static const char *next_line(const char *line)
{
    const char *end = strchrnul(line, '\n');
    return end + (*end == '\n');
}

/* The rest is copied as text, since comments and order are part of the plain file. */
static bool filter_yaml(const char *text, Buf *out, Err *err)
{
    bool found = false;
    for (const char *line = text, *end; *line; line = end) {
        end = next_line(line);
        if (!str_starts(line, "sops:")) {
            buf_add(out, line, (size_t)(end - line));
            continue;
        }
        while (*end && strchr(" \r\n", *end))
            end = next_line(end);
        AUTO_JSON json_t *block = yaml_read_one("sops", line, (size_t)(end - line), err);
        if (!block)
            return false;
        AUTO_JSON json_t *kept = local_metadata(json_at(block, "sops"));
        buf_adds(out, "sops: ");
        json_write(kept, out);
        buf_adds(out, "\n");
        found = true;
    }
    return found || err_input(err, "no line begins with \"sops:\", as sops writes it");
}

/* Flat formats spell a path as key_groups__list_0__map_kms__list_0__map_arn. */
static bool is_remote_key(const char *line)
{
    AUTO_FREE char *key = xstrndup(line, strcspn(line, "=\n"));
    const char *kind = key + strspn(key, " \t");
    if (str_starts(kind, "key_groups__list_") && strstr(kind, "__map_"))
        kind = strstr(kind, "__map_") + strlen("__map_");
    return strstr(key, "__list_") && !str_starts(kind, "age__list_") &&
           !str_starts(kind, "pgp__list_");
}

static void filter_lines(const char *text, SopsFormat format, Buf *out)
{
    bool in_section = false;
    for (const char *line = text; *line; line = next_line(line)) {
        if (format == SOPS_INI && *line == '[')
            in_section = str_starts(line, "[sops]");
        bool has_prefix = format == SOPS_DOTENV && str_starts(line, "sops_");
        if (!(in_section || has_prefix) ||
            !is_remote_key(line + (has_prefix ? strlen("sops_") : 0)))
            buf_add(out, line, (size_t)(next_line(line) - line));
    }
}

bool sops_keep_local_keys(const Buf *text, Buf *out, Err *err)
{
    SopsFormat format = sops_format_found(text);
    if (strlen(buf_text(text)) != text->len)
        return err_input(err, "it is not UTF-8, as sops writes it");
    if (format == SOPS_JSON)
        return filter_json(without_bom(text), out, err);
    if (format == SOPS_YAML)
        return filter_yaml(without_bom(text), out, err);
    filter_lines(without_bom(text), format, out);
    return true;
}
