#include "io/process.h"

#include "base/complaint.h"
#include "base/str.h"
#include "io/loop.h"

#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LIFELINE_FILENO = 3 };
#define KEPT_ERROR_START (256 * KIB)
#define KEPT_ERROR_END (4 * KIB)

/* Our end of a pipe to one of the child's standard streams. */
typedef struct {
    struct event *event;
    int child_end;
} Stream;

typedef struct {
    const Command *command;
    Stream streams[3];
    size_t input_sent, output_len;
    Buf *output;
    Buf errors;
    bool out_of_memory;
    int lifeline[2]; /* a pipe that is never written to; -1 if there is none */
    Signal changed;
} Child;

static void stream_close(Stream *stream)
{
    if (!stream->event)
        return;
    int fd = event_get_fd(stream->event);
    event_free(TAKE(stream->event));
    close(fd);
}

void conversation_say(Conversation *talk, const char *text)
{
    buf_adds(&talk->unsent, text);
    if (talk->room)
        event_add(talk->room, NULL);
}

static void send_unsent(Conversation *talk, struct event *room)
{
    ssize_t sent = write(event_get_fd(room), buf_text(&talk->unsent), talk->unsent.len);
    if (sent > 0)
        buf_drop_front(&talk->unsent, (size_t)sent);
    if (!talk->unsent.len || (sent < 0 && errno != EAGAIN && errno != EINTR))
        event_del(room);
}

static void on_input_room(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    Child *child = context;
    if (child->command->talk) {
        send_unsent(child->command->talk, child->streams[STDIN_FILENO].event);
        return;
    }
    size_t left = child->command->input_len - child->input_sent;
    ssize_t sent = left ? write(fd, child->command->input + child->input_sent, left) : 0;
    if (sent < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    if (sent <= 0)
        stream_close(&child->streams[STDIN_FILENO]);
    else
        child->input_sent += (size_t)sent;
}

static bool says_out_of_memory(const char *errors)
{
    static const char *const signs[] = {"runtime: out of memory", "fatal error: out of memory",
                                        "runtime: cannot allocate memory", "std::bad_alloc",
                                        "memory allocation error"};
    for (size_t i = 0; i < COUNT(signs); i++)
        if (str_contains(errors, signs[i]))
            return true;
    return false;
}

/* Keeps the start and the end, as either may hold the cause. */
static void add_errors(Child *child, const char *bytes, size_t len)
{
    Buf *errors = &child->errors;
    size_t overlap = MIN(errors->len, KIB);
    buf_add(errors, bytes, len);
    child->out_of_memory |=
        child->command->memory && says_out_of_memory(errors->data + errors->len - len - overlap);
    if (errors->len <= KEPT_ERROR_START + KEPT_ERROR_END)
        return;
    memmove(errors->data + KEPT_ERROR_START, errors->data + errors->len - KEPT_ERROR_END,
            KEPT_ERROR_END);
    buf_resize(errors, KEPT_ERROR_START + KEPT_ERROR_END);
}

static void on_output(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    Child *child = context;
    Stream *stream = &child->streams[STDOUT_FILENO];
    bool is_errors = !stream->event || event_get_fd(stream->event) != fd;
    char bytes[64 * KIB];
    ssize_t got = read(fd, bytes, sizeof bytes);
    if (got < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    if (got <= 0) {
        stream_close(stream + is_errors);
    } else if (is_errors) {
        add_errors(child, bytes, (size_t)got);
    } else if (child->command->talk) {
        child->command->talk->hear(child->command->talk->context, bytes, (size_t)got);
        return;
    } else {
        child->output_len += (size_t)got;
        if (child->output)
            buf_add(child->output, bytes, (size_t)got);
    }
    signal_notify(&child->changed);
}

static bool stream_open(Child *child, int number, posix_spawn_file_actions_t *actions)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    bool is_input = number == STDIN_FILENO;
    Stream *stream = &child->streams[number];
    stream->child_end = ends[!is_input];
    fcntl(ends[is_input], F_SETFL, O_NONBLOCK);
    stream->event = event_new(loop_base(), ends[is_input],
                              is_input ? EV_WRITE | EV_PERSIST : EV_READ | EV_PERSIST,
                              is_input ? on_input_room : on_output, child);
    event_add(stream->event, NULL);
    if (is_input && child->command->talk)
        child->command->talk->room = stream->event;
    posix_spawn_file_actions_adddup2(actions, stream->child_end, number);
    return true;
}

static bool same_variable(const char *assignment, const char *name)
{
    size_t len = strcspn(name, "=");
    return strncmp(assignment, name, len) == 0 && assignment[len] == '=';
}

static bool lists_variable(const char *const *list, const char *assignment)
{
    for (; list && *list; list++)
        if (same_variable(assignment, *list))
            return true;
    return false;
}

static StrList build_environment(const Command *command)
{
    static const char *const passed_on[] = {
        "PATH",     "TMPDIR",   "http_proxy",    "https_proxy",  "HTTP_PROXY", "HTTPS_PROXY",
        "no_proxy", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR", NULL};
    StrList env = {0};
    if (!command->inherit_env && !lists_variable(command->env, "LC_ALL="))
        strlist_add(&env, "LC_ALL=C.UTF-8");
    /* Go otherwise lets garbage grow to the size of what is in use. */
    if (command->memory && !(command->inherit_env && getenv("GOMEMLIMIT")))
        strlist_addf(&env, "GOMEMLIMIT=%zu", command->memory / 2);
    for (const char *const *given = command->env; given && *given; given++)
        strlist_add(&env, *given);
    for (char **ours = environ; *ours; ours++)
        if ((command->inherit_env || lists_variable(passed_on, *ours)) &&
            !lists_variable(command->env, *ours))
            strlist_add(&env, *ours);
    return env;
}

/* When the pipe's writing end closes, as at our death, the kernel sends that signal to the group.
 * PR_SET_PDEATHSIG would miss grandchildren, such as git's helper that hangs on a server. */
static void lifeline_arm(const Child *child, pid_t group)
{
    fcntl(child->lifeline[0], F_SETOWN, -group);
    fcntl(child->lifeline[0], F_SETSIG, SIGKILL);
    fcntl(child->lifeline[0], F_SETFL, O_ASYNC);
}

/* What a program has left running on purpose, such as a credential agent, may stay. */
static void lifeline_close(const Child *child)
{
    if (child->lifeline[0] < 0)
        return;
    fcntl(child->lifeline[0], F_SETFL, 0);
    close(child->lifeline[0]);
    close(child->lifeline[1]);
}

/* Not RLIMIT_AS, as Go reserves far more addresses than it uses. */
static void cap_memory(pid_t pid, size_t bytes)
{
    struct rlimit ours;
    if (getrlimit(RLIMIT_DATA, &ours) == 0 && bytes < ours.rlim_cur)
        prlimit(pid, RLIMIT_DATA, &(struct rlimit){bytes, bytes}, NULL);
}

/* Gives 0 or an errno. */
static int spawn(Child *child, pid_t *pid)
{
    const Command *command = child->command;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    bool piped = stream_open(child, STDOUT_FILENO, &actions) &&
                 (command->interactive || stream_open(child, STDIN_FILENO, &actions)) &&
                 (command->interactive || command->shares_stderr ||
                  stream_open(child, STDERR_FILENO, &actions));
    if (piped && !command->interactive && (piped = pipe2(child->lifeline, O_CLOEXEC) == 0))
        posix_spawn_file_actions_adddup2(&actions, child->lifeline[0], LIFELINE_FILENO);
    int cause = piped ? 0 : errno;
    if (command->dir)
        posix_spawn_file_actions_addchdir_np(&actions, command->dir);

    /* Its own session: no terminal to prompt on, and one group to kill. */
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, (short)(POSIX_SPAWN_SETSIGDEF |
                                                  (command->interactive ? 0 : POSIX_SPAWN_SETSID)));
    sigset_t ignored_here;
    sigemptyset(&ignored_here);
    sigaddset(&ignored_here, SIGPIPE);
    posix_spawnattr_setsigdefault(&attributes, &ignored_here);

    AUTO_STRLIST StrList env = build_environment(command);
    if (piped)
        cause = posix_spawnp(pid, command->argv[0], &actions, &attributes,
                             (char *const *)command->argv, env.items);
    if (!cause && !command->interactive)
        lifeline_arm(child, *pid);
    if (!cause && command->memory)
        cap_memory(*pid, command->memory);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    for (size_t i = 0; i < COUNT(child->streams); i++)
        if (child->streams[i].event)
            close(child->streams[i].child_end);
    return cause;
}

static Signal child_ended;

static void on_sigchld(evutil_socket_t number, short what, void *context)
{
    (void)number, (void)what, (void)context;
    signal_notify(&child_ended);
}

static Millis time_left(Millis deadline)
{
    return deadline == NEVER ? NEVER : deadline - clock_steady();
}

static bool reap(pid_t pid, Millis deadline, int *status)
{
    struct event *handler = evsignal_new(loop_base(), SIGCHLD, on_sigchld, NULL);
    evsignal_add(handler, NULL);
    pid_t ended;
    while ((ended = waitpid(pid, status, WNOHANG)) == 0 &&
           signal_wait(&child_ended, time_left(deadline)))
        continue;
    event_free(handler);
    return ended == pid;
}

static bool supervise(Child *child, pid_t pid, int *exit_code, Err *err)
{
    const Command *command = child->command;
    Millis timeout = command->timeout ? command->timeout : 2 * MINUTE;
    Millis deadline = command->talk ? NEVER : clock_steady() + timeout;
    size_t limit = command->limit ? command->limit : 256 * MIB;
    bool in_time = true;
    while (in_time && child->output_len <= limit &&
           (child->streams[STDOUT_FILENO].event || child->streams[STDERR_FILENO].event))
        in_time = signal_wait(&child->changed, time_left(deadline)) && clock_steady() < deadline;

    int status = 0;
    if (!in_time || child->output_len > limit || !reap(pid, deadline, &status)) {
        kill(command->interactive ? pid : -pid, SIGKILL);
        bool was_shielded = task_shield();
        reap(pid, NEVER, &status);
        task_unshield(was_shielded);
        if (task_cancelled())
            return err_cancelled(err);
        if (child->output_len > limit)
            return err_input(err, "printed more than the limit of %zu KiB", limit / KIB);
        return err_set(err, "did not finish in %s", duration_text(timeout).text);
    }
    if (status != 0 && child->out_of_memory)
        return err_input(err, "needs more memory than the limit of %zu MiB", command->memory / MIB);
    if (!WIFEXITED(status))
        return err_set(err, "ended by signal %d", WTERMSIG(status));
    *exit_code = WEXITSTATUS(status);
    if (*exit_code == 0)
        return true;
    AUTO_FREE char *said = complaint_shorten(buf_text(&child->errors));
    return *said ? err_set(err, "%s", said) : err_set(err, "exit code %d", *exit_code);
}

bool process_run(const Command *command, Buf *out, int *exit_code, Err *err)
{
    int code = -1;
    Child child = {.command = command, .output = out, .lifeline = {-1, -1}};
    pid_t pid = 0;
    int cause = task_cancelled() ? ECANCELED : spawn(&child, &pid);
    bool ok;
    if (cause == ECANCELED)
        ok = err_cancelled(err);
    else if (cause == ENOENT && !strchr(command->argv[0], '/'))
        ok = err_set(err, "not found in PATH");
    else if (cause)
        ok = err_set(err, "cannot be started: %s", strerror(cause));
    else
        ok = supervise(&child, pid, &code, err);
    if (cause == ENOENT)
        err->absent = true;
    if (command->talk)
        command->talk->room = NULL;
    for (size_t i = 0; i < COUNT(child.streams); i++)
        stream_close(&child.streams[i]);
    lifeline_close(&child);
    buf_free(&child.errors);
    if (exit_code)
        *exit_code = code;
    return ok || err_wrap(err, "%s", command->argv[0]);
}
