/* YAML and JSON text to JSON values, exactly as kubectl reads them, and back. */
#pragma once

#include "base/json.h"
#include "base/map.h"
#include "base/str.h"

#define MANIFEST_MAX_BYTES (64 * MIB)

/* Takes over value. line is where the document's content starts, from 1. */
typedef bool YamlDocumentFn(void *context, json_t *value, int line, Err *err);

/* Calls each for every document that is not empty. Errors are ERR_INPUT, begin with
 * "file:line: ", and never quote a value. */
bool yaml_read_all(const char *file, const char *text, size_t len, YamlDocumentFn *each,
                   void *context, Err *err);
/* The same, but if faults is not NULL, an error that the next "---" ends is only added to it. */
bool yaml_read_past_faults(const char *file, const char *text, size_t len, YamlDocumentFn *each,
                           void *context, StrList *faults, Err *err);
/* For a file of one document. An empty file gives JSON null. */
json_t *yaml_read_one(const char *file, const char *text, size_t len, Err *err);
/* The same, noting in lines where each value stood. Aliases share nodes, so do not edit it. */
json_t *yaml_read_with_lines(const char *file, const char *text, size_t len, Map *lines, Err *err);
/* 0 for null, true and false, which have no position of their own. */
int yaml_line_of(const Map *lines, const json_t *value);
/* As yaml_read_all and yaml_read_one, but of a duplicate key the last counts. Charts rely on that
 * where two helpers set one label. */
bool yaml_read_all_as_helm(const char *file, const char *text, size_t len, YamlDocumentFn *each,
                           void *context, Err *err);
json_t *yaml_read_one_as_helm(const char *file, const char *text, size_t len, Err *err);

/* Block style with sorted keys; reads back as the same value. */
void yaml_write(const json_t *value, Buf *out);
/* The same with long lines broken, as Kubernetes' Go libraries do. */
void yaml_write_folded(const json_t *value, Buf *out);
