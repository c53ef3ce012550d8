/* For tests that state their objects in YAML. */
#pragma once

#include "manifest/yaml/yaml.h"
#include "unit.h"

static inline json_t *parse_yaml(const char *text)
{
    Err err = {0};
    json_t *value = yaml_read_one("test", text, strlen(text), &err);
    if (!value)
        fail_msg("%s", err.text);
    return value;
}

static inline void assert_same_value(const json_t *got, const char *want_yaml)
{
    AUTO_JSON json_t *want = parse_yaml(want_yaml);
    AUTO_FREE char *got_text = json_to_text(got);
    AUTO_FREE char *want_text = json_to_text(want);
    assert_string_equal(got_text, want_text);
}
