/* The command line: words to a job, and its events to the terminal. This folder knows the library only by
 * bcpc.h, and is the only code that prints, exits or handles signals. */
#include "exhaustion.h"
#include "interrupt.h"
#include "manual.h"
#include "progress.h"
#include "words.h"

#include <errno.h>
#include <glib.h>
#include <signal.h>
#include <string.h>

typedef struct {
    Progress progress;
    int write_error; /* the first errno from standard output */
} Terminal;

static void flush_results(Terminal *terminal)
{
    if ((fflush(stdout) != 0 || ferror(stdout)) && !terminal->write_error)
        terminal->write_error = errno ? errno : EIO;
}

static void on_event(void *context, const bcpc_event *event)
{
    Terminal *terminal = context;
    if (event->kind != BCPC_PROGRESS && event->kind != BCPC_STAGE)
        progress_clear(&terminal->progress);
    switch (event->kind) {
    case BCPC_TEXT: fputs(event->text, stdout); break;
    case BCPC_TABLE: bcpc_table_write(event->table, event->format, stdout); break;
    case BCPC_VERDICT: break; /* it comes as text too */
    case BCPC_MESSAGE: fputs(event->text, stderr); break;
    case BCPC_PROGRESS: progress_show(&terminal->progress, event->share, event->text); break;
    case BCPC_STAGE: interrupt_set_stage(event); break;
    case BCPC_TIME_LIMIT: interrupt_limit_time(event->seconds);
    }
    flush_results(terminal);
}

static bcpc_status run(const bcpc_command *command, char *const *words, Terminal *terminal)
{
    bcpc_job *job = words_new_job(words, on_event, terminal);
    interrupt_catch(job);
    bcpc_status status = bcpc_run(job);
    interrupt_limit_time(0);
    interrupt_catch(NULL);
    bcpc_free(job);
    if (status == BCPC_MISUSE)
        fprintf(stderr, "Try `bcpc %s%s--help`.\n", command ? command->name : "", command ? " " : "");
    return status;
}

static bcpc_status dispatch(char *const *words, Terminal *terminal)
{
    if (!*words) {
        manual_print_overview(stderr);
        return BCPC_MISUSE;
    }
    const char *const *list = (const char *const *)words;
    bool help = g_strv_contains(list, "--help") || g_strv_contains(list, "-h") || strcmp(*words, "help") == 0;
    char *const *rest = words + (strcmp(*words, "help") == 0);
    const bcpc_command *command = *rest ? words_find_command(*rest) : NULL;
    if (strcmp(*words, "--version") == 0)
        printf("bcpc %s\n", bcpc_version());
    else if (strcmp(*words, "--man") == 0)
        manual_print_page();
    else if (strcmp(*words, "--completion") == 0)
        manual_print_completion();
    else if (help && (!*rest || **rest == '-'))
        manual_print_overview(stdout);
    else if (help && command)
        manual_print_help(command);
    else
        return run(command, rest, terminal);
    return BCPC_OK;
}

int main(int argc, char **argv)
{
    (void)argc;
    exhaustion_catch();
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then an error that we can report */
    Terminal terminal = {progress_begin(), 0};
    bcpc_status status = dispatch(argv + 1, &terminal);
    flush_results(&terminal);
    if (terminal.write_error)
        fprintf(stderr, "bcpc: error: cannot write to standard output: %s\n",
                g_strerror(terminal.write_error));
    interrupt_end_if_signalled();
    return (int)(terminal.write_error ? BCPC_FAULT : status);
}
