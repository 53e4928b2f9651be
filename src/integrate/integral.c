#include "integrate/integral.h"

#include "integrate/lattice.h"
#include "integrate/piece_density.h"
#include "integrate/summation.h"

#include <math.h>

/* Effort is counted in shared points; a point in each lane costs about four. */
enum { BY_LANE_COST = 4, SOME_EFFORT = 32, MUCH_EFFORT = 256, MOST_EFFORT = 4096 };

/* Standard errors of one log likelihood: the aim; the aim after much effort; the most that is used. */
static const double SMALL_ERROR = 0.025, FAIR_ERROR = 0.05, MOST_ERROR = 0.1, ROUGH_ERROR = 0.15;
/* A relative error that no single draw may have. */
static const double GROSS_ERROR = 0.5;

static uint32_t effort(const Lattices *lattices)
{
    return lattices->size * (lattices->points == POINTS_SHARED ? 1 : BY_LANE_COST);
}

static bool is_within(const Lattices *lattices, double error)
{
    return lattices->variance <= error * error && lattices->worst < GROSS_ERROR;
}

/* Lower for the lattices that promise the smaller error for equal effort. */
static double handicap(const Lattices *lattices)
{
    return (lattices->worst < GROSS_ERROR ? lattices->variance : 1 + lattices->variance) * effort(lattices);
}

/* Shared points are the cheaper. If they fall short, points that follow each state's prior compete with them.
 */
static const Lattices *integrate(Arena *arena, const Integration *in, Piece piece, const Integrand *shared)
{
    Lattices *best = lattices_new(arena, in, shared, POINTS_SHARED), *rival = NULL;
    while (!is_within(best, in->rough                    ? ROUGH_ERROR
                            : effort(best) < MUCH_EFFORT ? SMALL_ERROR
                                                         : FAIR_ERROR)) {
        if (!rival && effort(best) >= (best->worst < GROSS_ERROR ? MUCH_EFFORT : SOME_EFFORT))
            rival = lattices_new(arena, in,
                                 integrand_new(arena, in->graph, piece, in->pilot->means, POINTS_BY_LANE),
                                 POINTS_BY_LANE);
        else if (effort(best) < (in->quick ? MUCH_EFFORT : MOST_EFFORT))
            lattices_double(best);
        else
            break;
        if (rival && handicap(rival) < handicap(best)) {
            Lattices *beaten = best;
            best = rival;
            rival = beaten;
        }
    }
    return best;
}

static bool add_numeric(const Lattices *lattices, size_t states, Integral *integral)
{
    for (size_t s = 0; s < states; s++)
        integral->values[s] += lattices_log_integral(lattices, s);
    integral->variance += lattices->variance;
    integral->mean_variance += lattices->variance / (double)lattices->batches;
    return is_within(lattices, MOST_ERROR);
}

static void add_exact(const Integration *in, const Integrand *integrand, double *sums)
{
    for (size_t first = 0; first <= in->sample->count; first += INTEGRAND_LANES) {
        size_t count = MIN(INTEGRAND_LANES, in->sample->count + 1 - first);
        workspace_load(in->workspace, integrand, in->sample, first, count);
        const double *values = workspace_evaluate(in->workspace, NULL);
        for (size_t s = 0; s < count; s++)
            sums[first + s] += values[s];
    }
}

static const char *find_obstacle(Arena *arena, const Graph *graph, const GArray *coordinates)
{
    for (guint k = 0; k < coordinates->len; k++) {
        uint32_t node = graph->slot_node[list_at(coordinates, k)];
        const Dist *dist = node_shape(&graph->table, node)->dist;
        if ((dist->tie != TIE_NONE && dist->tie != TIE_SIMPLEX) || !dist->draw)
            return arena_printf(arena, "%s cannot be integrated out: %s %s",
                                graph_node_name(graph, arena, node), dist->name,
                                dist->draw ? "ties its elements together" : "is improper");
    }
    if (coordinates->len > LATTICE_MAX_COORDINATES)
        return arena_printf(arena, "%u unknowns such as %s are not linear, and the limit is %d",
                            coordinates->len, graph_slot_name(graph, arena, list_at(coordinates, 0)),
                            LATTICE_MAX_COORDINATES);
    return NULL;
}

static const char *add_piece(Arena *arena, const Integration *in, Piece piece, Integral *integral)
{
    const Integrand *integrand = integrand_new(arena, in->graph, piece, in->pilot->means, POINTS_SHARED);
    if (!integrand)
        return arena_printf(arena, "%u unknowns are too many to integrate together", piece.unknowns->len);
    const GArray *coordinates = integrand_coordinates(integrand);
    if (coordinates->len == 0) {
        add_exact(in, integrand, integral->values);
        return NULL;
    }
    if (summation_add(in, integrand, integral->values))
        return NULL;
    const char *obstacle = find_obstacle(arena, in->graph, coordinates);
    if (obstacle || add_numeric(integrate(arena, in, piece, integrand), in->sample->count + 1, integral) ||
        in->rough)
        return obstacle;
    return arena_printf(arena, "the integral over %s%s did not settle",
                        graph_slot_name(in->graph, arena, list_at(coordinates, 0)),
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

bool integral_is_cheap(const Sample *pilot, Scope scope)
{
    enum { FEW_POINTS = 16 };
    Arena *arena = arena_new();
    const GArray *pieces = scope_pieces(arena, pilot->graph, scope);
    bool cheap = true;
    for (guint k = 0; k < pieces->len && cheap; k++) {
        PieceDensity density =
            piece_density(arena, pilot->graph, g_array_index(pieces, Piece, k), pilot->means);
        double points = density.log_density == EXPR_NONE ? INFINITY : 1;
        for (guint c = 0; points <= FEW_POINTS && c < density.numeric->len; c++)
            points *= summation_count_values(pilot->graph, list_at(density.numeric, c));
        cheap = points <= FEW_POINTS;
    }
    arena_free(arena);
    return cheap;
}
