#include "render/helm/version.h"

#include "base/semver.h"
#include "io/file.h"
#include "source/files/trail.h"

enum { STAMP_DIGITS = 12 };

static bool has_strategy(const HelmInput *input, const char *strategy)
{
    return str_eq(json_str(input->settings, "reconcileStrategy"), strategy);
}

/* The digits of a commit or a digest; NULL if there is no stamp. */
static const char *stamp_of(const HelmInput *input)
{
    const char *id = str_or(input->commit, "");
    id += str_starts(id, "sha256:") ? strlen("sha256:") : 0;
    if (!has_strategy(input, "Revision"))
        return NULL;
    trail_doubt();
    return strspn(id, "0123456789abcdef") >= STAMP_DIGITS ? id : NULL;
}

static json_t *read_chart_file(const Node *chart, Node *file, Err *err)
{
    AUTO_BUF Buf text = {0};
    return node_find_from(chart, "Chart.yaml", file, err) &&
                   node_read(file, MANIFEST_MAX_BYTES, &text, err)
               ? yaml_read_one_as_helm(file->shown, buf_text(&text), text.len, err)
               : NULL;
}

bool helm_version_stamp(const HelmInput *input, const Node *copy, Err *err)
{
    if (!stamp_of(input))
        return true;
    AUTO_NODE Node file = {0};
    AUTO_JSON json_t *chart = read_chart_file(copy, &file, err);
    if (!chart)
        return false;
    const json_t *given = json_at(chart, "version");
    AUTO_FREE char *number = json_is_number(given) ? json_to_text(given) : NULL;
    Version version;
    if (!version_parse(number ?: json_text(chart, "version"), &version))
        return err_input(err, "Chart.yaml: version: not a semantic version");
    json_object_set_new(chart, "version",
                        json_sprintf("%ju.%ju.%ju%s%.*s+%.*s", (uintmax_t)version.parts[0],
                                     (uintmax_t)version.parts[1], (uintmax_t)version.parts[2],
                                     version.prerelease_len ? "-" : "", (int)version.prerelease_len,
                                     str_or(version.prerelease, ""), STAMP_DIGITS,
                                     stamp_of(input)));
    AUTO_BUF Buf text = {0};
    yaml_write(chart, &text);
    return file_write(file.real, text.data, text.len, err);
}

bool helm_version_digest(const HelmInput *input, const Node *chart, Digest *digest, bool *whole,
                         Err *err)
{
    if (stamp_of(input))
        digest_add_text(digest, stamp_of(input));
    *whole = has_strategy(input, "ChartVersion") && chart->is_dir;
    if (!*whole)
        return true;
    AUTO_NODE Node file = {0};
    AUTO_JSON json_t *described = read_chart_file(chart, &file, err);
    AUTO_JSON json_t *identity = json_pack("[sO?O?]", input->path, json_at(described, "name"),
                                           json_at(described, "version"));
    AUTO_FREE char *text = json_to_text(identity);
    digest_add_text(digest, text);
    return described != NULL;
}
