#include "render/rancher/settings.h"

#include "base/dns.h"
#include "manifest/check/fleet_keys.h"
#include "manifest/unreadable.h"
#include "manifest/yaml/yaml.h"

#define SETTINGS_MAX_BYTES (4 * MIB)

/* A block's line is that of its first member, and null and booleans have none. 0 if not found. */
static int line_of_key(const Buf *text, const char *key, int first, int line_of_value)
{
    AUTO_FREE char *wanted = xasprintf("%s:", key);
    AUTO_FREE char *lines = xstrdup(buf_text(text));
    int number = 1, found = 0;
    for (char *rest = lines, *line; (line = strsep(&rest, "\n")); number++) {
        if (line_of_value ? number > line_of_value : found > 0)
            break;
        if (number >= first && str_starts(line + strspn(line, " -"), wanted))
            found = number;
    }
    return found ? found : line_of_value;
}

static bool blame(const char *name, int line, Err *err)
{
    return line ? err_wrap(err, "%s:%d", name, line) : err_wrap(err, "%s", name);
}

json_t *fleet_document_read(const char *name, const Buf *text, Err *err)
{
    AUTO_MAP Map lines = {0};
    AUTO_JSON json_t *document = yaml_read_with_lines(name, buf_text(text), text->len, &lines, err);
    const char *key;
    const json_t *value;
    if (!json_is_object(document) || fleet_keys_check(document, &key, &value, err))
        return TAKE(document);
    blame(name, line_of_key(text, key, 0, yaml_line_of(&lines, value)), err);
    return NULL;
}

bool fleet_settings_blame(const FleetSettings *settings, const char *field, Err *err)
{
    AUTO_FREE char *keys = xstrndup(field, strcspn(field, "["));
    int line = 0;
    for (char *rest = keys, *key; (key = strsep(&rest, "."));)
        line = line_of_key(&settings->text, key, line, 0) ?: line;
    return blame(settings->shown, line, err);
}

static bool check_namespaces(const FleetSettings *settings, const json_t *fields, Err *err)
{
    static const char *const keys[] = {"namespace", "defaultNamespace"};
    for (size_t i = 0; i < COUNT(keys); i++) {
        const char *name = json_text(fields, keys[i]);
        if (*name && !is_dns_label(name)) {
            err_input(err, "%s: not the name of a namespace", keys[i]);
            return fleet_settings_blame(settings, keys[i], err);
        }
    }
    return true;
}

static bool check_fields(const FleetSettings *settings, Err *err)
{
    static const char *const modes[] = {"", "FirstMatch", "AllMatches"};
    if (!STR_IN(json_text(settings->fields, "targetCustomizationMode"), modes)) {
        err_input(err, "targetCustomizationMode: must be FirstMatch or AllMatches");
        return fleet_settings_blame(settings, "targetCustomizationMode", err);
    }
    AUTO_JSON json_t *customizations = fleet_customizations(settings->fields);
    for (size_t i = 0; i < json_array_size(customizations); i++)
        if (!check_namespaces(settings, json_array_get(customizations, i), err))
            return false;
    return check_namespaces(settings, settings->fields, err);
}

bool fleet_settings_parse(const char *name, const Buf *text, FleetSettings *out, Err *err)
{
    *out = (FleetSettings){.shown = xstrdup(name)};
    buf_add(&out->text, buf_text(text), text->len);
    if (!unreadable_refuse(unreadable_file(buf_text(text), text->len), name, err))
        return false;
    AUTO_MAP Map lines = {0};
    AUTO_JSON json_t *document = yaml_read_with_lines(name, buf_text(text), text->len, &lines, err);
    if (!document)
        return false;
    if (!json_is_object(document) && !json_is_null(document))
        return err_input(err, "%s: not a mapping", name);
    const char *key = "";
    const json_t *value = NULL;
    out->fields =
        json_is_null(document) ? json_object() : fleet_keys_typed(document, &key, &value, err);
    return out->fields ? check_fields(out, err)
                       : blame(name, line_of_key(text, key, 0, yaml_line_of(&lines, value)), err);
}

bool fleet_settings_read(const Node *folder, const char *file, FleetSettings *out, Err *err)
{
    const char *const names[] = {str_or(file, "fleet.yaml"), "fleet.yml"};
    for (size_t i = 0; i < COUNT(names); i++) {
        AUTO_NODE Node node = {0};
        AUTO_BUF Buf text = {0};
        if (node_find_from(folder, names[i], &node, err))
            return node_read(&node, SETTINGS_MAX_BYTES, &text, err) &&
                   fleet_settings_parse(node.shown, &text, out, err);
        if (!node.missing || !str_empty(file))
            return false;
    }
    *out = (FleetSettings){.shown = xstrdup(folder->shown), .fields = json_object()};
    return true;
}

void fleet_settings_free(FleetSettings *settings)
{
    free(settings->shown);
    buf_free(&settings->text);
    json_decref(settings->fields);
    *settings = (FleetSettings){0};
}
