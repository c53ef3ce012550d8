#include "sync/produce/fleet_file.h"

#include "base/dns.h"
#include "gate/schedule/window.h"
#include "io/file.h"
#include "io/zones.h"
#include "manifest/unreadable.h"
#include "render/rancher/bundle.h"
#include "render/rancher/settings.h"
#include "source/files/fleet_settings.h"
#include "source/files/tree.h"

static bool read_namespace(const json_t *file, const char *key, char **out, Err *err)
{
    const json_t *value = json_at(file, key);
    if (!value || json_is_null(value))
        return true;
    const char *name = json_string_value(value);
    if (!name || (*name && !is_dns_label(name)))
        return err_input(err, "%s: not the name of a namespace", key);
    str_assign(out, str_or(name, NULL));
    return true;
}

static bool read_fields(json_t *file, const Content *content, Bundle *bundle, Err *err)
{
    if (json_is_null(file))
        return true;
    if (!json_is_object(file))
        return err_input(err, "not a mapping");
    json_t *schedule = json_at(file, "schedule");
    if (schedule && !schedule_check(schedule, zone_load, err))
        return err_wrap(err, "schedule");
    AUTO_FREE char *fallback = NULL;
    AUTO_FREE char *forced = NULL;
    if (!read_namespace(file, "defaultNamespace", &fallback, err) ||
        !read_namespace(file, "namespace", &forced, err))
        return false;
    bundle->schedule = json_incref(schedule);
    bundle->forces_namespace = forced != NULL;
    if (forced || (fallback && content->namespace_is_default))
        str_assign(&bundle->namespace, forced ? forced : fallback);
    return true;
}

typedef struct {
    char *shown; /* NULL until one is found */
    json_t *document;
} Found;

static void found_free(Found *found)
{
    free(found->shown);
    json_decref(found->document);
}

static bool read_candidate(const Node *folder, const char *name, Found *found, Err *err)
{
    AUTO_NODE Node node = {0};
    AUTO_BUF Buf text = {0};
    if (!node_find_from(folder, name, &node, err) ||
        (!node.is_dir && !node_read(&node, MANIFEST_MAX_BYTES, &text, err)))
        return false;
    if (node.is_dir || fleet_text_classify(&text) == FLEET_TEXT_MANIFEST)
        return true;
    if (!unreadable_refuse(unreadable_file(buf_text(&text), text.len), node.shown, err))
        return false;
    AUTO_JSON json_t *document = fleet_document_read(node.shown, &text, err);
    if (!document)
        return false;
    /* Taking either could drop the other's windows. */
    if (found->shown)
        return json_equal(document, found->document) ||
               err_input(err, "%s: it differs from %s, and one sync takes one such file",
                         node.shown, found->shown);
    *found = (Found){xstrdup(node.shown), TAKE(document)};
    return true;
}

/* A path that cannot be followed is left for the renderer to report. */
static bool search_folder(const Content *content, const char *path, Found *found, Err *err)
{
    AUTO_NODE Node folder = {0};
    if (!node_find(content->root, path, &folder, err) || !folder.is_dir)
        return true;
    AUTO_STRLIST StrList listed = {0};
    bool is_known = content->checkout && str_eq(folder.real, folder.root);
    const StrList *names = is_known ? checkout_fleet_files(content->checkout) : &listed;
    bool ok = is_known || fleet_files_in(folder.real, &listed, err);
    for (size_t i = 0; ok && i < names->count; i++)
        ok = read_candidate(&folder, names->items[i], found, err);
    return ok;
}

/* A bundle has only its own file, as that is for its cluster. */
static bool read_bundle(const Content *content, Bundle *bundle, Err *err)
{
    AUTO_FLEET_SETTINGS FleetSettings settings = {0};
    AUTO_JSON json_t *options = fleet_bundle_options(content, &settings, err);
    if (!options)
        return false;
    AUTO_JSON json_t *fields = json_pack("{sO*sO*}", "schedule", json_at(options, "schedule"),
                                         "namespace", json_at(options, "namespace"));
    str_assign(&bundle->namespace, fleet_namespace(options, content->namespace));
    return read_fields(fields, content, bundle, err) || err_wrap(err, "%s", settings.shown);
}

bool fleet_file_read(const Content *content, Bundle *bundle, Err *err)
{
    if (content->renderer == &fleet_bundle_renderer)
        return read_bundle(content, bundle, err);
    /* It makes Releases, and the file is for those. */
    if (content->renderer && str_eq(content->renderer->type, "app"))
        return true;
    CLEANUP(found_free) Found found = {0};
    AUTO_FREE char *searched = NULL;
    for (size_t i = 0; i < content->paths.count; i++) {
        const char *path = content->paths.items[i];
        AUTO_FREE char *whole = path_join(content->root, path);
        AUTO_FREE char *folder =
            entry_target_type(whole) == ENTRY_FOLDER ? xstrdup(path) : path_dir(path);
        /* A shell's glob gives the files of one folder one by one. */
        if (str_eq(folder, searched) || (!content->root && str_eq(path, "-")))
            continue;
        if (!search_folder(content, folder, &found, err))
            return false;
        str_assign(&searched, folder);
    }
    if (!found.shown && content->root && !search_folder(content, ".", &found, err))
        return false;
    return !found.shown || read_fields(found.document, content, bundle, err) ||
           err_wrap(err, "%s", found.shown);
}
