#include "cli/nodes/cycle_print.h"

#include "cli/term/output.h"
#include "io/process.h"
#include "manifest/yaml/yaml.h"
#include "nodes/request.h"

#define TEMPLATE_FORMATS                                                                           \
    "go-template, go-template-file, template, templatefile, jsonpath, jsonpath-as-json, "          \
    "jsonpath-file,"

static bool is_plain(const char *output)
{
    return str_eq(output, "json") || str_eq(output, "yaml") || str_eq(output, "name");
}

static const char *output_of(const PrintFormat *format)
{
    return str_or(format->output, str_empty(format->template) ? "name" : "go-template");
}

bool print_format_check(const PrintFormat *format, Err *err)
{
    const char *output = output_of(format);
    if (is_plain(output))
        return true;
    int len = (int)strcspn(output, "=");
    AUTO_FREE char *listed = xasprintf(" %.*s,", len, output);
    if (!str_contains(" " TEMPLATE_FORMATS, listed) || strcspn(output, " ") < (size_t)len)
        return err_input(err, "--output: \"%.*s\" is not one of %s json, yaml and name", len,
                         output, TEMPLATE_FORMATS);
    return !str_empty(format->template) || (output[len] && output[len + 1]) ||
           err_input(err, "--output: %.*s needs =VALUE, or --template", len, output);
}

static bool run_template(const json_t *requests, const PrintFormat *format, Buf *out, Err *err)
{
    AUTO_BUF Buf input = {0};
    for (size_t i = 0; i < json_array_size(requests); i++)
        json_write(json_array_get(requests, i), &input);
    AUTO_FREE char *output = xasprintf("--output=%s", output_of(format));
    AUTO_FREE char *template = xasprintf("--template=%s", str_or(format->template, ""));
    AUTO_FREE char *missing = xasprintf("--allow-missing-template-keys=%s",
                                        format->allow_missing_keys ? "true" : "false");
    /* An empty local patch is kubectl's way to print a custom resource without a server. */
    const char *const argv[] = {"kubectl",    "patch", "--local", "--filename=-", "--type=merge",
                                "--patch={}", output,  template,  missing,        NULL};
    const char *const env[] = {"KUBECONFIG=/dev/null", "KUBERC=off", NULL};
    return process_run(&(Command){argv, env, .input = input.data, .input_len = input.len}, out,
                       NULL, err);
}

static void add_plain(const json_t *request, const char *output, Buf *out)
{
    if (str_eq(output, "yaml")) {
        buf_adds(out, out->len ? "---\n" : "");
        yaml_write(request, out);
    } else if (str_eq(output, "json")) {
        AUTO_FREE char *text =
            json_dumps(request, JSON_INDENT(4) | JSON_SORT_KEYS | JSON_ENSURE_ASCII);
        buf_addf(out, "%s\n", str_or(text, "null"));
    } else {
        AUTO_FREE char *name = cycle_request_example_name(request);
        buf_addf(out, "cyclenoderequest.atlassian.com/%s\n", name);
    }
}

bool cycle_print(const json_t *requests, const PrintFormat *format, Err *err)
{
    AUTO_TEXT Text text = {0};
    const char *output = output_of(format);
    if (!is_plain(output) && !run_template(requests, format, &text.buf, err))
        return false;
    for (size_t i = 0; is_plain(output) && i < json_array_size(requests); i++)
        add_plain(json_array_get(requests, i), output, &text.buf);
    output_write(stdout, &text);
    return true;
}

void cycle_say(Style style, const char *mark, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *rest = xvasprintf(format, args);
    va_end(args);
    AUTO_TEXT Text text = output_text(stderr);
    text_add(&text, style, "%s", mark);
    text_add(&text, PLAIN, "%s\n", rest);
    output_write(stderr, &text);
}
