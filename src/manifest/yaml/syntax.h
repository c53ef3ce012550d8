/* libyaml's syntax errors, in words that point at the mistake. Private to this folder. */
#pragma once

#include "manifest/yaml/reader.h"

#include <yaml.h>

/* Reports why yaml failed to parse span, and returns false. */
bool yaml_fail_on_syntax(Reader *reader, Span span, const yaml_parser_t *yaml);
