/* Finds and fetches the dependencies of a chart in a fetched source. */
#pragma once

#include "render/common/renderer.h"
#include "source/files/tree.h"

/* The NAME of a `repository` that is "@NAME" or "alias:NAME"; otherwise NULL. */
const char *chart_repository_alias(const char *repository);

/* Begins the name of a dependency's folder. */
#define RESOLVED_PREFIX "resolved-"

typedef struct {
    char *name;
    char *parent; /* the folder of the chart that needs it, within the assembled chart */
    char *folder; /* its own there */
    Node files;
    Checkout *checkout; /* NULL for one inside the source */
} Dependency;

/* Zero is empty. Each stands after the one that needs it. */
typedef struct {
    Dependency *items;
    size_t count;
} Dependencies;

/* Takes the versions from Chart.lock, if the chart has one. Free *out in either case. */
bool chart_dependencies_resolve(const char *root, const char *path,
                                const DependencyResolver *resolver, Dependencies *out, Err *err);
/* Sets the checkout and the files of one that has its name. */
bool dependency_fetch(const DependencyResolver *resolver, const char *repository,
                      const char *version, Dependency *dependency, Err *err);
void dependencies_free(Dependencies *dependencies);
#define AUTO_DEPENDENCIES CLEANUP(dependencies_free)
