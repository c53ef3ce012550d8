#include "render/template/go_template.h"

#include "base/codec.h"
#include "io/file.h"
#include "manifest/yaml/yaml.h"
#include "source/files/program.h"

#include <ctype.h>

/* A template may come from a Secret, which should not touch a disk. */
#define IN_MEMORY "/dev/shm"
/* helm parses a file whose name begins with "_", and runs it only for an include. */
#define TEMPLATE_PATH "run/templates/_"
#define DRIVER_FILE "driver.yaml"

/* helm reads every number as a float, which prints as 1e+06 and cannot be compared with 3. */
static const char driver[] =
    "{{- define `convoy.integers` }}"
    "{{- if kindIs `float64` .v }}"
    "  {{- if eq .v (float64 (int64 .v)) }}{{ $_ := set . `v` (int64 .v) }}{{ end }}"
    "{{- else if kindIs `map` .v }}"
    "  {{- range $key, $member := .v }}{{ if not (kindIs `string` $member) }}"
    "    {{- $box := dict `v` $member }}{{ template `convoy.integers` $box }}"
    "    {{- $_ := set $.v $key $box.v }}"
    "  {{- end }}{{ end }}"
    "{{- else if kindIs `slice` .v }}{{ $items := list }}"
    "  {{- range .v }}"
    "    {{- $box := dict `v` . }}{{ template `convoy.integers` $box }}"
    "    {{- $items = append $items $box.v }}"
    "  {{- end }}{{ $_ := set . `v` $items }}"
    "{{- end }}{{ end }}"
    "texts:\n"
    "{{- range .Values.data }}"
    "{{- $box := dict `v` (mustFromJson (b64dec .)) }}{{ template `convoy.integers` $box }}"
    "{{- range until (int $.Values.count) }}\n"
    "- '{{ include (print `" TEMPLATE_PATH "` .) $box.v | b64enc }}'"
    "{{- end }}{{ end }}\n";

static bool put(const char *dir, const char *name, const char *text, Err *err)
{
    AUTO_FREE char *path = path_join(dir, name);
    return file_write(path, text, strlen(text), err);
}

static bool write_chart(const char *dir, const GoTemplate *templates, size_t count, Err *err)
{
    AUTO_FREE char *folder = path_join(dir, "templates");
    bool ok = dir_make(folder, err) && put(folder, DRIVER_FILE, driver, err) &&
              put(dir, "Chart.yaml", "{apiVersion: v2, name: run, version: 0.0.0}", err);
    for (size_t i = 0; ok && i < count; i++) {
        AUTO_FREE char *name = xasprintf("_%zu", i);
        ok = put(folder, name, templates[i].text, err);
    }
    return ok;
}

/* As text, because helm would drop the nulls in values. */
static void write_values(const json_t *data, size_t count, Buf *out)
{
    buf_addf(out, "count: %zu\ndata:\n", count);
    for (size_t i = 0; i < json_array_size(data); i++) {
        AUTO_FREE char *text = json_to_text(json_array_get(data, i));
        buf_adds(out, "- '");
        base64_encode(text, strlen(text), out);
        buf_adds(out, "'\n");
    }
}

/* helm's message as one line, without its advice. */
static void flatten(char *text)
{
    char *advice = strstr(text, "Use --debug flag"), *kept = text;
    if (advice)
        *advice = '\0';
    for (const char *at = text; *at; at++)
        if (!isspace((unsigned char)*at))
            *kept++ = *at;
        else if (at[1] && !isspace((unsigned char)at[1]))
            *kept++ = ' ';
    *kept = '\0';
}

/* Keeps helm's cause, and puts the caller's name in place of the chart's files. */
static void reword(const GoTemplate *templates, size_t count, Err *err)
{
    static const char position[] = "0123456789:) ";
    flatten(err->text);
    for (char *at = err->text; (at = strstr(at, TEMPLATE_PATH));) {
        size_t index = strtoul(at + strlen(TEMPLATE_PATH), &at, 10);
        if (*at != ':' || index >= count)
            continue;
        long line = strtol(at + 1, &at, 10);
        const char *action = strstr(at, "\" at <");
        err_input(err, "%s:%ld: %s", templates[index].name, line,
                  action ? action + strlen("\" ") : at + strspn(at, position));
        return;
    }
    /* For `required` and `fail`, helm names only the outermost file. */
    const char *outermost = strstr(err->text, DRIVER_FILE);
    if (outermost) {
        outermost += strlen(DRIVER_FILE);
        err_input(err, "%s: %s", count == 1 ? templates->name : "a template",
                  outermost + strspn(outermost, position));
    }
}

static json_t *read_texts(const Buf *output, size_t count, size_t rows, Err *err)
{
    AUTO_JSON json_t *document = yaml_read_one("helm's output", buf_text(output), output->len, err);
    if (!document)
        return NULL;
    const json_t *texts = json_at(document, "texts");
    AUTO_JSON json_t *results = json_array();
    for (size_t i = 0; i < rows * count; i++) {
        const char *encoded = json_string_value(json_array_get(texts, i));
        AUTO_BUF Buf text = {0};
        if (i % count == 0)
            json_array_append_new(results, json_array());
        if (!encoded || !base64_decode(encoded, &text) || strlen(buf_text(&text)) != text.len ||
            json_array_append_new(json_array_get(results, i / count),
                                  json_string(buf_text(&text))) != 0) {
            err_input(err, "what a template printed is not text");
            return NULL;
        }
    }
    return TAKE(results);
}

json_t *go_templates_run(const GoTemplate *templates, size_t count, const json_t *data, Err *err)
{
    size_t rows = json_array_size(data);
    if (count == 0 || rows == 0) {
        json_t *results = json_array();
        for (size_t i = 0; i < rows; i++)
            json_array_append_new(results, json_array());
        return results;
    }
    AUTO_FREE char *dir = dir_make_temp(file_is_dir(IN_MEMORY) ? IN_MEMORY : NULL, err);
    if (!dir)
        return NULL;
    AUTO_BUF Buf values = {0};
    AUTO_BUF Buf output = {0};
    write_values(data, count, &values);
    const char *const argv[] = {"helm", "template", "--values=-", "--", "run", dir, NULL};
    const char *const env[] = {"HOME=/proc/self/no-home", "KUBECONFIG=/dev/null",
                               "HELM_NO_PLUGINS=1", NULL};
    Command command = {.argv = argv,
                       .env = env,
                       .input = values.data,
                       .input_len = values.len,
                       .timeout = MINUTE,
                       .limit = MANIFEST_MAX_BYTES,
                       .party = "Go templates"};
    bool ok = write_chart(dir, templates, count, err) &&
              program_run(PROGRAM_RENDERS, &command, &output, NULL, err);
    dir_remove(dir);
    if (!ok && err->kind == ERR_INPUT)
        reword(templates, count, err);
    return ok ? read_texts(&output, count, rows, err) : NULL;
}
