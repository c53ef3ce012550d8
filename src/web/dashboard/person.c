#include "web/dashboard/person.h"

#include "base/codec.h"
#include "kube/client.h"

#define BEARER "Bearer "
#define RESERVED "system:"

enum { LONGEST_NAME = 512 };

static json_t *claims_of(const char *authorization)
{
    const char *payload = str_starts(authorization, BEARER) ? strchr(authorization, '.') : NULL;
    if (!payload || !strchr(payload + 1, '.'))
        return NULL;
    AUTO_BUF Buf padded = {0}, text = {0};
    for (payload++; *payload != '.'; payload++)
        buf_add(&padded, *payload == '-' ? "+" : *payload == '_' ? "/" : payload, 1);
    while (padded.len % 4)
        buf_adds(&padded, "=");
    return base64_decode(buf_text(&padded), &text)
               ? json_parse(buf_text(&text), text.len, &(Err){0})
               : NULL;
}

/* It goes into a header, which loses the spaces at its ends, and without a name the request would
 * be the dashboard's own. The caller frees it. */
static char *name_of(const json_t *claim, const char *prefix, const char *what, Err *err)
{
    const char *given = str_or(json_string_value(claim), "");
    AUTO_FREE char *name = xasprintf("%s%s", str_or(prefix, ""), given);
    AUTO_FREE char *plain = str_printable_copy(name);
    if (!*given)
        err_set(err, "your sign-in has no text in its claim \"%s\"", what);
    else if (strlen(given) != json_string_length(claim) || strlen(name) > LONGEST_NAME ||
             strpbrk(name, "\n\t") || !str_eq(name, str_trim(plain)))
        err_set(err, "your claim \"%s\" has a name that Kubernetes cannot be given", what);
    else if (str_starts(name, RESERVED))
        err_set(err, "your claim \"%s\" has %s, and names that begin with " RESERVED " are refused",
                what, name);
    else
        return TAKE(name);
    return NULL;
}

static bool read_claims(const json_t *claims, const ClaimRules *rules, Person *out, Err *err)
{
    const json_t *verified = json_object_get(claims, "email_verified");
    if (str_eq(rules->username_claim, "email") && verified && !json_is_true(verified))
        return err_set(err, "your email address is not verified");
    out->name = name_of(json_object_get(claims, rules->username_claim), rules->username_prefix,
                        rules->username_claim, err);
    json_t *claim = json_object_get(claims, rules->groups_claim);
    AUTO_JSON json_t *groups = json_is_string(claim) ? json_pack("[O]", claim) : json_incref(claim);
    if (json_array_size(groups) > PERSON_MOST_GROUPS)
        return err_set(err, "you are in over %d groups", PERSON_MOST_GROUPS);
    for (size_t i = 0; out->name && i < json_array_size(groups); i++) {
        AUTO_FREE char *group =
            name_of(json_array_get(groups, i), rules->groups_prefix, rules->groups_claim, err);
        if (!group)
            return false;
        strlist_add(&out->groups, group);
    }
    return out->name != NULL;
}

bool person_read(const char *authorization, const ClaimRules *rules, Person *out, Err *err)
{
    *out = (Person){0};
    AUTO_JSON json_t *claims = claims_of(authorization);
    if (!json_is_object(claims)) {
        err_set(err, "the request has no ID token; oauth2-proxy needs --pass-authorization-header");
        err->status = HTTP_UNAUTHORIZED;
        return false;
    }
    if (read_claims(claims, rules, out, err))
        return true;
    err->status = HTTP_FORBIDDEN;
    return false;
}

void person_free(Person *person)
{
    free(person->name);
    strlist_free(&person->groups);
}
