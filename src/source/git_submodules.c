#include "source/git_submodules.h"

#include "base/str.h"
#include "source/git_run.h"

#define EACH_RECORD(record, buf)                                                                   \
    for (const char *(record) = buf_text(buf); (record) < buf_text(buf) + (buf)->len;              \
         (record) += strlen(record) + 1)

/* Records are "submodule.NAME.KEY\nVALUE". As in git, the last one counts. */
static const char *setting_of(const Buf *settings, const char *path, const char *key)
{
    AUTO_FREE char *ending = xasprintf(".path\n%s", path);
    AUTO_FREE char *wanted = NULL;
    EACH_RECORD(record, settings)
    {
        if (str_starts(record, "submodule.") && str_ends(record, ending)) {
            free(wanted);
            wanted = xasprintf("%.*s.%s\n", (int)(strlen(record) - strlen(ending)), record, key);
        }
    }
    const char *value = NULL;
    EACH_RECORD(record, settings)
    {
        if (wanted && str_starts(record, wanted))
            value = record + strlen(wanted);
    }
    return value;
}

static bool add_submodule(const FetchJob *job, const Buf *settings, const char *link,
                          Submodules *out, Err *err)
{
    size_t hash_len = strcspn(link, "\t");
    const char *path = link + hash_len + (link[hash_len] != '\0');
    if (str_eq(setting_of(settings, path, "update"), "none"))
        return true;
    const char *reference = setting_of(settings, path, "url");
    char *url = reference ? url_of_submodule(job->address.url, reference) : NULL;
    if (!url)
        return err_input(err, "submodule %s: .gitmodules has no valid URL for it", path);
    *ARRAY_PUSH(out->items, out->count) = (Submodule){xstrdup(path), xstrndup(link, hash_len), url};
    return true;
}

bool git_submodules(const FetchJob *job, const char *commit, Submodules *out, Err *err)
{
    static const char link_type[] = "160000 commit ";
    AUTO_BUF Buf tree = {0};
    AUTO_BUF Buf settings = {0};
    AUTO_FREE char *file = xasprintf("--blob=%s:.gitmodules", commit);
    if (!git_run(job, GIT("ls-tree", "-r", "-d", "-z", commit), MINUTE, &tree, NULL, err))
        return false;
    EACH_RECORD(record, &tree)
    {
        if (!str_starts(record, link_type))
            continue;
        if (out->count == SUBMODULES_MAX)
            return err_input(err, "more than %d submodules", SUBMODULES_MAX);
        if (settings.len == 0 && !git_run(job, GIT("config", "--no-includes", "-z", file, "--list"),
                                          MINUTE, &settings, NULL, err))
            return err_wrap(err, "it has submodules, and .gitmodules cannot be read");
        if (!add_submodule(job, &settings, record + strlen(link_type), out, err))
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
