#include "render/rancher/files.h"

#include "io/file.h"
#include "render/rancher/settings.h"

#include <fnmatch.h>

#define RULES_MAX_BYTES (64 * KIB)

/* Fleet compares only the last name of a path. So "a/b" matches nothing, and "a/" with a star
 * matches each folder that is named a. */
bool fleet_ignores(const char *rules, const char *name, bool is_dir)
{
    AUTO_FREE char *lines = xstrdup(rules);
    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));) {
        size_t len = strlen(line);
        while (len && strchr(" \t\r", line[len - 1]) && (len < 2 || line[len - 2] != '\\'))
            line[--len] = '\0';
        if (!len || line[0] == '#')
            continue;
        if (len > 2 && str_ends(line, "/*")
                ? is_dir && strlen(name) == len - 2 && str_starts(line, name)
                : fnmatch(line, name, 0) == 0)
            return true;
    }
    return false;
}

typedef struct {
    const Node *folder;
    json_t *rules;    /* the text of each folder's .fleetignore, by its path */
    json_t *settings; /* their paths, as keys */
    StrList *out;
    bool failed;
    Err failure;
} Search;

static void read_rules(Search *search, const char *folder)
{
    AUTO_FREE char *path = path_join(folder, ".fleetignore");
    AUTO_NODE Node file = {0};
    AUTO_BUF Buf text = {0};
    Err err;
    if (node_find_from(search->folder, path, &file, &err) &&
        node_read(&file, RULES_MAX_BYTES, &text, &err)) {
        json_object_set_new_nocheck(search->rules, folder, json_string_nocheck(buf_text(&text)));
    } else if (!file.missing) {
        search->failed = true;
        search->failure = err;
    }
}

static bool is_ignored(const Search *search, const char *path, bool is_dir)
{
    for (const char *end = path; end; end = strchr(end + 1, '/')) {
        const json_t *rules = json_object_getn(search->rules, path, (size_t)(end - path));
        if (rules && fleet_ignores(json_string_value(rules), basename(path), is_dir))
            return true;
    }
    return false;
}

static bool wants(void *context, const char *path, bool is_dir)
{
    Search *search = context;
    if (basename(path)[0] == '.' || is_ignored(search, path, is_dir))
        return false;
    if (is_dir)
        read_rules(search, path);
    return is_dir || !json_object_get(search->settings, path);
}

static bool visit(void *context, const char *path, const Node *file UNUSED, Err *err UNUSED)
{
    strlist_add(((Search *)context)->out, path);
    return true;
}

/* Fleet also drops the file of that name at the top, even a chart's own values.yaml. */
static void note_values_files(json_t *settings, const json_t *fields)
{
    size_t i;
    const json_t *file;
    json_array_foreach (json_at(fields, "helm.valuesFiles"), i, file) {
        json_object_set_new(settings, json_string_value(file), json_true());
        json_object_set_new(settings, basename(json_string_value(file)), json_true());
    }
}

bool fleet_files_list(const Node *folder, const char *file, const json_t *fields, StrList *out,
                      Err *err)
{
    AUTO_JSON json_t *rules = json_object();
    AUTO_JSON json_t *settings = json_pack("{sbsb}", "fleet.yaml", 1, str_or(file, ""), 1);
    AUTO_JSON json_t *customizations = fleet_customizations(fields);
    note_values_files(settings, fields);
    for (size_t i = 0; i < json_array_size(customizations); i++)
        note_values_files(settings, json_array_get(customizations, i));
    Search search = {.folder = folder, .rules = rules, .settings = settings, .out = out};
    read_rules(&search, "");
    if (!tree_walk(folder, &(Walker){wants, visit, &search}, err))
        return false;
    if (search.failed)
        *err = search.failure;
    return !search.failed;
}
