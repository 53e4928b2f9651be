#include "plan/choose/factors.h"

#include "graph/disjoint.h"
#include "runtime/base/hash.h"
#include "runtime/math/linalg_forms.h"

#include <string.h>

FactorMarks *factor_marks_new(Arena *arena, const Graph *graph)
{
    FactorMarks marks = {graph, &graph->table, ARENA_NEW(arena, uint32_t, graph->slot_count),
                         ARENA_NEW(arena, uint32_t, graph->table.node_count)};
    return arena_copy(arena, &marks, 1, sizeof marks);
}

Factors factors_of(FactorMarks *marks, Arena *arena, Owners owners)
{
    GArray *nodes = list_new(arena), *stored = list_new(arena);
    uint32_t *start = ARENA_NEW(arena, uint32_t, owners.count + 1), kept = 0;
    for (size_t i = 0; i < owners.count; start[++i] = kept) {
        walk_add_children(marks->graph, owners.slots + i * owners.width, owners.width, marks->node, nodes);
        for (guint k = kept; k < nodes->len; k++) {
            if (node_shape(marks->table, list_at(nodes, k))->kind == SHAPE_RANDOM)
                list_items(nodes)[kept++] = list_at(nodes, k);
            else
                list_add(stored, list_at(nodes, k));
        }
        nodes->len = kept;
    }
    list_sort(stored);
    return (Factors){owners.count, start, list_items(nodes), {.nodes = list_items(stored), stored->len}};
}

uint32_t *factors_join(FactorMarks *marks, Arena *arena, Owners owners)
{
    uint32_t *sets = ARENA_NEW(arena, uint32_t, owners.count);
    Factors factors = factors_of(marks, arena, owners);
    disjoint_reset(sets, owners.count);
    for (uint32_t i = 0; i < owners.count; i++) {
        for (uint32_t k = factors.start[i]; k < factors.start[i + 1]; k++) {
            uint32_t *mark = &marks->node[factors.nodes[k]];
            disjoint_join(sets, i, *mark ? *mark - 1 : i);
            *mark = i + 1;
        }
    }
    for (uint32_t k = 0; k < factors.start[owners.count]; k++)
        marks->node[factors.nodes[k]] = 0;
    return sets;
}

Factors factors_filter(Arena *arena, Factors factors, FactorTest *keeps, const void *context)
{
    Factors kept = factors;
    kept.start = ARENA_NEW(arena, uint32_t, factors.owners + 1);
    kept.nodes = ARENA_NEW(arena, uint32_t, factors.start[factors.owners]);
    for (uint32_t i = 0, count = 0; i < factors.owners; kept.start[++i] = count)
        for (uint32_t k = factors.start[i]; k < factors.start[i + 1]; k++)
            if (keeps(context, factors.nodes[k]))
                kept.nodes[count++] = factors.nodes[k];
    return kept;
}

bool factors_have_expressions(const NodeTable *table, Factors factors)
{
    for (uint32_t k = 0; k < factors.start[factors.owners]; k++)
        if (!density_has_expression(node_shape(table, factors.nodes[k])))
            return false;
    return true;
}

bool factors_are_costly(const NodeTable *table, Factors factors)
{
    for (uint32_t k = 0; k < factors.stored.count; k++) {
        const Shape *shape = node_shape(table, factors.stored.nodes[k]);
        if (shape->size > FORM_LARGEST_MATRIX && shape->root_count >= shape->size * shape->size)
            return true;
    }
    return false;
}

enum { SHAPES_SORTED = 4 };

/* An owner's factors of each of the commonest shapes, and then of all. */
typedef struct {
    uint32_t of_shape[SHAPES_SORTED + 1];
} FactorCounts;

static gint by_factor_counts(gconstpointer a, gconstpointer b, gpointer all)
{
    const FactorCounts *left = (FactorCounts *)all + *(const uint32_t *)a,
                       *right = (FactorCounts *)all + *(const uint32_t *)b;
    size_t k = 0;
    while (k < SHAPES_SORTED && left->of_shape[k] == right->of_shape[k])
        k++;
    return compare_uint32(&right->of_shape[k], &left->of_shape[k]);
}

static FactorCounts *count_factors(const NodeTable *table, Arena *arena, Factors factors)
{
    FactorCounts *counts = ARENA_NEW(arena, FactorCounts, factors.owners);
    uint32_t *by_shape = ARENA_NEW(arena, uint32_t, table->shape_count + 1);
    for (uint32_t k = 0; k < factors.start[factors.owners]; k++)
        by_shape[table->nodes[factors.nodes[k]].shape]++;
    for (size_t place = 0; place <= SHAPES_SORTED; place++) {
        uint32_t commonest = table->shape_count;
        for (uint32_t s = 0; s < table->shape_count; s++)
            commonest = by_shape[s] > by_shape[commonest] ? s : commonest;
        by_shape[commonest] = 0;
        for (uint32_t i = 0; i < factors.owners; i++)
            for (uint32_t k = factors.start[i]; k < factors.start[i + 1]; k++)
                counts[i].of_shape[place] +=
                    place == SHAPES_SORTED || table->nodes[factors.nodes[k]].shape == commonest;
    }
    return counts;
}

void factors_sort_owners(FactorMarks *marks, Owners owners)
{
    Arena *arena = arena_new();
    GArray *order = list_new(arena);
    for (uint32_t i = 0; i < owners.count; i++)
        g_array_append_val(order, i);
    g_array_sort_with_data(order, by_factor_counts,
                           count_factors(marks->table, arena, factors_of(marks, arena, owners)));
    const Slot *old = arena_copy(arena, owners.slots, owners_slots(owners).count, sizeof(Slot));
    for (size_t i = 0; i < owners.count; i++)
        memcpy(owners.slots + i * owners.width, old + (size_t)list_at(order, i) * owners.width,
               owners.width * sizeof(Slot));
    arena_free(arena);
}

void roles_assign(FactorMarks *marks, Owners owners, uint32_t first)
{
    for (uint32_t k = 0; k < owners.count * owners.width; k++)
        if (owners.slots[k] != SLOT_NONE)
            marks->role[owners.slots[k]] = first < ROLE_FIRST ? first : first + k % owners.width;
}

void roles_set(FactorMarks *marks, Owners owners, NodeList stored, bool on)
{
    roles_assign(marks, owners, on ? ROLE_FIRST : ROLE_NONE);
    for (uint32_t k = 0; k < stored.count; k++)
        for (uint32_t j = 0; j < node_shape(marks->table, stored.nodes[k])->value_count; j++)
            marks->role[node_element(marks->table, stored.nodes[k], j)] = on ? ROLE_MOVING : ROLE_NONE;
}

static guint plate_hash(gconstpointer key)
{
    const Plate *plate = key;
    return (guint)hash_bytes(plate->statement * 31 + plate->shape->length, plate->roles,
                             plate->shape->hole_count * sizeof(uint32_t));
}

static gboolean plate_equal(gconstpointer a, gconstpointer b)
{
    const Plate *left = a, *right = b;
    return left->shape == right->shape && left->statement == right->statement &&
           memcmp(left->roles, right->roles, left->shape->hole_count * sizeof(uint32_t)) == 0;
}

GPtrArray *plates_of(const FactorMarks *marks, Arena *arena, Factors factors)
{
    GPtrArray *plates = arena_adopt(arena, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) known = g_hash_table_new(plate_hash, plate_equal);
    g_autofree uint32_t *roles = g_new(uint32_t, marks->table->scratch_length + 1);
    Plate *plate = NULL;
    for (uint32_t i = 0; i < factors.owners; i++) {
        for (uint32_t k = factors.start[i]; k < factors.start[i + 1]; k++) {
            uint32_t node = factors.nodes[k];
            Plate key = {.shape = node_shape(marks->table, node),
                         .statement = marks->table->nodes[node].statement,
                         .roles = roles};
            const Slot *row = node_row(marks->table, node);
            for (uint32_t h = 0; h < key.shape->hole_count; h++)
                roles[h] = marks->role[row[h]];
            if (!plate || !plate_equal(plate, &key))
                plate = g_hash_table_lookup(known, &key);
            if (!plate) {
                key.roles = arena_copy(arena, roles, key.shape->hole_count, sizeof *roles);
                key.counts = ARENA_NEW(arena, uint32_t, factors.owners);
                key.nodes = list_new(arena);
                plate = arena_copy(arena, &key, 1, sizeof key);
                g_hash_table_add(known, plate);
                g_ptr_array_add(plates, plate);
            }
            plate->counts[i]++;
            g_array_append_val(plate->nodes, node);
        }
    }
    return plates;
}

bool plate_is_own(const Plate *plate)
{
    const Shape *shape = plate->shape;
    for (uint32_t k = 0; k < shape->value_count; k++)
        if (plate->roles[shape->code[shape->roots[k]].index] >= ROLE_FIRST)
            return true;
    return false;
}

BoundPlate plate_instantiate(Arena *arena, ExprPool *pool, const Plate *plate, const Expr *holes,
                             const Expr *targets)
{
    const Shape *shape = plate->shape;
    g_autofree Expr *results = g_new(Expr, shape->length), *sources = g_new(Expr, shape->hole_count + 1);
    Expr *roots = ARENA_NEW(arena, Expr, shape->root_count);
    density_instantiate(pool, shape, holes, results);
    for (uint32_t r = 0; r < shape->root_count; r++)
        roots[r] = results[shape->roots[r]];
    size_t count = 0;
    for (uint32_t h = 0; h < shape->hole_count; h++)
        if (plate->roles[h] != ROLE_NONE)
            sources[count++] = holes[h];
    return (BoundPlate){plate, pool, holes, roots, targets, depends_new(arena, pool, sources, count)};
}

BoundPlate plate_template(Arena *arena, const Plate *plate, uint32_t width)
{
    ExprPool *pool = arena_adopt(arena, expr_pool_new(instr_evaluate), (GDestroyNotify)expr_pool_free);
    uint32_t hole_count = plate->shape->hole_count;
    Expr *holes = ARENA_NEW(arena, Expr, hole_count), *targets = ARENA_NEW(arena, Expr, width);
    for (uint32_t k = 0; k < width; k++)
        targets[k] = expr_leaf(pool, OP_COLUMN, k);
    for (uint32_t h = 0; h < hole_count; h++) {
        holes[h] = expr_leaf(pool, OP_VAR, h);
        if (plate->roles[h] >= ROLE_FIRST)
            targets[plate->roles[h] - ROLE_FIRST] = holes[h];
    }
    return plate_instantiate(arena, pool, plate, holes, targets);
}

bool plate_gradient(const BoundPlate *bound, uint32_t width, Expr *sums)
{
    sums[0] = density_expression(bound->pool, bound->plate->shape, bound->roots, bound->moving);
    algebra_derivatives(bound->pool, sums, 1, bound->targets, width, sums + 1);
    bool smooth = true;
    for (uint32_t k = 1; k <= width; k++) {
        smooth &= sums[k] != EXPR_NONE;
        sums[k] = sums[k] != EXPR_NONE ? sums[k] : expr_const(bound->pool, 0);
    }
    return smooth;
}
