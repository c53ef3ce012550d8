#include "nodes/provider/aws_settings.h"

#include "nodes/provider/provider.h"

#include <stdio.h>
#include <strings.h>

const AwsService aws_autoscaling = {"autoscaling", "2011-01-01", "AWS_ENDPOINT_URL_AUTO_SCALING"},
                 aws_ec2 = {"ec2", "2016-11-15", "AWS_ENDPOINT_URL_EC2"},
                 aws_sts = {"sts", "2011-06-15", "AWS_ENDPOINT_URL_STS"};

/* These two give NULL for what is empty. */
static const char *variable(const char *name)
{
    return str_or(getenv(name), NULL);
}

static const char *member(const json_t *profile, const char *key)
{
    return str_or(json_str(profile, key), NULL);
}

static const char *named_profile(void)
{
    return variable("AWS_PROFILE") ?: variable("AWS_DEFAULT_PROFILE");
}

static const char *setting(const json_t *profiles, const char *name, const char *key)
{
    return variable(name) ?: member(json_object_get(profiles, named_profile() ?: "default"), key);
}

static bool is_word(const char *text, const char *word)
{
    return text && strcasecmp(text, word) == 0;
}

const char *aws_region(const json_t *profiles, Err *err)
{
    const char *region =
        variable("AWS_REGION") ?: setting(profiles, "AWS_DEFAULT_REGION", "region");
    if (!region)
        err_input(err, "no region: set AWS_REGION");
    else if (region[strspn(region, "abcdefghijklmnopqrstuvwxyz0123456789-")])
        err_input(err, "\"%s\" is not a region", region);
    else
        return region;
    return NULL;
}

static const char *domain_of(const char *region)
{
    static const struct {
        const char *prefix, *domain;
    } partitions[] = {
        {"cn-", "amazonaws.com.cn"},    {"eusc-", "amazonaws.eu"},
        {"us-iso-", "c2s.ic.gov"},      {"us-isob-", "sc2s.sgov.gov"},
        {"us-isof-", "csp.hci.ic.gov"}, {"eu-isoe-", "cloud.adc-e.uk"},
    };
    for (size_t i = 0; i < COUNT(partitions); i++)
        if (str_starts(region, partitions[i].prefix))
            return partitions[i].domain;
    return "amazonaws.com";
}

char *aws_endpoint(const json_t *profiles, const AwsService *service, Err *err)
{
    const char *url = variable(service->endpoint_variable)
                          ?: setting(profiles, "AWS_ENDPOINT_URL", "endpoint_url");
    if (url && !is_word(setting(profiles, "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS",
                                "ignore_configured_endpoint_urls"),
                        "true")) {
        if (cloud_url_kind(url, NULL) != URL_INVALID && !strpbrk(url, "?#"))
            return xasprintf("%s%s", url, str_ends(url, "/") ? "" : "/");
        err_input(err, "the endpoint of %s is not an http or https URL without a user or a query",
                  service->name);
        return NULL;
    }
    const char *region = aws_region(profiles, err);
    if (!region)
        return NULL;
    /* GovCloud's usual hosts are its FIPS hosts. */
    bool fips = is_word(setting(profiles, "AWS_USE_FIPS_ENDPOINT", "use_fips_endpoint"), "true") &&
                !str_starts(region, "us-gov-");
    return xasprintf("https://%s%s.%s.%s/", service->name, fips ? "-fips" : "", region,
                     domain_of(region));
}

const char *aws_ca_bundle(const json_t *profiles)
{
    return setting(profiles, "AWS_CA_BUNDLE", "ca_bundle");
}

static bool use_keys(const char *key_id, const char *secret, const char *token, AwsSource *out)
{
    if (!key_id || !secret)
        return false;
    out->kind = SOURCE_KEYS;
    out->key_id = key_id;
    out->secret = secret;
    out->token = token;
    return true;
}

static bool use_environment_keys(AwsSource *out)
{
    return use_keys(variable("AWS_ACCESS_KEY_ID") ?: variable("AWS_ACCESS_KEY"),
                    variable("AWS_SECRET_ACCESS_KEY") ?: variable("AWS_SECRET_KEY"),
                    variable("AWS_SESSION_TOKEN"), out);
}

static bool use_profile_keys(const json_t *profile, AwsSource *out)
{
    return use_keys(member(profile, "aws_access_key_id"), member(profile, "aws_secret_access_key"),
                    member(profile, "aws_session_token"), out);
}

static bool use_web_identity(const char *token_file, AwsRole role, AwsSource *out, Err *err)
{
    out->kind = SOURCE_WEB_IDENTITY;
    out->token_file = token_file;
    out->web_role = role;
    return role.arn || err_input(err, "a web identity needs a role: set AWS_ROLE_ARN or role_arn");
}

static bool set_url(AwsSource *out, const char *start, const char *rest)
{
    return snprintf(out->url, sizeof out->url, "%s%s", start, rest) < (int)sizeof out->url;
}

static bool is_agent(const char *host)
{
    return str_eq(host, "169.254.170.2") || str_eq(host, "169.254.170.23") ||
           is_word(host, "[fd00:ec2::23]");
}

static bool in_container(void)
{
    return variable("AWS_CONTAINER_CREDENTIALS_FULL_URI") ||
           variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
}

static bool use_container(AwsSource *out, Err *err)
{
    const char *full = variable("AWS_CONTAINER_CREDENTIALS_FULL_URI");
    const char *path = str_or(variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"), "");
    bool fits = full ? set_url(out, full, "") : set_url(out, "http://169.254.170.2", path);
    AUTO_FREE char *host = NULL;
    UrlKind kind = fits ? cloud_url_kind(out->url, &host) : URL_INVALID;
    if (kind == URL_INVALID || (kind == URL_PLAIN && !is_agent(host)))
        return err_input(err,
                         "AWS_CONTAINER_CREDENTIALS_%s_URI must lead to https, this machine, or "
                         "the agent of ECS or EKS",
                         full ? "FULL" : "RELATIVE");
    out->kind = SOURCE_CONTAINER;
    out->direct = kind != URL_TLS || is_agent(host);
    out->token = variable("AWS_CONTAINER_AUTHORIZATION_TOKEN");
    out->token_file = variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
    return true;
}

static bool use_metadata(const json_t *profiles, AwsSource *out, Err *err)
{
    if (is_word(variable("AWS_EC2_METADATA_DISABLED"), "true"))
        return err_input(err, "none in the environment or a profile, no web identity or container "
                              "agent, and AWS_EC2_METADATA_DISABLED is true");
    const char *mode = setting(profiles, "AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE",
                               "ec2_metadata_service_endpoint_mode");
    const char *url =
        setting(profiles, "AWS_EC2_METADATA_SERVICE_ENDPOINT", "ec2_metadata_service_endpoint")
            ?: (is_word(mode, "IPv6") ? "http://[fd00:ec2::254]" : "http://169.254.169.254");
    out->kind = SOURCE_METADATA;
    out->direct = true;
    out->tokenless_allowed = !is_word(
        setting(profiles, "AWS_EC2_METADATA_V1_DISABLED", "ec2_metadata_v1_disabled"), "true");
    return (set_url(out, url, str_ends(url, "/") ? "" : "/") &&
            cloud_url_kind(url, NULL) != URL_INVALID) ||
           err_input(err, "AWS_EC2_METADATA_SERVICE_ENDPOINT is not an http or https URL");
}

static bool use_named_source(const json_t *profiles, const char *source, AwsSource *out, Err *err)
{
    if (str_eq(source, "Environment"))
        return use_environment_keys(out) || err_input(err, "the environment has no keys");
    if (str_eq(source, "EcsContainer"))
        return in_container() ? use_container(out, err)
                              : err_input(err, "the environment names no container agent");
    if (str_eq(source, "Ec2InstanceMetadata"))
        return use_metadata(profiles, out, err);
    return err_input(err, "credential_source is not Environment, EcsContainer or "
                          "Ec2InstanceMetadata");
}

static bool use_own_source(const json_t *profiles, const json_t *profile, AwsSource *out, Err *err)
{
    if (use_profile_keys(profile, out))
        return true;
    if (member(profile, "credential_source"))
        return use_named_source(profiles, member(profile, "credential_source"), out, err);
    /* Going on down the chain would act as someone whom the profile does not name. */
    static const char *const unusable[] = {"credential_process", "sso_session", "sso_start_url"};
    for (size_t i = 0; i < COUNT(unusable); i++)
        if (member(profile, unusable[i]))
            return err_input(err, "%s is not supported; use `aws configure export-credentials`",
                             unusable[i]);
    if (member(profile, "aws_access_key_id") || member(profile, "aws_secret_access_key"))
        return err_input(err, "aws_access_key_id and aws_secret_access_key go together");
    return in_container() ? use_container(out, err) : use_metadata(profiles, out, err);
}

/* Sets *next where the profile takes its credentials from another. */
static bool use_profile(const json_t *profiles, const char *name, const char **next, AwsSource *out,
                        Err *err)
{
    const json_t *profile = json_object_get(profiles, name);
    bool is_source = out->role_count > 0;
    if (!profile && (is_source || named_profile()))
        return err_input(err, "there is no profile \"%s\"", name);
    if (is_source && use_profile_keys(profile, out))
        return true;
    AwsRole role = {member(profile, "role_arn"), member(profile, "role_session_name"),
                    member(profile, "external_id")};
    if (member(profile, "web_identity_token_file"))
        return use_web_identity(member(profile, "web_identity_token_file"), role, out, err);
    if (role.arn) {
        if (member(profile, "mfa_serial"))
            return err_input(err, "mfa_serial is not supported");
        if (out->role_count == MOST_ROLES)
            return err_input(err, "source_profile leads in a circle, or through over %d roles",
                             MOST_ROLES);
        out->roles[out->role_count++] = role;
        *next = member(profile, "source_profile");
    }
    return *next || use_own_source(profiles, profile, out, err);
}

bool aws_choose_source(const json_t *profiles, AwsSource *out, Err *err)
{
    *out = (AwsSource){0};
    if (use_environment_keys(out))
        return true;
    if (variable("AWS_WEB_IDENTITY_TOKEN_FILE")) {
        AwsRole role = {variable("AWS_ROLE_ARN"), variable("AWS_ROLE_SESSION_NAME"), NULL};
        return use_web_identity(variable("AWS_WEB_IDENTITY_TOKEN_FILE"), role, out, err);
    }
    for (const char *name = named_profile() ?: "default", *next; name; name = next) {
        next = NULL;
        if (!use_profile(profiles, name, &next, out, err))
            return json_object_get(profiles, name) && err_wrap(err, "profile %s", name);
    }
    return true;
}
