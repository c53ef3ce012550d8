#include "sync/object/keep.h"

#include "api/names.h"
#include "manifest/ignore/rules.h"
#include "sync/object/field_set.h"
#include "sync/object/fields.h"

/* One node of the live object, beside the rendered one. */
typedef struct {
    const json_t *live;
    const json_t *live_marks, *body_marks; /* they differ where lists are in another order */
    const json_t *set;                     /* what any manager owns of it */
    bool atomic;
    bool *in_atomic;
} Place;

static void keep(json_t *body, Place place);

static bool is_whole(const Place *place)
{
    return json_is_true(place->live_marks) || json_is_true(place->body_marks);
}

static bool is_leaf(const json_t *set)
{
    return set && json_object_size(set) == 0;
}

static const json_t *marks_at(const json_t *marks, size_t index)
{
    AUTO_FREE char *key = xasprintf("%zu", index);
    return json_object_get(marks, key);
}

static void keep_member(json_t *body, const Place *place, const char *key)
{
    AUTO_FREE char *name = xasprintf("f:%s", key);
    Place below = {json_object_get(place->live, key),
                   json_object_get(place->live_marks, key),
                   is_whole(place) ? json_true() : json_object_get(place->body_marks, key),
                   json_object_get(place->set, name),
                   place->atomic,
                   place->in_atomic};
    json_t *member = json_object_get(body, key);
    /* Elsewhere, what we do not apply stays by itself. */
    if ((!below.live_marks && !below.body_marks) || (!member && !place->atomic))
        return;
    bool alike = member && below.live && json_typeof(member) == json_typeof(below.live) &&
                 (json_is_object(member) || json_is_array(member));
    if (is_whole(&below) && !below.live) {
        json_object_del(body, key);
    } else if (is_whole(&below) && !alike) {
        json_object_set_new(body, key, json_deep_copy(below.live));
    } else if (alike) {
        keep(member, below);
    } else if (!member != !below.live) {
        /* One side has it, perhaps only for the ignored fields in it. */
        AUTO_JSON json_t *rest = json_incref(member)
                                     ?: json_is_array(below.live) ? json_array()
                                                                  : json_object();
        size_t before = json_object_size(rest) + json_array_size(rest);
        keep(rest, below);
        size_t after = json_object_size(rest) + json_array_size(rest);
        if (after)
            json_object_set(body, key, rest);
        else if (before)
            json_object_del(body, key);
    }
}

static void keep_in_mapping(json_t *body, const Place *place)
{
    AUTO_JSON json_t *keys = json_copy(body);
    json_object_update_missing(keys, (json_t *)place->live);
    const char *key;
    json_t *unused;
    json_object_foreach (keys, key, unused)
        keep_member(body, place, key);
}

/* Its elements have keys, and each has its own owners. */
static void keep_in_keyed_list(json_t *body, const Place *place)
{
    for (size_t i = json_array_size(body); i-- > 0;) {
        const char *name = field_set_name_of(place->set, json_array_get(body, i));
        size_t k = 0, count = name ? json_array_size(place->live) : 0;
        while (k < count && !field_set_names_element(name, json_array_get(place->live, k)))
            k++;
        Place below = {.body_marks = is_whole(place) ? json_true() : marks_at(place->body_marks, i),
                       .in_atomic = place->in_atomic};
        if (k < count) {
            below.live = json_array_get(place->live, k);
            below.live_marks = marks_at(place->live_marks, k);
            below.set = json_object_get(place->set, name);
            keep(json_array_get(body, i), below);
        } else if (is_whole(&below)) {
            json_array_remove(body, i);
        }
    }
}

/* The ignored elements are the live ones, in their places. The others pair up in order. */
static void keep_in_atomic_list(json_t *body, const Place *place)
{
    AUTO_JSON json_t *rendered = json_copy(body);
    json_array_clear(body);
    size_t i = 0, count = is_whole(place) ? 0 : json_array_size(rendered);
    for (size_t k = 0; k < json_array_size(place->live) || i < count; k++) {
        Place below = {json_array_get(place->live, k), marks_at(place->live_marks, k),
                       .atomic = true, .in_atomic = place->in_atomic};
        if (below.live && (is_whole(place) || is_whole(&below))) {
            json_array_append_new(body, json_deep_copy(below.live));
            continue;
        }
        while (i < count && json_is_true(marks_at(place->body_marks, i)))
            i++;
        if (i == count)
            continue;
        below.body_marks = marks_at(place->body_marks, i);
        json_array_append(body, json_array_get(rendered, i++));
        if (below.live)
            keep(json_array_get(rendered, i - 1), below);
    }
}

static void keep(json_t *body, Place place)
{
    if (!place.live_marks && !place.body_marks)
        return;
    bool keyed = json_is_array(body) && field_set_is_list(place.set);
    place.atomic |=
        json_is_array(body) ? !keyed : is_leaf(place.set) && json_object_size(place.live);
    *place.in_atomic |= place.atomic && !is_whole(&place);
    if (json_is_object(body))
        keep_in_mapping(body, &place);
    else if (json_is_array(body))
        (keyed ? keep_in_keyed_list : keep_in_atomic_list)(body, &place);
}

/* Marks the fields of value that are in set. all is what any manager owns there. */
static void mark_owned(const json_t *set, const json_t *all, const json_t *value, json_t *path,
                       json_t **marks)
{
    /* A manager may also own a mapping that it left empty, and that others have filled. */
    if (is_leaf(set) && is_leaf(all) && json_array_size(path))
        marks_add(marks, path);
    const char *name;
    const json_t *below;
    json_object_foreach ((json_t *)set, name, below) {
        size_t i = 0;
        while (i < json_array_size(value) &&
               !field_set_names_element(name, json_array_get(value, i)))
            i++;
        bool is_field = str_starts(name, "f:");
        const json_t *member =
            is_field ? json_object_get(value, name + 2) : json_array_get(value, i);
        if (!member)
            continue;
        json_array_append_new(path, is_field ? json_string(name + 2) : json_integer((json_int_t)i));
        mark_owned(below, json_object_get(all, name), member, path, marks);
        json_array_remove(path, json_array_size(path) - 1);
    }
}

static void mark_managers(const json_t *rules, const json_t *live, const json_t *all,
                          json_t **marks)
{
    AUTO_JSON json_t *path = json_array();
    size_t i, k;
    const json_t *rule, *entry;
    json_array_foreach (rules, i, rule)
        json_array_foreach (json_at(live, "metadata.managedFields"), k, entry)
            if (json_has_text(json_at(rule, "managedFieldsManagers"), json_str(entry, "manager")))
                mark_owned(json_at(entry, "fieldsV1"), all, live, path, marks);
}

bool keep_ignored(const json_t *rules, const json_t *live, json_t *body, bool *in_atomic, Err *err)
{
    *in_atomic = false;
    AUTO_JSON json_t *body_marks = ignore_rules_mark(rules, body, err);
    AUTO_JSON json_t *live_marks = body_marks ? ignore_rules_mark(rules, live, err) : NULL;
    if (!live_marks)
        return false;
    AUTO_JSON json_t *all = fields_of_others(live);
    AUTO_JSON json_t *ours = json_deep_copy(fields_of_ours(live));
    json_object_update_recursive(all, ours);
    mark_managers(rules, live, all, &live_marks);
    /* No rule can ignore the marks by which we know the object. */
    AUTO_FREE char *owner = xstrdup(json_label(body, LABEL_OWNER));
    AUTO_FREE char *release = xstrdup(json_annotation(body, ANNOTATION_RELEASE));
    keep(body, (Place){live, live_marks, body_marks, json_object_size(all) ? all : NULL,
                       .in_atomic = in_atomic});
    if (owner)
        json_set_text(json_ensure(body, "metadata.labels"), LABEL_OWNER, owner);
    if (release)
        json_set_text(json_ensure(body, "metadata.annotations"), ANNOTATION_RELEASE, release);
    return true;
}
