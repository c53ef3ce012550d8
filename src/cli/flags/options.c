#include "cli/flags/options.h"

#include "io/loop.h"

const Flag common_flags[] = {
    {"help", 'h', FLAG_BOOL, NOWHERE, .help = "Show this help"},
    {0},
};

const Flag connection_flags[] = {
    {"kubeconfig", 0, FLAG_TEXT, .offset = ARG(kube.kubeconfig)},
    {"context", 0, FLAG_TEXT, .offset = ARG(kube.context)},
    {"cluster", 0, FLAG_TEXT, .offset = ARG(kube.cluster)},
    {"user", 0, FLAG_TEXT, .offset = ARG(kube.user)},
    {"namespace", 'n', FLAG_TEXT, .offset = ARG(kube.namespace)},
    {"server", 's', FLAG_TEXT, .offset = ARG(kube.server)},
    {"tls-server-name", 0, FLAG_TEXT, .offset = ARG(kube.tls_server_name)},
    {"certificate-authority", 0, FLAG_TEXT, .offset = ARG(kube.certificate_authority)},
    {"insecure-skip-tls-verify", 0, FLAG_BOOL, .offset = ARG(kube.insecure_skip_tls_verify)},
    {"client-certificate", 0, FLAG_TEXT, .offset = ARG(kube.client_certificate)},
    {"client-key", 0, FLAG_TEXT, .offset = ARG(kube.client_key)},
    {"token", 0, FLAG_TEXT, .offset = ARG(kube.token)},
    {"username", 0, FLAG_TEXT, .offset = ARG(kube.username)},
    {"password", 0, FLAG_TEXT, .offset = ARG(kube.password)},
    {"as", 0, FLAG_TEXT, .offset = ARG(kube.as)},
    {"as-uid", 0, FLAG_TEXT, .offset = ARG(kube.as_uid)},
    {"as-group", 0, FLAG_LIST, .offset = ARG(kube.as_groups)},
    {"request-timeout", 0, FLAG_TEXT, .offset = ARG(kube.request_timeout)},
    {"disable-compression", 0, FLAG_BOOL, .offset = ARG(kube.disable_compression)},
    /* Only servers keep a cache, but scripts pass this to every kubectl command. */
    {"cache-dir", 0, FLAG_TEXT, .offset = NOWHERE},
    {0},
};

Millis moment_or_now(Moment moment)
{
    return moment.given ? moment.time : clock_now();
}

bool args_given(const Args *args, const char *flag)
{
    return strlist_has(&args->given, flag);
}

bool args_want_json(const Args *args)
{
    return str_eq(args->output, "json");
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

bool flag_store(const Flag *flag, const char *value, void *group, Err *err)
{
    Moment dropped; /* the largest of the values */
    void *member = flag->offset == NOWHERE ? (void *)&dropped : (char *)group + flag->offset;
    switch (flag->type) {
    case FLAG_BOOL:
        return bool_parse(value, member, err);
    case FLAG_DURATION:
        return duration_parse(value, member, err);
    case FLAG_TIME:
        ((Moment *)member)->given = true;
        return time_parse(value, &((Moment *)member)->time) ||
               err_input(err, "\"%s\" is not a time such as 2027-03-14T09:00:00Z", value);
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

StrList *flag_list(const Flag *flag, void *group)
{
    bool is_list = flag->type == FLAG_LIST || flag->type == FLAG_PATHS;
    return is_list ? (StrList *)((char *)group + flag->offset) : NULL;
}
