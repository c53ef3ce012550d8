#include "render/common/readable.h"

#include "io/file.h"
#include "io/loop.h"
#include "manifest/unreadable.h"
#include "manifest/values.h"

enum { OBJECTS_BETWEEN_PAUSES = 500, FILES_BETWEEN_PAUSES = 200, MAX_SUBCHART_DEPTH = 16 };

void input_files_add(InputFiles *files, const Node *file)
{
    strlist_add(&files->real, file->real);
    strlist_add(&files->shown, file->shown);
}

void input_files_free(InputFiles *files)
{
    strlist_free(&files->real);
    strlist_free(&files->shown);
}

typedef struct {
    char *shown;
    Unreadable kind;
    Buf bytes;
} Suspect;

typedef struct {
    InputFilesFn *list; /* NULL once the suspects are known */
    const void *source;
    Suspect *suspects; /* the input files that are unreadable */
    size_t count;
    const char *place;
    const json_t *object;
} Check;

static void check_free(Check *check)
{
    for (size_t i = 0; i < check->count; i++) {
        free(check->suspects[i].shown);
        buf_free(&check->suspects[i].bytes);
    }
    free(check->suspects);
}

static void find_suspects(Check *check)
{
    AUTO_INPUT_FILES InputFiles files = {0};
    if (check->list)
        TAKE(check->list)(check->source, &files);
    size_t budget = RENDER_MAX_BYTES;
    Err ignored;
    for (size_t i = 0; i < files.real.count; i++) {
        if ((i + 1) % FILES_BETWEEN_PAUSES == 0 && !loop_let_others_run(&ignored))
            return;
        Buf bytes = {0};
        Unreadable kind = UNREADABLE_NO;
        if (entry_read(files.real.items[i], MIN(budget, MANIFEST_MAX_BYTES), &bytes, &ignored))
            kind = unreadable_file(buf_text(&bytes), bytes.len);
        budget -= MIN(budget, bytes.len);
        if (kind == UNREADABLE_NO)
            buf_free(&bytes);
        else
            *ARRAY_PUSH(check->suspects, check->count) =
                (Suspect){xstrdup(files.shown.items[i]), kind, bytes};
    }
}

static const Suspect *origin_of(Check *check, const UnreadableField *found)
{
    find_suspects(check);
    const Suspect *alike = NULL;
    size_t alike_count = 0;
    for (size_t i = 0; i < check->count; i++) {
        const Suspect *suspect = &check->suspects[i];
        if (suspect->kind != found->kind)
            continue;
        if (memmem(suspect->bytes.data, suspect->bytes.len, found->excerpt, found->excerpt_len))
            return suspect;
        alike = suspect;
        alike_count++;
    }
    /* The renderer may have changed the encoding. */
    return found->certain && alike_count == 1 ? alike : NULL;
}

static bool refuse_field(void *context, const UnreadableField *found, Err *err)
{
    Check *check = context;
    const Suspect *origin = origin_of(check, found);
    if (!origin && !found->certain)
        return true;
    const char *kind = json_text(check->object, "kind");
    const char *name = json_text(check->object, "metadata.name");
    AUTO_BUF Buf where = {0};
    buf_adds(&where, origin ? origin->shown : check->place);
    if (!str_starts(kind, "ENC[") && !str_starts(name, "ENC["))
        buf_addf(&where, origin ? " (in %s %s%s%s)" : ": %s %s%s%s", kind, name,
                 *found->field ? ": " : "", found->field);
    unreadable_refuse(found->kind, buf_text(&where), err);
    if (*found->field && found->kind != UNREADABLE_LFS_POINTER)
        err_input(err, "%s. If the workload decrypts it, annotate the object with %s: \"true\"",
                  err->text, ANNOTATION_ALLOW_CIPHERTEXT);
    return false;
}

static bool check_object(Check *check, const RenderedObject *rendered, Err *err)
{
    if (!unreadable_is_possible(rendered->json))
        return true;
    AUTO_JSON json_t *object = json_parse(rendered->json, strlen(rendered->json), err);
    check->place = rendered->place;
    check->object = object;
    return object && unreadable_each_field(object, refuse_field, check, err);
}

static bool check_objects(Check *check, Render *render, Err *err)
{
    for (size_t i = 0, seen = 1; i < render->count; seen++) {
        if (seen % OBJECTS_BETWEEN_PAUSES == 0 && !loop_let_others_run(err))
            return false;
        if (check_object(check, &render->objects[i], err))
            i++;
        else if (render_tolerates(render, err))
            render_remove(render, i);
        else
            return false;
    }
    return true;
}

static bool is_blamed(const Suspect *suspect, const char *error)
{
    static const char *const signs[] = {[UNREADABLE_SOPS] = "ENC[",
                                        [UNREADABLE_EJSON] = "EJ[1:",
                                        [UNREADABLE_ANSIBLE_VAULT] = "ANSIBLE_VAULT",
                                        [UNREADABLE_GIT_CRYPT] = "GITCRYPT",
                                        [UNREADABLE_LFS_POINTER] = "git-lfs"};
    return str_contains(error, basename(suspect->shown)) ||
           str_contains(error, signs[suspect->kind]);
}

/* The renderer's own words stay, as the file may not be the cause. */
static void explain_failure(Check *check, Err *err)
{
    find_suspects(check);
    const Suspect *first = NULL;
    for (size_t i = 0; i < check->count; i++) {
        const Suspect *suspect = &check->suspects[i];
        if (str_contains(buf_text(&suspect->bytes), "SopsSecret"))
            continue;
        if (is_blamed(suspect, err->text)) {
            Err said = *err;
            unreadable_refuse(suspect->kind, suspect->shown, err);
            err_input(err, "%s\n%s", err->text, said.text);
            return;
        }
        first = first ? first : suspect;
    }
    if (first)
        err_input(err, "%s\nNote that %s %s", err->text, first->shown,
                  unreadable_text(first->kind));
}

bool render_check_readable(bool rendered, Render *render, InputFilesFn *list, const void *source,
                           Err *err)
{
    CLEANUP(check_free) Check check = {.list = list, .source = source};
    if (rendered)
        return check_objects(&check, render, err);
    if (err->kind == ERR_INPUT)
        explain_failure(&check, err);
    return false;
}

static bool is_not_git(void *context, const char *path, bool is_dir)
{
    (void)context, (void)is_dir;
    return !str_eq(path, ".git");
}

static bool add_chart_file(void *files, const char *path, const Node *file, Err *err)
{
    (void)path, (void)err;
    input_files_add(files, file);
    return true;
}

static void list_chart_files(const void *source, InputFiles *out)
{
    const Node *chart = source;
    Err ignored;
    if (chart->is_dir)
        tree_walk(chart, &(Walker){is_not_git, add_chart_file, out}, &ignored);
    else
        input_files_add(out, chart);
}

static bool check_default_values(const Node *chart, int depth, Err *err)
{
    AUTO_NODE Node file = {0};
    AUTO_NODE Node charts = {0};
    AUTO_BUF Buf text = {0};
    AUTO_STRLIST StrList names = {0};
    Err absent;
    if (node_find_from(chart, "values.yaml", &file, &absent) &&
        node_read(&file, MANIFEST_MAX_BYTES, &text, &absent) &&
        unreadable_file(buf_text(&text), text.len) != UNREADABLE_NO) {
        AUTO_JSON json_t *values = values_read(file.shown, &text, err);
        if (!values)
            return false;
    }
    if (depth == MAX_SUBCHART_DEPTH || !node_find_from(chart, "charts", &charts, &absent) ||
        !entry_list(charts.real, &names, &absent))
        return true;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_NODE Node subchart = {0};
        if (!strchr("._", names.items[i][0]) &&
            node_find_from(&charts, names.items[i], &subchart, &absent) &&
            !check_default_values(&subchart, depth + 1, err))
            return false;
    }
    return true;
}

bool chart_check_readable(bool rendered, Render *render, const Node *chart, Err *err)
{
    return (rendered || err->kind == ERR_INPUT) && check_default_values(chart, 0, err) &&
           render_check_readable(rendered, render, list_chart_files, chart, err);
}
