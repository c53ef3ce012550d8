#include "sync/object/refusal.h"

#include "kube/client.h"
#include "sync/object/field_set.h"
#include "sync/object/fields.h"

enum { MOST_NAMED = 3 };

static void add_without_indexes(Buf *out, const char *path, size_t len)
{
    bool inside = false;
    for (size_t i = 0; i < len; i++) {
        inside |= path[i] == '[';
        if (!inside)
            buf_add(out, &path[i], 1);
        inside &= path[i] != ']';
    }
}

void refusal_causes(const char *text, StrList *out)
{
    for (const char *at = text; at;) {
        size_t len = strcspn(at, ": ;");
        if (len > 0 && str_starts(at + len, ": ")) {
            AUTO_BUF Buf cause = {0};
            add_without_indexes(&cause, at, len);
            buf_add(&cause, at + len, 2 + strcspn(at + len + 2, ":;"));
            strlist_add(out, buf_text(&cause));
        }
        at = strstr(at, "; ");
        at = at ? at + 2 : NULL;
    }
    if (out->count == 0)
        strlist_add(out, text);
}

static bool is_within(const char *path, const char *outer)
{
    size_t len = strlen(outer);
    return str_starts(path, outer) && (path[len] == '\0' || path[len] == '.');
}

static bool is_blamed(const char *text, const StrList *causes, const char *path)
{
    AUTO_BUF Buf plain = {0};
    add_without_indexes(&plain, path, strlen(path));
    AUTO_FREE char *quoted = xasprintf("`%s`", buf_text(&plain));
    bool blamed = str_contains(text, quoted);
    for (size_t i = 0; i < causes->count && !blamed; i++) {
        AUTO_FREE char *field = xstrndup(causes->items[i], strcspn(causes->items[i], ":"));
        blamed = is_within(buf_text(&plain), field) || is_within(field, buf_text(&plain));
    }
    return blamed;
}

void refusal_name_owners(const char *text, const json_t *live, Buf *out)
{
    AUTO_STRLIST StrList causes = {0};
    refusal_causes(text, &causes);
    size_t i, named = 0;
    const json_t *entry;
    json_array_foreach (json_at(live, "metadata.managedFields"), i, entry) {
        const char *manager = json_text(entry, "manager");
        if (str_starts(manager, FIELD_MANAGER))
            continue;
        /* Whoever created the object owns spec itself, which is not what we want to name. */
        AUTO_JSON json_t *top = json_pack("{s:{}}", "f:spec");
        AUTO_JSON json_t *set = field_set_minus(json_at(entry, "fieldsV1"), top);
        AUTO_STRLIST StrList paths = {0};
        field_set_paths(set, &paths);
        for (size_t p = 0; p < paths.count && named < MOST_NAMED; p++)
            if (is_blamed(text, &causes, paths.items[p]))
                buf_addf(out, "%s%s was set by %s", named++ ? ", " : "", paths.items[p], manager);
    }
}

bool refusal_is_about_immutable(const Err *refusal)
{
    static const char *const signs[] = {"immutable", "may not change", "cannot change",
                                        "may not be changed", "Forbidden: updates to"};
    for (size_t i = 0; i < COUNT(signs); i++)
        if (refusal->status == HTTP_UNPROCESSABLE && str_contains(refusal->text, signs[i]))
            return true;
    return false;
}

/* Admission answers 403 also while it waits: for its caches after a restart, for a new quota to be
 * counted, and for a new namespace's default account. */
bool refusal_is_too_early(const Err *err)
{
    static const char *const signs[] = {"not yet ready to handle request",
                                        "status unknown for quota",
                                        "error looking up service account"};
    for (size_t i = 0; i < COUNT(signs); i++)
        if (err->status == HTTP_FORBIDDEN && str_contains(err->text, signs[i]))
            return true;
    return false;
}
