#include "runtime/update/centred.h"

#include "runtime/math/linalg.h"

#include <string.h>

enum { VALUE, MEAN, PRECISION }; /* the roots of a normal node */

static double *value_of(Chain *chain, uint32_t node)
{
    return &chain->values[chain->table->nodes[node].slot];
}

static double other_priors(const CentredDraw *draw, Chain *chain)
{
    double total = 0;
    for (uint32_t k = 0; k < draw->coefficients.count; k++) {
        uint32_t node = draw->coefficients.nodes[k];
        if (!centred_is_normal(node_shape(chain->table, node)))
            total += node_log_density(chain->table, node, chain->values, chain->node_scratch);
    }
    return total;
}

static bool draw_shift(const CentredDraw *draw, Chain *chain, double *shift)
{
    size_t n = draw->coefficients.count;
    double precision[CENTRED_MOST_COEFFICIENTS * CENTRED_MOST_COEFFICIENTS];
    memset(precision, 0, n * n * sizeof *precision);
    for (size_t k = 0; k < n; k++) {
        uint32_t node = draw->coefficients.nodes[k];
        if (!centred_is_normal(node_shape(chain->table, node)))
            continue;
        const double *prior = node_roots(chain->table, node, chain->values, chain->node_scratch);
        precision[k + n * k] = prior[PRECISION];
        shift[k] = prior[PRECISION] * (prior[MEAN] - prior[VALUE]);
    }
    for (size_t j = 0, count = draw->effects.count; j < count; j++) {
        const double *effect =
            node_roots(chain->table, draw->effects.nodes[j], chain->values, chain->node_scratch);
        for (size_t k = 0; k < n; k++) {
            double weight = effect[PRECISION] * draw->x[k * count + j];
            shift[k] += weight * (effect[VALUE] - effect[MEAN]);
            for (size_t l = k; weight != 0 && l < n; l++)
                precision[l + n * k] += weight * draw->x[l * count + j];
        }
    }
    if (!linalg_cholesky(precision, n))
        return false;
    linalg_solve_lower(precision, n, shift);
    for (size_t k = 0; k < n; k++)
        shift[k] += rng_normal(&chain->rng);
    linalg_solve_upper(precision, n, shift);
    return true;
}

void centred_update(const void *spec, Chain *chain)
{
    const CentredDraw *draw = spec;
    size_t n = draw->coefficients.count;
    double shift[CENTRED_MOST_COEFFICIENTS] = {0}, kept[CENTRED_MOST_COEFFICIENTS];
    if (!draw_shift(draw, chain, shift))
        return;
    double before = other_priors(draw, chain);
    for (size_t k = 0; k < n; k++) {
        kept[k] = *value_of(chain, draw->coefficients.nodes[k]);
        *value_of(chain, draw->coefficients.nodes[k]) += shift[k];
    }
    if (!(-rng_exponential(&chain->rng) < other_priors(draw, chain) - before)) {
        for (size_t k = 0; k < n; k++)
            *value_of(chain, draw->coefficients.nodes[k]) = kept[k];
        return;
    }
    for (size_t j = 0; j < draw->effects.count; j++) {
        double moved = 0;
        for (size_t k = 0; k < n; k++)
            moved += draw->x[k * draw->effects.count + j] * shift[k];
        *value_of(chain, draw->effects.nodes[j]) -= moved;
    }
}
