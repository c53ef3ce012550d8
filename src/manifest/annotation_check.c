/* Holds an object's annotations and labels against the table. */
#include "manifest/annotation.h"

#include "base/suggest.h"
#include "manifest/object.h"

typedef struct {
    const json_t *object;
    KeyUse use;
    const char *key, *value;
    StrList *faults, *warnings;
} Subject;

static const char *use_name(KeyUse use)
{
    return use == AS_LABEL ? "label" : "annotation";
}

static bool key_fits(const Annotation *row, const char *key)
{
    size_t len = strcspn(row->key, "*");
    return strncmp(row->key, key, len) == 0 && (row->key[len] || !key[len]);
}

static const Annotation *find_key(const char *key)
{
    for (const Annotation *row = annotation_table; row->key; row++)
        if (*row->key == *key && key_fits(row, key))
            return row;
    return NULL;
}

/* A row with the same prefix, up to the slash. */
static const Annotation *find_prefix(const char *key)
{
    size_t len = strcspn(key, "/");
    for (const Annotation *row = annotation_table; key[len] && row->key; row++)
        if (*row->key == *key && strncmp(row->key, key, len + 1) == 0)
            return row;
    return NULL;
}

/* The key of that tool's whose name, after the slash, is closest; or NULL. */
static const char *guess_key(Tool tool, const char *name, bool honoured_only)
{
    AUTO_STRLIST StrList names = {0};
    for (const Annotation *row = annotation_table; row->key; row++)
        if (row->tool == tool && (!honoured_only || row->treatment == HONOURED))
            strlist_add(&names, strchr(row->key, '/') + 1);
    AUTO_FREE char *prefixed = xasprintf("sync-%s", name);
    const char *meant = strlist_has(&names, prefixed) ? prefixed : suggest(name, &names);
    for (const Annotation *row = annotation_table; meant && row->key; row++)
        if (row->tool == tool && str_eq(strchr(row->key, '/') + 1, meant))
            return row->key;
    return NULL;
}

static bool is_slip_for(const char *typed, const char *word)
{
    AUTO_STRLIST StrList words = {0};
    strlist_add(&words, word);
    size_t len = strlen(typed), wanted = strlen(word);
    return len + 2 >= wanted && len <= wanted + 2 && suggest(typed, &words);
}

/* True if the key is, or is meant to be, one of convoy's. */
static bool refuse_own_key(const Subject *subject)
{
    static const char domain[] = "convoy.kumodo.io";
    AUTO_FREE char *prefix = str_lower(xstrdup(subject->key));
    size_t len = strcspn(prefix, "/");
    if (!prefix[len] && str_starts(prefix, domain))
        len = strlen(domain); /* something else stands for the slash */
    const char *name = prefix + len + (prefix[len] != '\0');
    prefix[len] = '\0';
    /* These may be someone else's, so they count only before a name that convoy acts on. */
    bool related =
        str_eq(prefix, "convoy") || str_eq(prefix, "convoy.io") || str_contains(prefix, "kumodo");
    bool ours = is_slip_for(prefix, domain);
    const char *meant = NULL;
    if (ours || related)
        meant = guess_key(TOOL_CONVOY, name, true);
    if (ours && !meant)
        meant = guess_key(TOOL_CONVOY, name, false);
    if (meant)
        strlist_addf(subject->faults, "%s %s: unknown key; did you mean %s?",
                     use_name(subject->use), subject->key, meant);
    else if (ours)
        strlist_addf(subject->faults, "%s %s: unknown key; `convoy manual annotations` lists them",
                     use_name(subject->use), subject->key);
    return ours || meant;
}

/* A key on one of a tool's own kinds is for that tool, which runs in the cluster. */
static bool is_kind_of(Tool tool, const json_t *object)
{
    static const char *const domains[TOOL_COUNT] = {
        [TOOL_ARGO] = "argoproj.io/", [TOOL_FLUX] = ".fluxcd.io/", [TOOL_FLEET] = ".cattle.io/"};
    const char *kind = json_text(object, "kind");
    return domains[tool] && str_contains(json_str(object, "apiVersion"), domains[tool]) &&
           (tool != TOOL_ARGO || str_starts(kind, "App"));
}

static void check_unknown_key(const Subject *subject)
{
    if (refuse_own_key(subject))
        return;
    AUTO_FREE char *lower = str_lower(xstrdup(subject->key));
    const Annotation *sibling = find_prefix(lower);
    if (!sibling || is_kind_of(sibling->tool, subject->object))
        return;
    const char *meant = guess_key(sibling->tool, strchr(lower, '/') + 1, false);
    strlist_addf(subject->warnings, "%s %s: convoy does not know it, and ignores it%s%s%s",
                 use_name(subject->use), subject->key, meant ? "; did you mean " : "",
                 str_or(meant, ""), meant ? "?" : "");
}

static void report(const Subject *subject, const Annotation *row)
{
    const json_t *object = subject->object;
    bool paired = (row->mark == MARK_ARGO_REPLACE || row->mark == MARK_ARGO_FORCE) &&
                  object_has_mark(object, MARK_ARGO_REPLACE) &&
                  object_has_mark(object, MARK_ARGO_FORCE);
    bool idle_on_hook = (row->mark == MARK_IF_ABSENT || row->mark == MARK_PREDEPLOYED) &&
                        object_hook(object) == HOOK_LIFECYCLE;
    if (idle_on_hook)
        strlist_addf(subject->warnings, "%s %s: it has no effect on a hook", use_name(subject->use),
                     subject->key);
    if (row->treatment != REPORTED || paired || (!row->value && is_kind_of(row->tool, object)))
        return;
    const Annotation *described = row;
    while (!described->text)
        described--;
    strlist_addf(subject->warnings, "%s %s: %s does not work as in %s. %s", use_name(subject->use),
                 subject->key, str_or(row->value, "it"), tool_name(row->tool), described->text);
}

static void check_values(const Subject *subject, const Annotation *first)
{
    AUTO_FREE char *list = xstrdup(subject->value);
    char *rest = list;
    for (char *item; (item = strsep(&rest, ","));) {
        if (!*str_trim(item))
            continue;
        const Annotation *row = first;
        while (row->key && !(str_eq(row->key, subject->key) && list_count(item, row->value)))
            row++;
        if (row->key)
            report(subject, row);
        else
            strlist_addf(subject->warnings,
                         "%s %s: convoy does not know the value \"%.80s\", and ignores it",
                         use_name(subject->use), subject->key, item);
    }
}

static void check_key(const Subject *subject)
{
    const Annotation *row = find_key(subject->key);
    if (!row)
        check_unknown_key(subject);
    else if (!(row->use & subject->use))
        strlist_addf(row->tool == TOOL_CONVOY ? subject->faults : subject->warnings,
                     "%s %s: it has no effect here; move it to metadata.%ss",
                     use_name(subject->use), subject->key, use_name(row->use));
    else if (!row->value)
        report(subject, row);
    else if (row->tool != TOOL_CONVOY) /* its own values are checked where they are read */
        check_values(subject, row);
}

void annotations_check(const json_t *object, StrList *faults, StrList *warnings)
{
    AUTO_STRLIST StrList unwanted = {0};
    faults = faults ?: &unwanted;
    warnings = warnings ?: &unwanted;
    for (KeyUse use = AS_ANNOTATION; use <= AS_LABEL; use++) {
        json_t *map = json_at(object, use == AS_LABEL ? "metadata.labels" : "metadata.annotations");
        const char *key;
        const json_t *value;
        json_object_foreach (map, key, value)
            check_key(&(Subject){object, use, key, str_or(json_string_value(value), ""), faults,
                                 warnings});
    }
}
