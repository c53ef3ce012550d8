/* The profiles in AWS's shared files, as {profile: {setting: text}}. */
#pragma once

#include "base/json.h"

typedef enum { AWS_CONFIG_FILE, AWS_CREDENTIALS_FILE } AwsFile;

/* Adds to profiles; later settings win. Errors give a line's number and never its text. */
bool aws_profiles_parse(const char *text, size_t len, AwsFile file, json_t *profiles, Err *err);
/* From both files, where the environment says they are. Either may be absent. */
json_t *aws_profiles_load(Err *err);
