#include "render/translate/work.h"

#include "base/dns.h"
#include "base/time.h"

enum { DEEPEST_REPORT = 8 };

static json_t *take(Origin *origin, json_t *node, const char *path)
{
    const char *dot = strrchr(path, '.');
    AUTO_FREE char *parent = dot ? xstrndup(path, (size_t)(dot - path)) : NULL;
    json_t *value = json_at(node, path);
    json_array_append(origin->taken, value);
    json_object_del(parent ? json_at(node, parent) : node, dot ? dot + 1 : path);
    return value;
}

json_t *take_value(Origin *origin, json_t *node, const char *path, json_type type)
{
    const json_t *value = json_at(node, path);
    return value && json_typeof(value) == type ? take(origin, node, path) : NULL;
}

const char *take_text(Origin *origin, json_t *node, const char *path)
{
    return str_or(json_string_value(take_value(origin, node, path, JSON_STRING)), NULL);
}

bool take_switch(Origin *origin, json_t *node, const char *path)
{
    take_value(origin, node, path, JSON_FALSE);
    return take_value(origin, node, path, JSON_TRUE);
}

const char *take_duration(Origin *origin, json_t *node, const char *path)
{
    const char *text = json_text(node, path);
    Millis duration;
    Err ignored;
    bool plain = !text[strspn(text, "0123456789.nusmh")] && strlen(text) <= 32;
    return plain && duration_parse(text, &duration, &ignored) && duration > 0
               ? take_text(origin, node, path)
               : NULL;
}

const char *take_name(Origin *origin, json_t *node, const char *path)
{
    return is_dns_subdomain(json_text(node, path)) ? take_text(origin, node, path) : NULL;
}

const char *take_namespace(Origin *origin, json_t *node, const char *path)
{
    return is_dns_label(json_text(node, path)) ? take_text(origin, node, path) : NULL;
}

bool take_if(Origin *origin, json_t *node, const char *path, const char *text)
{
    return str_eq(json_str(node, path), text) && take_text(origin, node, path);
}

void take_item(Origin *origin, json_t *array, size_t index)
{
    json_array_append(origin->taken, json_array_get(array, index));
    json_array_set_new(array, index, json_null());
}

bool import_note(Origin *origin, const char *effect, const char *field, const char *format, ...)
{
    char message[MESSAGE_SIZE];
    va_list args;
    va_start(args, format);
    message_vformat(message, format, args);
    va_end(args);
    origin->manual |= str_eq(effect, EFFECT_MANUAL);
    origin->skipped |= str_eq(effect, EFFECT_SKIPPED);
    json_array_append_new(origin->notes, json_pack("{ssssssss}", "object", origin->title, "field",
                                                   field, "effect", effect, "message", message));
    return false;
}

bool import_fail(Origin *origin, const char *field, const Err *err)
{
    Import *import = origin->import;
    if (err->kind != ERR_INPUT && !import->failure) {
        import->failure = NEW(Err);
        *import->failure = *err;
        err_wrap(import->failure, "%s: %s: %s", origin->place, origin->title, field);
    }
    return import_note(origin, EFFECT_SKIPPED, field, "%s", err->text);
}

bool import_has_failed(const Import *import, Err *err)
{
    if (import->failure)
        *err = *import->failure;
    return import->failure;
}

typedef struct {
    Origin *origin;
    const Harmless *harmless;
} Walk;

/* A position in the spec, written with the indexes of lists and without. */
typedef struct {
    const char *field, *path;
    int depth;
} Position;

static bool says_nothing(const json_t *value)
{
    return json_is_null(value) || (json_is_string(value) && json_string_length(value) == 0) ||
           (json_is_array(value) && json_array_size(value) == 0) ||
           (json_is_object(value) && json_object_size(value) == 0);
}

/* Only the mappings are left from which all was taken. */
static bool is_used_up(json_t *value, int depth)
{
    const char *key;
    json_t *part;
    json_object_foreach (value, key, part)
        if (depth == 0 || !is_used_up(part, depth - 1))
            return false;
    return json_is_object(value);
}

static void note_rest(const Walk *walk, json_t *rest, const json_t *whole, Position position);

static void note_parts(const Walk *walk, json_t *rest, const json_t *whole, Position position)
{
    const char *key;
    size_t i;
    json_t *part;
    json_object_foreach (rest, key, part) {
        AUTO_FREE char *field = xasprintf("%s.%s", position.field, key);
        AUTO_FREE char *path = xasprintf("%s.%s", position.path, key);
        note_rest(walk, part, json_object_get(whole, key),
                  (Position){field, path, position.depth + 1});
    }
    json_array_foreach (rest, i, part) {
        AUTO_FREE char *field = xasprintf("%s[%zu]", position.field, i);
        note_rest(walk, part, json_array_get(whole, i),
                  (Position){field, position.path, position.depth + 1});
    }
}

/* What is untouched is named as a whole, unless a harmless field may lie within it. */
static void note_rest(const Walk *walk, json_t *rest, const json_t *whole, Position position)
{
    if (says_nothing(rest))
        return;
    bool holds_harmless = false;
    for (const Harmless *each = walk->harmless; each->path; each++) {
        if (str_eq(each->path, position.path)) {
            if (!is_used_up(rest, DEEPEST_REPORT))
                import_note(walk->origin, EFFECT_NOTE, position.field, "left out: %s", each->why);
            return;
        }
        holds_harmless |=
            str_starts(each->path, position.path) && each->path[strlen(position.path)] == '.';
    }
    bool has_parts = json_is_object(rest) || json_is_array(rest);
    if (has_parts && position.depth < DEEPEST_REPORT &&
        (holds_harmless || position.depth == 0 || !json_equal(rest, whole)))
        note_parts(walk, rest, whole, position);
    else if (json_is_false(rest))
        import_note(walk->origin, EFFECT_NOTE, position.field, "left out: it is off");
    else
        import_note(walk->origin, EFFECT_MANUAL, position.field, "not carried over");
}

void import_note_rest(Origin *origin, const Harmless *harmless)
{
    if (!origin->skipped)
        note_rest(&(Walk){origin, harmless}, origin->spec, json_at(origin->object, "spec"),
                  (Position){"spec", "spec", 0});
}
