/* This folder is the page. Its worker calls this program with a command's words, and reads each event as a
 * line of JSON. */
#include "cli/printed.h"
#include "cli/words.h"

#include <glib.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>

enum { TRACES = 4, TRACE_POINTS = 200, PAUSE_MICROSECONDS = 200 * 1000, PAUSES_A_COST = 20 };

typedef struct {
    bcpc_job *job;
    int64_t progress_due;
} Page;

static json_t *text_of(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

static void tell(json_t *event)
{
    json_dumpf(event, stdout, JSON_COMPACT | JSON_REAL_PRECISION(9));
    putchar('\n');
    fflush(stdout);
    json_decref(event);
}

static void tell_table(const bcpc_event *event)
{
    char *text = printed_table(event);
    tell(json_pack("{ss so}", "kind", "table", "text", text_of(text)));
    free(text);
}

/* The first few monitored nodes' draws so far. */
static json_t *traces_of(bcpc_job *job)
{
    bcpc_recording recording = bcpc_recorded(job);
    json_t *traces = json_array();
    g_autofree double *draws = g_new(double, recording.rows *recording.columns + 1);
    for (size_t k = 0; recording.rows > 1 && k < MIN(recording.columns, TRACES); k++)
        json_array_append_new(traces, json_pack("{so s[]}", "name", text_of(recording.names[k]), "chains"));
    for (size_t chain = 0; chain < recording.chains && bcpc_draws(job, chain, draws) == BCPC_OK; chain++)
        for (size_t k = 0; k < json_array_size(traces); k++) {
            json_t *points = json_array();
            for (size_t row = 0; row < recording.rows; row += recording.rows / TRACE_POINTS + 1)
                json_array_append_new(points, json_real(draws[row * recording.columns + k]));
            json_array_append_new(json_object_get(json_array_get(traces, k), "chains"), points);
        }
    return traces;
}

static void tell_progress(Page *page, const bcpc_event *event)
{
    int64_t now = g_get_monotonic_time();
    if (now < page->progress_due && event->share < 1)
        return;
    tell(json_pack("{ss so sf so}", "kind", "progress", "text", text_of(event->text), "share",
                   fmin(event->share, 1), "traces", traces_of(page->job)));
    page->progress_due = now + MAX(PAUSE_MICROSECONDS, PAUSES_A_COST * (g_get_monotonic_time() - now));
}

static void on_event(void *context, const bcpc_event *event)
{
    if (event->kind == BCPC_TEXT || event->kind == BCPC_MESSAGE)
        tell(json_pack("{ss so}", "kind", event->kind == BCPC_TEXT ? "text" : "message", "text",
                       text_of(event->text)));
    else if (event->kind == BCPC_TABLE)
        tell_table(event);
    else if (event->kind == BCPC_VERDICT)
        tell(json_pack("{ss so sb}", "kind", "verdict", "text", text_of(event->verdict->text), "converged",
                       event->verdict->converged));
    else if (event->kind == BCPC_PROGRESS)
        tell_progress(context, event);
}

int main(int argc, char **argv)
{
    Page page = {0};
    page.job = words_new_job(argc > 1 ? argv + 1 : (char *[]){"", NULL}, on_event, &page);
    bcpc_status status = bcpc_run(page.job);
    bcpc_free(page.job);
    tell(json_pack("{ss si}", "kind", "end", "status", (int)status));
    return 0;
}
