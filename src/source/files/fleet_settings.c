#include "source/files/fleet_settings.h"

#include "manifest/yaml/yaml.h"
#include "source/files/entry.h"

#include <strings.h>

bool is_fleet_file_name(const char *path)
{
    const char *name = basename(path);
    return !strcasecmp(name, "fleet.yaml") || !strcasecmp(name, "fleet.yml");
}

bool fleet_files_in(const char *dir, StrList *names, Err *err)
{
    AUTO_STRLIST StrList all = {0};
    if (!entry_list(dir, &all, err))
        return false;
    for (size_t i = 0; i < all.count; i++)
        if (is_fleet_file_name(all.items[i]))
            strlist_add(names, all.items[i]);
    return true;
}

static bool note_object(void *found, json_t *document, int line, Err *err)
{
    (void)line;
    (void)err;
    *(bool *)found |= json_object_get(document, "apiVersion") || json_object_get(document, "kind");
    json_decref(document);
    return true;
}

FleetText fleet_text_classify(const Buf *text)
{
    bool found = false;
    Err err;
    if (!yaml_read_all("fleet.yaml", buf_text(text), text->len, note_object, &found, &err))
        return FLEET_TEXT_BROKEN;
    return found ? FLEET_TEXT_MANIFEST : FLEET_TEXT_SETTINGS;
}
