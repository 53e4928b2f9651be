#include "tools/integrate/coordinates.h"

#include "graph/support.h"
#include "runtime/math/linalg.h"
#include "tools/integrate/scope.h"

#include <math.h>

typedef struct {
    Transform transform;
    bool is_root; /* in place of the transform's coordinates, the plain Cholesky factor of the covariance */
    bool is_precision;
} Part;

struct Coordinates {
    GArray *parts;
    size_t count;
    double *work;
};

Ends coordinates_ends(const Graph *graph, Slot slot)
{
    Range range = support_range(graph, slot);
    return (Ends){range.lower, range.upper};
}

/* False unless all of the node's elements are listed. */
static bool transform_node(Arena *arena, const Graph *graph, uint32_t node, const GArray *listed,
                           Transform *transform)
{
    static const TransformKind kinds[] = {[TIE_SIMPLEX] = TRANSFORM_SIMPLEX,
                                          [TIE_COVARIANCE] = TRANSFORM_COVARIANCE,
                                          [TIE_CORRELATION] = TRANSFORM_CORRELATION};
    const Shape *shape = node_shape(&graph->table, node);
    Slot *slots = ARENA_NEW(arena, Slot, shape->value_count);
    bool whole = true;
    for (uint32_t k = 0; k < shape->value_count; k++) {
        slots[k] = node_element(&graph->table, node, k);
        whole &= scope_find(listed, slots[k]) != NODE_NONE;
    }
    *transform = (Transform){.kind = kinds[shape->dist->tie], .size = shape->size, .slots = slots};
    return whole;
}

static Coordinates *transform_slots(Arena *arena, const Graph *graph, const GArray *slots, const Ends *ends)
{
    Coordinates *coordinates = ARENA_NEW(arena, Coordinates, 1);
    coordinates->parts = arena_list(arena, sizeof(Part));
    coordinates->work = ARENA_NEW(arena, double, 2 * (size_t)slots->len);
    for (guint k = 0; k < slots->len; k++) {
        Slot slot = scope_at(slots, k);
        uint32_t node = graph->slot_node[slot];
        const Dist *dist = node_shape(&graph->table, node)->dist;
        Ends own = ends ? ends[k] : coordinates_ends(graph, slot);
        Part part = {.transform = {TRANSFORM_RANGE,
                                   1,
                                   arena_copy(arena, &slot, 1, sizeof slot),
                                   {own.lower, own.upper}},
                     .is_root = ends && dist->tie == TIE_COVARIANCE,
                     .is_precision = dist->id == DIST_WISH};
        if (dist->discrete || dist->tie == TIE_FIXED_SUM)
            continue;
        if (dist->tie != TIE_NONE && (slot != node_element(&graph->table, node, 0) ||
                                      !transform_node(arena, graph, node, slots, &part.transform)))
            continue;
        g_array_append_val(coordinates->parts, part);
        coordinates->count += transform_dimension(&part.transform);
    }
    return coordinates;
}

Coordinates *coordinates_new(Arena *arena, const Graph *graph, const GArray *slots)
{
    return transform_slots(arena, graph, slots, NULL);
}

Coordinates *coordinates_for_maximising(Arena *arena, const Graph *graph, const GArray *slots,
                                        const Ends *ends)
{
    return transform_slots(arena, graph, slots, ends);
}

size_t coordinates_count(const Coordinates *coordinates)
{
    return coordinates->count;
}

/* The part's matrix from its covariance, or the other way round. It is in `work`, as the result is. */
static double *converted(const Part *part, double *work)
{
    size_t n = part->transform.size;
    if (part->is_precision)
        linalg_inverse(work + n * n, work, n);
    return part->is_precision ? work + n * n : work;
}

static double read_root(const Part *part, const double *values, double *point, double *work)
{
    size_t n = part->transform.size;
    for (size_t k = 0; k < n * n; k++)
        work[k] = values[part->transform.slots[k]];
    double *root = converted(part, work);
    bool factored = linalg_cholesky(root, n);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++)
            point[linalg_packed(i) + j] = root[i + n * j];
    return factored ? 0 : NAN;
}

static double write_root(const Part *part, const double *point, double *values, double *work)
{
    const double ridge = 1e-7; /* keeps half the digits of what is computed from a singular matrix */
    size_t n = part->transform.size;
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j <= i; j++) {
            double product = 0;
            for (size_t k = 0; k <= j; k++)
                product += point[linalg_packed(i) + k] * point[linalg_packed(j) + k];
            work[i + n * j] = work[j + n * i] = i == j ? product * (1 + ridge) : product;
        }
    }
    const double *matrix = converted(part, work);
    for (size_t k = 0; k < n * n; k++)
        values[part->transform.slots[k]] = matrix[k];
    return 0;
}

double coordinates_read(const Coordinates *coordinates, const double *values, double *point)
{
    double jacobian = 0;
    for (guint k = 0; k < coordinates->parts->len; k++) {
        const Part *part = &g_array_index(coordinates->parts, Part, k);
        jacobian += part->is_root ? read_root(part, values, point, coordinates->work)
                                  : transform_read(&part->transform, values, point, coordinates->work);
        point += transform_dimension(&part->transform);
    }
    return jacobian;
}

double coordinates_write(const Coordinates *coordinates, const double *point, double *values)
{
    double jacobian = 0;
    for (guint k = 0; k < coordinates->parts->len; k++) {
        const Part *part = &g_array_index(coordinates->parts, Part, k);
        jacobian += part->is_root ? write_root(part, point, values, coordinates->work)
                                  : transform_write(&part->transform, point, values, coordinates->work);
        point += transform_dimension(&part->transform);
    }
    return jacobian;
}
