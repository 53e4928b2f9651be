#include "interrupt.h"

#include <glib.h>
#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 2, LEAST_GRACE_SECONDS = 2, LONGEST_ALARM_SECONDS = 1000 * 1000 * 1000 };
#define GRACE_SHARE 0.1

/* A signal handler can reach nothing but globals. */
static bcpc_job *_Atomic running;
static const char *_Atomic stage_text, *_Atomic saved_text;
static atomic_bool deferring, stop;
static atomic_int stop_signal;

void interrupt_remove_partial_files(void)
{
    if (running)
        bcpc_abandon(running);
}

static void say_what_was_cut(const char *cause)
{
    const char *texts[] = {
        isatty(STDERR_FILENO) ? "\r\033[K" : "", cause, stage_text, ". ", saved_text, ".\n"};
    struct iovec parts[G_N_ELEMENTS(texts)];
    for (size_t k = 0; k < G_N_ELEMENTS(texts); k++)
        parts[k] = (struct iovec){(char *)texts[k], strlen(texts[k])};
    G_GNUC_UNUSED ssize_t written = writev(STDERR_FILENO, parts, G_N_ELEMENTS(parts));
}

static _Noreturn void end_by(int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    _exit(128 + number); /* a container's first process is deaf to its own signals */
}

static void on_signal(int number)
{
    if (number != SIGALRM)
        stop_signal = number;
    if (running && deferring && number != SIGPIPE) {
        (stop_signal ? bcpc_stop : bcpc_time_out)(running);
        if (!atomic_exchange(&stop, true)) {
            alarm(PATIENCE_SECONDS);
            return;
        }
        if (number != SIGALRM)
            return;
    }
    interrupt_remove_partial_files();
    if (stage_text && number == SIGALRM)
        say_what_was_cut(stop_signal ? "Interrupted while " : "The time limit (--max-time) came while ");
    if (stop_signal)
        end_by(stop_signal);
    _exit(BCPC_NOT_CONVERGED);
}

void interrupt_catch(bcpc_job *job)
{
    running = job;
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART}, inherited;
    sigfillset(&action.sa_mask);
    const int always[] = {SIGINT, SIGTERM, SIGALRM}, unless_ignored[] = {SIGHUP, SIGPIPE}; /* as by nohup */
    for (size_t k = 0; k < G_N_ELEMENTS(always); k++)
        sigaction(always[k], &action, NULL);
    for (size_t k = 0; k < G_N_ELEMENTS(unless_ignored); k++)
        if (sigaction(unless_ignored[k], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaction(unless_ignored[k], &action, NULL);
}

void interrupt_limit_time(double seconds)
{
    double allowed = seconds + fmax(LEAST_GRACE_SECONDS, GRACE_SHARE * seconds);
    alarm(seconds > 0 ? (unsigned)lround(fmin(allowed, LONGEST_ALARM_SECONDS)) : 0);
    stop = false;
}

void interrupt_set_stage(const bcpc_event *stage)
{
    saved_text = stage->saved;
    stage_text = stage->text;
    deferring = stage->is_saving;
    /* The work has heeded the stop, so it has its few seconds anew, to save. */
    if (stop && deferring)
        alarm(PATIENCE_SECONDS);
}

void interrupt_end_if_signalled(void)
{
    if (stop_signal)
        end_by(stop_signal);
}
