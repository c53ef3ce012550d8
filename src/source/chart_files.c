#include "source/chart_files.h"

#include "io/file.h"

#include <ctype.h>
#include <fnmatch.h>

typedef struct {
    StrList ignored;
    Digest *digest;
    size_t bytes;
} Hashing;

/* Only rules that are sure to mean the same here as in helm: a file that we ignore and helm reads
 * would escape both the digest and the bounds. Leaving a rule out never does that. */
static bool is_plain_rule(const char *line)
{
    for (const char *c = line; *c; c++)
        if (!isgraph((unsigned char)*c) || strchr("![\\?", *c))
            return false;
    return *line && *line != '#';
}

static bool read_ignore_rules(const Node *chart, StrList *rules, Err *err)
{
    AUTO_STRLIST StrList names = {0};
    if (!dir_list(chart->real, &names, err))
        return false;
    if (!strlist_has(&names, ".helmignore"))
        return true;
    AUTO_NODE Node file = {0};
    AUTO_BUF Buf text = {0};
    if (!node_find_from(chart, ".helmignore", &file, err) || !node_read(&file, MIB, &text, err))
        return false;
    if (strlen(buf_text(&text)) != text.len)
        return err_input(err, "%s: holds a NUL byte", file.shown);
    AUTO_FREE char *lines = buf_take(&text);
    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));)
        if (is_plain_rule(str_trim(line)))
            strlist_add(rules, line);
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
    const Hashing *hashing = context;
    for (size_t i = 0; i < hashing->ignored.count; i++)
        if (rule_matches(hashing->ignored.items[i], path, is_dir))
            return false;
    /* A chart at the top of a working copy does not change with each git command. */
    return !str_eq(path, ".git");
}

static bool hash_file(void *context, const char *path, const Node *file, Err *err)
{
    Hashing *hashing = context;
    AUTO_BUF Buf content = {0};
    if (!node_read(file, CHART_MAX_BYTES, &content, err))
        return false;
    hashing->bytes += content.len;
    if (hashing->bytes > CHART_MAX_BYTES)
        return err_input(err, "%s: the chart is larger than %zu MiB", file->shown,
                         CHART_MAX_BYTES / MIB);
    digest_add_text(hashing->digest, path);
    digest_add(hashing->digest, buf_text(&content), content.len);
    return true;
}

bool chart_digest_files(const Node *chart, Digest *digest, Err *err)
{
    Hashing hashing = {.digest = digest};
    if (!chart->is_dir)
        return hash_file(&hashing, "", chart, err);
    AUTO_NODE Node definition = {0};
    Walker walker = {wants_entry, hash_file, &hashing};
    bool ok = node_find_from(chart, "Chart.yaml", &definition, err) &&
              read_ignore_rules(chart, &hashing.ignored, err) && tree_walk(chart, &walker, err);
    strlist_free(&hashing.ignored);
    return ok;
}
