/* What the edits share. Private to the edit files. */
#pragma once

#include "graph/edit/edit.h"
#include "graph/edit/splice.h"

Splice edit_splice(StreamEdit *edit, StreamFile file);
/* Whether a byte has changed since edit_begin. */
bool edit_has_touched_files(const StreamEdit *edit);
bool edit_is_same_rule(const PolicyRule *known, const json_t *rule);
/* The first that is the same, or NULL. */
const PolicyRule *edit_find_rule(const Stream *stream, const json_t *rule);
bool edit_check_versions(const StreamEdit *edit, const json_t *rule);
/* As edit_put_rule, but it also takes the place of rules that are the same as rival (optional). */
bool edit_replace_rules(StreamEdit *edit, const json_t *rule, const json_t *rival);
