/* What the environment and the profiles say: where AWS is, and where credentials come from. Nothing
 * here sends or opens anything. Errors are ERR_INPUT. */
#pragma once

#include "base/json.h"

typedef struct {
    const char *name, *version;
    const char *endpoint_variable;
} AwsService;

extern const AwsService aws_autoscaling, aws_ec2, aws_sts;

/* Borrowed from the environment or from profiles. */
const char *aws_region(const json_t *profiles, Err *err);
/* Ends in "/". The caller frees it. */
char *aws_endpoint(const json_t *profiles, const AwsService *service, Err *err);
/* The file of authorities to trust in place of the system's, or NULL. */
const char *aws_ca_bundle(const json_t *profiles);

typedef enum { SOURCE_KEYS, SOURCE_WEB_IDENTITY, SOURCE_CONTAINER, SOURCE_METADATA } AwsSourceKind;

typedef struct {
    const char *arn, *session_name, *external_id;
} AwsRole;

enum { MOST_ROLES = 8, LONGEST_CREDENTIALS_URL = 2048 };

/* It borrows from the environment and from profiles. */
typedef struct {
    AwsSourceKind kind;
    const char *key_id, *secret;
    const char *token;      /* of the keys' session, or to show the container's agent */
    const char *token_file; /* of the web identity, or in place of token */
    AwsRole web_role;
    char url[LONGEST_CREDENTIALS_URL]; /* of the agent or the metadata service */
    bool direct;                       /* no proxy may see that */
    bool tokenless_allowed;            /* version 1 of the metadata service will do */
    AwsRole roles[MOST_ROLES];         /* to assume afterwards, from the last to the first */
    size_t role_count;
} AwsSource;

/* The first that is set up, in the order of AWS's SDK for Go. */
bool aws_choose_source(const json_t *profiles, AwsSource *out, Err *err);
