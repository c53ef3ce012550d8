/* AWS Auto Scaling. Policies written for Cyclops allow six actions, so only a target uses more. */
#include "nodes/provider/aws.h"

#include "nodes/provider/aws_profiles.h"

enum { MOST_PAGES = 1000 };

typedef struct {
    Aws *aws;
    AwsQuery *query;
    json_t *reply;
} Call;

static bool try_call(void *context, Millis *pause, Err *err)
{
    Call *call = context;
    Aws *aws = call->aws;
    AUTO_JSON json_t *profiles = aws_profiles_load(err);
    /* The region first, so that a process with no settings for AWS asks nobody for keys. */
    if (!profiles || !aws_region(profiles, err) ||
        !aws_credentials_renew(&aws->credentials, aws->http, profiles, err))
        return false;
    call->reply = aws_query_send(aws->http, profiles, &aws->credentials.keys, call->query, err);
    if (aws_query_keys_expired(call->query))
        aws->credentials.renew_at = 0;
    *pause = call->query->retry_after;
    return call->reply;
}

json_t *aws_call(Aws *aws, AwsQuery *query, Err *err)
{
    Call each = {aws, query, NULL};
    if (!cloud_retry(try_call, &each, err))
        err_wrap(err, "AWS: %s", query->action);
    return each.reply;
}

bool aws_call_paged(Aws *aws, AwsQuery *query, const char *token_path, AwsPageFn *each,
                    void *context, Err *err)
{
    size_t without_token = query->form.len;
    for (size_t count = 0; count < MOST_PAGES; count++) {
        AUTO_JSON json_t *page = aws_call(aws, query, err);
        if (!page)
            return false;
        if (!each(context, page, err))
            return err_wrap(err, "AWS: %s", query->action);
        if (str_empty(json_str(page, token_path)))
            return true;
        buf_resize(&query->form, without_token);
        aws_query_add(query, "NextToken", json_str(page, token_path));
    }
    return err_set(err, "AWS: %s: more than %d pages", query->action, MOST_PAGES);
}

static void close_aws(Cloud *cloud)
{
    Aws *aws = (Aws *)cloud;
    http_client_free(aws->http);
    aws_keys_free(&aws->credentials.keys);
    free(aws);
}

Cloud *cloud_open_aws(const CloudSettings *settings UNUSED, Kube *cluster UNUSED, Err *err UNUSED)
{
    static const CloudProvider provider = {aws_describe,      aws_existing,    aws_add_capacity,
                                           aws_retire,        aws_take_back,   aws_withdraw,
                                           aws_check_version, aws_set_version, .close = close_aws};
    Aws *aws = NEW(Aws);
    *aws = (Aws){.cloud = {&provider}, .http = http_client_new()};
    return &aws->cloud;
}
