#include "io/zones.h"

#include "base/map.h"
#include "io/file.h"

#include <ctype.h>

enum { LONGEST_NAME = 64 };

/* Each part of a name begins with a capital. That keeps out "..", and also "localtime" and
 * "right/", which lie among the zones but differ from one machine to the next. */
static bool is_zone_name(const char *name)
{
    bool part_begins = true;
    for (const char *at = name; *at; at++) {
        unsigned char letter = (unsigned char)*at;
        if (part_begins ? !isupper(letter) : !isalnum(letter) && !strchr("/_+-", letter))
            return false;
        part_begins = letter == '/';
    }
    return !part_begins && strlen(name) <= LONGEST_NAME;
}

static Zone *read_zone(const char *name, Err *err)
{
    const char *dir = str_or(getenv("TZDIR"), "/usr/share/zoneinfo");
    AUTO_FREE char *path = is_zone_name(name) ? path_join(dir, name) : NULL;
    AUTO_BUF Buf bytes = {0};
    if (path && !file_is_dir(dir))
        err_input(err, "time zone \"%s\" needs tzdata, and %s is missing", name, dir);
    else if (!path || !file_exists(path) || file_is_dir(path))
        err_input(err, "\"%s\" is not a time zone such as Europe/Berlin or UTC", name);
    else if (file_read(path, MIB, &bytes, err))
        return zone_parse(name, buf_text(&bytes), bytes.len, err);
    return NULL;
}

const Zone *zone_load(const char *name, Err *err)
{
    static Map loaded;
    if (str_eq(name, "UTC"))
        return zone_utc();
    Zone *zone = map_get(&loaded, name);
    if (!zone) {
        zone = read_zone(name, err);
        if (zone)
            map_put(&loaded, name, zone);
    }
    return zone;
}
