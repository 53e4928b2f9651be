#include "runtime/exec/node.h"

#include <math.h>

uint32_t shape_bounds_root(const Shape *shape)
{
    return shape->value_count + (uint32_t)dist_params_length(shape->dist, shape->size);
}

uint32_t shape_whitening_root(const Shape *shape)
{
    return shape_bounds_root(shape) + (shape->bounds == BOUNDS_NONE ? 0 : 2);
}

bool shape_root_is_constant(const Shape *shape, uint32_t root)
{
    Op op = shape->code[shape->roots[root]].op;
    return op == OP_CONST || op == OP_DATA;
}

bool shape_has_fixed_prior(const Shape *shape)
{
    for (uint32_t r = shape->value_count; r < shape->root_count; r++)
        if (!shape_root_is_constant(shape, r))
            return false;
    return true;
}

double shape_mean(const Shape *shape, const double *roots, uint32_t element)
{
    return dist_mean(shape->dist, roots + shape->value_count, shape->size, element,
                     shape->bounds == BOUNDS_TRUNCATED ? roots + shape_bounds_root(shape) : NULL);
}

Slot node_element(const NodeTable *table, uint32_t node, uint32_t element)
{
    const Shape *shape = node_shape(table, node);
    if (shape->kind != SHAPE_RANDOM)
        return table->nodes[node].slot + element;
    return node_row(table, node)[shape->code[shape->roots[element]].index];
}

double *node_roots(const NodeTable *table, uint32_t node, const double *values, double *scratch)
{
    const Shape *shape = node_shape(table, node);
    code_run(shape->code, shape->length, node_row(table, node), values, scratch);
    double *roots = scratch + shape->length;
    for (uint32_t r = 0; r < shape->root_count; r++)
        roots[r] = scratch[shape->roots[r]];
    return roots;
}

void node_compute(const NodeTable *table, uint32_t node, double *values, double *scratch)
{
    const Shape *shape = node_shape(table, node);
    const double *roots = node_roots(table, node, values, scratch);
    double *out = values + table->nodes[node].slot;
    if (shape->kind == SHAPE_ARRAY)
        shape->apply(out, roots, shape->size);
    else
        *out = *roots;
}

double node_log_density(const NodeTable *table, uint32_t node, const double *values, double *scratch)
{
    const Shape *shape = node_shape(table, node);
    const double *x = node_roots(table, node, values, scratch), *p = x + shape->value_count;
    double log_density = dist_log_density(shape->dist, x, p, shape->size);
    if (shape->bounds == BOUNDS_NONE || !(log_density > -INFINITY))
        return log_density;
    const double *bounds = x + shape_bounds_root(shape);
    if (!(bounds[0] <= *x && *x <= bounds[1]))
        return -INFINITY;
    if (shape->bounds == BOUNDS_CENSORED)
        return log_density;
    return log_density - dist_log_mass(shape->dist, p, bounds[0], bounds[1]);
}

bool node_draw(const NodeTable *table, uint32_t node, Rng *rng, double *values, double *scratch)
{
    const Shape *shape = node_shape(table, node);
    const Dist *dist = shape->dist;
    double *x = node_roots(table, node, values, scratch);
    const double *p = x + shape->value_count;
    size_t which = 0;
    bool valid = !dist->check(p, shape->size, &which);
    if (valid && shape->bounds != BOUNDS_NONE) {
        const double *bounds = x + shape_bounds_root(shape);
        *x = dist_draw_between(dist, rng, p, bounds[0], bounds[1]);
        valid = !isnan(*x);
    } else if (valid && dist->draw) {
        dist->draw(rng, x, p, shape->size);
    } else {
        valid = false;
    }
    for (uint32_t k = 0; k < shape->value_count; k++)
        values[node_element(table, node, k)] = valid ? x[k] : NAN;
    return valid;
}
