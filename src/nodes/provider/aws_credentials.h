/* Getting keys from their source, and keeping them fresh. */
#pragma once

#include "io/task.h"
#include "nodes/provider/aws_query.h"

/* Zero has none yet. */
typedef struct {
    AwsKeys keys;
    Millis renew_at; /* wall time */
    Mutex renewing;
} AwsCredentials;

/* Makes one try at renewing credentials->keys, if that is due. Keys that have not expired outlive a
 * failure. */
bool aws_credentials_renew(AwsCredentials *credentials, HttpClient *http, const json_t *profiles,
                           Err *err);
/* When to renew keys that were got, or kept, now. */
Millis aws_renewal_time(Millis expires, Millis now);
