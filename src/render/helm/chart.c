#include "render/helm/chart.h"

#include "io/file.h"
#include "render/helm/assembly.h"
#include "render/helm/files.h"
#include "render/helm/output.h"
#include "render/helm/version.h"
#include "source/files/trail.h"

static bool mentions(const Buf *text, const char *word)
{
    return memmem(buf_text(text), text->len, word, strlen(word)) != NULL;
}

/* The word, and then what can begin its first argument. */
static bool calls_lookup(const Buf *text)
{
    for (const char *at = buf_text(text); (at = strstr(at, "lookup"));) {
        at += strlen("lookup");
        size_t space = strspn(at, " \t\r\n");
        if (space && at[space] && strchr("\"`$.(\\", at[space]))
            return true;
    }
    return false;
}

static void note_traits(ChartTraits *traits, const Buf *text)
{
    traits->history |=
        mentions(text, ".Revision") || mentions(text, "IsInstall") || mentions(text, "IsUpgrade");
    traits->lookup |= calls_lookup(text);
    static const char *const random[] = {"rand",       "uuidv4",   "genCA",  "genPrivateKey",
                                         "SignedCert", "htpasswd", "bcrypt", "encryptAES",
                                         "shuffle",    "now"};
    for (size_t i = 0; i < COUNT(random) && !traits->random; i++)
        traits->random = mentions(text, random[i]);
    traits->cluster |= mentions(text, "lookup") || mentions(text, "APIVersions");
}

static bool survey_file(void *context, const char *path, const Node *file, Err *err)
{
    HelmChart *chart = context;
    size_t depth = 0;
    for (const char *at = path; (at = strchr(at, '/')); at++)
        depth++;
    chart->depth = MAX(chart->depth, depth);
    AUTO_BUF Buf text = {0};
    if (!node_read(file, CHART_MAX_BYTES, &text, err))
        return false;
    chart->bytes += text.len;
    digest_add_text(&chart->files, path);
    digest_add(&chart->files, buf_text(&text), text.len);
    if (chart_path_is_crd(path))
        strlist_add(&chart->crd_files, path);
    else if (!str_ends(path, ".md"))
        note_traits(&chart->traits, &text);
    return true;
}

static bool replace_defaults(const HelmChart *chart, const Buf *defaults, Err *err)
{
    AUTO_FREE char *path = path_join(chart->copy.real, "values.yaml");
    return !defaults->len || file_write(path, defaults->data, defaults->len, err);
}

bool helm_chart_open(const HelmInput *input, HelmChart *out, Err *err)
{
    *out = (HelmChart){.revision = 1};
    if (!node_find_unless(input->ignore, input->root, input->path, &out->source, err) ||
        !(out->dir = dir_make_temp(input->scratch, err)))
        return false;
    note_traits(&out->traits, &input->values.document);
    /* Only a fetched chart is kept from making helm load schemas from elsewhere. */
    bool ok =
        node_find(out->dir, ".", &out->copy, err) &&
        chart_assemble(&out->source, input->packaged, input->dependencies, out->copy.real, err) &&
        replace_defaults(out, &input->values.defaults, err) &&
        helm_version_stamp(input, &out->copy, err) &&
        (!json_bool(input->settings, "skipRemoteSchemas", false) ||
         chart_drop_remote_schemas(&out->copy, err)) &&
        (!input->root || seal_make(out->copy.real, &out->seal, err)) &&
        (input->skip_schema || !input->root || chart_check_schemas(&out->copy, err)) &&
        tree_walk(&out->copy, &(Walker){NULL, survey_file, out}, err);
    if (!ok) {
        node_hide_root(&out->copy, err);
        node_hide_root(&out->source, err);
    }
    return ok;
}

void helm_chart_close(HelmChart *chart)
{
    if (chart->dir)
        dir_remove(chart->dir);
    free(chart->dir);
    node_free(&chart->source);
    node_free(&chart->copy);
    seal_free(&chart->seal);
    strlist_free(&chart->crd_files);
    *chart = (HelmChart){0};
}

void helm_chart_crds(const HelmChart *chart, Render *out)
{
    for (size_t i = 0; i < chart->crd_files.count; i++) {
        AUTO_FREE char *path = path_join(chart->copy.real, chart->crd_files.items[i]);
        AUTO_BUF Buf text = {0};
        Err ignored; /* the render itself reports those that count */
        if (file_read(path, CHART_MAX_BYTES, &text, &ignored))
            render_add_text(out, path, buf_text(&text), text.len, &ignored);
    }
    for (size_t i = 0; i < out->count; i++)
        out->objects[i].shared_crd = true;
}

bool helm_chart_is_whole(const HelmChart *chart, Err *err)
{
    return !chart->seal.dir || trail_check_copy(&chart->seal, err);
}

/* All templates share one .Release, and helm runs the deepest file first. */
bool helm_chart_set_revision(HelmChart *chart, uint32_t revision, Err *err)
{
    if (revision == chart->revision)
        return true;
    AUTO_BUF Buf path = {0};
    buf_addf(&path, "%s/templates", chart->copy.real);
    for (size_t i = 0; i < chart->depth; i++)
        buf_adds(&path, "/convoy");
    if (!helm_chart_is_whole(chart, err) || !dir_make(buf_text(&path), err))
        return false;
    buf_adds(&path, "/revision.yaml");
    AUTO_FREE char *text = xasprintf("{{- $_ := set .Release \"Revision\" %u -}}", revision);
    bool sealed = chart->seal.dir != NULL;
    seal_free(&chart->seal);
    chart->revision = revision;
    return file_write(buf_text(&path), text, strlen(text), err) &&
           (!sealed || seal_make(chart->copy.real, &chart->seal, err));
}
