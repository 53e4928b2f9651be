#include "runtime/update/slice.h"

#include <math.h>

static const double WIDTH_IN_JUMPS = 7, LEAST_DISCRETE_WIDTH = 4;

Window window_open(Chain *chain, double origin, double log_density, double *width)
{
    if (*width == 0)
        *width = 2 + fabs(origin);
    uint64_t bits = rng_bits(&chain->rng);
    double span = bits % 8 ? *width : *width * (4 << bits / 8 % 4);
    double left = origin - span * rng_uniform(&chain->rng);
    double level = isfinite(log_density) ? log_density - rng_exponential(&chain->rng) : -INFINITY;
    return (Window){.origin = origin, .left = left, .right = left + span, .level = level, .trial = origin};
}

double window_propose(Window *window, Rng *rng)
{
    return window->trial = window->left + (window->right - window->left) * rng_uniform(rng);
}

bool window_accepts(Window *window, Chain *chain, double log_density)
{
    if (log_density >= window->level && isfinite(log_density))
        return true;
    chain->invalid += isnan(log_density) != 0;
    *(window->trial < window->origin ? &window->left : &window->right) = window->trial;
    return false;
}

void window_tune(const Window *window, const Chain *chain, double *width)
{
    *width += chain_gain(chain) * (WIDTH_IN_JUMPS * fabs(window->trial - window->origin) - *width);
}

typedef struct {
    Window window;
    double old;
    double done;
} Walker;

static double with_stretch(const Slice *slice, uint32_t i, double x, double log_density)
{
    double stretch = slice->discrete ? 1 : range_stretch(slice->ranges[i], x);
    return stretch == 1 ? log_density : log_density + log(stretch);
}

static double value_at(const Slice *slice, uint32_t i, double z)
{
    Range range = slice->ranges[i];
    if (!slice->discrete)
        return range_from_free(range, z);
    return floor(z) >= range.lower && floor(z) <= range.upper ? floor(z) : NAN;
}

/* What is outside the range is refused without scoring it. */
static double propose_in_range(const Slice *slice, Chain *chain, uint32_t i, Walker *walker)
{
    for (int trial = 0; trial < SLICE_MOST_TRIALS; trial++) {
        double x = value_at(slice, i, window_propose(&walker->window, &chain->rng));
        if (!isnan(x))
            return x;
        window_accepts(&walker->window, chain, -INFINITY);
    }
    return walker->old;
}

static void open_walkers(const Slice *slice, Chain *chain, Walker *walkers)
{
    const double *log_density = sums_evaluate(&slice->sums, chain);
    for (uint32_t i = 0; i < slice->sums.owners; i++) {
        double x = chain->values[slice->slots[i]], *width = &chain->values[slice->widths + i];
        double z = slice->discrete ? x + rng_uniform(&chain->rng) : range_to_free(slice->ranges[i], x);
        if (slice->discrete && *width != 0)
            *width = fmax(*width, LEAST_DISCRETE_WIDTH);
        walkers[i] = (Walker){
            .window = window_open(chain, z, with_stretch(slice, i, x, log_density[i]), width), .old = x};
    }
}

/* One trial for each walker that is not done. Returns how many it finished. */
static uint32_t try_walkers(const Slice *slice, Chain *chain, Walker *walkers)
{
    double *values = chain->values;
    uint32_t finished = 0;
    for (uint32_t i = 0; i < slice->sums.owners; i++)
        if (walkers[i].done == 0)
            values[slice->slots[i]] = propose_in_range(slice, chain, i, &walkers[i]);
    chain_recompute(chain, slice->stored);
    const double *log_density = sums_evaluate(&slice->sums, chain);
    for (uint32_t i = 0; i < slice->sums.owners; i++) {
        Walker *walker = &walkers[i];
        if (walker->done == 0 &&
            window_accepts(&walker->window, chain,
                           with_stretch(slice, i, values[slice->slots[i]], log_density[i]))) {
            window_tune(&walker->window, chain, &values[slice->widths + i]);
            walker->done = 1;
            finished++;
        }
    }
    return finished;
}

void slice_update(const void *spec, Chain *chain)
{
    const Slice *slice = spec;
    Walker *walkers = (Walker *)(chain->values + slice->work);
    open_walkers(slice, chain, walkers);
    uint32_t left = slice->sums.owners;
    for (int trial = 0; left > 0 && trial < SLICE_MOST_TRIALS; trial++)
        left -= try_walkers(slice, chain, walkers);
    if (left == 0)
        return;
    for (uint32_t i = 0; i < slice->sums.owners; i++)
        if (walkers[i].done == 0)
            chain->values[slice->slots[i]] = walkers[i].old;
    chain_recompute(chain, slice->stored);
}

/* Returns the log density where the pair ends up. */
static double exchange_pair(const Exchange *exchange, Chain *chain, double *gainer, double *loser,
                            double log_density)
{
    double *width = &chain->values[exchange->width], old[] = {*gainer, *loser};
    if (exchange->discrete)
        *width = fmax(*width, LEAST_DISCRETE_WIDTH);
    Window window = window_open(chain, exchange->discrete ? rng_uniform(&chain->rng) : 0, log_density, width);
    for (int trial = 0;; trial++) {
        double amount = trial < SLICE_MOST_TRIALS ? window_propose(&window, &chain->rng) : 0;
        amount = exchange->discrete ? floor(amount) : amount;
        *gainer = old[0] + amount;
        *loser = old[1] - amount;
        chain_recompute(chain, exchange->stored);
        double now = amount == 0 ? log_density : *sums_evaluate(&exchange->sums, chain);
        if (amount == 0 || window_accepts(&window, chain, now)) {
            window_tune(&window, chain, width);
            return now;
        }
    }
}

void slice_exchange(const void *spec, Chain *chain)
{
    const Exchange *exchange = spec;
    Slots members = exchange->members;
    double log_density = *sums_evaluate(&exchange->sums, chain);
    for (uint32_t first = 0; first < members.count; first++) {
        uint64_t second = (first + 1 + rng_below(&chain->rng, members.count - 1)) % members.count;
        log_density = exchange_pair(exchange, chain, &chain->values[members.slots[first]],
                                    &chain->values[members.slots[second]], log_density);
    }
}
