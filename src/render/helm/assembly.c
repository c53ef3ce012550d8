#include "render/helm/assembly.h"

#include "io/file.h"
#include "render/helm/files.h"
#include "source/files/unpack.h"

#include <unistd.h>

enum { MAX_NESTING = 16 };

/* The paths of what helm takes for subcharts of the chart in dir. */
static bool list_subcharts(const char *dir, StrList *paths, Err *err)
{
    AUTO_FREE char *charts = path_join(dir, "charts");
    AUTO_STRLIST StrList names = {0};
    if (file_is_dir(charts) && !dir_list(charts, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (!strchr("._", names.items[i][0]))
            strlist_addf(paths, "%s/%s", charts, names.items[i]);
    return true;
}

static bool unpack_from(const char *file, const char *dir, Unpacked *total, Err *err)
{
    AUTO_BUF Buf archive = {0};
    return entry_read(file, CHART_MAX_BYTES, &archive, err) && dir_make(dir, err) &&
           unpack_chart(buf_text(&archive), archive.len, dir, total, err);
}

static bool unpack_subcharts(const char *dir, int depth, Unpacked *total, Err *err)
{
    if (depth > MAX_NESTING)
        return err_input(err, "subcharts are nested more than %d deep", MAX_NESTING);
    AUTO_STRLIST StrList paths = {0};
    if (!list_subcharts(dir, &paths, err))
        return false;
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        bool is_packed = str_ends(path, ".tgz") && !file_is_dir(path);
        AUTO_FREE char *folder = xasprintf("%s%s", path, is_packed ? "-unpacked" : "");
        if (is_packed && (!unpack_from(path, folder, total, err) || unlink(path) != 0))
            return err_wrap(err, "charts/%s", basename(path));
        if (!unpack_subcharts(folder, depth + 1, total, err))
            return false;
    }
    return true;
}

/* Leaves the dependencies, as aliases may ask for two versions of one chart. */
static bool remove_vendored(const char *dir, const Dependency *dependency, Err *err)
{
    AUTO_FREE char *parent = path_join(dir, dependency->parent);
    AUTO_STRLIST StrList paths = {0};
    if (!list_subcharts(parent, &paths, err))
        return false;
    for (size_t i = 0; i < paths.count; i++) {
        char *path = paths.items[i];
        if (!file_is_dir(path) || str_starts(basename(path), RESOLVED_PREFIX))
            continue;
        Node subchart = {.real = path, .shown = basename(path), .is_dir = true};
        AUTO_JSON json_t *definition = chart_read_yaml(&subchart, "Chart.yaml", err);
        if (!definition)
            return false;
        if (str_eq(json_str(definition, "name"), dependency->name))
            dir_remove(path);
    }
    return true;
}

static bool add_chart(const Node *chart, bool packaged, const char *dir, Unpacked *total, Err *err)
{
    if (!(chart->is_dir ? chart_copy_files(chart, packaged, dir, &total->bytes, err)
                        : unpack_from(chart->real, dir, total, err)))
        return false;
    /* helm is given a folder, and would apply rules that it does not apply to an archive. */
    AUTO_FREE char *rules = path_join(dir, ".helmignore");
    if (packaged || !chart->is_dir)
        unlink(rules);
    return unpack_subcharts(dir, 0, total, err);
}

/* The copy has fewer rules, to spare its subcharts. But a template may read that file too. */
static bool restore_ignore_file(const Node *chart, const char *dir, Err *err)
{
    AUTO_NODE Node file = {0};
    AUTO_BUF Buf text = {0};
    AUTO_FREE char *copy = path_join(dir, ".helmignore");
    return !file_exists(copy) || dir_holds(dir, "charts") ||
           (node_find_from(chart, ".helmignore", &file, err) && node_read(&file, MIB, &text, err) &&
            file_write(copy, buf_text(&text), text.len, err));
}

bool chart_assemble(const Node *chart, bool packaged, const Dependencies *dependencies,
                    const char *dir, Err *err)
{
    Unpacked total = {0};
    if (!add_chart(chart, packaged, dir, &total, err))
        return false;
    for (size_t i = 0; dependencies && i < dependencies->count; i++) {
        const Dependency *dependency = &dependencies->items[i];
        AUTO_FREE char *folder = path_join(dir, dependency->folder);
        dir_remove(folder);
        if (!remove_vendored(dir, dependency, err) ||
            !add_chart(&dependency->files, checkout_is_packaged_chart(dependency->checkout), folder,
                       &total, err))
            return err_wrap(err, "dependency %s", dependency->name);
    }
    return restore_ignore_file(chart, dir, err);
}

static bool check_schemas(const char *dir, bool drop, Err *err)
{
    AUTO_FREE char *file = path_join(dir, "values.schema.json");
    AUTO_BUF Buf schema = {0};
    if (file_exists(file) &&
        (!file_read(file, CHART_MAX_BYTES, &schema, err) ||
         !chart_schema_check(buf_text(&schema), schema.len, err)) &&
        !(drop && remove(file) == 0))
        return err_wrap(err, "%s", file);
    AUTO_STRLIST StrList subcharts = {0};
    bool ok = list_subcharts(dir, &subcharts, err);
    for (size_t i = 0; ok && i < subcharts.count; i++)
        ok = check_schemas(subcharts.items[i], drop, err);
    return ok;
}

bool chart_drop_remote_schemas(const Node *assembled, Err *err)
{
    return check_schemas(assembled->real, true, err);
}

bool chart_check_schemas(const Node *assembled, Err *err)
{
    return check_schemas(assembled->real, false, err) ||
           err_input(err, "%s; mend the schema, or set skipRemoteSchemas or skipSchemaValidation",
                     err->text);
}
