#include "source/helm_output.h"

#include "base/str.h"
#include "manifest/yaml.h"

#include <ctype.h>

static const char MARKER[] = "---\n# Source: ";

typedef struct {
    Render *render;
    const char *source;
} Section;

/* The next marker at the start of a line after text, or the end. */
static const char *next_marker(const char *text, const char *end)
{
    while (text < end &&
           (text = memmem(text + 1, (size_t)(end - text - 1), MARKER, strlen(MARKER))))
        if (text[-1] == '\n')
            return text;
    return end;
}

static char *section_source(const char *section)
{
    if (!str_starts(section, MARKER))
        return xstrdup("chart");
    section += strlen(MARKER);
    return xstrndup(section, strcspn(section, "\n"));
}

/* CHART/crds/..., with any number of charts/NAME/ between. */
static bool is_crd_file(const char *source)
{
    const char *slash = strchr(source, '/');
    while (str_starts(slash, "/charts/"))
        slash = strchr(slash + strlen("/charts/"), '/');
    return str_starts(slash, "/crds/");
}

static bool is_part_of(const char *text, const char *section, const char *end)
{
    while (end > section && isspace((unsigned char)end[-1]))
        end--;
    return memmem(text, strlen(text), section, (size_t)(end - section)) != NULL;
}

static bool add_document(void *context, json_t *value, int line, Err *err)
{
    (void)line;
    const Section *section = context;
    AUTO_JSON json_t *document = value;
    return render_add_document(section->render, document, section->source, err);
}

static bool add_section(const char *source, const char *text, size_t len, Render *out, Err *err)
{
    AUTO_FREE char *file = xasprintf("%s (as rendered)", source);
    Section section = {out, source};
    size_t first = out->count;
    if (!yaml_read_all(file, text, len, add_document, &section, err))
        return false;
    for (size_t i = first; i < out->count; i++)
        out->objects[i].shared_crd = is_crd_file(source);
    return true;
}

bool helm_output_has_crds(const char *output)
{
    /* They come first. */
    AUTO_FREE char *source = section_source(output);
    return is_crd_file(source);
}

bool helm_output_read(const char *output, const char *crd_files, Render *out, Err *err)
{
    const char *end = output + strlen(output);
    for (const char *section = output, *next; section < end; section = next) {
        AUTO_FREE char *source = section_source(section);
        next = next_marker(section, end);
        while (next < end && is_crd_file(source) &&
               is_part_of(crd_files, next, next_marker(next, end)))
            next = next_marker(next, end);
        if (!add_section(source, section, (size_t)(next - section), out, err))
            return false;
    }
    return true;
}
