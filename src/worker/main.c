/* This folder serves bcpc.h over a socket, for the R package. The library then has a process of its own, so
 * that a crash or a lack of memory cannot harm its client.
 *
 * A request's fields are its name; its job's number, with any count; and texts. It is answered by any number
 * of "table" and "progress" frames, and then by "done": the status, the results' text, the messages, and what
 * it asked for.
 *
 * The one argument, if there is one, is a folder to remove should the client die. */
#define _GNU_SOURCE /* NOLINT: the C library's switch for POLLRDHUP */
#include "cli/exhaustion.h"
#include "cli/interrupt.h"
#include "cli/printed.h"
#include "frame.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { PAUSE_MICROSECONDS = 150 * 1000, USUAL_DESCRIPTORS = 1024 };

typedef struct {
    bcpc_job *job;
    bcpc_outline outline;
} Held;

typedef struct {
    GHashTable *jobs; /* a number -> its Held */
    Held *held;       /* the request's */
    const Field *fields;
    GString *text, *results;
    int64_t progress_due;
} Server;

static void send_table(const bcpc_table *table)
{
    g_autoptr(GString) frame = g_string_new(NULL);
    frame_add_table(frame, table);
    frame_send("table", frame);
}

static void print_table(Server *server, const bcpc_event *event)
{
    char *text = printed_table(event);
    g_string_append(server->text, text);
    free(text);
}

static void send_progress(Server *server, const bcpc_event *event)
{
    if (g_get_monotonic_time() < server->progress_due)
        return;
    server->progress_due = g_get_monotonic_time() + PAUSE_MICROSECONDS;
    g_autoptr(GString) frame = g_string_new(NULL);
    frame_add_numbers(frame, &event->share, 1);
    frame_add_texts(frame, &event->text, 1);
    frame_send("progress", frame);
}

/* The format "json" asks for tables as values. */
static void on_event(void *context, const bcpc_event *event)
{
    Server *server = context;
    switch (event->kind) {
    case BCPC_TEXT: g_string_append(server->text, event->text); break;
    case BCPC_TABLE:
        event->format == BCPC_JSON ? send_table(event->table) : print_table(server, event);
        break;
    case BCPC_PROGRESS: send_progress(server, event); break;
    case BCPC_STAGE: interrupt_set_stage(event); break;
    case BCPC_TIME_LIMIT: interrupt_limit_time(event->seconds); break;
    case BCPC_VERDICT:
    case BCPC_MESSAGE: break;
    }
}

static uint64_t count_of(const Server *server)
{
    return (uint64_t)CLAMP(server->fields[1].numbers[1], 0, 0x1p63);
}

static void free_held(void *held)
{
    bcpc_free(((Held *)held)->job);
    g_free(held);
}

/* The command; the options' names and their values; the attachments' names and their texts. */
static bcpc_status serve_new(Server *server)
{
    const Field *fields = server->fields;
    bcpc_job *job = server->held->job = bcpc_new(fields[2].texts[0], on_event, server);
    interrupt_catch(job);
    for (size_t k = 0; k < fields[3].count; k++)
        bcpc_set(job, fields[3].texts[k], fields[4].texts[k]);
    bcpc_status status = BCPC_OK;
    for (size_t k = 0; k < fields[5].count; k++)
        status = bcpc_attach(job, fields[5].texts[k], fields[6].texts[k], strlen(fields[6].texts[k]));
    return status;
}

static bcpc_status serve_run(Server *server)
{
    bcpc_status status = bcpc_run(server->held->job);
    interrupt_limit_time(0);
    return status;
}

static bcpc_status serve_names(Server *server)
{
    const char *const *names = NULL;
    bcpc_status status = bcpc_names(server->held->job, &names);
    frame_add_texts(server->results, names, names ? g_strv_length((char **)names) : 0);
    return status;
}

/* Each has three fields: its name, its dimensions, and its numbers if it has any. */
static void add_arrays(GString *frame, const bcpc_array *arrays, size_t count)
{
    for (const bcpc_array *array = arrays; array < arrays + count; array++) {
        size_t length = 1;
        frame_add_texts(frame, &array->name, 1);
        double *dims = frame_make_room(frame, array->rank);
        for (size_t d = 0; d < array->rank; length *= array->dims[d++])
            dims[d] = (double)array->dims[d];
        frame_add_numbers(frame, array->numbers, array->numbers ? length : 0);
    }
}

static bcpc_status serve_compile(Server *server)
{
    bcpc_outline *outline = &server->held->outline;
    bcpc_status status = bcpc_compile(server->held->job);
    if (status != BCPC_OK || (status = bcpc_describe(server->held->job, outline)) != BCPC_OK)
        return status;
    frame_add_places(server->results, outline->unknowns, outline->unknown_count);
    frame_add_numbers(server->results, &(double){(double)outline->variable_count}, 1);
    add_arrays(server->results, outline->variables, outline->variable_count);
    add_arrays(server->results, outline->computed, outline->computed_count);
    return status;
}

static bcpc_status serve_moves(Server *server)
{
    send_table(server->held->outline.moves);
    return BCPC_OK;
}

/* The iterations so far, and every chain's unknowns. */
static bcpc_status add_state(Server *server, bcpc_status status)
{
    if (status != BCPC_OK && status != BCPC_STOPPED)
        return status;
    bcpc_recording recording = bcpc_recorded(server->held->job);
    size_t count = server->held->outline.unknown_count;
    frame_add_numbers(server->results, &(double){(double)recording.iterations}, 1);
    double *state = frame_make_room(server->results, count * recording.chains);
    for (size_t chain = 0; chain < recording.chains; chain++)
        bcpc_state(server->held->job, chain, state + chain * count);
    return status;
}

static bcpc_status serve_start(Server *server)
{
    return add_state(server, bcpc_start(server->held->job));
}

/* An interrupt gives the step a moment to stop, and does not end the process at once. */
static bcpc_status sample(Server *server, bcpc_status (*step)(bcpc_job *, uint64_t))
{
    interrupt_set_stage(&(bcpc_event){.is_saving = true});
    return add_state(server, step(server->held->job, count_of(server)));
}

static bcpc_status serve_adapt(Server *server)
{
    return sample(server, bcpc_adapt);
}

static bcpc_status serve_update(Server *server)
{
    return sample(server, bcpc_update);
}

static bcpc_status serve_monitor(Server *server)
{
    bcpc_status status = bcpc_monitor(server->held->job, server->fields[2].texts[0], count_of(server));
    bcpc_recording recording = bcpc_recorded(server->held->job);
    frame_add_places(server->results, recording.places, recording.columns);
    return status;
}

static bcpc_status serve_draws(Server *server)
{
    bcpc_recording recording = bcpc_recorded(server->held->job);
    size_t count = recording.rows * recording.columns;
    double *draws = frame_make_room(server->results, count * recording.chains);
    bcpc_status status = BCPC_OK;
    for (size_t chain = 0; status == BCPC_OK && chain < recording.chains; chain++)
        status = bcpc_draws(server->held->job, chain, draws + chain * count);
    return status;
}

static bcpc_status serve_begin_scores(Server *server)
{
    return bcpc_begin_scores(server->held->job);
}

static bcpc_status serve_end_scores(Server *server)
{
    const bcpc_table *outcomes = NULL, *iterations = NULL;
    bcpc_status status = bcpc_end_scores(server->held->job, &outcomes, &iterations);
    if (status == BCPC_OK) {
        send_table(outcomes);
        send_table(iterations);
    }
    return status;
}

static const struct {
    const char *name;
    bcpc_status (*serve)(Server *server);
} SERVICES[] = {{"update", serve_update},
                {"new", serve_new},
                {"run", serve_run},
                {"names", serve_names},
                {"compile", serve_compile},
                {"moves", serve_moves},
                {"start", serve_start},
                {"adapt", serve_adapt},
                {"monitor", serve_monitor},
                {"draws", serve_draws},
                {"begin_scores", serve_begin_scores},
                {"end_scores", serve_end_scores}};

static void choose_job(Server *server, void *number)
{
    Held *held = g_hash_table_lookup(server->jobs, number);
    if (!held)
        g_hash_table_insert(server->jobs, number, held = g_new0(Held, 1));
    if (held != server->held)
        interrupt_catch(held->job);
    server->held = held;
}

/* The request "free" has any number of jobs. */
static bcpc_status dispatch(Server *server)
{
    const Field *fields = server->fields;
    for (size_t k = 0; k < G_N_ELEMENTS(SERVICES); k++)
        if (g_str_equal(SERVICES[k].name, fields[0].texts[0])) {
            choose_job(server, GSIZE_TO_POINTER((size_t)fields[1].numbers[0]));
            return SERVICES[k].serve(server);
        }
    g_assert(g_str_equal(fields[0].texts[0], "free"));
    interrupt_catch(NULL);
    server->held = NULL;
    for (size_t k = 0; k < fields[1].count; k++)
        g_hash_table_remove(server->jobs, GSIZE_TO_POINTER((size_t)fields[1].numbers[k]));
    return BCPC_OK;
}

static void answer(Server *server, const Request *request)
{
    server->fields = request->fields;
    server->progress_due = g_get_monotonic_time() + PAUSE_MICROSECONDS;
    server->results = g_string_new(NULL);
    double status = dispatch(server);
    g_autoptr(GString) head = g_string_new(NULL);
    frame_add_numbers(head, &status, 1);
    frame_add_texts(head, (const char *[]){server->text->str}, 1);
    frame_add_texts(head, (const char *[]){server->held ? bcpc_messages(server->held->job) : ""}, 1);
    frame_send("done", g_string_prepend_len(server->results, head->str, (gssize)head->len));
    g_string_free(server->results, true);
    g_string_truncate(server->text, 0);
}

/* Becoming `rm` also ends the threads that might still write there. */
static void *outlive_client(void *scratch)
{
    while (poll(&(struct pollfd){STDIN_FILENO, POLLRDHUP, 0}, 1, -1) <= 0)
        continue;
    interrupt_remove_partial_files();
    if (scratch)
        execlp("rm", "rm", "-rf", "--", scratch, NULL);
    _exit(EXIT_SUCCESS);
}

/* It holds none of the client's files open, dumps no patient's data, and is the first to go when memory is
 * short. */
static void keep_apart(void)
{
    for (int file = STDERR_FILENO + 1; file < USUAL_DESCRIPTORS; file++)
        close(file);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    g_file_set_contents_full("/proc/self/oom_score_adj", "1000", -1, G_FILE_SET_CONTENTS_NONE, 0, NULL);
    exhaustion_catch();
    signal(SIGXFSZ, SIG_IGN);
}

int main(int argc, char **argv)
{
    keep_apart();
    GThread *watcher = g_thread_new("watcher", outlive_client, argc > 1 ? argv[1] : NULL);
    Server server = {g_hash_table_new_full(NULL, NULL, NULL, free_held), .text = g_string_new(NULL)};
    for (Request request; request_read(&request); request_clear(&request))
        answer(&server, &request);
    g_thread_join(watcher);
}
