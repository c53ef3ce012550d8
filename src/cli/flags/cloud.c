#include "cli/flags/cloud.h"

const Flag cloud_flags[] = {
    {"cloud-provider", 0, FLAG_CHOICE, offsetof(CloudSettings, provider), "aws|http",
     "Where the nodes' machines come from", "aws"},
    {"cloud-url", 0, FLAG_TEXT, offsetof(CloudSettings, url), "URL",
     .help = "The address of the http provider"},
    {"cloud-token-file", 0, FLAG_TEXT, offsetof(CloudSettings, token_file), "FILE",
     .help = "Its bearer token, read for each call; otherwise $CONVOY_CLOUD_TOKEN"},
    {"cloud-ca-file", 0, FLAG_TEXT, offsetof(CloudSettings, ca_file), "FILE",
     .help = "The authorities that vouch for it, in place of the system's"},
    {"cloud-cert-file", 0, FLAG_TEXT, offsetof(CloudSettings, cert_file), "FILE",
     .help = "A client certificate to show it"},
    {"cloud-key-file", 0, FLAG_TEXT, offsetof(CloudSettings, key_file), "FILE",
     .help = "The key of that certificate"},
    {0},
};
