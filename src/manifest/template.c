#include "manifest/template.h"

#include "base/str.h"
#include "manifest/conversion.h"

#include <ctype.h>

/* More than the API server would store. */
#define MOST_TEXT (2 * MIB)
#define ROOT ".Cluster"
#define ITEM ".Item"

typedef struct {
    const json_t *cluster, *item;
    Buf path;      /* of the value in hand */
    size_t budget; /* for text */
} Filler;

static const struct {
    const char *field, *path;
    const char *entry; /* what a key of that mapping is called; NULL for a string */
} fields[] = {
    {ROOT ".name", "metadata.name", NULL},
    {ROOT ".namespace", "metadata.namespace", NULL},
    {ROOT ".labels.", "metadata.labels", "label"},
    {ROOT ".metadata.", "spec.metadata", "spec.metadata key"},
};

static const char *cluster_text(const json_t *cluster, const char *field, Err *err)
{
    for (size_t i = 0; i < COUNT(fields); i++) {
        const char *entry = fields[i].entry;
        if (!(entry ? str_starts : str_eq)(field, fields[i].field))
            continue;
        const char *key = field + strlen(fields[i].field);
        const json_t *value = json_at(cluster, fields[i].path);
        const char *text = json_string_value(entry ? json_object_get(value, key) : value);
        if (!text)
            err_input(err, "Cluster %s has no %s \"%s\"", json_text(cluster, "metadata.name"),
                      str_or(entry, "field"), entry ? key : fields[i].path);
        return text;
    }
    err_input(err,
              "\"%s\" is not " ROOT ".name, " ROOT ".namespace, " ROOT ".labels.KEY or " ROOT
              ".metadata.KEY",
              field);
    return NULL;
}

/* A key may hold dots itself, so each place to split the path is tried. */
static const json_t *item_at(const json_t *value, const char *path)
{
    for (const char *end = path; json_is_object(value) || json_is_array(value); end++) {
        end = strchrnul(end, '.');
        AUTO_FREE char *key = xstrndup(path, (size_t)(end - path));
        int64_t index;
        const json_t *member = json_is_array(value) && str_to_int(key, &index) && index >= 0
                                   ? json_array_get(value, (size_t)index)
                                   : json_object_get(value, key);
        if (!*end)
            return member;
        if ((member = item_at(member, end + 1)))
            return member;
    }
    return NULL;
}

char *template_item_text(const json_t *item, const char *path)
{
    const json_t *value = item_at(item, path);
    if (!value || json_is_null(value))
        return NULL;
    return json_is_string(value) ? xstrdup(json_string_value(value)) : json_to_text(value);
}

static char *look_up(const Filler *filler, const char *field, Err *err)
{
    if (!str_starts(field, ITEM))
        return xstrdup(cluster_text(filler->cluster, field, err));
    bool has_key = str_starts(field, ITEM ".");
    char *text = has_key ? template_item_text(filler->item, field + strlen(ITEM ".")) : NULL;
    if (!text)
        err_input(err, has_key ? "%s: the item has no such key" : "\"%s\" is not " ITEM ".KEY",
                  field);
    return text;
}

/* .ClusterName is another word than .Cluster. */
static bool begins_with_word(const char *text, const char *word)
{
    if (strncmp(text, word, strlen(word)) != 0)
        return false;
    unsigned char next = (unsigned char)text[strlen(word)];
    return !isalnum(next) && next != '_';
}

/* Whether what follows "{{" is ours. */
static bool is_placeholder(const Filler *filler, const char *inside)
{
    inside += strspn(inside, " \t\r\n");
    return begins_with_word(inside, ROOT) || (filler->item && begins_with_word(inside, ITEM));
}

static bool add_text(Filler *filler, Buf *out, const char *text, size_t len, Err *err)
{
    if (len > filler->budget)
        return err_input(err, "the filled template is larger than %zu MiB", MOST_TEXT / MIB);
    filler->budget -= len;
    buf_add(out, text, len);
    return true;
}

/* A placeholder with a conversion sets *typed, which is NULL where only text will do. */
static bool fill_text(Filler *filler, const char *text, size_t len, Buf *out, json_t **typed,
                      Err *err)
{
    const char *start = text, *end = text + len;
    for (const char *open = text; (open = memchr(open, '{', (size_t)(end - open)));) {
        if (open[1] != '{' || !is_placeholder(filler, open + 2)) {
            open++;
            continue;
        }
        const char *close = strstr(open, "}}");
        if (!close)
            return err_input(err, "\"{{\" is not closed by \"}}\"");
        AUTO_FREE char *field = xstrndup(open + 2, (size_t)(close - open - 2));
        char *conversion = strchr(field, '|');
        if (conversion)
            *conversion++ = '\0';
        const char *name = str_trim(field);
        AUTO_FREE char *value = look_up(filler, name, err);
        if (!value || !add_text(filler, out, text, (size_t)(open - text), err) ||
            !add_text(filler, out, value, strlen(value), err))
            return false;
        if (conversion && (!typed || open != start || close + 2 != end))
            return err_input(err, "%s: a placeholder with \"|\" must be the whole value", name);
        if (conversion && !(*typed = conversion_apply(str_trim(conversion), value, err)))
            return err_wrap(err, "%s", name);
        text = open = close + 2;
    }
    return add_text(filler, out, text, (size_t)(end - text), err);
}

/* On failure these leave the path at the value that failed. */
static json_t *fill(Filler *filler, const json_t *value, Err *err);

static json_t *fill_list(Filler *filler, const json_t *list, Err *err)
{
    AUTO_JSON json_t *filled = json_array();
    size_t depth = filler->path.len;
    for (size_t i = 0; i < json_array_size(list); i++) {
        buf_addf(&filler->path, "[%zu]", i);
        json_t *item = fill(filler, json_array_get(list, i), err);
        if (!item)
            return NULL;
        json_array_append_new(filled, item);
        buf_resize(&filler->path, depth);
    }
    return TAKE(filled);
}

static json_t *fill_mapping(Filler *filler, const json_t *mapping, Err *err)
{
    AUTO_JSON json_t *filled = json_object();
    size_t depth = filler->path.len, key_len;
    const char *key;
    const json_t *member;
    json_object_keylen_foreach((json_t *)mapping, key, key_len, member)
    {
        buf_addf(&filler->path, "%s%s", depth ? "." : "", key);
        AUTO_BUF Buf name = {0};
        if (!fill_text(filler, key, key_len, &name, NULL, err))
            return NULL;
        if (json_object_getn(filled, buf_text(&name), name.len)) {
            err_input(err, "two keys become \"%s\"", buf_text(&name));
            return NULL;
        }
        json_t *item = fill(filler, member, err);
        if (!item)
            return NULL;
        json_object_setn_new_nocheck(filled, buf_text(&name), name.len, item);
        buf_resize(&filler->path, depth);
    }
    return TAKE(filled);
}

static json_t *fill(Filler *filler, const json_t *value, Err *err)
{
    if (json_is_object(value))
        return fill_mapping(filler, value, err);
    if (json_is_array(value))
        return fill_list(filler, value, err);
    if (!json_is_string(value))
        return value ? json_deep_copy(value) : json_null();
    AUTO_BUF Buf text = {0};
    json_t *typed = NULL;
    if (!fill_text(filler, json_string_value(value), json_string_length(value), &text, &typed, err))
        return NULL;
    return typed ? typed : json_stringn_nocheck(buf_text(&text), text.len);
}

json_t *template_fill(const json_t *value, const json_t *cluster, Err *err)
{
    return template_fill_item(value, cluster, NULL, err);
}

json_t *template_fill_item(const json_t *value, const json_t *cluster, const json_t *item, Err *err)
{
    Filler filler = {cluster, item, .budget = MOST_TEXT};
    json_t *filled = fill(&filler, value, err);
    if (!filled && filler.path.len > 0)
        err_wrap(err, "%s", buf_text(&filler.path));
    buf_free(&filler.path);
    return filled;
}
