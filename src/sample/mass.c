#include "sample/mass.h"

#include "runtime/math/linalg.h"
#include "runtime/update/gaussian.h"
#include "runtime/update/hamiltonian.h"
#include "sample/columns.h"

#include <math.h>
#include <string.h>

enum { MOST_POPULATION_ELEMENTS = 32 /* of a variable */, MOST_POPULATION = 512 };

static const double LOCAL_DOUBT = 0.2; /* they have no correlations to neglect, but may mix slowly */

/* What one statement's unknowns add up to. Its unbounded nodes are kept apart from the others. */
typedef struct {
    double prior, entropy;
    uint32_t count, moving;
    bool local; /* given the population they are independent, with their groups integrated out */
} StatementSums;

typedef struct {
    double origin, sum, squares;
    double log_prior_variance;
} RunningSums;

struct Tally {
    Arena *arena;
    const Plan *plan;
    SlotList sampled;
    bool *counted;      /* by sampled slot: it has an entropy of its own */
    GArray *population; /* positions in `sampled` */
    RunningSums *running;
    StatementSums *statements;
    bool *unbounded; /* by node: its prior is improper, or reads what is integrated out for each group */
    double rest, observed, scored;
    double margin;
    const Hamiltonian *path; /* in whose coordinates the mass is estimated instead; or NULL */
    GArray *coordinates;     /* of Slot: those, and then its log density */
    RunningSums *along;
};

static StatementSums *sums_of(const Tally *tally, uint32_t node)
{
    return &tally->statements[2 * tally->plan->graph->table.nodes[node].statement + tally->unbounded[node]];
}

/* The priors of unknowns go to the tally, if it is given, and not to the result. */
static double add_densities(const Plan *plan, Chain *chain, Tally *tally)
{
    const Graph *graph = plan->graph;
    double total = 0;
    for (const LinearView *view = plan->integrals; view < plan->integrals + plan->list->part_count; view++) {
        chain->values[view->part->fresh] = 0;
        linear_prepare(view->part, chain);
        total += view_log_integral(view, &view->cached, chain);
    }
    for (uint32_t node = 0; node < graph->table.node_count; node++) {
        if (!graph->live[node] || node_shape(&graph->table, node)->kind != SHAPE_RANDOM)
            continue;
        StatementSums *own = tally && graph->slot_kind[graph->table.nodes[node].slot] == SLOT_UNKNOWN
                                 ? sums_of(tally, node)
                                 : NULL;
        bool integrated = plan->memberships[node].part;
        if (integrated && (!own || tally->unbounded[node]))
            continue;
        double density = node_log_density(&graph->table, node, chain->values, chain->node_scratch);
        *(own ? &own->prior : &total) += density;
        total -= integrated ? density : 0;
    }
    return total;
}

double mass_log_density(const Plan *plan, Chain *chain)
{
    return add_densities(plan, chain, NULL);
}

bool mass_is_free_element(const Graph *graph, Slot slot)
{
    uint32_t node = graph->slot_node[slot];
    const Shape *shape = node_shape(&graph->table, node);
    Tie tie = shape->dist->tie;
    if (tie != TIE_COVARIANCE && tie != TIE_CORRELATION)
        return tie == TIE_NONE || slot != graph->table.nodes[node].slot;
    uint32_t k = 0;
    while (node_element(&graph->table, node, k) != slot)
        k++;
    return k % shape->size >= k / shape->size + (tie == TIE_CORRELATION);
}

/* A move of all the unknowns has coordinates that are nearly independent, which leaves far less in doubt. */
static void use_path(Tally *tally)
{
    const Plan *plan = tally->plan;
    const Move *last = &plan->list->moves[plan->step_count - 1];
    const Hamiltonian *path = plan->steps[plan->step_count - 1].spec;
    if (last->method != METHOD_HAMILTONIAN || last->integrated || path->forest.has_counts ||
        last->moved.count + last->followers.count + last->censored.count + last->summed.slots.count <
            tally->sampled.count)
        return;
    tally->path = path;
    tally->coordinates = list_new(tally->arena);
    for (uint32_t k = 0; k < path->dimension; k++)
        list_add(tally->coordinates, path->whitened + k);
    for (const Cohort *cohort = path->cohorts; cohort < path->cohorts + path->cohort_count; cohort++)
        for (uint32_t k = 0; k < cohort->width * cohort->lanes; k++)
            list_add(tally->coordinates,
                     cohort->standard + k / cohort->lanes * cohort->stride + k % cohort->lanes);
    tally->margin = 12 + 2.5 * sqrt(tally->coordinates->len);
    list_add(tally->coordinates, path->log_density);
    tally->along = ARENA_NEW(tally->arena, RunningSums, tally->coordinates->len);
}

Tally *tally_new(Arena *arena, const Plan *plan, uint64_t first_sweep)
{
    const Graph *graph = plan->graph;
    SlotList sampled = columns_sampled(arena, graph);
    Tally tally = {.arena = arena,
                   .plan = plan,
                   .sampled = sampled,
                   .counted = ARENA_NEW(arena, bool, sampled.count),
                   .population = list_new(arena),
                   .running = ARENA_NEW(arena, RunningSums, sampled.count),
                   .statements = ARENA_NEW(arena, StatementSums, 2 * (size_t)graph->statement_count),
                   .unbounded = ARENA_NEW(arena, bool, graph->table.node_count)};
    for (uint32_t k = 0; k < sampled.count; k++) {
        uint32_t node = graph->slot_node[sampled.slots[k]];
        tally.unbounded[node] |= plan->linear[sampled.slots[k]] || plan->memberships[node].group ||
                                 !node_shape(&graph->table, node)->dist->draw;
    }
    for (uint32_t m = 0; m < plan->step_count; m++)
        for (uint32_t k = 0;
             plan->list->moves[m].reason == REASON_OWN_GROUP && k < plan->list->moves[m].moved.count; k++)
            sums_of(&tally, graph->slot_node[plan->list->moves[m].moved.slots[k]])->local = true;
    size_t counted = 0;
    for (uint32_t k = 0; k < sampled.count; k++) {
        Slot slot = sampled.slots[k];
        uint32_t node = graph->slot_node[slot];
        counted += tally.counted[k] = !plan->linear[slot] && mass_is_free_element(graph, slot);
        sums_of(&tally, node)->count += tally.counted[k];
        if (tally.population->len < MOST_POPULATION &&
            graph_slot_variable(graph, slot)->length <= MOST_POPULATION_ELEMENTS)
            list_add(tally.population, k);
    }
    /* The difference of two estimates has an sd of about 0.7 sqrt(counted). */
    tally.margin = 12 + 3 * sqrt((double)counted);
    if (first_sweep >= FIRST_METRIC && plan->step_count > 0)
        use_path(&tally);
    return arena_copy(arena, &tally, 1, sizeof tally);
}

bool tally_follows_path(const Tally *tally)
{
    return tally->path;
}

static void add_draw(const Tally *tally, RunningSums *sums, double x)
{
    if (tally->observed == 0)
        *sums = (RunningSums){.origin = x};
    sums->sum += x - sums->origin;
    sums->squares += (x - sums->origin) * (x - sums->origin);
}

void tally_observe(Tally *tally, const Chain *chain)
{
    for (size_t k = 0; k < tally->sampled.count; k++)
        add_draw(tally, &tally->running[k], chain->values[tally->sampled.slots[k]]);
    for (guint k = 0; tally->path && k < tally->coordinates->len; k++)
        add_draw(tally, &tally->along[k], chain->values[list_at(tally->coordinates, k)]);
    tally->observed++;
}

/* Infinite unless it is normal about a mean that is not integrated out group by group. */
static double prior_variance(const Plan *plan, Slot slot, Chain *chain)
{
    const NodeTable *table = &plan->graph->table;
    uint32_t node = plan->graph->slot_node[slot], k = 0;
    const Shape *shape = node_shape(table, node);
    if (shape->dist->gaussian != GAUSSIAN_IDENTITY || shape->size > MOST_POPULATION_ELEMENTS ||
        (shape->size == 1 && plan->memberships[node].group))
        return INFINITY;
    while (node_element(table, node, k) != slot)
        k++;
    const double *roots = node_roots(table, node, chain->values, chain->node_scratch);
    const double *whitening = roots + (shape->dist->rank == RANK_SCALAR ? 2 : shape_whitening_root(shape));
    double shares[MOST_POPULATION_ELEMENTS] = {0}, variance = 0; /* of each independent term */
    shares[k] = 1;
    for (size_t j = k + 1; j-- > 0;) {
        variance += shares[j] * shares[j] / whitening[linalg_packed(j) + j];
        for (size_t i = 0; i < j; i++)
            shares[i] -= shares[j] * whitening[linalg_packed(j) + i];
    }
    return variance;
}

void tally_score(Tally *tally, Chain *chain)
{
    tally->rest += add_densities(tally->plan, chain, tally);
    for (size_t k = 0; k < tally->sampled.count; k++)
        if (tally->counted[k])
            tally->running[k].log_prior_variance +=
                log(prior_variance(tally->plan, tally->sampled.slots[k], chain));
    tally->scored++;
}

static double spread_of(const Tally *tally, const RunningSums *sums)
{
    return (sums->squares - sums->sum * sums->sum / tally->observed) / (tally->observed - 1);
}

/* A whole number counts as spread over its unit interval. */
static double variance_of(const Tally *tally, size_t k)
{
    const Graph *graph = tally->plan->graph;
    bool discrete = node_shape(&graph->table, graph->slot_node[tally->sampled.slots[k]])->dist->discrete;
    return spread_of(tally, &tally->running[k]) + discrete / 12.0;
}

/* A z that chanced not to move is not taken to have no room. */
static double mass_along_path(const Tally *tally)
{
    guint count = tally->coordinates->len - 1;
    double log_mass = tally->along[count].origin + tally->along[count].sum / tally->observed;
    for (guint k = 0; k < count; k++)
        log_mass += log(2 * M_PI * M_E *
                        fmax(spread_of(tally, &tally->along[k]), 1e-4 * (k >= tally->path->dimension))) /
                    2;
    return log_mass;
}

Mode tally_finish(Tally *tally)
{
    Mode mode = {.log_mass = tally->rest / tally->scored,
                 .mean = ARENA_NEW(tally->arena, double, tally->population->len),
                 .sd = ARENA_NEW(tally->arena, double, tally->population->len)};
    for (size_t k = 0; k < tally->sampled.count; k++) {
        double variance = tally->counted[k] ? variance_of(tally, k) : 0;
        StatementSums *sums = sums_of(tally, tally->plan->graph->slot_node[tally->sampled.slots[k]]);
        if (variance > 0)
            sums->entropy += (log(2 * M_PI * M_E) +
                              fmin(log(variance), tally->running[k].log_prior_variance / tally->scored)) /
                             2;
        sums->moving += variance > 0;
        mode.is_pinned |= tally->plan->linear[tally->sampled.slots[k]] && tally->running[k].squares == 0;
    }
    for (StatementSums *s = tally->statements;
         s < tally->statements + 2 * (size_t)tally->plan->graph->statement_count; s++) {
        /* The few that chanced not to move are taken to be like the rest. */
        double gain = s->prior / tally->scored + (s->moving > 0 ? s->entropy * s->count / s->moving : 0);
        gain = (s - tally->statements) % 2 ? gain : fmin(gain, 0);
        mode.log_mass += gain;
        mode.divergence -= s->local ? LOCAL_DOUBT * gain : gain;
        s->prior = s->entropy = s->moving = 0;
    }
    for (guint p = 0; p < tally->population->len; p++) {
        const RunningSums *sums = &tally->running[list_at(tally->population, p)];
        mode.mean[p] = sums->origin + sums->sum / tally->observed;
        mode.sd[p] = sqrt(fmax(variance_of(tally, list_at(tally->population, p)), 0));
    }
    if (tally->path)
        mode = (Mode){mass_along_path(tally), 0, mode.mean, mode.sd, .is_pinned = mode.is_pinned};
    tally->rest = tally->observed = tally->scored = 0;
    mode.log_mass = isfinite(mode.log_mass) ? mode.log_mass : -INFINITY;
    return mode;
}

/* It must be so whether the doubtful part is counted not at all, or twice. */
bool mode_is_negligible(const Tally *tally, const Mode *mode, const Mode *other)
{
    double doubt =
        isfinite(mode->log_mass) && !mode->is_pinned ? fabs(mode->divergence - other->divergence) : 0;
    return mode->is_outweighed || mode->log_mass < other->log_mass - doubt - tally->margin;
}

ModeGap mode_gap(const Tally *tally, const Mode *mode, const Mode *other)
{
    ModeGap gap = {.slot = SLOT_NONE};
    for (guint p = 0; mode->mean && other->mean && p < tally->population->len; p++) {
        double distance = fabs(mode->mean[p] - other->mean[p]) / (mode->sd[p] + other->sd[p]);
        if (distance > gap.distance)
            gap = (ModeGap){distance, tally->sampled.slots[list_at(tally->population, p)], mode->mean[p],
                            other->mean[p]};
    }
    return gap;
}
