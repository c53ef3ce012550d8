/* What the dashboard remembers for each person, whose pages share it. */
#pragma once

#include "web/dashboard/person.h"
#include "web/dashboard/rights.h"

typedef struct {
    char *name; /* NULL for whoever has started `convoy ui` */
    Kube *kube; /* that acts as them */
    Rights rights;
    Map graphs; /* graph.c: kept, so that one is not fetched again whenever a Release moves */
    size_t holders;
    Millis left_at;
} Viewer;

typedef struct {
    Kube *kube;
    Map by_identity;
} Viewers;

/* person is NULL for the owner of kube. Each needs one viewer_leave. */
Viewer *viewers_enter(Viewers *viewers, const Person *person) NEVER_NULL;
void viewer_leave(Viewer *viewer);
void viewers_free(Viewers *viewers);

/* graph.c */
void viewer_free_graphs(Viewer *viewer);
