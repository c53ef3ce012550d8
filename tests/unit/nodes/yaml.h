/* Objects for tests, written as one line of YAML. */
#pragma once

#include "manifest/yaml/yaml.h"
#include "unit.h"

static inline json_t *from_yaml(const char *text)
{
    Err err;
    json_t *value = text ? yaml_read_one("test", text, strlen(text), &err) : NULL;
    if (text && !value)
        fail_msg("%s", err.text);
    return value;
}

static inline void assert_is_yaml(const json_t *value, const char *expected)
{
    AUTO_JSON json_t *wanted = from_yaml(expected);
    AUTO_FREE char *left = value ? json_to_text(value) : NULL;
    AUTO_FREE char *right = wanted ? json_to_text(wanted) : NULL;
    assert_string_equal(str_or(left, "none"), str_or(right, "none"));
}
