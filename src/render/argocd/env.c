/* Argo CD's build environment. */
#include "render/argocd/settings.h"

#include "base/str.h"
#include "source/files/trail.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"
#define ONE_LETTER_NAMES "*#$@!?-0123456789"

json_t *argocd_env(const json_t *spec, const char *revision)
{
    static const struct {
        const char *name, *field;
    } copied[] = {
        {"ARGOCD_APP_NAME", "application.name"},
        {"ARGOCD_APP_NAMESPACE", "targetNamespace"},
        {"ARGOCD_APP_PROJECT_NAME", "application.project"},
        {"ARGOCD_APP_SOURCE_REPO_URL", "application.repoURL"},
        {"ARGOCD_APP_SOURCE_PATH", "path"},
        {"ARGOCD_APP_SOURCE_TARGET_REVISION", "application.targetRevision"},
    };
    revision = str_or(revision, "");
    json_t *env =
        json_pack("{sssososs}", "ARGOCD_APP_REVISION", revision, "ARGOCD_APP_REVISION_SHORT",
                  json_sprintf("%.7s", revision), "ARGOCD_APP_REVISION_SHORT_8",
                  json_sprintf("%.8s", revision), "$", "$");
    for (size_t i = 0; i < COUNT(copied); i++)
        json_set_text(env, copied[i].name, json_str(spec, copied[i].field));
    return env;
}

char *argocd_expand(const json_t *env, const char *text)
{
    AUTO_BUF Buf out = {0};
    const char *last_brace = strrchr(text, '}');
    for (const char *dollar; (dollar = strchr(text, '$')) && dollar[1];) {
        buf_add(&out, text, (size_t)(dollar - text));
        bool braced = dollar[1] == '{', closed = braced && last_brace && last_brace > dollar;
        const char *name = dollar + 1 + braced;
        size_t len = braced                            ? (closed ? strcspn(name, "}") : 0)
                     : strchr(ONE_LETTER_NAMES, *name) ? 1
                                                       : strspn(name, NAME_LETTERS);
        if (str_starts(name, "ARGOCD_APP_REVISION"))
            trail_doubt();
        if (len || braced)
            buf_adds(&out, str_or(json_string_value(json_object_getn(env, name, len)), ""));
        else
            buf_adds(&out, "$");
        text = name + len + closed;
    }
    buf_adds(&out, text);
    return buf_take(&out);
}
