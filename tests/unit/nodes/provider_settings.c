/* Where AWS and its credentials are taken to be. Nothing here sends anything. */
#include "nodes/provider/aws_credentials.h"
#include "nodes/provider/aws_profiles.h"
#include "nodes/provider/cloud.h"
#include "unit.h"

typedef struct {
    const char *name, *environment, *want;
    const char *config, *credentials;
} Case;

static json_t *set_up(const Case *row)
{
    clearenv();
    AUTO_FREE char *words = xstrdup(row->environment);
    for (char *rest = words; !str_empty(rest);) {
        char *value = strsep(&rest, " "), *name = strsep(&value, "=");
        setenv(name, value, 1);
    }
    json_t *profiles = json_object();
    const char *config = str_or(row->config, ""), *credentials = str_or(row->credentials, "");
    Err err;
    assert_true(aws_profiles_parse(config, strlen(config), AWS_CONFIG_FILE, profiles, &err));
    assert_true(
        aws_profiles_parse(credentials, strlen(credentials), AWS_CREDENTIALS_FILE, profiles, &err));
    return profiles;
}

/* A want that begins with '!' is part of an error. */
static void assert_outcome(const Case *row, const char *got, const Err *err)
{
    assert_int_equal(got == NULL, row->want[0] == '!');
    if (got) {
        assert_string_equal(got, row->want);
        return;
    }
    assert_contains(err->text, row->want + 1);
    assert_int_equal(err->kind, ERR_INPUT);
}

static const Case endpoints[] = {
    {"a usual region", "AWS_REGION=eu-west-1",
     .want = "https://autoscaling.eu-west-1.amazonaws.com/"},
    {"China", "AWS_REGION=cn-north-1", .want = "https://autoscaling.cn-north-1.amazonaws.com.cn/"},
    {"GovCloud, also with FIPS", "AWS_REGION=us-gov-west-1 AWS_USE_FIPS_ENDPOINT=true",
     .want = "https://autoscaling.us-gov-west-1.amazonaws.com/"},
    {"FIPS", "AWS_REGION=us-east-1 AWS_USE_FIPS_ENDPOINT=TRUE",
     .want = "https://autoscaling-fips.us-east-1.amazonaws.com/"},
    {"an isolated region", "AWS_DEFAULT_REGION=us-isob-east-1",
     .want = "https://autoscaling.us-isob-east-1.sc2s.sgov.gov/"},
    {"the profile's region", "AWS_PROFILE=p", .want = "https://autoscaling.r-2.amazonaws.com/",
     .config = "[default]\nregion=r-1\n[profile p]\nregion=r-2\n[p]\nregion=r-3"},
    {"one endpoint for all", "AWS_ENDPOINT_URL=http://localhost:1", .want = "http://localhost:1/"},
    {"the service's own endpoint wins",
     "AWS_ENDPOINT_URL=http://a AWS_ENDPOINT_URL_AUTO_SCALING=http://b/ AWS_ENDPOINT_URL_EC2=x",
     .want = "http://b/"},
    {"endpoints can be ignored",
     "AWS_ENDPOINT_URL=http://a AWS_REGION=r AWS_IGNORE_CONFIGURED_ENDPOINT_URLS=true",
     .want = "https://autoscaling.r.amazonaws.com/"},
    {"a nested setting is not the profile's", "", .want = "https://autoscaling.r.amazonaws.com/",
     .config = "[default]\ns3 =\n  endpoint_url = http://s3\nregion = r"},
    {"no region", "", .want = "!set AWS_REGION"},
    {"a region cannot change the host", "AWS_REGION=x.example/", .want = "!is not a region"},
    {"an endpoint of another scheme", "AWS_ENDPOINT_URL=file:///a",
     .want = "!not an http or https URL"},
};

static void check_endpoint(void **state)
{
    AUTO_JSON json_t *profiles = set_up(*state);
    Err err;
    AUTO_FREE char *url = aws_endpoint(profiles, &aws_autoscaling, &err);
    assert_outcome(*state, url, &err);
}

#define KEYS "AWS_ACCESS_KEY_ID=env AWS_SECRET_ACCESS_KEY=s "
#define WEB "AWS_WEB_IDENTITY_TOKEN_FILE=/t AWS_ROLE_ARN=web "
#define AGENT "AWS_CONTAINER_CREDENTIALS_FULL_URI="
#define FILE_KEYS "aws_access_key_id=file\naws_secret_access_key=s\n"
#define REFUSED "!must lead to https"

static const Case sources[] = {
    {"the environment is first", KEYS WEB AGENT "http://localhost", .want = "keys env s",
     .credentials = "[default]\n" FILE_KEYS},
    {"then a web identity", WEB AGENT "http://localhost", .want = "web /t web",
     .credentials = "[default]\n" FILE_KEYS},
    {"then the file", AGENT "http://localhost", .want = "keys file s",
     .credentials = "[default]\n" FILE_KEYS},
    {"then the agent", AGENT "http://localhost", .want = "agent http://localhost direct",
     .credentials = "[other]\n" FILE_KEYS},
    {"metadata is last", "AWS_ACCESS_KEY_ID=half",
     .want = "metadata http://169.254.169.254/ direct"},
    {"metadata can be off", "AWS_EC2_METADATA_DISABLED=True", .want = "!AWS_EC2_METADATA_DISABLED"},
    {"metadata over IPv6", "AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE=ipv6",
     .want = "metadata http://[fd00:ec2::254]/ direct"},
    {"metadata elsewhere", "AWS_EC2_METADATA_SERVICE_ENDPOINT=http://m:1",
     .want = "metadata http://m:1/ direct"},
    {"a web identity without a role", "AWS_WEB_IDENTITY_TOKEN_FILE=/t", .want = "!AWS_ROLE_ARN"},

    {"the agent of EKS", AGENT "http://169.254.170.23/v1",
     .want = "agent http://169.254.170.23/v1 direct"},
    {"that over IPv6", AGENT "http://[fd00:ec2::23]/",
     .want = "agent http://[fd00:ec2::23]/ direct"},
    {"the agent of ECS", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI=/v2/x",
     .want = "agent http://169.254.170.2/v2/x direct"},
    {"any host over TLS", AGENT "https://keys.example/", .want = "agent https://keys.example/"},
    {"no other host in the clear", AGENT "http://keys.example/", .want = REFUSED},
    {"no other link-local address", AGENT "http://169.254.170.230/", .want = REFUSED},
    {"no name that looks like loopback", AGENT "http://127.0.0.1.example/", .want = REFUSED},
    {"no user that looks like it", AGENT "http://127.0.0.1@keys.example/", .want = REFUSED},
    {"no path that extends the host", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI=.example/",
     .want = REFUSED},

    {"a named profile", "AWS_PROFILE=a.b", .want = "keys file s",
     .credentials = "[a.b]\n" FILE_KEYS},
    {"one that is missing", "AWS_PROFILE=gone", .want = "!there is no profile \"gone\""},
    {"the credentials file beats the config", "", .want = "keys file s",
     "[default]\naws_access_key_id=config\naws_secret_access_key=c", "[default]\n" FILE_KEYS},
    {"as Windows saves it", "", .want = "keys file a+b/c=#d",
     .credentials = "\xef\xbb\xbf; note\r\n [ default ] # mine\r\n  AWS_Access_Key_ID : \"file\" ; "
                    "old\r\n\r\n  aws_secret_access_key = a+b/c=#d\r\n"},
    {"half a pair of keys", "", .want = "!go together",
     .credentials = "[default]\naws_access_key_id=a"},
    {"a chain of roles", "", .want = "keys file s, then inner, then outer",
     "[default]\nrole_arn=outer\nsource_profile=b\n[profile b]\nrole_arn=inner\nsource_profile=c",
     "[c]\n" FILE_KEYS},
    {"a profile as its own source", "", .want = "keys file s, then r",
     "[default]\nrole_arn=r\nsource_profile=default\n" FILE_KEYS},
    {"a circle", "", .want = "!circle", .config = "[default]\nrole_arn=r\nsource_profile=default"},
    {"a role from the instance's", "", .want = "metadata http://169.254.169.254/ direct, then r",
     .config = "[default]\nrole_arn=r\ncredential_source=Ec2InstanceMetadata"},
    {"a profile's web identity", "", .want = "web /p r",
     .config = "[default]\nrole_arn=r\nweb_identity_token_file=/p"},
    {"single sign-on is not passed over", "",
     .want = "!profile default: sso_session is not supported",
     .config = "[default]\nsso_session=work\n[sso-session work]\nsso_region=r"},
};

static void check_source(void **state)
{
    AUTO_JSON json_t *profiles = set_up(*state);
    AwsSource source;
    Err err;
    bool chosen = aws_choose_source(profiles, &source, &err);
    AUTO_BUF Buf got = {0};
    if (chosen && source.kind == SOURCE_KEYS)
        buf_addf(&got, "keys %s %s", source.key_id, source.secret);
    else if (chosen && source.kind == SOURCE_WEB_IDENTITY)
        buf_addf(&got, "web %s %s", source.token_file, source.web_role.arn);
    else if (chosen)
        buf_addf(&got, "%s %s%s", source.kind == SOURCE_CONTAINER ? "agent" : "metadata",
                 source.url, source.direct ? " direct" : "");
    for (size_t i = source.role_count; chosen && i > 0; i--)
        buf_addf(&got, ", then %s", source.roles[i - 1].arn);
    assert_outcome(*state, got.data, &err);
}

static void a_bad_line_is_numbered_and_not_quoted(void **state)
{
    (void)state;
    const char *text = "[default]\n\nverysecret\n";
    AUTO_JSON json_t *profiles = json_object();
    Err err;
    assert_false(aws_profiles_parse(text, strlen(text), AWS_CREDENTIALS_FILE, profiles, &err));
    assert_string_equal(err.text, "line 3: neither [a section] nor name = value");
}

static void keys_are_renewed_early_but_not_at_every_call(void **state)
{
    (void)state;
    assert_int_equal(aws_renewal_time(HOUR, 0), 45 * MINUTE);
    assert_int_equal(aws_renewal_time(HOUR, 50 * MINUTE), 50 * MINUTE + 10 * SECOND);
    assert_int_equal(aws_renewal_time(HOUR, HOUR - SECOND), HOUR);
}

static const struct {
    const char *error;
    CloudSettings settings;
} bad_settings[] = {
    {"is not aws, cluster-api or http", {.provider = "gce"}},
    {"needs --cloud-provider http", {.url = "https://a"}},
    {"needs --cloud-url", {.provider = "http"}},
    {"not an http or https URL", {"http", .url = "machines.example"}},
    {"without a user", {"http", .url = "https://me:secret@machines.example"}},
    {"only over https", {"http", "http://machines.example", .token_file = "/token"}},
    {"go together", {"http", "https://machines.example", .cert_file = "/cert"}},
    {"/no/such/token", {"http", "https://machines.example", .token_file = "/no/such/token"}},
    {"not in PEM format", {"http", "https://machines.example", .ca_file = "README.md"}},
};

static void check_bad_settings(void **state)
{
    const __typeof__(bad_settings[0]) *row = *state;
    Err err;
    assert_null(cloud_open(&row->settings, NULL, &err));
    assert_contains(err.text, row->error);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_line_is_numbered_and_not_quoted),
        cmocka_unit_test(keys_are_renewed_early_but_not_at_every_call),
    };
    return RUN_TABLE(endpoints, check_endpoint) + RUN_TABLE(sources, check_source) +
           RUN_TABLE(bad_settings, check_bad_settings) + cmocka_run_group_tests(tests, NULL, NULL);
}
