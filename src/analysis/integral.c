#include "analysis/integral.h"

#include "analysis/piece_density.h"
#include "analysis/proposal.h"

#include <math.h>

enum {
    MOST_COORDINATES = 40,
    LEAST_BATCHES = 8, /* each has its own shifts, so their errors are independent and average out */
    FIRST_POINTS = 16, /* of each lattice */
    MANY_POINTS = 256,
    MOST_POINTS = 4096,
};

/* Korobov's lattice, with a multiplier chosen for 16 to 4096 points in 2 to 8 dimensions. */
static const uint32_t MULTIPLIER = 1305;

/* Standard errors of one log likelihood: the aim; the aim once points are many; the most that is used. */
static const double SMALL_ERROR = 0.025, FAIR_ERROR = 0.05, MOST_ERROR = 0.1;

/* A sum of exponentials: exp(top) times `scaled`. */
typedef struct {
    double top, scaled;
} LogSum;

static void log_sum_add(LogSum *sum, double term)
{
    if (term > sum->top)
        *sum = (LogSum){term, sum->scaled * exp(sum->top - term) + 1};
    else if (term > sum->top - 20)
        sum->scaled += exp(term - sum->top);
}

typedef struct {
    const Integration *in;
    const Integrand *integrand;
    const Proposal *proposal;
    size_t states, batch;
    LogSum *sums[2];
} Lattices;

/* In this order, the first 2^m points are a lattice for every m. */
static uint32_t reversed_bits(uint32_t n)
{
    uint32_t reversed = 0;
    for (uint32_t bit = 1U << 31; n; n >>= 1, bit >>= 1)
        reversed |= n & 1 ? bit : 0;
    return reversed;
}

static void add_point(const Lattices *l, Rng shifts, uint32_t number, LogSum *sums, size_t count)
{
    double cube[MOST_COORDINATES], point[MOST_COORDINATES];
    uint32_t place = reversed_bits(number);
    for (guint k = 0; k < integrand_coordinates(l->integrand)->len; k++, place *= MULTIPLIER)
        cube[k] = ((uint32_t)(place + rng_bits(&shifts)) + 0.5) * 0x1p-32;
    double log_weight = proposal_map(l->proposal, cube, point);
    if (log_weight == -INFINITY)
        return;
    const double *values = bench_evaluate(l->in->bench, point);
    for (size_t s = 0; s < count; s++)
        log_sum_add(&sums[s], values[s] + log_weight);
}

static void add_points(const Lattices *l, uint32_t from, uint32_t to)
{
    Slot key = scope_at(integrand_coordinates(l->integrand), 0);
    for (size_t first = 0; first < l->states; first += l->batch) {
        size_t count = MIN(l->batch, l->states - first);
        bench_load(l->in->bench, l->integrand, l->in->sample, first, count);
        for (size_t side = 0; side < 2; side++) {
            Rng shifts = rng_stream(l->in->seed, STREAM_STUDY, key, 2 * first + side);
            for (uint32_t number = from; number < to; number++)
                add_point(l, shifts, number, l->sums[side] + first, count);
        }
    }
}

static double log_total(LogSum sum)
{
    return sum.top + log(sum.scaled);
}

/* The squared relative error of the two lattices' average, over the draws. */
static double error_variance(const Lattices *l)
{
    size_t count = l->in->sample->count;
    double sum = 0;
    for (size_t s = 0; s < count; s++)
        sum += pow(tanh((log_total(l->sums[0][s]) - log_total(l->sums[1][s])) / 2), 2);
    return sum / (double)count;
}

/* Returns the variance of the error. */
static double add_numeric(Arena *arena, const Integration *in, const Integrand *integrand, Integral *integral)
{
    size_t states = in->sample->count + 1;
    size_t batches = MAX(LEAST_BATCHES, (states + INTEGRAND_LANES - 1) / INTEGRAND_LANES);
    Lattices l = {.in = in,
                  .integrand = integrand,
                  .proposal = proposal_new(arena, in->pilot, integrand_coordinates(integrand)),
                  .states = states,
                  .batch = (states + batches - 1) / batches,
                  .sums = {ARENA_NEW(arena, LogSum, states), ARENA_NEW(arena, LogSum, states)}};
    for (size_t s = 0; s < states; s++)
        l.sums[0][s].top = l.sums[1][s].top = -INFINITY;
    uint32_t points = 0;
    double variance = INFINITY;
    while (points < (in->quick ? MANY_POINTS : MOST_POINTS) &&
           !(sqrt(variance) <= (points < MANY_POINTS ? SMALL_ERROR : FAIR_ERROR))) {
        add_points(&l, points, MAX(FIRST_POINTS, 2 * points));
        points = MAX(FIRST_POINTS, 2 * points);
        variance = error_variance(&l);
    }
    for (size_t s = 0; s < states; s++) {
        log_sum_add(&l.sums[0][s], log_total(l.sums[1][s]));
        integral->values[s] += log_total(l.sums[0][s]) - log(2.0 * points);
    }
    integral->variance += variance;
    integral->mean_variance += variance / (double)batches;
    return variance;
}

static void add_exact(const Integration *in, const Integrand *integrand, double *sums)
{
    for (size_t first = 0; first <= in->sample->count; first += INTEGRAND_LANES) {
        size_t count = MIN(INTEGRAND_LANES, in->sample->count + 1 - first);
        bench_load(in->bench, integrand, in->sample, first, count);
        const double *values = bench_evaluate(in->bench, NULL);
        for (size_t s = 0; s < count; s++)
            sums[first + s] += values[s];
    }
}

static const char *find_obstacle(Arena *arena, const Graph *graph, const GArray *coordinates)
{
    for (guint k = 0; k < coordinates->len; k++) {
        uint32_t node = graph->slot_node[scope_at(coordinates, k)];
        const Dist *dist = node_shape(&graph->table, node)->dist;
        if (dist->tie != TIE_NONE || !dist->draw)
            return arena_printf(arena, "%s cannot be integrated out: %s %s",
                                graph_node_name(graph, arena, node), dist->name,
                                dist->draw ? "ties its elements together" : "is improper");
    }
    if (coordinates->len > MOST_COORDINATES)
        return arena_printf(arena, "%u unknowns such as %s are not linear, and the limit is %d",
                            coordinates->len, graph_slot_name(graph, arena, scope_at(coordinates, 0)),
                            MOST_COORDINATES);
    return NULL;
}

static const char *add_piece(Arena *arena, const Integration *in, Piece piece, Integral *integral)
{
    const Integrand *integrand = integrand_new(arena, in->graph, piece, in->pilot->means);
    if (!integrand)
        return arena_printf(arena, "%u unknowns are too many to integrate together", piece.unknowns->len);
    const GArray *coordinates = integrand_coordinates(integrand);
    if (coordinates->len == 0) {
        add_exact(in, integrand, integral->values);
        return NULL;
    }
    const char *obstacle = find_obstacle(arena, in->graph, coordinates);
    if (obstacle || sqrt(add_numeric(arena, in, integrand, integral)) <= MOST_ERROR)
        return obstacle;
    return arena_printf(arena, "the integral over %s%s did not settle",
                        graph_slot_name(in->graph, arena, scope_at(coordinates, 0)),
                        coordinates->len > 1 ? " and others" : "");
}

Integral integral_compute(Arena *arena, const Integration *integration, Scope scope)
{
    Integral integral = {.values = ARENA_NEW(arena, double, integration->sample->count + 1)};
    const GArray *pieces = scope_pieces(arena, integration->graph, scope);
    for (guint k = 0; k < pieces->len && !integral.failure; k++)
        integral.failure = add_piece(arena, integration, g_array_index(pieces, Piece, k), &integral);
    return integral;
}

bool integral_is_exact(const Sample *pilot, Scope scope)
{
    Arena *arena = arena_new();
    const GArray *pieces = scope_pieces(arena, pilot->graph, scope);
    bool exact = true;
    for (guint k = 0; k < pieces->len && exact; k++) {
        PieceDensity density =
            piece_density(arena, pilot->graph, g_array_index(pieces, Piece, k), pilot->means);
        exact = density.log_density != EXPR_NONE && density.numeric->len == 0;
    }
    arena_free(arena);
    return exact;
}
