#include "cli/flags/options.h"

const Flag common_flags[] = {
    {"help", 'h', FLAG_BOOL, OPTION(help), .help = "Show this help"},
    {0},
};

const Flag connection_flags[] = {
    {"kubeconfig", 0, FLAG_TEXT, .offset = OPTION(kube.kubeconfig)},
    {"context", 0, FLAG_TEXT, .offset = OPTION(kube.context)},
    {"cluster", 0, FLAG_TEXT, .offset = OPTION(kube.cluster)},
    {"user", 0, FLAG_TEXT, .offset = OPTION(kube.user)},
    {"namespace", 'n', FLAG_TEXT, .offset = OPTION(kube.namespace)},
    {"server", 's', FLAG_TEXT, .offset = OPTION(kube.server)},
    {"tls-server-name", 0, FLAG_TEXT, .offset = OPTION(kube.tls_server_name)},
    {"certificate-authority", 0, FLAG_TEXT, .offset = OPTION(kube.certificate_authority)},
    {"insecure-skip-tls-verify", 0, FLAG_BOOL, .offset = OPTION(kube.insecure_skip_tls_verify)},
    {"client-certificate", 0, FLAG_TEXT, .offset = OPTION(kube.client_certificate)},
    {"client-key", 0, FLAG_TEXT, .offset = OPTION(kube.client_key)},
    {"token", 0, FLAG_TEXT, .offset = OPTION(kube.token)},
    {"username", 0, FLAG_TEXT, .offset = OPTION(kube.username)},
    {"password", 0, FLAG_TEXT, .offset = OPTION(kube.password)},
    {"as", 0, FLAG_TEXT, .offset = OPTION(kube.as)},
    {"as-uid", 0, FLAG_TEXT, .offset = OPTION(kube.as_uid)},
    {"as-group", 0, FLAG_LIST, .offset = OPTION(kube.as_groups)},
    {"request-timeout", 0, FLAG_TEXT, .offset = OPTION(kube.request_timeout)},
    {"disable-compression", 0, FLAG_BOOL, .offset = OPTION(kube.disable_compression)},
    /* Only servers keep a cache, but scripts pass this to every kubectl command. */
    {"cache-dir", 0, FLAG_TEXT, .offset = OPTION(cache_dir)},
    {0},
};

bool options_given(const Options *options, const char *flag)
{
    return strlist_has(&options->given, flag);
}

bool options_want_json(const Options *options)
{
    return str_eq(options->output, "json");
}

static bool is_choice(const char *choices, const char *word)
{
    for (;;) {
        size_t len = strcspn(choices, "|");
        if (strlen(word) == len && strncmp(choices, word, len) == 0)
            return true;
        if (!choices[len])
            return false;
        choices += len + 1;
    }
}

/* The spellings that kubectl takes. */
static bool bool_parse(const char *text, bool *out, Err *err)
{
    *out = is_choice("true|True|TRUE|t|T|1", text);
    return *out || is_choice("false|False|FALSE|f|F|0", text) ||
           err_input(err, "\"%s\" is not true or false", text);
}

static bool count_parse(const char *text, size_t *out, Err *err)
{
    int64_t count;
    if (!str_to_int(text, &count) || count < 1 || count > LARGEST_COUNT)
        return err_input(err, "\"%s\" is not a number from 1 to %d", text, LARGEST_COUNT);
    *out = (size_t)count;
    return true;
}

bool flag_store(const Flag *flag, const char *value, Options *options, Err *err)
{
    void *member = (char *)options + flag->offset;
    switch (flag->type) {
    case FLAG_BOOL:
        return bool_parse(value, member, err);
    case FLAG_DURATION:
        return duration_parse(value, member, err);
    case FLAG_COUNT:
        return count_parse(value, member, err);
    case FLAG_INTEGER:
        return str_to_int(value, member) || err_input(err, "\"%s\" is not a whole number", value);
    case FLAG_LIST:
    case FLAG_PATHS:
        strlist_add(member, value);
        return true;
    case FLAG_CHOICE:
        if (!is_choice(flag->value, value))
            return err_input(err, "\"%s\" is not one of %s", value, flag->value);
        break;
    case FLAG_TEXT:
        break;
    }
    *(const char **)member = value;
    return true;
}

void flag_clear(const Flag *flag, Options *options)
{
    if (flag->type == FLAG_LIST || flag->type == FLAG_PATHS)
        strlist_free((StrList *)((char *)options + flag->offset));
}
