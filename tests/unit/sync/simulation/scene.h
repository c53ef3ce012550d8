/* The true world of one history: Git, clusters, workloads, and what the API server stores. All of
 * it outlives the controller. */
#pragma once

#include "base/json.h"
#include "sync/store/record.h"
#include "unit.h"

#include <stdio.h>

enum { MOST_APPS = 4, MOST_EVENTS = 14, MOST_COMMITS = MOST_EVENTS + 3, CANARIES = 2 };
/* Without a Fleet: two cluster waves, and a Release that is synced by hand. */
enum { BASE, WEB, MANUAL };

#define START ((Millis)1800000000 * SECOND) /* on the hour */
#define READY_AFTER (110 * SECOND)
#define SYNC_TIMEOUT (250 * SECOND)
#define SOAK (310 * SECOND)
#define WAVE_LIMIT (370 * SECOND)
#define RETRY_AFTER (1130 * SECOND)
#define WINDOW_OPEN_FOR (25 * MINUTE) /* of each hour */

/* What one Release renders. */
typedef struct {
    int id;      /* the commit that made it */
    bool bad;    /* its Pods crash */
    bool broken; /* it does not render */
    bool shrunk; /* most objects are gone from it */
} Files;

typedef struct {
    Files files[MOST_APPS];
} Commit;

typedef struct {
    bool down, paused, has_window;
    Millis frozen_from, frozen_to;
    json_t *schedule;
} Site;

typedef enum { PODS_STARTING, PODS_READY, PODS_CRASHING } Pods;

/* A Release and its workload. */
typedef struct {
    int index;
    const char *name;
    Site *site;

    json_t *object; /* its annotations and status, and a manual one's spec */
    int generation, pin;
    bool paused, manual, deleting, gone;
    Millis deleted_at;
    Record record;
    const char *reason, *counted; /* as last published */

    int live; /* the id of the files that run */
    Millis written_at;
    bool drifted, flapping;
    bool cannot_render; /* for a passing cause */
    bool denied;        /* a policy refuses the dry run of any sync */
} App;

typedef struct {
    bool has_fleet;
    bool depends;          /* without a Fleet: spec.dependsOn orders the two, and no wave does */
    bool waits_for_health; /* within the sync, which can then time out */
    bool rolls_back, retries;
    size_t max_failures;
    bool has_window[MOST_APPS];
} Setup;

static struct {
    Setup setup;
    Millis now;
    Commit commits[MOST_COMMITS];
    int head;
    bool fetch_fails; /* the head is listed, and cannot be fetched */
    Site sites[MOST_APPS];
    App apps[MOST_APPS];
    int app_count;
    bool fleet_paused, fleet_deleting, fleet_gone;
    bool controller_down;
} scene;

static bool verbose;

#define EACH_APP(app) for (App * (app) = scene.apps; (app) < scene.apps + scene.app_count; (app)++)

static void PRINTF(2, 3) say(const App *app, const char *format, ...)
{
    if (!verbose)
        return;
    printf("%9.3f %-9s", (double)(scene.now - START) / SECOND, app ? app->name : "");
    va_list args;
    va_start(args, format);
    vprintf(format, args);
    va_end(args);
    putchar('\n');
}

static const Files *files_of(const App *app, int id)
{
    return &scene.commits[id].files[app->index];
}

static const Files *head_files(const App *app)
{
    return files_of(app, scene.head);
}

static Pods pods_of(const App *app)
{
    if (!app->live || scene.now < app->written_at + READY_AFTER)
        return PODS_STARTING;
    return files_of(app, app->live)->bad || app->flapping ? PODS_CRASHING : PODS_READY;
}

/* Digests that can be read back, and cost less than hashes. */
static Digest digest_for(int first, int second)
{
    Digest digest = {"00000000000000000000000000000000"};
    static const char hex[] = "0123456789abcdef";
    memcpy(digest.hex,
           (char[]){hex[first / 16], hex[first % 16], hex[second / 16], hex[second % 16]}, 4);
    return digest;
}

static int files_in(const Digest *digest)
{
    return (int)strtol((char[]){digest->hex[0], digest->hex[1], 0}, NULL, 16);
}

static void site_write_schedule(Site *site)
{
    json_decref(site->schedule);
    site->schedule = site->has_window ? json_pack("{s:s,s:s}", "cron", "0 * * * *", "duration",
                                                  duration_text(WINDOW_OPEN_FOR).text)
                                      : json_object();
    if (site->frozen_to)
        json_object_set_new(site->schedule, "freezes",
                            json_pack("[{s:s,s:s}]", "from", time_text(site->frozen_from).text,
                                      "to", time_text(site->frozen_to).text));
}

static void scene_open(const Setup *setup)
{
    static const char *const names[2][MOST_APPS] = {{"base", "web", "manual"},
                                                    {"canary-1", "canary-2", "prod-1", "prod-2"}};
    memset(&scene, 0, sizeof scene);
    scene.setup = *setup;
    scene.now = START;
    scene.head = 1;
    scene.app_count = setup->has_fleet ? MOST_APPS : MANUAL + 1;
    for (int i = 0; i < scene.app_count; i++) {
        scene.commits[1].files[i].id = 1;
        scene.sites[i].has_window = setup->has_window[i];
        if (setup->has_window[i])
            site_write_schedule(&scene.sites[i]);
        scene.apps[i] = (App){.index = i,
                              .name = names[setup->has_fleet][i],
                              .site = &scene.sites[!setup->has_fleet && i == WEB ? BASE : i],
                              .object = json_object(),
                              .generation = 1,
                              .manual = !setup->has_fleet && i == MANUAL,
                              .reason = "",
                              .counted = ""};
        if (scene.apps[i].manual)
            json_object_set_new(json_ensure(scene.apps[i].object, "spec.syncPolicy"), "automatic",
                                json_false());
    }
}

static void scene_close(void)
{
    EACH_APP (app) {
        json_decref(app->object);
        json_decref(scene.sites[app->index].schedule);
        record_clear(&app->record);
    }
}
