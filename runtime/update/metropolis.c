#include "runtime/update/metropolis.h"

#include "runtime/math/linalg.h"
#include "runtime/update/covariance.h"
#include "runtime/update/skew.h"
#include "runtime/update/slice.h"

#include <math.h>
#include <string.h>

/* Without a gradient the proposal is reversible for a Student t, whose tails cover a poor fit. */
static const double DEGREES_OF_FREEDOM = 7;

typedef struct {
    double step_size; /* h; 0 until there is a covariance */
    double tuned;     /* proposals since the covariance last changed */
    double accepted;  /* the share of those */
    double trusted;   /* whether the covariance rests on enough draws */
} Tuning;

/* One sweep's work. `gradient` is the gradient in the covariance's standard coordinates. */
typedef struct {
    const MetropolisBlock *block;
    Chain *chain;
    size_t n;
    Tuning *tuning;
    AdaptedCovariance covariance;
    double *widths, *z, *trial, *gradient, *trial_gradient, *step, *kept, *work;
    Skew *skews;    /* the covariance is that of the coordinates with these removed */
    double *recent; /* the draws since it was fitted, so far as there is room */
    double log_density;
    bool astray; /* the slots hold a refused proposal */
} BlockSweep;

enum { VECTORS = 6, LARGEST_SKEWED = 8, LEAST_FOR_SKEW = 40, MOST_FOR_SKEW = 700 };

static size_t recent_room(const MetropolisBlock *block)
{
    return block->has_gradient || block->dimension > LARGEST_SKEWED ? 0 : MOST_FOR_SKEW;
}

size_t metropolis_state_length(const MetropolisBlock *block)
{
    size_t n = block->dimension;
    return sizeof(Tuning) / sizeof(double) + covariance_length(n) + VECTORS * n +
           3 * (size_t)block->slot_count + (sizeof(Skew) / sizeof(double) + recent_room(block)) * n;
}

static BlockSweep walk_of(const MetropolisBlock *block, Chain *chain)
{
    size_t n = block->dimension;
    double *tuning = chain->values + block->state, *adapted = tuning + sizeof(Tuning) / sizeof(double);
    double *v = adapted + covariance_length(n);
    Skew *skews = (Skew *)(v + VECTORS * n + 3 * (size_t)block->slot_count);
    return (BlockSweep){.skews = skews,
                        .recent = (double *)(skews + n),
                        .block = block,
                        .chain = chain,
                        .n = n,
                        .tuning = (Tuning *)tuning,
                        .covariance = covariance_at(adapted, n),
                        .widths = v,
                        .z = v + n,
                        .trial = v + 2 * n,
                        .gradient = v + 3 * n,
                        .trial_gradient = v + 4 * n,
                        .step = v + 5 * n,
                        .kept = v + VECTORS * n,
                        .work = v + VECTORS * n + block->slot_count};
}

static void save_slots(const BlockSweep *walk)
{
    transforms_save(walk->block->transforms, walk->block->transform_count, walk->chain->values, walk->kept);
}

/* From the target's last evaluation, which was at the values now in the slots. */
static void take_gradient(const BlockSweep *walk, double *whitened)
{
    const MetropolisBlock *block = walk->block;
    const double *values = walk->chain->values, *gradient = values + block->target.sums.out + 1;
    for (size_t k = 0; k < walk->n; k++) {
        const Transform *transform = &block->transforms[k];
        double x = values[*transform->slots];
        walk->work[k] =
            gradient[k] * range_stretch(transform->range, x) + range_stretch_slope(transform->range, x);
    }
    covariance_times_root_transposed(&walk->covariance, walk->work, whitened);
}

static void begin(BlockSweep *walk)
{
    const MetropolisBlock *block = walk->block;
    walk->log_density = target_current(&block->target, walk->chain);
    walk->log_density +=
        transforms_read(block->transforms, block->transform_count, walk->chain->values, walk->z, walk->work);
    save_slots(walk);
    if (block->has_gradient)
        take_gradient(walk, walk->gradient);
}

static double score_trial(BlockSweep *walk)
{
    const MetropolisBlock *block = walk->block;
    walk->astray = true;
    double jacobian = transforms_write(block->transforms, block->transform_count, walk->trial,
                                       walk->chain->values, walk->work);
    if (!(jacobian > -INFINITY))
        return -INFINITY;
    double log_density = jacobian + target_try(&block->target, walk->chain);
    if (block->has_gradient)
        take_gradient(walk, walk->trial_gradient);
    return log_density;
}

static void keep_trial(BlockSweep *walk, double log_density)
{
    target_keep(&walk->block->target, walk->chain);
    save_slots(walk);
    memcpy(walk->z, walk->trial, walk->n * sizeof(double));
    memcpy(walk->gradient, walk->trial_gradient, walk->n * sizeof(double));
    walk->log_density = log_density;
    walk->astray = false;
}

static void slice_along(BlockSweep *walk, size_t k)
{
    Window window = window_open(walk->chain, walk->z[k], walk->log_density, &walk->widths[k]);
    memcpy(walk->trial, walk->z, walk->n * sizeof(double));
    for (int trial = 0; trial < SLICE_MOST_TRIALS; trial++) {
        walk->trial[k] = window_propose(&window, &walk->chain->rng);
        double log_density = score_trial(walk);
        if (window_accepts(&window, walk->chain, log_density)) {
            window_tune(&window, walk->chain, &walk->widths[k]);
            keep_trial(walk, log_density);
            return;
        }
    }
}

static double step_and_score(BlockSweep *walk)
{
    covariance_times_root(&walk->covariance, walk->step, walk->trial);
    for (size_t k = 0; k < walk->n; k++)
        walk->trial[k] += walk->z[k];
    return score_trial(walk);
}

/* Where proposals cost a factorisation and nearly all stand, one to the far side is worth two. */
static bool is_relaxed(const BlockSweep *walk)
{
    return walk->block->target.field && walk->tuning->step_size > 0.9 && walk->tuning->accepted > 0.78;
}

/* These two set *log_density to the trial's, and return the log ratio of the proposal densities. */
static double propose_about_centre(BlockSweep *walk, double h, double *log_density)
{
    Rng *rng = &walk->chain->rng;
    const AdaptedCovariance *covariance = &walk->covariance;
    double *w = walk->step, before = DEGREES_OF_FREEDOM, after = DEGREES_OF_FREEDOM, slope = 1,
           trial_slope = 1;
    for (size_t k = 0; k < walk->n; k++)
        w[k] = skew_remove(walk->skews[k], walk->z[k], &slope) - covariance->centre[k];
    linalg_solve_lower(covariance->root, walk->n, w);
    for (size_t k = 0; k < walk->n; k++)
        before += w[k] * w[k];
    double power = (DEGREES_OF_FREEDOM + (double)walk->n) / 2,
           keep = is_relaxed(walk) ? FIELD_RELAXATION : sqrt(1 - h * h);
    double spread = sqrt(1 - keep * keep) * sqrt(before / (2 * rng_gamma(rng, power)));
    for (size_t k = 0; k < walk->n; k++) {
        w[k] = keep * w[k] + spread * rng_normal(rng);
        after += w[k] * w[k];
    }
    covariance_times_root(covariance, w, walk->trial);
    for (size_t k = 0; k < walk->n; k++)
        walk->trial[k] = skew_restore(walk->skews[k], covariance->centre[k] + walk->trial[k], &trial_slope);
    *log_density = score_trial(walk);
    return power * log(after / before) + log(slope / trial_slope);
}

static double propose_along_gradient(BlockSweep *walk, double h, double *log_density)
{
    double drift = h * h / (1 + sqrt(1 - h * h)), ratio = 0;
    for (size_t k = 0; k < walk->n; k++) {
        double noise = rng_normal(&walk->chain->rng);
        walk->step[k] = drift * walk->gradient[k] + h * noise;
        ratio += noise * noise / 2;
    }
    *log_density = step_and_score(walk);
    for (size_t k = 0; k < walk->n; k++) {
        double noise = (walk->step[k] + drift * walk->trial_gradient[k]) / h;
        ratio -= noise * noise / 2;
    }
    return ratio;
}

static void move_jointly(BlockSweep *walk)
{
    Chain *chain = walk->chain;
    Tuning *tuning = walk->tuning;
    bool gradient = walk->block->has_gradient;
    /* A Newton step overshoots in a tail, so some are short. */
    double h = gradient && rng_below(&chain->rng, 8) == 0 ? tuning->step_size / 3 : tuning->step_size,
           log_density = 0;
    double ratio = (gradient ? propose_along_gradient : propose_about_centre)(walk, h, &log_density);
    chain->invalid += isnan(log_density) != 0;
    bool accepted =
        isfinite(log_density) && -rng_exponential(&chain->rng) < ratio + log_density - walk->log_density;
    if (accepted)
        keep_trial(walk, log_density);
    if (chain_is_tuning(chain)) {
        double wanted = gradient ? 0.6 : walk->n == 1 ? 0.44 : 0.3;
        tuning->step_size = fmin(1, tuning->step_size * exp((accepted - wanted) / sqrt(++tuning->tuned + 2)));
        tuning->accepted += (accepted - tuning->accepted) / tuning->tuned;
    }
}

/* By central differences of the gradient along the covariance's own axes, which keeps its digits
 * however strongly the unknowns are correlated. */
static bool fit_curvature(BlockSweep *walk)
{
    const double nudge = 0.1;
    size_t n = walk->n;
    double *curvature = walk->covariance.products;
    memset(curvature, 0, n * n * sizeof *curvature);
    for (size_t k = 0; k < 2 * n; k++) {
        double by = k % 2 ? nudge : -nudge;
        memset(walk->step, 0, n * sizeof(double));
        walk->step[k / 2] = by;
        if (!isfinite(step_and_score(walk)))
            return false;
        for (size_t j = 0; j < n; j++)
            curvature[j + n * (k / 2)] -= walk->trial_gradient[j] / (2 * by);
    }
    return covariance_fit_curvature(&walk->covariance, curvature);
}

/* `z` is overwritten. */
static void observe_unskewed(const BlockSweep *walk, double *z)
{
    for (size_t k = 0; k < walk->n; k++)
        z[k] = skew_remove(walk->skews[k], z[k], &(double){1});
    covariance_observe(&walk->covariance, z);
}

static void observe(const BlockSweep *walk)
{
    size_t count = (size_t)*walk->covariance.count, size = walk->n * sizeof(double);
    if (count < recent_room(walk->block))
        memcpy(walk->recent + count * walk->n, walk->z, size);
    observe_unskewed(walk, memcpy(walk->trial, walk->z, size));
}

static void fit_skews(const BlockSweep *walk)
{
    size_t count = (size_t)*walk->covariance.count;
    if (count < LEAST_FOR_SKEW || count > recent_room(walk->block))
        return;
    for (size_t k = 0; k < walk->n; k++)
        walk->skews[k] = skew_fit(walk->recent + k, count, walk->n);
    covariance_forget(&walk->covariance);
    for (size_t k = 0; k < count; k++)
        observe_unskewed(walk, walk->recent + k * walk->n);
}

static void refit(BlockSweep *walk)
{
    Tuning *tuning = walk->tuning;
    size_t n = walk->n;
    for (size_t k = 0; tuning->step_size == 0 && k < n; k++)
        walk->covariance.root[k + n * k] = walk->widths[k] / 8;
    bool gradient = walk->block->has_gradient;
    tuning->trusted = gradient || *walk->covariance.count >= 15.0 * (double)n;
    fit_skews(walk);
    if (gradient ? fit_curvature(walk) : covariance_fit_draws(&walk->covariance)) {
        tuning->step_size = tuning->step_size == 0 ? 0.5 : tuning->step_size;
        tuning->tuned = 0;
    }
}

static bool needs_every_slice(const BlockSweep *walk)
{
    const MetropolisBlock *block = walk->block;
    uint64_t sweep = walk->chain->sweep, learning = block->has_gradient ? 50 : 100 + 20 * walk->n;
    /* The other updaters supply the draws to learn from; a few slices give the first scales. */
    if (block->auxiliary || block->costly)
        return walk->tuning->step_size == 0 && sweep % 4 == 0;
    bool good = walk->tuning->trusted != 0 && walk->tuning->step_size > fmin(0.5, 1 / sqrt((double)walk->n));
    return !good || (sweep < learning && chain_is_tuning(walk->chain));
}

static void come_back(const BlockSweep *walk)
{
    if (walk->astray) {
        transforms_restore(walk->block->transforms, walk->block->transform_count, walk->kept,
                           walk->chain->values);
        target_undo(&walk->block->target, walk->chain);
    }
}

static void slice_along_each(BlockSweep *walk)
{
    const MetropolisBlock *block = walk->block;
    MetropolisBlock lean = *block;
    if (block->without_gradient.count > 0) {
        lean.target.sums = block->without_gradient;
        lean.has_gradient = false;
        walk->block = &lean;
        begin(walk);
    }
    for (size_t k = 0; k < walk->n; k++)
        slice_along(walk, k);
    walk->block = block;
    if (block->without_gradient.count > 0) {
        come_back(walk);
        begin(walk);
    }
}

/* A block that stands alone keeps a few slices, which find the tails and modes that its covariance misses. */
static void move_singly(BlockSweep *walk)
{
    uint64_t sweep = walk->chain->sweep,
             period = walk->tuning->step_size > 0.9                                                    ? 16
                      : walk->block->costly && !walk->block->auxiliary && chain_is_tuning(walk->chain) ? 2
                                                                                                       : 4;
    if (needs_every_slice(walk))
        slice_along_each(walk);
    else if ((!walk->block->auxiliary || walk->block->costly) && sweep % period == 0)
        slice_along(walk, sweep / period % walk->n);
}

void metropolis_update(const void *spec, Chain *chain)
{
    BlockSweep walk = walk_of(spec, chain);
    begin(&walk);
    move_singly(&walk);
    /* A step that is all but an exact draw needs no second. */
    uint32_t proposals = (walk.block->has_gradient && walk.tuning->step_size > 0.9) || is_relaxed(&walk)
                             ? 1
                             : walk.block->proposals;
    for (uint32_t k = 0; walk.tuning->step_size > 0 && k < proposals; k++)
        move_jointly(&walk);
    if (chain_is_tuning(chain)) {
        if (!walk.block->has_gradient)
            observe(&walk);
        if (covariance_window_ends(chain->sweep + 1, chain->tuning_sweeps))
            refit(&walk);
    }
    come_back(&walk);
}
