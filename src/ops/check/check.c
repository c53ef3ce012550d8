#include "ops/check/check.h"

#include "base/log.h"
#include "io/stdin.h"
#include "ops/check/guards.h"
#include "sync/produce/fleet_file.h"

#define NAME_LIST_MAX_BYTES (4 * MIB)

typedef struct {
    const CheckInput *input;
    Content content; /* borrows from the input */
    Placement placement, old_placement;
    json_t *values;
    LocalInputs local;
    Render render, old_render;
    StrList unread;       /* errors that kept objects out of render */
    StrList other_errors; /* of reading OLD and LIST */
    NameList required;
    Findings findings;
} Check;

static void check_free(Check *check)
{
    free(check->placement.namespace);
    free(check->old_placement.namespace);
    json_decref(check->values);
    local_inputs_close(&check->local);
    render_free(&check->render);
    render_free(&check->old_render);
    strlist_free(&check->unread);
    strlist_free(&check->other_errors);
    name_list_free(&check->required);
    findings_free(&check->findings);
}

static bool read_fleet_file(const Check *check, const StrList *paths, Placement *placement,
                            Err *err)
{
    Content content = {.paths = *paths, .namespace_is_default = !check->input->namespace};
    AUTO_BUNDLE Bundle settings = {0};
    if (!fleet_file_read(&content, &settings, err))
        return false;
    if (settings.namespace) {
        str_assign(&placement->namespace, settings.namespace);
        placement->forced = settings.forces_namespace;
    }
    return true;
}

static bool read_fleet_files(Check *check, Err *err)
{
    bool ok = read_fleet_file(check, &check->content.paths, &check->placement, err);
    /* OLD may be a bare render, which went where the new content goes. */
    check->old_placement =
        (Placement){xstrdup(check->placement.namespace), check->placement.forced};
    Err bygone;
    read_fleet_file(check, check->input->against, &check->old_placement, &bygone);
    return ok;
}

static bool read_content(Check *check, Err *err)
{
    check->content.name = str_or(check->input->release_name, "release");
    check->content.namespace = check->placement.namespace;
    check->content.values = check->values;
    const LocalFlags *flags = check->input->local;
    return (!flags || local_inputs_open(flags, &check->local, &check->content, err)) &&
           local_values_read(check->input->values, &check->content, check->values, err) &&
           content_render(&check->content, &check->render, err);
}

/* OLD is rendered as the new content is if it can be, and is otherwise plain manifests. */
static bool read_old(Check *check, Err *err)
{
    Content old = check->content;
    old.paths = *check->input->against;
    if (old.paths.count != 1 || !old.renderer->recognizes ||
        !old.renderer->recognizes(old.paths.items[0]))
        old.renderer = renderer_named("manifests");
    return old.paths.count == 0 || content_render(&old, &check->old_render, err);
}

static bool read_required(Check *check, Err *err)
{
    const char *path = check->input->require, *shown = stdin_or_file_name(path);
    AUTO_BUF Buf text = {0};
    if (!path)
        return true;
    if (!stdin_or_file_read(path, NAME_LIST_MAX_BYTES, &text, err))
        return err_input(err, "%s", err->text);
    if (text.len == 0) /* as a failed export leaves it */
        return err_input(err, "%s is empty; a list with no object needs a comment", shown);
    name_list_read(&check->required, buf_text(&text), text.len);
    if (check->required.count == 0)
        log_warn("%s names no object", shown);
    for (size_t i = 0; i < check->required.count; i++) {
        const ListedName *name = &check->required.names[i];
        AUTO_FREE char *position = xasprintf("%s:%d", shown, name->line);
        if (!name->well_formed)
            findings_add(&check->findings, REASON_INVALID, position, NULL,
                         "not Kind/name, Kind.group/name or Kind/namespace/name");
    }
    return true;
}

/* Bad input is one more finding; any other error ends the command. */
static bool is_noted(const Err *err, StrList *unread)
{
    strlist_add(unread, err->text);
    return err->kind == ERR_INPUT;
}

static bool read_all(Check *check, Err *err)
{
    check->render.faults = &check->unread;
    check->old_render.faults = &check->other_errors;
    return (read_fleet_files(check, err) || is_noted(err, &check->other_errors)) &&
           (read_content(check, err) || is_noted(err, &check->unread)) &&
           (read_old(check, err) || is_noted(err, &check->other_errors)) &&
           (read_required(check, err) || is_noted(err, &check->other_errors));
}

static void judge(Check *check)
{
    Findings *findings = &check->findings;
    for (size_t i = 0; i < check->unread.count; i++)
        findings_add_error(findings, check->unread.items[i]);
    /* A fleet.yaml that is not YAML may be a manifest too, and is read as both. */
    for (size_t i = 0; i < check->other_errors.count; i++)
        if (!strlist_has(&check->unread, check->other_errors.items[i]))
            findings_add_error(findings, check->other_errors.items[i]);
    AUTO_JSON json_t *definitions = json_object();
    definitions_add(definitions, &check->old_render);
    definitions_add(definitions, &check->render);
    CLEANUP(catalog_free) Catalog now = {0}, old = {0};
    CLEANUP(findings_free) Findings bygone = {0};
    catalog_build(&now, &check->render, definitions, &check->placement, findings);
    catalog_build(&old, &check->old_render, definitions, &check->old_placement, &bygone);
    /* What seems to be missing may only be in the part that could not be read. */
    if (check->unread.count)
        return;
    guard_not_empty(&now, findings);
    guard_protected(&now, &old, findings);
    if (!check->input->allow_mass_prune)
        guard_mass_prune(&now, &old, findings);
    guard_required(&now, &check->required, stdin_or_file_name(check->input->require), findings);
}

static json_t *masked(json_t *report, const Redactor *secrets)
{
    static const char *const lists[] = {"findings", "warnings"};
    static const char *const texts[] = {"object", "field", "message"};
    for (size_t i = 0; i < COUNT(lists); i++) {
        size_t index;
        json_t *found;
        json_array_foreach (json_at(report, lists[i]), index, found)
            for (size_t k = 0; k < COUNT(texts); k++) {
                AUTO_FREE char *text = redactor_mask(secrets, json_text(found, texts[k]));
                json_string_set(json_at(found, texts[k]), text);
            }
    }
    return report;
}

json_t *check_run(const CheckInput *input, Err *err)
{
    CLEANUP(check_free)
    Check check = {input, input->content, .values = json_array(),
                   .placement.namespace = xstrdup(str_or(input->namespace, "default"))};
    if (!read_all(&check, err)) {
        redactor_apply(&check.local.secrets, err->text);
        return NULL;
    }
    judge(&check);
    return masked(findings_report(&check.findings, check.render.count), &check.local.secrets);
}
