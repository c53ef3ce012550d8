#include "manifest/json_path.h"

#include "base/str.h"

enum { LONGEST_PATH = 512 }; /* which bounds the depth of the search */

typedef struct {
    enum { STEP_KEY, STEP_INDEX, STEP_ALL, STEP_FILTER } kind;
    char *key; /* for a filter, the dotted path in each element */
    int64_t index;
    json_t *wanted;
    bool negated;
} Step;

static void step_clear(Step *step)
{
    free(step->key);
    json_decref(step->wanted);
}

/* Passes white space and then word, if that is next. */
static bool take(const char **at, const char *word)
{
    *at += strspn(*at, " ");
    bool found = str_starts(*at, word);
    *at += found ? strlen(word) : 0;
    return found;
}

static char *take_until(const char **at, const char *stops)
{
    size_t len = strcspn(*at, stops);
    *at += len;
    return xstrndup(*at - len, len);
}

static char *take_quoted(const char **at)
{
    const char *quote = take(at, "'") ? "'" : take(at, "\"") ? "\"" : NULL;
    AUTO_FREE char *text = quote ? take_until(at, quote) : NULL;
    return text && take(at, quote) ? TAKE(text) : NULL;
}

static bool read_filter(const char **at, Step *step)
{
    step->kind = STEP_FILTER;
    if (!take(at, "@."))
        return false;
    step->key = take_until(at, " =!<>)[");
    step->negated = take(at, "!=");
    if (!step->negated && !take(at, "=="))
        return false;
    AUTO_FREE char *quoted = take_quoted(at);
    AUTO_FREE char *bare = quoted ? NULL : take_until(at, " )");
    step->wanted = quoted ? json_string(quoted) : json_loads(bare, JSON_DECODE_ANY, NULL);
    return *step->key && step->wanted && take(at, ")");
}

static bool read_bracket(const char **at, Step *step)
{
    if (take(at, "?("))
        return read_filter(at, step);
    if (take(at, "*")) {
        step->kind = STEP_ALL;
        return true;
    }
    if (**at == '\'' || **at == '"')
        return (step->key = take_quoted(at)) != NULL;
    AUTO_FREE char *digits = take_until(at, " ]");
    step->kind = STEP_INDEX;
    return str_to_int(digits, &step->index);
}

static bool read_step(const char **at, Step *step)
{
    if (take(at, "[") || take(at, ".["))
        return read_bracket(at, step) && take(at, "]");
    take(at, ".");
    step->key = take_until(at, ".[]() ");
    step->kind = str_eq(step->key, "*") ? STEP_ALL : STEP_KEY;
    return *step->key && (!**at || **at == '.' || **at == '[');
}

static const json_t *search(const json_t *value, const char *rest)
{
    if (!value || !*rest)
        return value;
    CLEANUP(step_clear) Step step = {0};
    if (!read_step(&rest, &step))
        return NULL;
    if (step.kind == STEP_KEY)
        return search(json_object_get(value, step.key), rest);
    if (step.kind == STEP_INDEX) {
        size_t from = step.index < 0 ? json_array_size(value) : 0;
        return search(json_array_get(value, from + (size_t)step.index), rest);
    }
    size_t i;
    const char *key;
    const json_t *member, *found;
    json_array_foreach (value, i, member) {
        bool fits = step.kind == STEP_ALL ||
                    (json_equal(json_at(member, step.key), step.wanted) != 0) != step.negated;
        if (fits && (found = search(member, rest)))
            return found;
    }
    json_object_foreach (step.kind == STEP_ALL ? (json_t *)value : NULL, key, member)
        if ((found = search(member, rest)))
            return found;
    return NULL;
}

bool json_path_check(const char *path, Err *err)
{
    if (!*path || strlen(path) > LONGEST_PATH)
        return err_input(err, "a path has 1 to %d characters", LONGEST_PATH);
    for (const char *at = path + (*path == '$'); *at;) {
        const char *start = at;
        CLEANUP(step_clear) Step step = {0};
        if (!read_step(&at, &step))
            return err_input(err,
                             "cannot read the path at \"%s\"; it may have keys, indexes, * and "
                             "filters such as [?(@.type == \"Ready\")]",
                             start);
    }
    return true;
}

const json_t *json_path_first(const json_t *root, const char *path)
{
    return strlen(path) <= LONGEST_PATH ? search(root, path + (*path == '$')) : NULL;
}
