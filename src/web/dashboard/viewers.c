#include "web/dashboard/viewers.h"

#include "io/loop.h"

#define KEEP_FOR (2 * MINUTE)

static void viewer_free(Viewer *viewer)
{
    if (!viewer)
        return;
    viewer_free_graphs(viewer);
    rights_free(&viewer->rights);
    if (viewer->name)
        kube_free(viewer->kube);
    free(viewer->name);
    free(viewer);
}

static void forget_those_who_left(Viewers *viewers)
{
    Map left = {0};
    MAP_EACH (&viewers->by_identity, slot) {
        Viewer *viewer = slot->value;
        if (viewer->holders > 0 || clock_steady() < viewer->left_at + KEEP_FOR)
            continue;
        map_put(&left, slot->key, viewer);
        map_remove(&viewers->by_identity, slot->key);
    }
    MAP_FREE_VALUES(&left, viewer_free);
}

Viewer *viewers_enter(Viewers *viewers, const Person *person)
{
    Digest identity = digest_of_text(person ? person->name : "");
    for (size_t i = 0; person && i < person->groups.count; i++)
        digest_add_text(&identity, person->groups.items[i]);
    forget_those_who_left(viewers);
    Viewer *viewer = map_get(&viewers->by_identity, identity.hex);
    if (!viewer) {
        Kube *kube = person ? kube_new_as(viewers->kube, person->name, &person->groups) : NULL;
        map_put(&viewers->by_identity, identity.hex, viewer = NEW(Viewer));
        *viewer = (Viewer){person ? xstrdup(person->name) : NULL, kube ?: viewers->kube,
                           .rights.kube = kube};
    }
    viewer->holders++;
    return viewer;
}

void viewer_leave(Viewer *viewer)
{
    viewer->holders--;
    viewer->left_at = clock_steady();
}

void viewers_free(Viewers *viewers)
{
    MAP_FREE_VALUES(&viewers->by_identity, viewer_free);
}
