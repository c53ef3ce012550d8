#include "sync/store/bundle.h"

#include "base/codec.h"
#include "sync/store/store.h"

void bundle_free(Bundle *bundle)
{
    render_free(&bundle->render);
    json_decref(bundle->mutations);
    json_decref(bundle->lifecycle);
    json_decref(bundle->schedule);
    json_decref(bundle->namespace_metadata);
    json_decref(bundle->nested);
    json_decref(bundle->basis);
    json_decref(bundle->chart.lookups);
    redactor_free(&bundle->secrets);
    free(bundle->namespace);
    free(bundle->revision);
    json_decref(bundle->commit);
    *bundle = (Bundle){0};
}

void bundle_encode(const Bundle *bundle, Buf *out)
{
    AUTO_BUF Buf text = {0};
    AUTO_JSON json_t *head = json_pack(
        "{s:i,s:s,s:O*,s:O*,s:O*,s:O*}", "version", BUNDLE_VERSION, "namespace", bundle->namespace,
        "mutations", bundle->mutations, "lifecycle", bundle->lifecycle, "schedule",
        bundle->schedule, "forcesNamespace", bundle->forces_namespace ? json_true() : NULL);
    json_object_set(head, "namespaceMetadata", bundle->namespace_metadata);
    json_object_set(head, "waitsForKinds", bundle->waits_for_kinds ? json_true() : NULL);
    json_object_set(head, "basis", bundle->basis);
    AUTO_JSON json_t *masked = json_array();
    for (size_t i = 0; i < bundle->secrets.values.count; i++) {
        const char *value = bundle->secrets.values.items[i];
        AUTO_BUF Buf encoded = {0};
        base64_encode(value, strlen(value), &encoded);
        json_array_append_new(masked, json_string(buf_text(&encoded)));
    }
    if (json_array_size(masked))
        json_object_set(head, "masked", masked);
    const ChartFacts *chart = &bundle->chart;
    /* Only a chart's render is used again, and it must then be translated again. */
    if (chart->revision && bundle->nested)
        json_object_set_new(head, "nested",
                            json_pack("{s:O,s:O}", "originals",
                                      json_at(bundle->nested, "originals"), "added",
                                      json_at(bundle->nested, "added")));
    if (chart->revision)
        json_object_set_new(head, "chart",
                            json_pack("{s:I,s:b,s:O*}", "revision", (json_int_t)chart->revision,
                                      "upgrade", chart->upgrade, "lookups", chart->lookups));
    json_write(head, &text);
    for (size_t i = 0; i < bundle->render.count; i++) {
        const RenderedObject *object = &bundle->render.objects[i];
        AUTO_FREE char *position = xstrdup(object->place);
        str_make_printable(position);
        AUTO_JSON json_t *about =
            json_pack("{s:s,s:b}", "place", position, "sharedCRD", object->shared_crd);
        buf_adds(&text, "\n");
        json_write(about, &text);
        buf_adds(&text, "\n");
        buf_adds(&text, object->json);
    }
    gzip_compress(text.data, text.len, out);
}

static bool read_object(const char **text, size_t *len, Render *render, Err *err)
{
    AUTO_JSON json_t *about = json_next_line(text, len, err);
    AUTO_JSON json_t *object = about ? json_next_line(text, len, err) : NULL;
    size_t first = render->count;
    if (!object || !render_add_document(render, object, json_text(about, "place"), err))
        return false;
    for (size_t i = first; i < render->count; i++)
        render->objects[i].shared_crd = json_bool(about, "sharedCRD", false);
    return true;
}

bool bundle_decode(const Buf *packed, Bundle *out, Err *err)
{
    AUTO_BUF Buf expanded = {0};
    if (!gzip_expand(packed->data, packed->len, BLOB_MAX_EXPANDED, &expanded, err))
        return false;
    const char *text = buf_text(&expanded);
    size_t len = expanded.len;
    AUTO_JSON json_t *head = json_next_line(&text, &len, err);
    if (!head)
        return false;
    int64_t version = json_int(head, "version", 0);
    if (version != BUNDLE_VERSION)
        return err_set(err, "it has format version %lld, and this convoy reads up to %d",
                       (long long)version, BUNDLE_VERSION);
    out->namespace = xstrdup(json_text(head, "namespace"));
    out->mutations = json_incref(json_at(head, "mutations"));
    out->schedule = json_incref(json_at(head, "schedule"));
    out->nested = json_incref(json_at(head, "nested"));
    out->basis = json_incref(json_at(head, "basis"));
    out->forces_namespace = json_bool(head, "forcesNamespace", false);
    out->namespace_metadata = json_incref(json_at(head, "namespaceMetadata"));
    out->waits_for_kinds = json_bool(head, "waitsForKinds", false);
    out->lifecycle = json_incref(json_at(head, "lifecycle"));
    out->chart = (ChartFacts){(uint32_t)json_int(head, "chart.revision", 0),
                              json_bool(head, "chart.upgrade", false),
                              json_incref(json_at(head, "chart.lookups"))};
    const json_t *masked = json_at(head, "masked");
    for (size_t i = 0; i < json_array_size(masked); i++) {
        AUTO_BUF Buf value = {0};
        base64_decode(str_or(json_string_value(json_array_get(masked, i)), ""), &value);
        if (value.len)
            strlist_add(&out->secrets.values, buf_text(&value));
    }
    while (len > 0)
        if (!read_object(&text, &len, &out->render, err))
            return false;
    return true;
}

bool inventory_load_bundle(Inventory *inventory, const Run *run, Bundle *out, Err *err)
{
    *out = (Bundle){0};
    if (!*run->bundle.digest.hex)
        return true;
    AUTO_BUF Buf packed = {0};
    if (inventory_read_render(inventory, &run->bundle, &packed, err) &&
        bundle_decode(&packed, out, err)) {
        out->render.inputs = run->inputs;
        out->revision = xstrdup(str_or(run->revision, ""));
        return true;
    }
    bundle_free(out);
    if (err->status != HTTP_NOT_FOUND)
        return err_wrap(err, "cannot read a stored render of %s", inventory->release);
    ((Run *)run)->bundle_stored = false; /* so that it is stored again when it is next at hand */
    return true;
}

bool inventory_load_last_sync(Inventory *inventory, Bundle *out, Err *err)
{
    const Run *run = &inventory->record.run;
    *out = (Bundle){0};
    return inventory_load(inventory, err) && (run->kind != RUN_SYNC || run->state == RUN_REMOVING ||
                                              inventory_load_bundle(inventory, run, out, err));
}

bool inventory_learn_secrets(Inventory *inventory, Redactor *redactor, Err *err)
{
    for (size_t age = 0; age <= MIN(inventory->record.history_count, 1); age++) {
        AUTO_BUNDLE Bundle bundle = {0};
        if (!inventory_load_bundle(inventory, record_run(&inventory->record, age), &bundle, err))
            return false;
        redactor_add_all(redactor, &bundle.secrets);
        for (size_t i = 0; i < bundle.render.count; i++) {
            const char *text = bundle.render.objects[i].json;
            AUTO_JSON json_t *object = str_contains(text, "\"kind\":\"Secret\"")
                                           ? json_parse(text, strlen(text), err)
                                           : NULL;
            if (object_is(object, "", "Secret"))
                redactor_empty_secret(redactor, object);
        }
    }
    return true;
}
