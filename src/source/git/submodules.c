#include "source/git/submodules.h"

#include "base/map.h"
#include "base/str.h"
#include "source/git/url.h"

#define EACH_RECORD(record, buf)                                                                   \
    for (const char *(record) = buf_text(buf); (record) < buf_text(buf) + (buf)->len;              \
         (record) += strlen(record) + 1)

/* Both lead to records, which are "submodule.NAME.KEY\nVALUE". As in git, the last one counts. */
typedef struct {
    Map by_key;
    Map by_path; /* the record that gives that path */
} Settings;

static void settings_free(Settings *settings)
{
    map_free(&settings->by_key);
    map_free(&settings->by_path);
}

static void settings_add(Settings *settings, const char *record)
{
    const char *end = strchr(record, '\n');
    if (!end || !str_starts(record, "submodule."))
        return;
    AUTO_FREE char *key = xstrndup(record, (size_t)(end - record));
    map_put(&settings->by_key, key, (void *)record);
    if (str_ends(key, ".path"))
        map_put(&settings->by_path, end + 1, (void *)record);
}

static const char *setting_of(const Settings *settings, const char *path, const char *name)
{
    const char *section = map_get(&settings->by_path, path);
    if (!section)
        return NULL;
    AUTO_FREE char *key =
        xasprintf("%.*s%s", (int)(strcspn(section, "\n") - strlen("path")), section, name);
    const char *record = map_get(&settings->by_key, key);
    return record ? record + strlen(key) + 1 : NULL;
}

/* link is "HASH\tPATH". */
static bool add_submodule(const Settings *settings, const char *repository, const char *link,
                          Submodules *out, Err *err)
{
    size_t hash_len = strcspn(link, "\t");
    const char *path = link + hash_len + (link[hash_len] != '\0');
    if (str_eq(setting_of(settings, path, "update"), "none"))
        return true;
    if (out->count == SUBMODULES_MAX)
        return err_input(err, "more than %d submodules", SUBMODULES_MAX);
    const char *reference = setting_of(settings, path, "url");
    char *url = reference ? url_of_submodule(repository, reference) : NULL;
    if (!url)
        return err_input(err, "submodule %s: .gitmodules has no valid URL for it", path);
    *ARRAY_PUSH(out->items, out->count) = (Submodule){xstrdup(path), xstrndup(link, hash_len), url};
    return true;
}

bool submodules_read(const Buf *folders, const Buf *settings, const char *repository,
                     Submodules *out, Err *err)
{
    CLEANUP(settings_free) Settings known = {0};
    EACH_RECORD(record, settings)
    {
        settings_add(&known, record);
    }
    EACH_RECORD(record, folders)
    {
        if (str_starts(record, SUBMODULE_MARK) &&
            !add_submodule(&known, repository, record + strlen(SUBMODULE_MARK), out, err))
            return false;
    }
    return true;
}

void submodules_free(Submodules *submodules)
{
    for (size_t i = 0; i < submodules->count; i++) {
        free(submodules->items[i].path);
        free(submodules->items[i].commit);
        free(submodules->items[i].url);
    }
    free(submodules->items);
    *submodules = (Submodules){0};
}
