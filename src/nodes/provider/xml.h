/* The XML of AWS's query protocol as a JSON tree, to be read by path. */
#pragma once

#include "base/json.h"

/* Gives {root: content}. The content of an element is an array if its children are "member" or
 * "item", an object if it has others, and else its text; so an empty list is "". Attributes are
 * dropped. A DOCTYPE is refused, and with it every entity that could expand. */
json_t *xml_parse(const char *text, size_t len, Err *err);
/* Whether value is an array, or the "" of an empty list. */
bool xml_is_list(const json_t *value);
