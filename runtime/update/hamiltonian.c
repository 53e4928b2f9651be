/* When a Hamiltonian move makes its paths, and what it learns from them. */
#include "runtime/update/path.h"

#include <math.h>

enum {
    FIRST_OBSERVED = 12, /* these are sweeps */
    FIRST_SITES = 40,
    LEAST_SETTLING = 40,
    LONGEST_REST = 8,
    MOST_STEPS_ON_TRIAL = 12,
};

static const double OTHERS_SHARE = 0.35;
static const double SHORTEST_USEFUL = 0.5; /* a path, in standard deviations */

typedef struct {
    double rest; /* see Step */
    double has_sites;
    double paths, divergences; /* after tuning */
} Tuning;

size_t hamiltonian_state_length(const Hamiltonian *spec)
{
    return sizeof(Tuning) / sizeof(double) + pace_length(spec->dimension);
}

/* As in metric.h, where z has a variance of about 1. A stiff z gets short steps. */
static void fit_scales(const Cohort *cohort, double *values, double count)
{
    for (size_t k = 0; k < (size_t)cohort->width * cohort->stride; k++) {
        double *scale = &values[cohort->scale + k],
               stiffness = values[cohort->squares + k] / (count * *scale * *scale);
        *scale = stiffness > 1 ? 1 / sqrt(sqrt(stiffness)) : 1;
        values[cohort->squares + k] = 0;
    }
}

static void refit(const Path *path, Pace *pace)
{
    const Hamiltonian *spec = path->spec;
    double count = *path->metric.draws.count;
    for (const Cohort *cohort = spec->cohorts; cohort < spec->cohorts + spec->cohort_count; cohort++) {
        for (uint32_t s = 0; s < cohort->site_count; s++)
            site_fit(&cohort->sites[s], path->chain);
        if (count > 2)
            fit_scales(cohort, path->chain->values, count);
    }
    if (count > 2) {
        metric_variances(&path->metric, path->work);
        pace_restart(pace, path->n, path->work);
        metric_fit(&path->metric, spec->part_count > 0);
    }
}

/* Windows double in length. The last leaves time to tune the step size. */
static bool window_ends(uint64_t done, uint64_t tuning_sweeps)
{
    uint64_t settling = tuning_sweeps / 8 + LEAST_SETTLING, multiple = done / FIRST_METRIC;
    if (done + settling > tuning_sweeps)
        return false;
    return done == FIRST_SITES || (done + settling == tuning_sweeps && done > FIRST_METRIC) ||
           (done % FIRST_METRIC == 0 && (multiple & (multiple - 1)) == 0 &&
            2 * done + settling <= tuning_sweeps);
}

static void observe(const Path *path, bool with_slopes)
{
    const Hamiltonian *spec = path->spec;
    Chain *chain = path->chain;
    const Cohort *end = spec->cohorts + spec->cohort_count;
    for (const Cohort *cohort = spec->cohorts; cohort < end; cohort++) {
        chain_run(chain, cohort->observe, NULL);
        for (uint32_t s = 0; s < cohort->site_count; s++)
            site_observe(&cohort->sites[s], chain);
    }
    if (!with_slopes || !path_take_slopes(path))
        return;
    metric_observe(&path->metric, path->position, path->gradient);
    for (const Cohort *cohort = spec->cohorts; cohort < end; cohort++)
        for (size_t k = 0; k < (size_t)cohort->width * cohort->stride; k++)
            chain->values[cohort->squares + k] +=
                chain->values[cohort->momentum + k] * chain->values[cohort->momentum + k];
}

/* They take about as long as a path. */
static void hop(const Hamiltonian *spec, Chain *chain, const Pace *pace)
{
    double count = pace->step_size > 0 ? pace->length / pace->step_size : 0;
    for (const Cohort *cohort = spec->cohorts; cohort < spec->cohorts + spec->cohort_count; cohort++)
        for (int k = 0; cohort->hop && k < fmin(fmax(count, LEAST_HOPS), MOST_HOPS); k++)
            chain_run(chain, cohort->hop, NULL);
}

/* A conditional target is nearly normal, so one long step crosses it. */
static Stride draw_stride(const Path *path, const Pace *pace)
{
    return path->spec->part_count > 0 ? (Stride){pace->step_size, .steps = 1}
                                      : pace_draw(pace, path->spec->other_steps, &path->chain->rng);
}

static bool is_useful(const Pace *pace)
{
    return pace->step_size * PACE_MOST_STEPS > SHORTEST_USEFUL;
}

/* The other moves still find what a path misses, so they get a share of the time. */
static double rest_period(const Hamiltonian *spec, const Pace *pace)
{
    double period = spec->relieved_steps * pace->step_size / (OTHERS_SHARE * pace->length);
    return spec->part_count > 0 ? LONGEST_REST : fmin(ceil(period), LONGEST_REST);
}

/* A pace that is of no use gets a chance now and then, since the chain may leave the place that made it so.
 */
static void tune(const Path *path, Tuning *tuning, Pace *pace)
{
    Chain *chain = path->chain;
    hop(path->spec, chain, pace);
    if (pace->step_size > 0 && (is_useful(pace) || chain->sweep % 4 == 0)) {
        Stride stride = draw_stride(path, pace);
        stride.steps =
            chain->on_trial && stride.steps > MOST_STEPS_ON_TRIAL ? MOST_STEPS_ON_TRIAL : stride.steps;
        Journey journey = path_travel(path, stride);
        for (size_t k = 0; k < path->n; k++)
            path->work[k] = path->position[k] - path->origin[k];
        if (!journey.is_barred || stride.size > 1)
            pace_learn(pace, path->n, stride, journey.acceptance, path->work, path->velocity);
    }
    if (chain->sweep >= FIRST_OBSERVED)
        observe(path, tuning->has_sites != 0);
    /* A start is weighed in coordinates that stay as they are. */
    if (window_ends(chain->sweep + 1, chain->tuning_sweeps) &&
        !(chain->on_trial && chain->sweep >= FIRST_METRIC)) {
        refit(path, pace);
        tuning->has_sites = 1;
    }
    tuning->rest = is_useful(pace) && !chain->on_trial ? rest_period(path->spec, pace) : 0;
}

void hamiltonian_update(const void *own, Chain *chain)
{
    const Hamiltonian *spec = own;
    Tuning *tuning = (Tuning *)(chain->values + spec->state);
    Pace *pace = (Pace *)(tuning + 1);
    Path path = path_of(spec, chain);
    if (chain_is_tuning(chain)) {
        tune(&path, tuning, pace);
        return;
    }
    hop(spec, chain, pace);
    if (is_useful(pace)) {
        tuning->paths++;
        tuning->divergences += path_travel(&path, draw_stride(&path, pace)).diverged;
    }
}

void hamiltonian_count_paths(const Hamiltonian *spec, const double *values, PathCounts *counts)
{
    const Tuning *tuning = (const Tuning *)(values + spec->state);
    counts->made += tuning->paths;
    counts->diverged += tuning->divergences;
}
