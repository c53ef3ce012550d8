/* The file of --settings: a renderer's block of a Release's spec.content. */
#pragma once

#include "render/content.h"

/* Checks it by the Release's schema, and adds it to content->spec. */
bool settings_read(const char *path, Content *content, Err *err);
