/* A Helm repository for the tests. They start its server. */
#pragma once

#include "source/cache.h"

#define CHART(version) "{apiVersion: v2, name: web, version: " version "}"

static Server web;

static inline Remote repository_at(const char *start, const char *prefix)
{
    return (Remote){.kind = &helm_source, .url = served_url(start, &web, prefix, "repo")};
}

static inline void publish(const char *version, const char *index_options)
{
    put("web/Chart.yaml", CHART("0.0.0"));
    put("web/templates/größe.txt", version);
    shell("helm package web --version %s -d repo; helm repo index repo %s", version, index_options);
}
