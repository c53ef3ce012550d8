#include "base/log.h"
#include "cli/arguments.h"
#include "cli/help.h"
#include "cli/term/output.h"
#include "io/loop.h"
#include "kube/credentials_exec.h"

#include <fcntl.h>
#include <unistd.h>

enum { WIDEST_HELP = 100, EXIT_BY_SIGNAL = 128 };

typedef struct {
    const Invocation *invocation;
    Outcome outcome;
} Run;

static Outcome connect_and_ask(const Command *command, const Args *args)
{
    Err err;
    Subject subject;
    AUTO_CONNECTION Connection connection = {0};
    if (!args_connect_to(args, command->kinds ?: "release", &connection, &subject, &err))
        return outcome_of_error(&err);
    return outcome_of_answer(command->ask(&connection, &subject, args));
}

static void run_command(void *context)
{
    Run *run = context;
    loop_cancel_on_interrupt();
    credentials_exec_pass_stderr(true);
    const Command *command = run->invocation->command;
    const Args *args = run->invocation->args;
    run->outcome = command->run ? command->run(args) : connect_and_ask(command, args);
}

/* A group named without a command is bad usage, unless help was asked for. */
static Outcome show_help(const char *program, const Invocation *invocation)
{
    FILE *stream = invocation->help ? stdout : stderr;
    size_t columns = MIN(output_size(stream).columns, WIDEST_HELP);
    AUTO_TEXT Text text = output_text(stream);
    if (invocation->command)
        help_for_command(&text, program, invocation->alias != NULL, invocation->command, columns);
    else
        help_for_group(&text, program, buf_text(&invocation->path), columns);
    output_write(stream, &text);
    return invocation->help ? OUTCOME_DONE : OUTCOME_BAD_INPUT;
}

/* The command, if any, that this name of the binary stands for. */
static const Command *command_called(const char *called)
{
    /* Cyclops's image has its observer as /bin/observer. */
    const char *name = str_eq(basename(called), "observer") ? "cyclops-observer" : basename(called);
    for (size_t i = 0; commands[i]; i++)
        if (commands[i]->program && str_eq(name, commands[i]->program))
            return commands[i];
    return NULL;
}

/* kubectl runs "kubectl-cycle" for "kubectl cycle". */
static char *name_as_typed(const char *program)
{
    static const char plugin[] = "kubectl-";
    return str_starts(program, plugin) ? xasprintf("kubectl %s", program + strlen(plugin))
                                       : xstrdup(program);
}

/* The words of an implied command come first. */
static StrList words_of(const Command *implied, int argc, char **argv)
{
    StrList words = {0};
    AUTO_FREE char *path = implied ? xstrdup(implied->path) : NULL;
    for (char *rest = path; rest;)
        strlist_add(&words, strsep(&rest, " "));
    for (int i = 1; i < argc; i++)
        strlist_add(&words, argv[i]);
    return words;
}

static Outcome dispatch(const char *program, const StrList *words, Invocation *invocation)
{
    Err err;
    if (!arguments_parse((const char *const *)words->items, words->count, invocation, &err)) {
        const char *path = invocation->alias ? "" : buf_text(&invocation->path);
        log_error("%s\nSee '%s%s%s --help'.", err.text, program, *path ? " " : "", path);
        return OUTCOME_BAD_INPUT;
    }
    if (!invocation->command || invocation->help)
        return show_help(program, invocation);
    Run run = {.invocation = invocation};
    task_main(run_command, &run);
    return run.outcome;
}

static int exit_code(Outcome outcome, const Command *command)
{
    if (outcome != OUTCOME_DONE && loop_interrupted())
        return EXIT_BY_SIGNAL + loop_interrupted();
    if (outcome == OUTCOME_FAILED && command && command->compares)
        return 2;
    return outcome == OUTCOME_DIFFERENT ? 1 : (int)outcome;
}

/* A closed one would be given to the first socket, which would then get our output. */
static void occupy_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
            abort();
}

int main(int argc, char **argv)
{
    occupy_standard_descriptors();
    const char *called = argc > 0 ? argv[0] : "";
    const Command *implied = command_called(called);
    AUTO_FREE char *program = name_as_typed(implied                              ? implied->program
                                            : str_ends(called, "kubectl-convoy") ? "kubectl-convoy"
                                                                                 : "convoy");
    AUTO_STRLIST StrList words = words_of(implied, argc, argv);
    CLEANUP(invocation_free) Invocation invocation = {.alias = implied ? program : NULL};
    Outcome outcome = OUTCOME_DONE;
    if (implied && argc == 2 && str_eq(argv[1], "--version"))
        output_line("%s version %s", implied->program, CONVOY_VERSION);
    else
        outcome = dispatch(program, &words, &invocation);
    Err err;
    if (!output_check(&err)) {
        log_error("%s", err.text);
        if (outcome == OUTCOME_DONE || outcome == OUTCOME_DIFFERENT)
            outcome = OUTCOME_FAILED;
    }
    return exit_code(outcome, invocation.command);
}
