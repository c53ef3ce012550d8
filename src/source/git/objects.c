#include "source/git/objects.h"

#include "io/process.h"
#include "io/task.h"
#include "source/git/folder.h"

#include <openssl/evp.h>

#define IDLE_FOR SECOND
#define ANSWER_WITHIN (5 * MINUTE)

/* It belongs to its queue, and to its asker unless that has given up. */
typedef struct Question {
    STAILQ_ENTRY(Question) link;
    size_t limit;
    Buf head; /* "ID TYPE SIZE" or "NAME missing" */
    Buf body;
    size_t size, left; /* of the body, and of that with its line end */
    bool has_head, ended, abandoned;
    Signal signal;
} Question;

struct GitObjects {
    char *repository;
    Conversation talk;
    STAILQ_HEAD(, Question) asked;
    Task *keeper;
    bool has_ended; /* the program, by itself */
    Err failure;    /* that it ended with */
    Signal changed;
};

static void question_free(Question *question)
{
    buf_free(&question->head);
    buf_free(&question->body);
    free(question);
}

static void end_first(GitObjects *objects)
{
    Question *question = STAILQ_FIRST(&objects->asked);
    STAILQ_REMOVE_HEAD(&objects->asked, link);
    question->ended = true;
    signal_notify(&question->signal);
    if (question->abandoned)
        question_free(question);
}

static size_t hear_head(Question *question, const char *bytes, size_t len)
{
    const char *end = memchr(bytes, '\n', len);
    buf_add(&question->head, bytes, end ? (size_t)(end - bytes) : len);
    if (!end)
        return len;
    const char *last = strrchr(buf_text(&question->head), ' ');
    int64_t size;
    question->has_head = true;
    if (last && str_to_int(last + 1, &size) && size >= 0) {
        question->size = (size_t)size;
        question->left = question->size + 1;
    }
    return (size_t)(end - bytes) + 1;
}

static size_t hear_body(Question *question, const char *bytes, size_t len)
{
    len = MIN(len, question->left);
    if (!question->abandoned && question->size <= question->limit)
        buf_add(&question->body, bytes, len);
    question->left -= len;
    return len;
}

static void hear(void *context, const char *bytes, size_t len)
{
    GitObjects *objects = context;
    for (Question *question; len && (question = STAILQ_FIRST(&objects->asked));) {
        size_t taken = (question->has_head ? hear_body : hear_head)(question, bytes, len);
        bytes += taken;
        len -= taken;
        if (question->has_head && !question->left)
            end_first(objects);
    }
}

static void run_program(void *context)
{
    GitObjects *objects = context;
    AUTO_FREE char *dir = xasprintf("GIT_DIR=%s", objects->repository);
    const char *const env[] = {"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=/dev/null", dir, NULL};
    const char *const argv[] = {"git",      "-c",      "core.deltaBaseCacheLimit=8m",
                                "cat-file", "--batch", NULL};
    Command command = {.argv = argv, .env = env, .dir = "/", .talk = &objects->talk};
    if (process_run(&command, NULL, NULL, &objects->failure))
        err_set(&objects->failure, "git cat-file has ended");
    objects->has_ended = true;
    signal_notify(&objects->changed);
}

static void fail_all(GitObjects *objects)
{
    buf_free(&objects->talk.unsent);
    while (!STAILQ_EMPTY(&objects->asked))
        end_first(objects);
}

/* Runs the program while there are questions. */
static void keep(void *context)
{
    GitObjects *objects = context;
    do {
        objects->has_ended = false;
        Task *program = task_start(run_program, objects);
        while (!objects->has_ended && !task_cancelled() &&
               (signal_wait(&objects->changed, IDLE_FOR) || !STAILQ_EMPTY(&objects->asked)))
            continue;
        if (objects->has_ended)
            fail_all(objects);
        /* What is asked while it ends is for the next one. */
        objects->talk.room = NULL;
        task_stop(&program);
    } while (!STAILQ_EMPTY(&objects->asked) && !task_cancelled());
    fail_all(objects);
}

GitObjects *git_objects_open(const char *repository)
{
    GitObjects *objects = NEW(GitObjects);
    objects->repository = xstrdup(repository);
    objects->talk = (Conversation){.hear = hear, .context = objects};
    STAILQ_INIT(&objects->asked);
    return objects;
}

void git_objects_close(GitObjects *objects)
{
    task_stop(&objects->keeper);
    free(objects->repository);
    free(objects);
}

static bool has_hash(const Question *question, const char *id)
{
    const char *type_and_size = question->head.data + strlen(id) + 1;
    unsigned char hash[EVP_MAX_MD_SIZE];
    unsigned len = 0;
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    EVP_DigestInit(context, strlen(id) == 64 ? EVP_sha256() : EVP_sha1());
    EVP_DigestUpdate(context, type_and_size, strlen(type_and_size) + 1);
    EVP_DigestUpdate(context, question->body.data, question->size);
    EVP_DigestFinal(context, hash, &len);
    EVP_MD_CTX_free(context);
    return str_eq(git_id_of(hash, len).hex, id);
}

static bool take_answer(Question *question, ContentId *id, Buf *out, Err *err)
{
    const char *head = buf_text(&question->head);
    size_t digits = strcspn(head, " ");
    *id = (ContentId){""};
    if (str_ends(head, " missing"))
        return true;
    if (question->size > question->limit)
        return err_input(err, "larger than the limit of %zu KiB", question->limit / KIB);
    bool is_object = head[digits] && digits < sizeof id->hex && question->body.len;
    if (is_object)
        memcpy(id->hex, head, digits);
    if (!is_object || !has_hash(question, id->hex))
        return err_set(err, "a Git object is damaged");
    buf_add(out, question->body.data, question->size);
    return true;
}

bool git_objects_read(GitObjects *objects, const char *name, size_t limit, ContentId *id, Buf *out,
                      Err *err)
{
    if (objects->keeper && task_done(objects->keeper))
        task_join(TAKE(objects->keeper));
    objects->keeper = objects->keeper ?: task_start(keep, objects);
    Question *question = NEW(Question);
    question->limit = limit;
    STAILQ_INSERT_TAIL(&objects->asked, question, link);
    conversation_say(&objects->talk, name);
    conversation_say(&objects->talk, "\n");
    signal_notify(&objects->changed);
    signal_wait(&question->signal, ANSWER_WITHIN);
    if (!question->ended) {
        question->abandoned = true;
        return task_cancelled() ? err_cancelled(err) : err_set(err, "git cat-file does not answer");
    }
    bool ok = question->has_head && !question->left ? take_answer(question, id, out, err)
                                                    : err_set(err, "%s", objects->failure.text);
    question_free(question);
    return ok;
}
