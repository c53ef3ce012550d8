/* An app may need what a later one renders, such as its source or its variables. So the tree is
 * walked until nothing changes, and an app is rendered again only if what it asked for has. */
#include "io/task.h"
#include "ops/render/world.h"
#include "render/nested/nested.h"
#include "render/translate/import.h"
#include "source/files/trail.h"
#include "source/offline.h"

enum { MOST_PASSES = 32, MOST_APPS = 100000 };

typedef struct {
    World world;
    json_t *visits; /* by key: {object, asked, app} */
    json_t *apps;   /* of this pass, in order */
    StrList queue;
    json_t *queued;
    bool changed;
} Walk;

static void walk_free(Walk *walk)
{
    json_t *const owned[] = {walk->world.entries, walk->world.earlier, walk->visits, walk->apps,
                             walk->queued};
    for (size_t i = 0; i < COUNT(owned); i++)
        json_decref(owned[i]);
    strlist_free(&walk->queue);
    json_decref(walk->world.revisions);
    redactor_free(&walk->world.secrets);
    if (walk->world.cache)
        source_cache_close(walk->world.cache);
}

static void enqueue(Walk *walk, const char *key)
{
    if (json_object_get(walk->queued, key))
        return;
    json_object_set_new(walk->queued, key, json_true());
    strlist_add(&walk->queue, key);
}

/* *apps gets the keys of the Releases and Fleets among them. */
static void add_objects(Walk *walk, const json_t *objects, const char *namespace, const char *by,
                        bool uncertain, StrList *apps)
{
    size_t i;
    const json_t *object;
    json_array_foreach (objects, i, object) {
        AUTO_FREE char *key = world_add(&walk->world, object, namespace, by, uncertain);
        if (str_starts(key, "Release/") || str_starts(key, "Fleet/"))
            strlist_add(apps, key);
    }
}

static json_t *new_app(const json_t *object)
{
    return json_pack("{ssssssss*}", "kind", json_text(object, "kind"), "namespace",
                     json_text(object, "metadata.namespace"), "name",
                     json_text(object, "metadata.name"), "from",
                     json_annotation(object, ANNOTATION_TRANSLATED_FROM));
}

static json_t *visit_app(World *world, const json_t *object)
{
    AUTO_JSON json_t *missing = json_array();
    Visit visit = {world, object, json_object(), missing, .is_held = json_at(object, "spec.hold")};
    json_t *app = new_app(object);
    const char *hold = json_str(object, "spec.hold.message");
    bool is_fleet = str_eq(json_str(object, "kind"), "Fleet");
    Err err;
    if (!world->options->fetch)
        source_cache_go_offline(world->cache, visit_refuse_fetch, &visit);
    Trail trail;
    trail_begin(&trail);
    bool ok = hold || (is_fleet ? visit_fleet : visit_release)(&visit, app, &err);
    for (size_t i = 0; i < trail.checkout_count; i++)
        checkout_release(trail.checkouts[i]);
    trail_end(&trail);
    bool lacks = json_array_size(missing) > 0;
    json_set_text(app, "state",
                  visit.is_held ? APP_HELD
                  : ok          ? (lacks ? APP_INCOMPLETE : APP_RENDERED)
                                : (lacks ? APP_UNAVAILABLE : APP_FAILED));
    json_set_text(app, "message", ok ? hold : err.text);
    if (lacks)
        json_object_set(app, "missing", missing);
    if (world->options->to_mask)
        json_object_set(app, "asked", visit.asked);
    return json_pack("{sOsoso}", "object", object, "asked", visit.asked, "app", app);
}

static bool is_current(const World *world, const json_t *visit, const json_t *object)
{
    const char *key;
    json_t *before;
    json_object_foreach (json_at(visit, "asked"), key, before) {
        AUTO_JSON json_t *now = world_answer(world, key);
        if (!json_equal(before, now))
            return false;
    }
    return json_equal(json_at(visit, "object"), object);
}

static void walk_app(Walk *walk, const char *key)
{
    World *world = &walk->world;
    AUTO_JSON json_t *answer = world_answer(world, key);
    const json_t *entry = json_object_get(answer, key), *object = json_at(entry, "object");
    if (!is_current(world, json_object_get(walk->visits, key), object))
        json_object_set_new(walk->visits, key, visit_app(world, object));
    json_t *app = json_at(json_object_get(walk->visits, key), "app");
    json_set_text(app, "parent", str_eq(json_str(entry, "by"), key) ? NULL : json_str(entry, "by"));
    json_array_append(walk->apps, app);
    AUTO_STRLIST StrList children = {0};
    add_objects(walk, json_at(app, "objects"), str_or(json_str(app, "targetNamespace"), ""), key,
                json_bool(app, "lacksKeys", false), &children);
    for (size_t i = 0; i < children.count; i++)
        enqueue(walk, children.items[i]);
}

/* One root at a time, so that two which hold each other settle on the first. Those that turned out
 * to be another's come last. */
static bool walk_once(Walk *walk, const json_t *roots, Err *err)
{
    World *world = &walk->world;
    json_decref(world->earlier);
    world->earlier = world->entries;
    world->entries = json_object();
    json_array_clear(walk->apps);
    json_object_clear(walk->queued);
    strlist_free(&walk->queue);
    AUTO_STRLIST StrList given = {0};
    add_objects(walk, json_at(roots, "objects"), json_text(roots, "namespace"), NULL, false,
                &given);
    for (size_t i = 0, done = 0; i < 2 * given.count; i++) {
        const char *key = given.items[i % given.count];
        const char *by = json_str(json_object_get(world->earlier, key), "by");
        if (i >= given.count || !by || str_eq(by, key))
            enqueue(walk, key);
        for (; done < walk->queue.count && !task_cancelled(); done++) {
            if (done == MOST_APPS)
                return err_input(err, "there are more than %d apps", MOST_APPS);
            walk_app(walk, walk->queue.items[done]);
        }
    }
    walk->changed = !json_equal(world->entries, world->earlier);
    return !task_cancelled() || err_cancelled(err);
}

/* A root that is not faithful would be printed by `convoy import` as manual, or not at all. */
static json_t *with_holds(const json_t *roots)
{
    json_t *copy = json_deep_copy(roots), *each;
    json_t *objects = json_at(copy, "objects");
    AUTO_JSON json_t *made = json_copy(objects);
    AUTO_JSON json_t *held = json_object();
    size_t i;
    json_array_foreach (json_at(roots, "apps"), i, each)
        if (json_at(each, "message"))
            json_object_set(held, json_text(each, "from"), each);
    for (i = json_array_size(objects); i-- > 0;)
        if (json_object_get(held, str_or(json_annotation(json_array_get(objects, i),
                                                         ANNOTATION_TRANSLATED_FROM),
                                         "")))
            json_array_remove(objects, i);
    nested_hold(NULL, json_at(roots, "apps"), made, objects);
    return copy;
}

static void count(json_t *summary, const char *key)
{
    json_object_set_new(summary, key, json_integer(json_int(summary, key, 0) + 1));
}

static void add_notes(const json_t *notes, json_t *seen, json_t *out)
{
    size_t i;
    json_t *note;
    json_array_foreach (notes, i, note) {
        AUTO_FREE char *text = json_to_text(note);
        if (!json_object_get(seen, text))
            json_array_append_new(out, json_deep_copy(note));
        json_object_set_new(seen, text, json_true());
    }
}

static json_t *report_of(const Walk *walk, const json_t *roots)
{
    json_t *summary = json_pack("{sisisisisisisi}", "apps", 0, "translated", 0, APP_RENDERED, 0,
                                APP_INCOMPLETE, 0, APP_UNAVAILABLE, 0, APP_HELD, 0, APP_FAILED, 0);
    json_t *apps = json_deep_copy(walk->apps), *notes = json_array(), *app;
    AUTO_JSON json_t *seen = json_object();
    add_notes(json_at(roots, "notes"), seen, notes);
    size_t i;
    json_array_foreach (apps, i, app) {
        count(summary, "apps");
        count(summary, json_text(app, "state"));
        if (json_at(app, "from") && !str_eq(json_str(app, "state"), APP_HELD))
            count(summary, "translated");
        add_notes(json_at(app, "notes"), seen, notes);
        json_object_del(app, "notes");
        json_object_del(app, "lacksKeys");
    }
    return json_pack("{sosososo}", "apps", apps, "replaced",
                     json_deep_copy(json_at(roots, "replaced")), "notes", notes, "summary",
                     summary);
}

json_t *render_follow(const json_t *roots, const RenderOptions *options, Err *err)
{
    CLEANUP(walk_free)
    Walk walk = {
        .world = {options, .revisions = json_object(), .cache = source_cache_open(NULL, err)},
        .visits = json_object(),
        .apps = json_array(),
        .queued = json_object(),
        .changed = true};
    AUTO_JSON json_t *held = with_holds(roots);
    if (!walk.world.cache)
        return NULL;
    for (int pass = 0; walk.changed; pass++) {
        if (pass == MOST_PASSES) {
            err_input(err, "the apps still change each other after %d passes", MOST_PASSES);
            return NULL;
        }
        if (!walk_once(&walk, held, err))
            return NULL;
    }
    json_t *report = report_of(&walk, roots);
    if (options->to_mask) {
        redactor_add_all(options->to_mask, &walk.world.secrets);
        json_object_set(report, "world", walk.world.entries);
    } else if (!options->show_secrets)
        report_mask(report, &walk.world.secrets);
    return report;
}
