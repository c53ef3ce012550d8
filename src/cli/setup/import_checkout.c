#include "cli/setup/import_checkout.h"

#include "io/file.h"
#include "manifest/render.h"
#include "manifest/yaml/yaml.h"
#include "source/files/fleet_settings.h"
#include "source/files/tree.h"

bool checkouts_check(const StrList *checkouts, Err *err)
{
    for (size_t i = 0; i < checkouts->count; i++) {
        const char *equals = strchr(checkouts->items[i], '=');
        if (!equals)
            return err_input(err, "--checkout: write it as URL=DIR");
        if (!file_is_dir(equals + 1))
            return err_input(err, "--checkout: %s is not a folder", equals + 1);
    }
    return true;
}

/* One repository is written with and without these. */
static size_t bare_length(const char *url, size_t len)
{
    while (len > 0 && url[len - 1] == '/')
        len--;
    return len >= 4 && strncmp(url + len - 4, ".git", 4) == 0 ? len - 4 : len;
}

static const char *checkout_of(const StrList *checkouts, const char *url)
{
    size_t len = bare_length(url, strlen(url));
    for (size_t i = 0; i < checkouts->count; i++) {
        const char *each = checkouts->items[i], *equals = strchr(each, '=');
        if (bare_length(each, (size_t)(equals - each)) == len && strncmp(each, url, len) == 0)
            return equals + 1;
    }
    return NULL;
}

/* False stands for one that cannot be read. */
static json_t *read_fleet_file(const Node *file)
{
    Err err;
    AUTO_BUF Buf text = {0};
    if (!node_read(file, MANIFEST_MAX_BYTES, &text, &err))
        return json_false();
    json_t *settings = yaml_read_one(file->shown, buf_text(&text), text.len, &err);
    return json_is_null(settings) ? json_object() : settings ?: json_false();
}

json_t *checkouts_look(void *context, const char *url, const char *path)
{
    const char *root = checkout_of(context, url);
    Err err;
    AUTO_NODE Node folder = {0};
    AUTO_STRLIST StrList names = {0};
    if (!root || !node_find(root, path + strspn(path, "/"), &folder, &err) || !folder.is_dir ||
        !dir_list(folder.real, &names, &err))
        return NULL;
    json_t *found = json_pack("{s[]sb}", "files", "nested", false);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_NODE Node entry = {0};
        if (names.items[i][0] == '.' || !node_find_from(&folder, names.items[i], &entry, &err))
            continue;
        if (entry.is_dir)
            json_object_set_new(found, "nested", json_true());
        else
            json_array_append_new(json_at(found, "files"), json_string(names.items[i]));
        if (!entry.is_dir && is_fleet_file_name(names.items[i]))
            json_object_set_new(found, "fleet", read_fleet_file(&entry));
    }
    return found;
}
