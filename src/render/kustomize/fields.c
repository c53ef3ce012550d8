#include "render/kustomize/fields.h"

#include "base/str.h"

#include <strings.h>

typedef struct {
    const char *field, *inner; /* inner is NULL where the field itself has the paths */
    FieldKind kind;
} PathField;

static const PathField of_kustomization[] = {
    {"resources", NULL, NAMES_BASE},
    {"bases", NULL, NAMES_BASE},
    {"components", NULL, NAMES_BASE},
    {"generators", NULL, NAMES_PLUGIN},
    {"transformers", NULL, NAMES_PLUGIN},
    {"validators", NULL, NAMES_PLUGIN},
    {"crds", NULL, NAMES_FILE},
    {"configurations", NULL, NAMES_FILE},
    {"openapi", "path", NAMES_FILE},
    {"replacements", "path", NAMES_FILE},
    {"patches", "path", NAMES_PATCH},
    {"patchesJson6902", "path", NAMES_PATCH},
    {"patchesStrategicMerge", NULL, NAMES_PATCH},
    {"configMapGenerator", "files", NAMES_KEYED_FILE},
    {"configMapGenerator", "envs", NAMES_FILE},
    {"configMapGenerator", "env", NAMES_FILE},
    {"secretGenerator", "files", NAMES_SECRET_FILE},
    {"secretGenerator", "envs", NAMES_SECRET_ENV},
    {"secretGenerator", "env", NAMES_SECRET_ENV},
    {0},
};

static const PathField of_plugin[] = {
    {"path", NULL, NAMES_FILE},
    {"paths", NULL, NAMES_PATCH},
    {"targetFilePath", NULL, NAMES_FILE},
    {"replacements", "path", NAMES_FILE},
    {"files", NULL, NAMES_KEYED_FILE},
    {"envs", NULL, NAMES_FILE},
    {"env", NULL, NAMES_FILE},
    {0},
};

bool field_is_named(const char *key, const char *name)
{
    AUTO_BUF Buf folded = {0};
    for (const char *long_s; (long_s = strstr(key, "\xc5\xbf")); key = long_s + 2)
        buf_addf(&folded, "%.*ss", (int)(long_s - key), key);
    buf_adds(&folded, key);
    return strcasecmp(buf_text(&folded), str_or(name, "")) == 0;
}

typedef struct {
    const PathField *row;
    PathFieldFn *each;
    void *context;
} Visit;

static bool visit_entry(const Visit *visit, json_t *entry, Err *err)
{
    const char *text = json_string_value(entry);
    if (json_is_null(entry) && visit->row->kind < NAMES_BASE)
        return true;
    if (!text || strlen(text) != json_string_length(entry))
        return err_input(err, "%s: holds something that is not a path", visit->row->field);
    return visit->each(visit->context, visit->row->field, visit->row->kind, entry, err);
}

/* Takes a list or one value at each step, and leaves it to kustomize to refuse the wrong one. */
static bool visit_value(const Visit *visit, json_t *value, const char *inner, Err *err)
{
    bool is_list = json_is_array(value);
    size_t count = is_list ? json_array_size(value) : !json_is_null(value);
    for (size_t i = 0; i < count; i++) {
        json_t *item = is_list ? json_array_get(value, i) : value, *member;
        const char *key;
        if (!inner && !visit_entry(visit, item, err))
            return false;
        json_object_foreach (inner ? item : NULL, key, member)
            if (field_is_named(key, inner) && !visit_value(visit, member, NULL, err))
                return false;
    }
    return true;
}

static bool each_path(const PathField *rows, json_t *document, PathFieldFn *each, void *context,
                      Err *err)
{
    const char *key;
    json_t *value;
    json_object_foreach (document, key, value)
        for (const PathField *row = rows; row->field; row++)
            if (field_is_named(key, row->field) &&
                !visit_value(&(Visit){row, each, context}, value, row->inner, err))
                return false;
    return true;
}

bool kustomization_each_path(json_t *kustomization, PathFieldFn *each, void *context, Err *err)
{
    return each_path(of_kustomization, kustomization, each, context, err);
}

bool plugin_each_path(json_t *settings, PathFieldFn *each, void *context, Err *err)
{
    return each_path(of_plugin, settings, each, context, err);
}

bool path_is_download(const char *path)
{
    return strncasecmp(path, "http:", 5) == 0 || strncasecmp(path, "https:", 6) == 0;
}

bool path_looks_remote(const char *path)
{
    return path_is_download(path) || str_contains(path, "://") || str_starts(path, "git::") ||
           strncasecmp(path, "github.com", 10) == 0 || strcspn(path, "@") < strcspn(path, "/");
}

bool refuse_remote(const char *field, Err *err)
{
    return err_input(err, "%s: names something remote; copy it into the source", field);
}
