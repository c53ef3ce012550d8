#include "source/files/ignore.h"

#include "base/map.h"
#include "io/file.h"
#include "source/files/tree.h"

#include <fnmatch.h>

#define RULES_FILE ".sourceignore"
enum { MAX_RULES_BYTES = 256 * KIB };

static const char *const always[] = {".git/", ".gitignore", ".gitmodules", ".gitattributes"};
/* Only while the source has no pattern of its own. */
static const char *const defaults[] = {"*.jpg",
                                       "*.jpeg",
                                       "*.gif",
                                       "*.png",
                                       "*.wmv",
                                       "*.flv",
                                       "*.tar.gz",
                                       "*.zip",
                                       ".github/",
                                       ".circleci/",
                                       ".travis.yml",
                                       ".gitlab-ci.yml",
                                       "appveyor.yml",
                                       ".drone.yml",
                                       "cloudbuild.yaml",
                                       "codeship-services.yml",
                                       "codeship-steps.yml",
                                       ".goreleaser.yml",
                                       ".sops.yaml",
                                       ".flux.yaml"};

struct Ignore {
    char *top;
    StrList patterns;
    Map folders;     /* a path below the top, to the StrList of its file; filled as needed */
    bool has_rules;  /* one has been seen */
    bool has_walked; /* all folders have been read */
};

static void split(const char *text, size_t len, StrList *names)
{
    AUTO_FREE char *copy = xstrndup(text, len);
    for (char *rest = copy, *name; (name = strsep(&rest, "/"));)
        if (*name)
            strlist_add(names, name);
}

bool ignore_pattern_matches(const char *pattern, const char *path)
{
    size_t len = strlen(pattern);
    while (len && pattern[len - 1] == ' ' && !str_ends(pattern, "\\ "))
        len--;
    bool folders_only = len && pattern[len - 1] == '/';
    len -= folders_only;
    bool anchored = memchr(pattern, '/', len) != NULL, may_skip = !anchored, matched = false;
    AUTO_STRLIST StrList parts = {0};
    AUTO_STRLIST StrList names = {0};
    split(pattern, len, &parts);
    split(path, strlen(path), &names);
    size_t next = 0;
    for (size_t i = 0; i < parts.count; i++) {
        const char *part = parts.items[i];
        if (anchored && str_contains(part, "**")) {
            if (!str_eq(part, "**"))
                return false;
            may_skip = true;
            continue;
        }
        do {
            if (next == names.count)
                return false;
            matched = fnmatch(part, names.items[next++], 0) == 0;
        } while (!matched && may_skip);
        if (!matched)
            return false;
        may_skip = false;
    }
    return matched && !(folders_only && next == names.count);
}

static void add_lines(Ignore *ignore, const char *text, StrList *out)
{
    AUTO_FREE char *copy = xstrdup(text);
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        if (str_ends(line, "\r"))
            line[strlen(line) - 1] = '\0';
        if (*line != '#' && line[strspn(line, " \t")])
            strlist_add(out, line);
    }
    ignore->has_rules |= out->count > 0;
}

static const StrList *rules_of(Ignore *ignore, const char *folder, Err *err)
{
    StrList *rules = map_get(&ignore->folders, folder);
    if (rules)
        return rules;
    AUTO_FREE char *path = path_join(folder, RULES_FILE);
    AUTO_NODE Node file = {0};
    AUTO_BUF Buf text = {0};
    if (node_find(ignore->top, path, &file, err) ? !node_read(&file, MAX_RULES_BYTES, &text, err)
                                                 : !file.missing)
        return NULL;
    /* In UTF-16 no rule would match, and what they name would be deployed. */
    if (strlen(buf_text(&text)) != text.len) {
        err_input(err, "%s: holds a NUL byte; save it as UTF-8", file.shown);
        return NULL;
    }
    rules = NEW(StrList);
    map_put(&ignore->folders, folder, rules);
    add_lines(ignore, buf_text(&text), rules);
    return rules;
}

static void judge(const StrList *rules, const char *path, bool *hidden)
{
    for (size_t i = 0; i < rules->count; i++) {
        bool takes_back = rules->items[i][0] == '!';
        if (takes_back == *hidden && ignore_pattern_matches(rules->items[i] + takes_back, path))
            *hidden = !takes_back;
    }
}

static bool any_matches(const char *const *patterns, size_t count, const char *path)
{
    for (size_t i = 0; i < count; i++)
        if (ignore_pattern_matches(patterns[i], path))
            return true;
    return false;
}

static bool may_have_rules(void *context, const char *path, bool is_dir)
{
    const Ignore *ignore = context;
    AUTO_FREE char *whole = path_join(ignore->top, path);
    return !ignore->has_rules &&
           (is_dir ? !str_eq(basename(path), ".git") : str_eq(basename(path), RULES_FILE)) &&
           entry_type(whole) != ENTRY_LINK;
}

static bool read_rules(void *ignore, const char *path, const Node *file UNUSED, Err *err)
{
    AUTO_FREE char *folder = path_dir(path);
    return rules_of(ignore, folder, err) != NULL;
}

static bool hides_by_default(Ignore *ignore, const char *path, bool *hidden, Err *err)
{
    if (ignore->has_rules || !any_matches(defaults, COUNT(defaults), path))
        return true;
    AUTO_NODE Node top = {0};
    if (!ignore->has_walked &&
        (!node_find(ignore->top, ".", &top, err) ||
         !tree_walk(&top, &(Walker){may_have_rules, read_rules, ignore}, err)))
        return false;
    ignore->has_walked = true;
    *hidden |= !ignore->has_rules;
    return true;
}

bool ignore_hides(Ignore *ignore, const char *path, bool is_link, bool *hidden, Err *err)
{
    size_t top_len = strlen(ignore->top);
    *hidden = false;
    if (!str_starts(path, ignore->top) || path[top_len] != '/')
        return true;
    path += top_len + 1;
    *hidden = any_matches(always, COUNT(always), path);
    for (const char *below = path; below; below = strchr(below, '/')) {
        below += *below == '/';
        AUTO_FREE char *folder = xstrndup(path, (size_t)(below - path));
        const StrList *rules = rules_of(ignore, folder, err);
        if (!rules)
            return false;
        judge(rules, below, hidden);
    }
    judge(&ignore->patterns, path, hidden);
    *hidden |= is_link;
    return hides_by_default(ignore, path, hidden, err);
}

Ignore *ignore_new(const char *root, const json_t *block)
{
    if (!json_is_object(block))
        return NULL;
    Ignore *ignore = NEW(Ignore);
    ignore->top = entry_resolve(root ?: ".") ?: xstrdup(root ?: ".");
    add_lines(ignore, json_text(block, "patterns"), &ignore->patterns);
    return ignore;
}

static void rules_free(StrList *rules)
{
    strlist_free(rules);
    free(rules);
}

void ignore_free(Ignore **slot)
{
    Ignore *ignore = TAKE(*slot);
    if (!ignore)
        return;
    MAP_FREE_VALUES(&ignore->folders, rules_free);
    strlist_free(&ignore->patterns);
    free(ignore->top);
    free(ignore);
}
