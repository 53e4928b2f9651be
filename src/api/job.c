#define _GNU_SOURCE /* NOLINT: the C library's switch for fopencookie */
#include "api/job.h"

#include "store/settings.h"

#include <gsl/gsl_errno.h>

const char *bcpc_version(void)
{
    return BCPC_VERSION;
}

/* GSL's own handler aborts on every status, and callers check the others themselves. */
static void on_gsl_error(const char *reason, G_GNUC_UNUSED const char *file, G_GNUC_UNUSED int line,
                         int status)
{
    if (status == GSL_ENOMEM)
        g_error("%s", reason);
}

static void *prepare_libraries(G_GNUC_UNUSED void *unused)
{
    gsl_set_error_handler(on_gsl_error);
    /* Else Jansson would leave out of run.json whatever it had no room for. */
    json_set_alloc_funcs(g_malloc, g_free);
    return NULL;
}

static ssize_t write_result(void *cookie, const char *bytes, size_t length)
{
    const bcpc_job *job = cookie;
    g_autofree char *text = g_strndup(bytes, length);
    if (job->listener)
        job->listener(job->context, &(bcpc_event){BCPC_TEXT, .text = text});
    return (ssize_t)length;
}

static ssize_t write_message(void *cookie, const char *bytes, size_t length)
{
    bcpc_job *job = cookie;
    g_string_append_len(job->messages, bytes, (gssize)length);
    job_tell(job, (bcpc_event){BCPC_MESSAGE, .text = job->messages->str + job->messages->len - length});
    return (ssize_t)length;
}

bcpc_job *job_new(const Command *command, bcpc_listener *listener, void *context)
{
    static GOnce prepared = G_ONCE_INIT;
    g_once(&prepared, prepare_libraries, NULL);
    Arena *arena = arena_new();
    bcpc_job *job = ARENA_NEW(arena, bcpc_job, 1);
    *job = (bcpc_job){.arena = arena,
                      .command = command,
                      .arguments = arena_list(arena, sizeof(Argument)),
                      .attached = g_hash_table_new(g_str_hash, g_str_equal),
                      .listener = listener,
                      .context = context,
                      .out = fopencookie(job, "w", (cookie_io_functions_t){.write = write_result}),
                      .notes = fopencookie(job, "w", (cookie_io_functions_t){.write = write_message}),
                      .diags = diags_new(),
                      .messages = g_string_new(NULL),
                      .stage = {.kind = BCPC_STAGE}};
    if (!job->out || !job->notes)
        g_error("out of memory");
    setvbuf(job->notes, NULL, _IONBF, 0);
    return job;
}

void bcpc_free(bcpc_job *job)
{
    if (!job)
        return;
    fclose(job->out);
    fclose(job->notes);
    diags_free(job->diags);
    g_hash_table_unref(job->attached);
    g_string_free(job->messages, true);
    g_free(job->taken_messages);
    arena_free(job->arena);
}

const char *bcpc_messages(bcpc_job *job)
{
    g_free(job->taken_messages);
    job->taken_messages = g_strdup(job->messages->str);
    g_string_truncate(job->messages, 0);
    return job->taken_messages;
}

void bcpc_stop(bcpc_job *job)
{
    job->interrupted = true;
    job->stop = true;
}

void bcpc_time_out(bcpc_job *job)
{
    job->stop = true;
}

void bcpc_abandon(const bcpc_job *job)
{
    if (job->outputs)
        outputs_abandon(job->outputs);
}

void job_misuse(bcpc_job *job, const char *format, ...)
{
    diag_take_error(job->diags, SPAN_NONE, FORMATTED(format));
    job->misused = true;
}

void job_flush(bcpc_job *job)
{
    fflush(job->out);
    diags_print(job->diags, job->notes);
}

bcpc_status job_return(bcpc_job *job, bcpc_status status)
{
    /* Work that is stopped fails, but with no error. */
    if (status != BCPC_OK && job->interrupted && diags_error_count(job->diags) == 0)
        status = BCPC_STOPPED;
    if (status == BCPC_STOPPED)
        job->stop = job->interrupted = false;
    job_flush(job);
    diags_free(job->diags);
    job->diags = diags_new();
    return job->misused ? BCPC_MISUSE : status;
}

void job_tell(bcpc_job *job, bcpc_event event)
{
    fflush(job->out);
    if (job->listener)
        job->listener(job->context, &event);
}

void job_table(bcpc_job *job, const Table *table)
{
    job_tell(job, (bcpc_event){BCPC_TABLE, .table = table, .format = (bcpc_format)job->format});
}

bool job_is_for_programs(const bcpc_job *job)
{
    return job->format == FORMAT_CSV || job->format == FORMAT_JSON;
}

FILE *job_prose(const bcpc_job *job)
{
    return job_is_for_programs(job) ? job->notes : job->out;
}

const char *job_plain(const bcpc_job *job, const char *text)
{
    return table_plain_text(job->arena, text, job->format);
}

void job_say(bcpc_job *job, const char *indent, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line && **line; line++)
        fprintf(job_prose(job), "%s%s\n", indent, job_plain(job, *line));
}

void job_skip_line(bcpc_job *job)
{
    if (!job_is_for_programs(job))
        fputc('\n', job->out);
}

void job_set_stage(bcpc_job *job, const char *stage, const char *saved)
{
    job->stage.text = stage;
    job->stage.saved = saved;
    job_tell(job, job->stage);
}

void job_set_saving(bcpc_job *job, bool is_saving)
{
    job->stage.is_saving = is_saving;
    job_tell(job, job->stage);
}

void job_limit_time(bcpc_job *job, double seconds)
{
    job_tell(job, (bcpc_event){BCPC_TIME_LIMIT, .seconds = seconds});
    job->stop = false;
    if (job->interrupted)
        job->stop = true;
}
