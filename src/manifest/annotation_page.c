#include "manifest/annotation.h"

static const char introduction[] =
    "<!-- Written by `make generate`, from src/manifest/annotation_table.c. -->\n"
    "# Annotations and labels\n\n"
    "Annotations in an object's `metadata` tell convoy how to deploy it, as in\n"
    "`convoy.kumodo.io/sync-wave: \"1\"`. convoy also reads those of Argo CD, Flux, Helm, Rancher\n"
    "Fleet and krane. `convoy manual annotations` prints this page.\n\n"
    "| Treatment | Meaning |\n|---|---|\n"
    "| honoured | convoy does what the key asks. |\n"
    "| harmless | The key needs no action from convoy. |\n"
    "| reported | convoy behaves differently. `apply`, `diff` and `check` warn and continue, and a "
    "Release gets a `Warning` event. |\n\n"
    "convoy also reports any other key or value under those tools' prefixes, and an annotation\n"
    "that is given as a label. An unknown or misplaced key under `convoy.kumodo.io/`, or under a\n"
    "misspelling of that prefix, is an error. Deletion goes by the live object's annotations.\n";

static const char krane_order[] =
    "\nkrane's older prefix, `" KRANE_OLD_PREFIX "`, works too.\n\n"
    "### krane's order\n\n"
    "If any object in a render has a krane annotation, convoy treats each Pod whose\n"
    "`restartPolicy` is `Never` or `OnFailure` as a task, such as a migration. It then writes the\n"
    "workloads of that Pod's wave in these steps, and each step waits for the previous one:\n\n"
    "1. Custom resources, unless their CRD sets `predeployed` to anything but `true`. convoy\n"
    "   waits for them if the CRD has `predeployed: \"true\"` or rollout conditions.\n"
    "2. Other workloads with `predeployed: \"true\"`, which must become healthy.\n"
    "3. Tasks, and Jobs with `predeployed: \"true\"`, which must succeed.\n"
    "4. All other workloads.\n\n"
    "A Pod with `predeployed: \"false\"` is in the last step, as is every Pod in a render without\n"
    "krane annotations. If a task fails, `convoy apply` fails, and the controller waits for a "
    "fix.\n";

const char *tool_name(Tool tool)
{
    static const char *const names[TOOL_COUNT] = {"convoy", "Argo CD", "Flux",
                                                  "Helm",   "Fleet",   "krane"};
    return names[tool];
}

/* Writes first and the rows that share its text, and gives the next. */
static const Annotation *write_row(const Annotation *first, Buf *out)
{
    static const char *const uses[] = {
        [AS_ANNOTATION] = "annotation", [AS_LABEL] = "label", [AS_EITHER] = "either"};
    static const char *const treatments[] = {"honoured", "harmless", "reported"};
    const Annotation *row = first;
    for (; row == first || (row->key && !row->text); row++)
        if (!str_starts(row->key, KRANE_OLD_PREFIX))
            buf_addf(out, "%s`%s%s%s`", row == first ? "| " : "<br>", row->key,
                     row->value ? ": " : "", str_or(row->value, ""));
    buf_addf(out, " | %s | %s | %s |\n", uses[first->use], treatments[first->treatment],
             first->text);
    return row;
}

void annotations_write_page(Buf *out)
{
    buf_adds(out, introduction);
    for (const Annotation *row = annotation_table; row->key; row = write_row(row, out))
        if (row == annotation_table || row->tool != row[-1].tool)
            buf_addf(out, "\n## %s\n\n| Key | Used as | Treatment | Effect |\n|---|---|---|---|\n",
                     tool_name(row->tool));
    buf_adds(out, krane_order);
}
