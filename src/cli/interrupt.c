#include "cli/interrupt.h"

#include "cli/cli.h"

#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 2, LEAST_GRACE_SECONDS = 2, LONGEST_ALARM_SECONDS = 1000 * 1000 * 1000 };
#define GRACE_SHARE 0.1

/* A signal handler can reach nothing but globals. */
static const Outputs *_Atomic unfinished;
static const char *_Atomic stage_text, *_Atomic saved_text;
static atomic_bool deferring, stop;
static atomic_int stop_signal;

void interrupt_remove_partial_files(void)
{
    const Outputs *outputs = unfinished;
    if (outputs)
        outputs_abandon(outputs);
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
    if (deferring && number != SIGPIPE) {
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
    _exit(EXIT_NOT_CONVERGED);
}

void interrupt_catch(const Outputs *outputs)
{
    unfinished = outputs;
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

void interrupt_set_stage(const char *stage, const char *saved)
{
    saved_text = saved;
    stage_text = stage;
}

void interrupt_defer(void)
{
    deferring = true;
}

void interrupt_allow(void)
{
    deferring = false;
}

StopFlag interrupt_flag(void)
{
    return &stop;
}

void interrupt_acknowledge(void)
{
    if (stop)
        alarm(PATIENCE_SECONDS);
}

bool interrupt_by_signal(void)
{
    return stop_signal != 0;
}

void interrupt_end_if_signalled(void)
{
    if (stop_signal)
        end_by(stop_signal);
}
