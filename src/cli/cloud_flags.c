#include "cli/cloud_flags.h"

const Flag cloud_flags[] = {
    {"cloud-provider", 0, FLAG_CHOICE, OPTION(observer.cloud.provider), "aws|http",
     "Where the nodes' machines come from", "aws"},
    {"cloud-url", 0, FLAG_TEXT, OPTION(observer.cloud.url), "URL",
     .help = "The address of the http provider"},
    {"cloud-token-file", 0, FLAG_TEXT, OPTION(observer.cloud.token_file), "FILE",
     .help = "Its bearer token, read for each call; otherwise $CONVOY_CLOUD_TOKEN"},
    {"cloud-ca-file", 0, FLAG_TEXT, OPTION(observer.cloud.ca_file), "FILE",
     .help = "The authorities that vouch for it, in place of the system's"},
    {"cloud-cert-file", 0, FLAG_TEXT, OPTION(observer.cloud.cert_file), "FILE",
     .help = "A client certificate to show it"},
    {"cloud-key-file", 0, FLAG_TEXT, OPTION(observer.cloud.key_file), "FILE",
     .help = "The key of that certificate"},
    {0},
};

const CloudSettings *cloud_settings(const Options *options)
{
    return &options->observer.cloud;
}
