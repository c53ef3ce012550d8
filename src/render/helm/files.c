#include "render/helm/files.h"

#include "io/file.h"
#include "manifest/yaml/yaml.h"

#include <ctype.h>
#include <fnmatch.h>

typedef struct {
    StrList ignored;
    Buf other_rules; /* the lines of .helmignore that are left to helm */
    size_t *bytes;
    Digest *digest;       /* to fold the files into, or else */
    const char *copy_dir; /* to write them to */
} Visit;

/* Only rules that are sure to mean the same here as in helm: a file that we ignore and helm reads
 * would escape both the digest and the bounds. Leaving a rule out never does that. */
static bool is_plain_rule(const char *line)
{
    for (const char *c = line; *c; c++)
        if (!isgraph((unsigned char)*c) || strchr("![\\?", *c))
            return false;
    return *line && *line != '#';
}

static bool read_ignore_rules(const Node *chart, Visit *visit, Err *err)
{
    AUTO_NODE Node file = {0};
    AUTO_BUF Buf text = {0};
    if (!node_find_from(chart, ".helmignore", &file, err) || !node_read(&file, MIB, &text, err))
        return file.missing;
    if (strlen(buf_text(&text)) != text.len)
        return err_input(err, "%s: holds a NUL byte", file.shown);
    AUTO_FREE char *lines = buf_take(&text);
    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));) {
        if (is_plain_rule(str_trim(line)))
            strlist_add(&visit->ignored, line);
        else
            buf_addf(&visit->other_rules, "%s\n", line);
    }
    return true;
}

static bool rule_matches(const char *rule, const char *path, bool is_dir)
{
    bool dirs_only = str_ends(rule, "/");
    if (dirs_only && !is_dir)
        return false;
    AUTO_FREE char *pattern = xstrndup(rule, strlen(rule) - dirs_only);
    const char *subject = strchr(pattern, '/') ? path : basename(path);
    return fnmatch(pattern + (pattern[0] == '/'), subject, FNM_PATHNAME) == 0;
}

static bool wants_entry(void *context, const char *path, bool is_dir)
{
    const Visit *visit = context;
    for (size_t i = 0; i < visit->ignored.count; i++)
        if (rule_matches(visit->ignored.items[i], path, is_dir))
            return false;
    /* A chart at the top of a working copy does not change with each git command. */
    return !str_eq(path, ".git");
}

static bool copy_file(const Visit *visit, const char *path, const Buf *content, Err *err)
{
    AUTO_FREE char *copy = path_join(visit->copy_dir, path);
    AUTO_FREE char *parent = path_dir(copy);
    return dir_make(parent, err) && file_write(copy, buf_text(content), content->len, err);
}

static bool visit_file(void *context, const char *path, const Node *file, Err *err)
{
    Visit *visit = context;
    AUTO_BUF Buf content = {0};
    if (!node_read(file, CHART_MAX_BYTES, &content, err))
        return false;
    *visit->bytes += content.len;
    if (*visit->bytes > CHART_MAX_BYTES)
        return err_input(err, "%s: the chart is larger than %zu MiB", file->shown,
                         CHART_MAX_BYTES / MIB);
    if (!visit->digest)
        return copy_file(visit, path, &content, err);
    digest_add_text(visit->digest, path);
    digest_add(visit->digest, buf_text(&content), content.len);
    return true;
}

static bool visit_folder(const Node *chart, bool packaged, Visit *visit, Err *err)
{
    AUTO_NODE Node definition = {0};
    Walker walker = {wants_entry, visit_file, visit};
    bool ok = node_find_from(chart, "Chart.yaml", &definition, err) &&
              (packaged || read_ignore_rules(chart, visit, err)) && tree_walk(chart, &walker, err);
    /* The rules that were applied here must not reach into subcharts that are unpacked later. */
    if (ok && visit->copy_dir && visit->ignored.count + visit->other_rules.len > 0)
        ok = copy_file(visit, ".helmignore", &visit->other_rules, err);
    strlist_free(&visit->ignored);
    buf_free(&visit->other_rules);
    return ok;
}

bool chart_digest_files(const Node *chart, bool packaged, Digest *digest, Err *err)
{
    size_t bytes = 0;
    Visit visit = {.digest = digest, .bytes = &bytes};
    return chart->is_dir ? visit_folder(chart, packaged, &visit, err)
                         : visit_file(&visit, "", chart, err);
}

bool chart_copy_files(const Node *chart, bool packaged, const char *dir, size_t *bytes, Err *err)
{
    return visit_folder(chart, packaged, &(Visit){.copy_dir = dir, .bytes = bytes}, err);
}

json_t *chart_read_yaml(const Node *chart, const char *name, Err *err)
{
    AUTO_NODE Node file = {0};
    AUTO_BUF Buf text = {0};
    if (!node_find_from(chart, name, &file, err))
        return file.missing ? json_null() : NULL;
    return node_read(&file, MIB, &text, err)
               ? yaml_read_one_as_helm(file.shown, buf_text(&text), text.len, err)
               : NULL;
}
