/* The parts of an attempt that make a Release's mutations and hooks stand by themselves. */
#include "control/release/attempt.h"

#include "control/release/context.h"
#include "render/mutate/expand.h"

static bool read_holder(Pass *pass, const json_t *from, Buf *out, Err *err)
{
    const char *own = json_text(pass->object, "metadata.namespace");
    const char *kind = json_text(from, "kind"), *name = json_text(from, "name");
    if (!str_eq(str_or(json_str(from, "namespace"), own), own))
        return err_input(err, "a %s must be in the Release's own namespace", kind);
    Holders holders = release_holders(pass);
    AUTO_JSON json_t *entries = holder_read(&holders, kind, name, false, err);
    if (!entries)
        return false;
    const json_t *text = json_object_get(entries, json_text(from, "path"));
    if (!text)
        return err_input(err, "%s %s has no key %s", kind, name, json_text(from, "path"));
    buf_add(out, json_string_value(text), json_string_length(text));
    return true;
}

static Gate supply(Attempt *attempt, size_t index, const json_t *context)
{
    Pass *pass = attempt->pass;
    json_t *mutation = json_array_get(attempt->mutations, index);
    const json_t *from = json_at(mutation, "from");
    bool in_git = str_eq(json_str(from, "kind"), "GitRepository");
    Err err;
    AUTO_BUF Buf text = {0};
    bool read = !from ||
                (in_git ? source_read_file(&pass->release->managed, pass->object, from, &text, &err)
                        : read_holder(pass, from, &text, &err));
    if (read && mutation_supply(mutation, context, from ? &text : NULL, &err))
        return gate_go();
    err_wrap(&err, "mutations[%zu].from", index);
    return attempt_failed(REASON_RENDER_FAILED, attempt, &err);
}

Gate attempt_read_mutations(Attempt *attempt)
{
    const json_t *written = json_at(attempt->pass->object, "mutations");
    AUTO_JSON json_t *context = release_context(attempt->pass);
    Err err;
    if (!release_lifecycle(attempt->pass, HOOK_PRE_SYNC, &attempt->lifecycle, &err) ||
        (written && !(attempt->mutations = mutations_locate(written, context, &err))))
        return attempt_failed(REASON_RENDER_FAILED, attempt, &err);
    Gate gate = gate_go();
    for (size_t i = 0; gate.answer == GATE_GO && i < json_array_size(attempt->mutations); i++)
        gate = supply(attempt, i, context);
    return gate;
}

Gate attempt_expand_mutations(Attempt *attempt)
{
    Bundle *bundle = &attempt->bundle;
    bundle->lifecycle = json_incref(attempt->lifecycle);
    if (!attempt->mutations)
        return gate_go();
    Err err;
    bundle->mutations = mutations_expand(attempt->mutations, &bundle->render, bundle->namespace,
                                         bundle->forces_namespace, &attempt->secrets, &err);
    return bundle->mutations
               ? gate_go()
               : attempt_failed(err.kind == ERR_INPUT ? REASON_INVALID : REASON_RENDER_FAILED,
                                attempt, &err);
}
