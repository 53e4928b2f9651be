#include "sample/summarise.h"

#include "runtime/base/parallel.h"

#include <math.h>

enum {
    BATCH_BYTES = 16 << 20,     /* of columns held at once */
    WORKERS_BYTES = 48 << 20,   /* of all threads' working memory */
    DRAWS_A_THREAD = 20 * 1000, /* less work than this does not repay starting a thread */
};

/* Welford's running mean and sum of squares, about the first draw. */
typedef struct {
    double origin, mean, squares;
} Moments;

typedef struct {
    const Draws *draws;
    uint64_t step;
    size_t length, total; /* the draws used, of a chain and of a column */
    double *batch;        /* one column after another */
    Moments *moments;     /* of all draws; only if step > 1 */
    Diagnoser **diagnosers;
    Statistics *out;
    double level;
    StopFlag stop;
} Job;

static void add_moments(Moments *moments, const double *row, size_t width, uint64_t count)
{
    double weight = 1 / (double)count;
    for (size_t k = 0; k < width; k++) {
        Moments *m = &moments[k];
        if (count == 1)
            *m = (Moments){.origin = row[k]};
        double x = row[k] - m->origin, step = x - m->mean;
        m->mean += step * weight;
        m->squares += step * (x - m->mean);
    }
}

static bool load_batch(Job *job, Indices columns, Diags *diags)
{
    DrawsCursor cursor = draws_cursor(job->draws, columns);
    uint64_t count = 0;
    size_t used = 0;
    while (!stop_requested(job->stop) && draws_next(&cursor, diags)) {
        if (job->moments) {
            add_moments(job->moments, cursor.values, columns.count, ++count);
            if ((cursor.row + 1) % job->step != 0)
                continue;
        }
        for (size_t k = 0; k < columns.count; k++)
            job->batch[k * job->total + used] = cursor.values[k];
        used++;
    }
    return draws_cursor_end(&cursor);
}

static void summarise_column(void *context, size_t column, uint32_t worker)
{
    Job *job = context;
    if (stop_requested(job->stop))
        return;
    Statistics *out = &job->out[column];
    *out = diagnose_at(job->diagnosers[worker], job->batch + column * job->total, job->level);
    if (job->moments) {
        const Moments *all = &job->moments[column];
        out->mean = all->origin + all->mean;
        out->sd = sqrt(all->squares / (double)(draws_rows(job->draws) * job->draws->chains - 1));
    }
}

bool summarise_draws(const Draws *draws, Indices columns, Summarising how, Statistics *out, Diags *diags)
{
    uint64_t rows = draws_rows(draws), most = SUMMARISE_MAX_DRAWS / draws->chains;
    Job job = {
        .draws = draws, .step = MAX(1, (rows + most - 1) / most), .level = how.level, .stop = how.stop};
    job.length = rows / job.step;
    job.total = job.length * draws->chains;
    size_t size = MAX(1, job.total), width = MIN(columns.count, BATCH_BYTES / sizeof(double) / size);
    size_t worthwhile = MIN(width * size / DRAWS_A_THREAD, WORKERS_BYTES / DIAGNOSER_BYTES / size);
    uint32_t workers = (uint32_t)MAX(1, MIN(how.threads, worthwhile));

    job.batch = g_new(double, width *size);
    job.moments = job.step > 1 ? g_new0(Moments, width) : NULL;
    job.diagnosers = g_new(Diagnoser *, workers);
    for (uint32_t w = 0; w < workers; w++)
        job.diagnosers[w] = diagnoser_new(draws->chains, job.length);
    bool ok = true;
    for (size_t done = 0; ok && done < columns.count; done += width) {
        Indices part = {columns.first + done, MIN(width, columns.count - done)};
        job.out = out + done;
        ok = load_batch(&job, part, diags);
        if (ok)
            parallel_for(part.count, workers, summarise_column, &job);
        ok = ok && !stop_requested(how.stop);
    }
    for (uint32_t w = 0; w < workers; w++)
        diagnoser_free(job.diagnosers[w]);
    g_free(job.diagnosers);
    g_free(job.moments);
    g_free(job.batch);
    return ok;
}
