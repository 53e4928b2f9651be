#include "runtime/update/path.h"

#include <math.h>
#include <string.h>

static const double DIVERGENCE = 1000; /* an error in the energy that no path comes back from */
static const double SOFTNESS = 1.7;    /* the width of a kink, in steps */

size_t path_length(const Hamiltonian *spec)
{
    return metric_length(spec->dimension) + 2 + 4 * (size_t)spec->dimension + 3 * (size_t)spec->slot_count;
}

Path path_of(const Hamiltonian *spec, Chain *chain)
{
    size_t n = spec->dimension;
    double *memory = chain->values + spec->path + 2 + n, *vectors = memory + metric_length(n),
           *kept = vectors + 3 * n;
    return (Path){.spec = spec,
                  .chain = chain,
                  .n = n,
                  .metric = metric_at(memory, n),
                  .position = chain->values + spec->position,
                  .momentum = vectors,
                  .velocity = vectors + n,
                  .origin = vectors + 2 * n,
                  .gradient = chain->values + spec->finish.out + 1,
                  .kept = kept,
                  .known = chain->values + spec->path,
                  .work = kept + spec->slot_count};
}

typedef struct {
    double potential, kinetic;
} Energy;

/* Returns the population's kinetic energy. */
static double push(const Path *path, const double *gradient, double kick)
{
    double energy = 0;
    for (size_t k = 0; k < path->n; k++)
        path->momentum[k] += kick * gradient[k];
    metric_velocity(&path->metric, path->momentum, path->velocity);
    for (size_t k = 0; k < path->n; k++)
        energy += path->momentum[k] * path->velocity[k] / 2;
    return energy;
}

/* Moves the position by `drift` times the velocity, and then the momentum by `kick` times the slope there. */
static Energy leap(const Path *path, double drift, double kick)
{
    const Hamiltonian *spec = path->spec;
    double *values = path->chain->values;
    for (size_t k = 0; k < path->n; k++)
        path->position[k] += drift * path->velocity[k];
    const double *inputs = sums_evaluate(&spec->input_values, path->chain);
    for (uint32_t k = 0; k < spec->inputs.count; k++)
        values[spec->inputs.slots[k]] = inputs[k];
    values[spec->drift] = drift;
    values[spec->kick] = kick;
    double summed = forest_sum(&spec->forest, path->chain);
    const double *totals = sums_evaluate(&spec->step, path->chain);
    Energy energy = {-summed - totals[STEP_LOG_DENSITY] - *sums_evaluate(&spec->finish, path->chain),
                     totals[STEP_ENERGY]};
    energy.kinetic += push(path, path->gradient, kick);
    return energy;
}

static void remember(const Path *path, double potential)
{
    *path->known = path->spec->cohort_count == 0 && path->spec->part_count == 0;
    path->known[1] = potential;
    memcpy(path->known + 2, path->gradient, path->n * sizeof *path->known);
}

/* The first half step. Returns the potential. */
static double set_off(const Path *path, double kick)
{
    if (*path->known != 0)
        push(path, path->known + 2, kick);
    else
        remember(path, leap(path, 0, kick).potential);
    return path->known[1];
}

/* Returns the energy of the lanes' momenta, which it draws. */
static double begin(const Path *path)
{
    const Hamiltonian *spec = path->spec;
    Chain *chain = path->chain;
    double energy = 0;
    for (uint32_t k = 0; k < spec->part_count; k++)
        linear_prepare(spec->parts[k], chain);
    transforms_save(spec->transforms, spec->transform_count, chain->values, path->kept);
    transforms_read(spec->transforms, spec->transform_count, chain->values, path->position, path->work);
    memcpy(path->origin, path->position, path->n * sizeof *path->origin);
    memset(path->velocity, 0, path->n * sizeof *path->velocity);
    for (uint32_t c = 0; c < spec->cohort_count; c++)
        chain_run(chain, spec->cohorts[c].enter, &energy);
    return energy;
}

static void come_back(const Path *path)
{
    transforms_restore(path->spec->transforms, path->spec->transform_count, path->kept, path->chain->values);
    chain_recompute(path->chain, path->spec->stored);
}

static void draw_censored(const Hamiltonian *spec, Chain *chain)
{
    for (uint32_t k = 0; k < spec->censored.count; k++) {
        uint32_t node = spec->censored.nodes[k];
        const double *roots = node_roots(chain->table, node, chain->values, chain->node_scratch);
        double x = dist_draw_between(node_shape(chain->table, node)->dist, &chain->rng, roots + 1,
                                     spec->censoring[k].lower, spec->censoring[k].upper);
        chain->values[chain->table->nodes[node].slot] = isfinite(x) ? x : *roots;
    }
}

/* Whether every effect can be held inside its range. With `write`, they are put in their slots. */
static bool place_effects(const Cohort *cohort, double *values, bool write)
{
    for (size_t k = 0; (write || cohort->ranges) && k < cohort->width; k++) {
        const double *free = values + cohort->free + k * cohort->stride;
        for (size_t lane = 0, at = k; lane < cohort->lanes; lane++, at += cohort->width) {
            double x = cohort->ranges ? range_from_free(cohort->ranges[at], free[lane]) : free[lane];
            if (isnan(x))
                return false;
            if (write)
                values[cohort->slots[at]] = x;
        }
    }
    return true;
}

static bool arrive(const Path *path)
{
    const Hamiltonian *spec = path->spec;
    double *values = path->chain->values;
    bool possible = transforms_write(spec->transforms, spec->transform_count, path->position, values,
                                     path->work) > -INFINITY;
    for (uint32_t c = 0; c < 2 * spec->cohort_count && possible; c++)
        possible = place_effects(&spec->cohorts[c % spec->cohort_count], values, c >= spec->cohort_count);
    if (possible) {
        chain_recompute(path->chain, spec->stored);
        draw_censored(spec, path->chain);
        forest_draw(&spec->forest, path->chain);
    }
    return possible;
}

/* With momenta this much narrower, leapfrog steps keep the energy of a standard normal exactly. */
static double narrowing(double step_size)
{
    return sqrt(1 - step_size * step_size / 4);
}

Journey path_travel(const Path *path, Stride stride)
{
    const Hamiltonian *spec = path->spec;
    Rng *rng = &path->chain->rng;
    if (spec->forest.has_counts && !forest_covers(&spec->forest, path->chain->values))
        return (Journey){.is_barred = true};
    path->chain->values[spec->softness] = SOFTNESS * stride.size;
    double narrow = path->chain->values[spec->narrowing] = narrowing(stride.size), first = begin(path),
           error = 0;
    first += metric_draw_momentum(&path->metric, rng, path->momentum);
    for (size_t k = 0; k < path->n; k++)
        path->momentum[k] *= narrow;
    first += set_off(path, stride.size / 2);
    Energy now = {0};
    Journey journey = {0};
    /* A path may pass through a constraint, so long as it comes out again. */
    for (int k = 1; k <= stride.steps && !journey.diverged; k++) {
        now = leap(path, stride.size, k < stride.steps ? stride.size : stride.size / 2);
        now.kinetic /= narrow * narrow;
        error = now.potential + now.kinetic - first;
        journey.is_barred = now.potential == INFINITY && now.kinetic < DIVERGENCE + (double)path->n &&
                            spec->cohort_count == 0;
        journey.diverged = !journey.is_barred && !(fabs(error) < DIVERGENCE);
    }
    journey.acceptance = journey.diverged ? 0 : fmin(1, exp(-error));
    if (rng_uniform(rng) < journey.acceptance && arrive(path))
        remember(path, now.potential);
    else
        come_back(path);
    for (const Cohort *cohort = spec->cohorts; cohort < spec->cohorts + spec->cohort_count; cohort++)
        if (cohort->draw)
            chain_run(path->chain, cohort->draw, NULL);
    return journey;
}

/* It is a step of no length from rest. */
bool path_take_slopes(const Path *path)
{
    const Hamiltonian *spec = path->spec;
    begin(path);
    memset(path->momentum, 0, path->n * sizeof *path->momentum);
    for (const Cohort *cohort = spec->cohorts; cohort < spec->cohorts + spec->cohort_count; cohort++)
        memset(path->chain->values + cohort->momentum, 0,
               (size_t)cohort->width * cohort->stride * sizeof(double));
    Energy energy = leap(path, 0, 1);
    come_back(path);
    double *whitened =
        memcpy(path->chain->values + spec->whitened, path->position, path->n * sizeof *whitened);
    path->chain->values[spec->log_density] = metric_whiten(&path->metric, whitened) - energy.potential;
    return isfinite(energy.potential + energy.kinetic);
}
