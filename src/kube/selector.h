/* LabelSelectors: {matchLabels, matchExpressions}. */
#pragma once

#include "base/json.h"

/* For a query. The caller frees it. */
char *selector_to_text(const json_t *selector);
/* An empty selector matches all, and a missing one nothing. */
bool selector_matches(const json_t *selector, const json_t *labels);
