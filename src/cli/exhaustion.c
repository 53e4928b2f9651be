/* Nothing here allocates, and little needs tidying: a run folder is whole at every moment. */
#include "exhaustion.h"

#include "interrupt.h"

#include <errno.h>
#include <glib.h>
#include <signal.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

static const char OUT_OF_MEMORY[] =
    "out of memory; try fewer --chains or --threads, fewer monitored nodes, or less data";

static _Noreturn void stop(const char *reason)
{
    struct iovec parts[] = {{"error: ", strlen("error: ")}, {(char *)reason, strlen(reason)}, {"\n", 1}};
    G_GNUC_UNUSED ssize_t written = writev(STDERR_FILENO, parts, G_N_ELEMENTS(parts));
    interrupt_remove_partial_files();
    _exit(BCPC_FAULT);
}

static GLogWriterOutput on_log(GLogLevelFlags level, const GLogField *fields, gsize count, gpointer data)
{
    for (gsize k = 0; (level & G_LOG_LEVEL_ERROR) && k < count; k++)
        if (strcmp(fields[k].key, "MESSAGE") == 0)
            stop(errno == ENOMEM ? OUT_OF_MEMORY : fields[k].value);
    return g_log_writer_default(level, fields, count, data);
}

/* LLVM aborts when an allocation fails, and so does GLib if it has no room even for its message.
 * Any other abort is a bug, and goes ahead. */
static void on_abort(int number)
{
    if (errno == ENOMEM)
        stop(OUT_OF_MEMORY);
    raise(number);
}

void exhaustion_catch(void)
{
    g_log_set_writer_func(on_log, NULL, NULL);
    sigaction(SIGABRT, &(struct sigaction){.sa_handler = on_abort, .sa_flags = (int)SA_RESETHAND}, NULL);
}
