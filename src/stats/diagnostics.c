#include "stats/diagnostics.h"

#include "stats/mixing.h"
#include "stats/order.h"

#include <glib.h>
#include <gsl/gsl_cdf.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

struct Diagnoser {
    size_t chains, length;
    size_t total;   /* all the draws */
    size_t split;   /* those in half chains: the middle draw of an odd chain is in neither */
    double *series; /* the half chains in order, then the middle draws */
    Ordered *sorted;
    void *spare;    /* for the sort, and then the folded draws */
    double *scores; /* by twice the rank, up to the median; 0 until first needed */
};

Diagnoser *diagnoser_new(size_t chains, size_t length)
{
    size_t total = chains * length;
    Diagnoser *diagnoser = g_new(Diagnoser, 1);
    *diagnoser = (Diagnoser){.chains = chains,
                             .length = length,
                             .total = total,
                             .split = chains * (length - length % 2),
                             .series = g_new(double, total),
                             .sorted = g_new(Ordered, total),
                             .spare = g_malloc_n(total, MAX(sizeof(Ordered), 2 * sizeof(uint64_t))),
                             .scores = g_new0(double, total + 2)};
    return diagnoser;
}

void diagnoser_free(Diagnoser *diagnoser)
{
    g_free(diagnoser->series);
    g_free(diagnoser->sorted);
    g_free(diagnoser->spare);
    g_free(diagnoser->scores);
    g_free(diagnoser);
}

static void split_chains(Diagnoser *d, const double *draws)
{
    size_t half = d->length / 2;
    for (size_t c = 0; c < d->chains; c++) {
        const double *chain = draws + c * d->length;
        memcpy(d->series + 2 * c * half, chain, half * sizeof *chain);
        memcpy(d->series + (2 * c + 1) * half, chain + d->length - half, half * sizeof *chain);
        if (d->length % 2)
            d->series[d->split + c] = chain[half];
    }
}

static Sequences half_chains(Diagnoser *d)
{
    return mixing_centre(d->series, 2 * d->chains, d->length / 2);
}

static void drop_middle_draws(Diagnoser *d)
{
    size_t kept = 0;
    for (size_t i = 0; i < d->total; i++)
        if (d->sorted[i].index < d->split)
            d->sorted[kept++] = d->sorted[i];
}

/* Blom's normal score. Tied draws share a mean rank, which may end in a half. */
static double normal_score(Diagnoser *d, size_t twice_rank)
{
    size_t mirrored = 2 * (d->split + 1) - twice_rank, k = MIN(twice_rank, mirrored);
    if (d->scores[k] == 0)
        d->scores[k] = gsl_cdf_ugaussian_Pinv(((double)k / 2 - 0.375) / ((double)d->split + 0.25));
    return twice_rank <= mirrored ? d->scores[k] : -d->scores[k];
}

static Sequences rank_normalised(Diagnoser *d, const Ordered *sorted)
{
    for (size_t first = 0, end = 1; first < d->split; first = end++) {
        while (end < d->split && sorted[end].value == sorted[first].value)
            end++;
        double score = normal_score(d, first + 1 + end);
        for (size_t i = first; i < end; i++)
            d->series[sorted[i].index] = score;
    }
    return half_chains(d);
}

/* The ESS of being at most `bound`, which is also that of being above it: the rarer one is marked. */
static double quantile_ess(Diagnoser *d, double bound, bool upper)
{
    memset(d->series, 0, d->split * sizeof *d->series);
    for (size_t i = 0; i < d->split; i++) {
        const Ordered *draw = &d->sorted[upper ? d->split - 1 - i : i];
        if ((draw->value > bound) != upper)
            break;
        d->series[draw->index] = 1;
    }
    Sequences marks = half_chains(d);
    return mixing_ess(&marks);
}

static void add_mixing(Diagnoser *d, Statistics *out)
{
    double low = order_quantile(d->sorted, d->total, 0.05), high = order_quantile(d->sorted, d->total, 0.95);
    if (d->split < d->total)
        drop_middle_draws(d);
    Sequences plain = half_chains(d);
    out->mcse_mean = out->sd / sqrt(mixing_ess(&plain));

    Sequences ranks = rank_normalised(d, d->sorted);
    out->ess_bulk = mixing_ess(&ranks);
    /* Chains that sit in different modes have next to no ESS, however well each has mixed. */
    out->modes = modes_find(d->sorted, d->split, fmax(out->ess_bulk, 400));
    if (isfinite(out->median)) {
        order_fold(d->sorted, d->split, out->median, d->spare);
        Sequences folded = rank_normalised(d, d->spare);
        double bulk = mixing_rhat(&ranks), tail = mixing_rhat(&folded);
        out->rhat = isnan(bulk) || isnan(tail) ? NAN : fmax(bulk, tail);
    }
    if (isfinite(out->mean)) {
        double below = quantile_ess(d, low, false), above = quantile_ess(d, high, true);
        out->ess_tail = isnan(below) || isnan(above) ? NAN : fmin(below, above);
    }
}

static bool has_nan(const double *x, size_t n)
{
    for (size_t i = 0; i < n; i++)
        if (isnan(x[i]))
            return true;
    return false;
}

double interval_end(double level, bool upper)
{
    return round((upper ? 1 + level : 1 - level) * 5e11) / 1e12;
}

Statistics diagnose_at(Diagnoser *d, const double *draws, double level)
{
    Statistics out = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, {0}, level};
    if (d->total == 0)
        return out;
    memcpy(d->series, draws, d->total * sizeof *draws);
    Sequences pooled = mixing_centre(d->series, 1, d->total);
    if (!isfinite(pooled.mean) && has_nan(draws, d->total))
        return out;
    out.mean = pooled.mean;
    out.sd = sqrt(pooled.within);

    split_chains(d, draws);
    order_sort(d->series, d->total, d->sorted, d->spare);
    double least = d->sorted[0].value, most = d->sorted[d->total - 1].value;
    if (isinf(least) || isinf(most))
        out.mean = least + most;
    out.lower = order_quantile(d->sorted, d->total, interval_end(level, false));
    out.median = order_quantile(d->sorted, d->total, 0.5);
    out.upper = order_quantile(d->sorted, d->total, interval_end(level, true));
    if (least < most && d->length >= 4)
        add_mixing(d, &out);
    return out;
}
