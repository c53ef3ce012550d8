/* Any profiles give a source of credentials and an endpoint, or an error. Nothing is sent. */
#include "base/str.h"
#include "nodes/provider/aws_profiles.h"
#include "nodes/provider/aws_settings.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xcalloc(size + 1, 1);
    memcpy(text, data, size);
    AUTO_JSON json_t *profiles = json_object();
    Err err;
    if (!aws_profiles_parse(text, size, AWS_CONFIG_FILE, profiles, &err) ||
        !aws_profiles_parse(text, size, AWS_CREDENTIALS_FILE, profiles, &err))
        return 0;
    AwsSource source;
    if (aws_choose_source(profiles, &source, &err))
        assert(source.kind != SOURCE_KEYS || (!str_empty(source.key_id) && source.secret));
    AUTO_FREE char *url = aws_endpoint(profiles, &aws_ec2, &err);
    assert(!url || str_ends(url, "/"));
    return 0;
}
