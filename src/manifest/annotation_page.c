#include "manifest/annotation.h"

static const char introduction[] =
    "<!-- Written by `make generate`, from src/manifest/annotation_table.c. -->\n"
    "# Annotations and labels\n\n"
    "convoy reads its own annotations, and those of Argo CD, Flux, Helm, Fleet and krane, in the\n"
    "`metadata` of each object. `convoy manual annotations` prints this page.\n\n"
    "| Treatment | Means |\n|---|---|\n"
    "| honoured | convoy does what it asks |\n"
    "| harmless | there is nothing to do |\n"
    "| reported | convoy does otherwise. `apply`, `diff` and `check` warn and go on, and a "
    "Release gets a `Warning` event |\n\n"
    "Any other key or value under those tools' prefixes is reported too, as is an annotation that "
    "is\ngiven as a label. Under `convoy.kumodo.io/`, or a misspelling of it, an unknown or "
    "misplaced key is\nan error. For deletion, the live object's annotations decide.\n";

static const char krane_order[] =
    "\nkrane's older prefix, `" KRANE_OLD_PREFIX "`, works too.\n\n"
    "### krane's order\n\n"
    "If any object of a render has one of krane's annotations, a Pod whose `restartPolicy` is "
    "`Never` or\n`OnFailure` is a task, such as a migration. The workloads of its wave are then "
    "written in these steps,\nand each waits for the one before:\n\n"
    "1. Custom resources, unless their CRD has another `predeployed` than `true`. They are waited "
    "for\n   if the CRD has `predeployed: \"true\"` or rollout conditions.\n"
    "2. Other workloads with `predeployed: \"true\"`, until they are healthy.\n"
    "3. Tasks, and Jobs with `predeployed: \"true\"`, until they have succeeded.\n"
    "4. The rest.\n\n"
    "A Pod with `predeployed: \"false\"` goes with the rest. In a render without krane's "
    "annotations, so\ndoes every Pod. `convoy apply` fails when a task does; the controller waits "
    "for a fix.\n";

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
            buf_addf(out, "\n## %s\n\n| Key | As | Treatment | In convoy |\n|---|---|---|---|\n",
                     tool_name(row->tool));
    buf_adds(out, krane_order);
}
