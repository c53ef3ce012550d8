/* One request in AWS's query protocol. */
#pragma once

#include "io/http.h"
#include "nodes/provider/aws_settings.h"

/* Zero is none. */
typedef struct {
    char *key_id, *secret, *token;
    Millis expires; /* wall time, or NEVER */
} AwsKeys;

void aws_keys_free(AwsKeys *keys);
#define AUTO_AWS_KEYS CLEANUP(aws_keys_free)

typedef struct {
    const AwsService *service;
    const char *action;
    Buf form; /* the other parameters */
    /* Of the last refusal. */
    char code[64];
    Millis retry_after; /* as the reply asks, and for throttling at least a pause that doubles */
    unsigned throttles;
} AwsQuery;

/* Does nothing without a value. */
void aws_query_add(AwsQuery *query, const char *name, const char *value);
/* As name.1, name.2 and so on. */
void aws_query_add_list(AwsQuery *query, const char *name, char *const *values, size_t count);
void aws_query_free(AwsQuery *query);
#define AUTO_AWS_QUERY CLEANUP(aws_query_free)

/* One try, unsigned if keys is NULL. Gives the content of <ActionResponse>. Errors are of the kinds
 * that cloud.h promises. */
json_t *aws_query_send(HttpClient *http, const json_t *profiles, const AwsKeys *keys,
                       AwsQuery *query, Err *err);
/* The half of that which reads the reply. */
json_t *aws_query_read(AwsQuery *query, int status, const Buf *body, Err *err);
/* Whether the last refusal was for keys that have expired. */
bool aws_query_keys_expired(const AwsQuery *query);
