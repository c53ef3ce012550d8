/* A dry run sees the cluster as it is, and the write will see it after earlier waves and hooks. A
 * refusal that those can cure must not stop the sync, or nothing ever would cure it. */
#include "sync/write/preflight.h"

#include "sync/object/refusal.h"

#include <ctype.h>

/* Words of a refusal, and the earlier writes that can change it. A NULL kind is any. */
static const struct {
    const char *sign, *group, *kind;
} cures[] = {
    {" cannot ", "rbac.authorization.k8s.io", NULL},
    {"RBAC", "rbac.authorization.k8s.io", NULL},
    {"quota", "", "ResourceQuota"},
    {" usage per ", "", "LimitRange"},
    {"PodSecurity", "", "Namespace"},
    {"denied", "", "Namespace"},
    {"denied", "admissionregistration.k8s.io", NULL},
    {"already allocated", "", "Service"},
    {"already defined in ingress", "networking.k8s.io", "Ingress"},
    {"resize", "storage.k8s.io", "StorageClass"},
};

static bool is_name_character(char c)
{
    return isalnum((unsigned char)c) || c == '-';
}

static bool has_word(const char *text, const char *word)
{
    for (const char *at = text; *word && (at = strcasestr(at, word)); at++)
        if ((at == text || !is_name_character(at[-1])) && !is_name_character(at[strlen(word)]))
            return true;
    return false;
}

/* Admission often wants another object to exist, and then says which. */
static bool names(const char *text, const ObjectId *other, const ObjectId *refused)
{
    return has_word(text, other->name) &&
           (has_word(text, other->kind) ||
            (!str_eq(other->name, refused->name) && !str_eq(other->name, refused->namespace)));
}

bool refusal_may_pass(const ObjectId *id, const Err *refusal, const Before *before)
{
    const char *text = refusal->text;
    int status = refusal->status;
    if (status != HTTP_BAD_REQUEST && status != HTTP_FORBIDDEN && status != HTTP_UNPROCESSABLE)
        return refusal->kind != ERR_INPUT;
    bool by_admission = status == HTTP_FORBIDDEN || str_contains(text, "denied");
    if (refusal_is_too_early(refusal) || str_contains(text, "does not support dry run") ||
        (before->hook_may_delete && refusal_is_about_immutable(refusal)) ||
        (before->may_change_schema && status != HTTP_FORBIDDEN) ||
        (before->is_hook &&
         (str_contains(text, "exceeded quota") || str_contains(text, "already allocated"))))
        return true;
    for (size_t i = 0; i < before->count; i++) {
        const ObjectId *other = before->written[i];
        if (by_admission && names(text, other, id))
            return true;
        for (size_t k = 0; k < COUNT(cures); k++)
            if (str_eq(other->group, cures[k].group) &&
                (!cures[k].kind || str_eq(other->kind, cures[k].kind)) &&
                str_contains(text, cures[k].sign))
                return true;
    }
    return false;
}

static bool covers(const json_t *words, const char *word)
{
    return json_has_text(words, word) || json_has_text(words, "*");
}

bool role_grants(const json_t *role, const char *plural, const char *verb)
{
    size_t i;
    const json_t *rule;
    json_array_foreach (json_at(role, "rules"), i, rule)
        if (covers(json_at(rule, "resources"), plural) && covers(json_at(rule, "verbs"), verb))
            return true;
    return false;
}
