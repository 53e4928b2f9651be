#include "integrate/lattice.h"

#include <math.h>

enum { LEAST_BATCHES = 8, FIRST_SIZE = 16 };

/* Korobov's lattice, with the multiplier below 2048 that is best over 16 to 4096 points in 2 to 8 dimensions.
 */
static const uint32_t MULTIPLIER = 1305;

void log_sum_add(LogSum *sum, double term)
{
    const double negligible = -20;
    if (term > sum->top)
        *sum = (LogSum){term, sum->scaled * exp(sum->top - term) + 1};
    else if (term > sum->top + negligible)
        sum->scaled += exp(term - sum->top);
}

double log_sum_total(LogSum sum)
{
    return sum.top + log(sum.scaled);
}

/* In this order, the first 2^m points are a lattice for every m. */
static uint32_t reversed_bits(uint32_t n)
{
    uint32_t reversed = 0;
    for (uint32_t bit = 1U << 31; n; n >>= 1, bit >>= 1)
        reversed |= n & 1 ? bit : 0;
    return reversed;
}

static void add_point(const Lattices *l, size_t side, uint32_t number, size_t first, size_t count)
{
    const GArray *slots = integrand_coordinates(l->integrand);
    Rng shifts = rng_stream(l->integration->seed, STREAM_STUDY, list_at(slots, 0), 2 * first + side);
    double cube[LATTICE_MAX_COORDINATES], coordinates[LATTICE_MAX_COORDINATES], jacobians[INTEGRAND_LANES];
    uint32_t place = reversed_bits(number);
    for (guint k = 0; k < slots->len; k++, place *= MULTIPLIER)
        cube[k] = ((uint32_t)(place + rng_bits(&shifts)) + 0.5) * 0x1p-32;
    double log_weight = proposal_map(l->proposal, cube, coordinates);
    bool shared = l->points == POINTS_SHARED;
    for (size_t s = 0; s < count; s++)
        jacobians[s] = shared && s > 0 ? *jacobians
                                       : proposal_place(l->proposal, coordinates, first + s, l->point + s,
                                                        shared ? 1 : INTEGRAND_LANES);
    const double *values = workspace_evaluate(l->integration->workspace, l->point);
    for (size_t s = 0; s < count; s++)
        log_sum_add(&l->sums[side][first + s], values[s] + log_weight + jacobians[s]);
}

static void measure_error(Lattices *l)
{
    size_t count = l->integration->sample->count;
    l->variance = l->worst = 0;
    for (size_t s = 0; s < count; s++) {
        double gap = log_sum_total(l->sums[0][s]) - log_sum_total(l->sums[1][s]);
        double error = isnan(gap) ? 1 : fabs(tanh(gap / 2));
        l->variance += error * error / (double)count;
        l->worst = fmax(l->worst, error);
    }
}

void lattices_double(Lattices *lattices)
{
    const Integration *in = lattices->integration;
    size_t states = in->sample->count + 1, batch = (states + lattices->batches - 1) / lattices->batches;
    uint32_t done = lattices->size;
    lattices->size = MAX(FIRST_SIZE, 2 * done);
    workspace_expect(in->workspace, lattices->integrand,
                     2.0 * lattices->size * (double)states / INTEGRAND_LANES);
    for (size_t first = 0; first < states; first += batch) {
        size_t count = MIN(batch, states - first);
        workspace_load(in->workspace, lattices->integrand, in->sample, first, count);
        for (size_t side = 0; side < 2; side++)
            for (uint32_t number = done; number < lattices->size; number++)
                add_point(lattices, side, number, first, count);
    }
    measure_error(lattices);
}

Lattices *lattices_new(Arena *arena, const Integration *integration, const Integrand *integrand,
                       Points points)
{
    const GArray *slots = integrand_coordinates(integrand);
    size_t states = integration->sample->count + 1;
    Lattices lattices = {.batches = MAX(LEAST_BATCHES, (states + INTEGRAND_LANES - 1) / INTEGRAND_LANES),
                         .points = points,
                         .integration = integration,
                         .integrand = integrand,
                         .proposal = proposal_new(arena, integration->pilot, slots,
                                                  points == POINTS_SHARED ? NULL : integration->sample),
                         .sums = {ARENA_NEW(arena, LogSum, states), ARENA_NEW(arena, LogSum, states)},
                         .point = ARENA_NEW(arena, double, (size_t)slots->len *INTEGRAND_LANES)};
    for (size_t s = 0; s < states; s++)
        lattices.sums[0][s].top = lattices.sums[1][s].top = -INFINITY;
    lattices_double(&lattices);
    return arena_copy(arena, &lattices, 1, sizeof lattices);
}

double lattices_log_integral(const Lattices *lattices, size_t state)
{
    LogSum sum = lattices->sums[0][state];
    log_sum_add(&sum, log_sum_total(lattices->sums[1][state]));
    return log_sum_total(sum) - log(2.0 * lattices->size);
}
