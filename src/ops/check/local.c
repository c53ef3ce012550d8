#include "ops/check/local.h"

#include "io/stdin.h"
#include "manifest/object.h"
#include "manifest/values.h"
#include "ops/check/check.h"
#include "render/common/readable.h"

/* Each is named by its place, so that an error tells which file it is in. */
static bool read_holders(const char *path, const Decryption *decryption, json_t *by_place,
                         json_t *references, Err *err)
{
    AUTO_BUF Buf text = {0};
    AUTO_RENDER Render render = {0};
    const char *shown = stdin_or_file_name(path);
    if (!stdin_or_file_read(path, MANIFEST_MAX_BYTES, &text, err) ||
        !render_add_text(&render, shown, buf_text(&text), text.len, err) ||
        !render_check_readable(decrypt_objects(decryption, &render, err), &render, NULL, NULL, err))
        return false;
    for (size_t i = 0; i < render.count; i++) {
        const RenderedObject *rendered = &render.objects[i];
        AUTO_JSON json_t *object = json_parse(rendered->json, strlen(rendered->json), err);
        if (!object_is(object, "", "ConfigMap") && !object_is(object, "", "Secret"))
            return err_input(err, "%s: neither a ConfigMap nor a Secret", rendered->place);
        AUTO_FREE char *place = str_printable_copy(rendered->place);
        json_object_set(by_place, place, object);
        json_array_append_new(
            references, json_pack("{ssss}", "kind", json_text(object, "kind"), "name", place));
    }
    return render.count || err_input(err, "%s: holds no ConfigMap or Secret", shown);
}

static bool get_holder(void *by_place, const char *kind UNUSED, const char *place, json_t **out,
                       Err *err UNUSED)
{
    *out = json_incref(json_object_get(by_place, place));
    return true;
}

static bool read_variables(const LocalFlags *flags, LocalInputs *inputs, Err *err)
{
    AUTO_JSON json_t *by_place = json_object();
    AUTO_JSON json_t *settings =
        json_pack("{s{}s[]sssb}", "substitute", "substituteFrom", "substituteStrategy", "Always",
                  "allowUnset", flags->allow_unset);
    for (size_t i = 0; i < flags->substitute.count; i++) {
        const char *text = flags->substitute.items[i], *end = strchr(text, '=');
        if (!end || json_object_setn_new(json_at(settings, "substitute"), text,
                                         (size_t)(end - text), json_string(end + 1)) != 0)
            return err_input(err, "--substitute takes NAME=VALUE, in UTF-8");
    }
    for (size_t i = 0; i < flags->substitute_from.count; i++)
        if (!read_holders(flags->substitute_from.items[i], inputs->decryption, by_place,
                          json_at(settings, "substituteFrom"), err))
            return false;
    inputs->variables =
        variables_read(settings, &(Holders){get_holder, by_place}, &inputs->secrets, err);
    return inputs->variables;
}

bool local_inputs_open(const LocalFlags *flags, LocalInputs *out, Content *content, Err *err)
{
    bool substitutes =
        flags->substitute.count || flags->substitute_from.count || flags->allow_unset;
    if (substitutes && content->renderer->reads_cluster)
        return err_input(err, "a chart takes --values, and no variables");
    if (flags->decrypt)
        out->decryption = decryption_of_user(&out->secrets);
    if (substitutes && !read_variables(flags, out, err))
        return false;
    content->decryption = out->decryption;
    content->variables = out->variables;
    return true;
}

bool local_values_read(const StrList *files, const Content *content, json_t *values, Err *err)
{
    if (!values_files_read(files, content->decryption, values, err))
        return false;
    size_t i;
    const json_t *entry;
    json_array_foreach (json_at(content->spec, "values"), i, entry)
        json_array_append_new(values, str_eq(json_str(entry, "type"), "inline")
                                          ? json_incref(json_at(entry, "inline"))
                                          : helm_values_step(entry));
    return true;
}

void local_inputs_close(LocalInputs *inputs)
{
    variables_free(&inputs->variables);
    decryption_free(&inputs->decryption);
    redactor_free(&inputs->secrets);
}
