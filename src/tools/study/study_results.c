/* From a study's replications to its figures. */
#include "tools/study/study_table.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

/* The chi-squared law is a fair guide to equally likely bins from about two to a bin. */
enum { FEWEST_TESTED_RANKS = 2 * STUDY_RANK_BINS };

typedef enum {
    SCORE_TRUTH,
    SCORE_MEAN,
    SCORE_SD,
    SCORE_ERROR,
    SCORE_SQUARED_ERROR,
    SCORE_EXCLUDES_ZERO,
    SCORE_COVERED
} Score;

/* NaN leaves the estimate out. */
static double score_of(const Estimate *estimate, Score score)
{
    double truth = estimate->truth, error = estimate->mean - truth;
    switch (score) {
    case SCORE_TRUTH: return truth;
    case SCORE_MEAN: return estimate->mean;
    case SCORE_SD: return estimate->sd;
    case SCORE_ERROR: return error;
    case SCORE_SQUARED_ERROR: return error * error;
    case SCORE_EXCLUDES_ZERO:
        return isnan(estimate->lower + estimate->upper) ? NAN : estimate->lower > 0 || estimate->upper < 0;
    default: break;
    }

    if (isnan(truth + estimate->lower + estimate->upper))
        return NAN;
    return estimate->lower <= truth && truth <= estimate->upper ? 100 : 0;
}

typedef struct {
    double count, mean, variance, fourth; /* the last is the mean fourth power about the mean */
} Moments;

/* Sums are taken about the first score, so equal scores have exactly that mean and no variance. */
static Moments moments_of(const GPtrArray *estimates, Score score)
{
    double count = 0, origin = NAN, sum = 0, squares = 0, fourths = 0;
    for (guint k = 0; k < estimates->len; k++) {
        double x = score_of(estimates->pdata[k], score);
        origin = isnan(origin) ? x : origin;
        sum += isnan(x) ? 0 : x - origin;
        count += !isnan(x);
    }
    double mean = origin + sum / count;
    for (guint k = 0; k < estimates->len; k++) {
        double x = score_of(estimates->pdata[k], score), square = isnan(x) ? 0 : (x - mean) * (x - mean);
        squares += square;
        fourths += square * square;
    }
    return (Moments){count, mean, count > 1 ? squares / (count - 1) : NAN, fourths / count};
}

static Measure mean_of(Moments moments)
{
    return (Measure){moments.mean, sqrt(moments.variance / moments.count)};
}

/* The error uses the fourth moment, because estimates of variances are far from normal. */
static Measure sd_of(Moments moments)
{
    double n = moments.count, variance = moments.variance, sd = sqrt(variance);
    double variance_error = sqrt((moments.fourth - variance * variance * (n - 3) / (n - 1)) / n);
    return (Measure){sd, sd == 0 ? 0 : variance_error / (2 * sd)};
}

static void count_ranks(const GPtrArray *estimates, StudyRow *row)
{
    for (guint k = 0; k < estimates->len; k++) {
        double rank = ((const Estimate *)estimates->pdata[k])->rank;
        if (!isnan(rank)) {
            row->rank_counts[(size_t)rank * STUDY_RANK_BINS / (RANKED_DRAWS + 1)]++;
            row->ranked++;
        }
    }
    if (row->ranked < FEWEST_TESTED_RANKS)
        return;
    double expected = (double)row->ranked / STUDY_RANK_BINS, statistic = 0;
    for (size_t bin = 0; bin < STUDY_RANK_BINS; bin++)
        statistic += pow((double)row->rank_counts[bin] - expected, 2) / expected;
    row->rank_p = gsl_cdf_chisq_Q(statistic, STUDY_RANK_BINS - 1);
}

static StudyRow row_of(size_t model, const GPtrArray *estimates)
{
    Moments truths = moments_of(estimates, SCORE_TRUTH), means = moments_of(estimates, SCORE_MEAN);
    Moments errors = moments_of(estimates, SCORE_ERROR), covered = moments_of(estimates, SCORE_COVERED);
    Moments excluded = moments_of(estimates, SCORE_EXCLUDES_ZERO);
    StudyRow row = {.model = model,
                    .parameter = ((const Estimate *)estimates->pdata[0])->name,
                    .fits = (size_t)means.count,
                    .truth = truths.mean,
                    .mean = mean_of(means),
                    .bias = mean_of(errors),
                    .mse = mean_of(moments_of(estimates, SCORE_SQUARED_ERROR)),
                    .mean_se = mean_of(moments_of(estimates, SCORE_SD)),
                    .coverage = {covered.mean, sqrt(covered.mean * (100 - covered.mean) / covered.count)},
                    .empirical_se = sd_of(errors.count > 0 ? errors : means),
                    .power = {excluded.mean, sqrt(excluded.mean * (1 - excluded.mean) / excluded.count)},
                    .rank_p = NAN};
    if (truths.variance > 0)
        count_ranks(estimates, &row);
    return row;
}

/* Parameters come in the order of their first appearance, since data sets may differ in which they have. */
static void add_rows(const StudyFolder *folder, size_t model, GArray *rows)
{
    g_autoptr(GPtrArray) parameters = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint64_t number = 1; number <= folder->part.replications; number++) {
        const ModelOutcome *outcome =
            folder->by_number[number] ? &folder->by_number[number]->outcomes[model] : NULL;
        for (size_t k = 0; outcome && k < outcome->count; k++) {
            const Estimate *estimate = &outcome->estimates[k];
            GPtrArray *estimates = g_hash_table_lookup(by_name, estimate->name);
            if (!estimates) {
                g_ptr_array_add(parameters, estimates = g_ptr_array_new());
                g_hash_table_insert(by_name, (char *)estimate->name, estimates);
            }
            g_ptr_array_add(estimates, (Estimate *)estimate);
        }
    }
    for (guint k = 0; k < parameters->len; k++) {
        StudyRow row = row_of(model, parameters->pdata[k]);
        g_array_append_val(rows, row);
    }
}

static void tally(StudyResults *results, const Replication *replication)
{
    results->replications++;
    results->seconds += replication->seconds;
    results->sampling_seconds += replication->sampling_seconds;
    for (size_t m = 0; m < replication->model_count; m++) {
        OutcomeTally *alike = &results->tallies[m][replication->outcomes[m].status];
        if (alike->count++ == 0)
            alike->first = replication;
    }
}

StudyResults study_results(Arena *arena, const StudyFolder *folder)
{
    GArray *rows = arena_list(arena, sizeof(StudyRow));
    for (size_t m = 0; m < folder->model_count; m++)
        add_rows(folder, m, rows);
    StudyResults results = {.folder = folder, .rows = (const StudyRow *)rows->data, .row_count = rows->len};
    results.tallies = arena_alloc(arena, folder->model_count, sizeof *results.tallies);
    for (uint64_t number = 1; number <= folder->part.replications; number++)
        if (folder->by_number[number])
            tally(&results, folder->by_number[number]);
    return results;
}
