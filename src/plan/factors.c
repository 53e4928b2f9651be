#include "plan/factors.h"

#include "runtime/base/compare.h"

#include <string.h>

typedef struct {
    Planner *planner;
    GArray *factors, *stored;
} Search;

static void visit_readers(Search *search, Slot slot)
{
    const Graph *graph = search->planner->graph;
    for (uint32_t k = graph->reader_start[slot]; k < graph->reader_start[slot + 1]; k++) {
        uint32_t node = graph->readers[k];
        if (search->planner->node_mark[node])
            continue;
        search->planner->node_mark[node] = 1;
        g_array_append_val(
            node_shape(&graph->table, node)->kind == SHAPE_RANDOM ? search->factors : search->stored, node);
    }
}

static void unmark(Planner *planner, const GArray *nodes, guint first)
{
    for (guint k = first; k < nodes->len; k++)
        planner->node_mark[g_array_index(nodes, uint32_t, k)] = 0;
}

static void search_owner(Search *search, const Slot *slots, uint32_t width)
{
    const NodeTable *table = search->planner->table;
    guint first_factor = search->factors->len, first_stored = search->stored->len;
    for (uint32_t k = 0; k < width; k++)
        if (slots[k] != SLOT_NONE)
            visit_readers(search, slots[k]);
    for (guint next = first_stored; next < search->stored->len; next++) {
        uint32_t node = g_array_index(search->stored, uint32_t, next);
        for (uint32_t k = 0; k < node_shape(table, node)->value_count; k++)
            visit_readers(search, node_element(table, node, k));
    }
    unmark(search->planner, search->factors, first_factor);
    unmark(search->planner, search->stored, first_stored);
}

static NodeList keep_in_order(Planner *planner, GArray *nodes)
{
    g_array_sort(nodes, compare_uint32);
    uint32_t *list = (uint32_t *)nodes->data, count = 0;
    for (guint k = 0; k < nodes->len; k++)
        if (count == 0 || list[k] != list[count - 1])
            list[count++] = list[k];
    return (NodeList){count ? kernel_set_table(planner->kernels, list, count * sizeof *list) : NULL, count};
}

Factors factors_of(Planner *planner, Arena *arena, Owners owners)
{
    Search search = {planner, arena_list(arena, sizeof(uint32_t)), arena_list(arena, sizeof(uint32_t))};
    uint32_t *start = ARENA_NEW(arena, uint32_t, owners.count + 1);
    for (size_t i = 0; i < owners.count; i++) {
        search_owner(&search, owners.slots + i * owners.width, owners.width);
        start[i + 1] = search.factors->len;
    }
    return (Factors){owners.count, start, (uint32_t *)search.factors->data,
                     keep_in_order(planner, search.stored)};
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

static gint by_factor_count(gconstpointer a, gconstpointer b, gpointer starts)
{
    const uint32_t *left = (uint32_t *)starts + *(const uint32_t *)a,
                   *right = (uint32_t *)starts + *(const uint32_t *)b;
    uint32_t counts[] = {left[1] - left[0], right[1] - right[0]};
    return compare_uint32(&counts[1], &counts[0]);
}

void factors_sort_owners(Planner *planner, Owners owners)
{
    Arena *arena = arena_new();
    Factors factors = factors_of(planner, arena, owners);
    GArray *order = arena_list(arena, sizeof(uint32_t));
    for (uint32_t i = 0; i < owners.count; i++)
        g_array_append_val(order, i);
    g_array_sort_with_data(order, by_factor_count, factors.start);
    const Slot *old = arena_copy(arena, owners.slots, owners_slots(owners).count, sizeof(Slot));
    for (size_t i = 0; i < owners.count; i++)
        memcpy(owners.slots + i * owners.width,
               old + (size_t)g_array_index(order, uint32_t, i) * owners.width, owners.width * sizeof(Slot));
    arena_free(arena);
}

void roles_assign(Planner *planner, Owners owners, uint32_t first)
{
    for (uint32_t k = 0; k < owners.count * owners.width; k++)
        if (owners.slots[k] != SLOT_NONE)
            planner->role[owners.slots[k]] = first < ROLE_FIRST ? first : first + k % owners.width;
}

void roles_assign_stored(Planner *planner, NodeList stored, uint32_t role)
{
    for (uint32_t k = 0; k < stored.count; k++)
        for (uint32_t j = 0; j < node_shape(planner->table, stored.nodes[k])->value_count; j++)
            planner->role[node_element(planner->table, stored.nodes[k], j)] = role;
}

void roles_begin(Planner *planner, Owners owners, Factors factors)
{
    roles_assign(planner, owners, ROLE_FIRST);
    roles_assign_stored(planner, factors.stored, ROLE_MOVING);
}

void roles_end(Planner *planner, Owners owners, Factors factors)
{
    roles_assign(planner, owners, ROLE_NONE);
    roles_assign_stored(planner, factors.stored, ROLE_NONE);
}

static guint term_hash(gconstpointer key)
{
    const Term *term = key;
    guint hash = term->statement * 31 + term->shape->length;
    for (uint32_t h = 0; h < term->shape->hole_count; h++)
        hash = hash * 33 + term->roles[h];
    return hash;
}

static gboolean term_equal(gconstpointer a, gconstpointer b)
{
    const Term *left = a, *right = b;
    return left->shape == right->shape && left->statement == right->statement &&
           memcmp(left->roles, right->roles, left->shape->hole_count * sizeof(uint32_t)) == 0;
}

GPtrArray *terms_of(const Planner *planner, Arena *arena, Factors factors)
{
    GPtrArray *terms = arena_adopt(arena, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) known = g_hash_table_new(term_hash, term_equal);
    g_autofree uint32_t *roles = g_new(uint32_t, planner->table->scratch_length + 1);
    Term *term = NULL;
    for (uint32_t i = 0; i < factors.owners; i++) {
        for (uint32_t k = factors.start[i]; k < factors.start[i + 1]; k++) {
            uint32_t node = factors.nodes[k];
            Term key = {.shape = node_shape(planner->table, node),
                        .statement = planner->table->nodes[node].statement,
                        .roles = roles};
            const Slot *row = node_row(planner->table, node);
            for (uint32_t h = 0; h < key.shape->hole_count; h++)
                roles[h] = planner->role[row[h]];
            if (!term || !term_equal(term, &key))
                term = g_hash_table_lookup(known, &key);
            if (!term) {
                key.roles = arena_copy(arena, roles, key.shape->hole_count, sizeof *roles);
                key.counts = ARENA_NEW(arena, uint32_t, factors.owners);
                key.nodes = arena_list(arena, sizeof(uint32_t));
                term = arena_copy(arena, &key, 1, sizeof key);
                g_hash_table_add(known, term);
                g_ptr_array_add(terms, term);
            }
            term->counts[i]++;
            g_array_append_val(term->nodes, node);
        }
    }
    return terms;
}

bool term_is_own(const Term *term)
{
    const Shape *shape = term->shape;
    for (uint32_t k = 0; k < shape->value_count; k++)
        if (term->roles[shape->code[shape->roots[k]].index] >= ROLE_FIRST)
            return true;
    return false;
}

static BoundTerm instantiate(Arena *arena, ExprPool *pool, const Term *term, const Expr *holes,
                             const Expr *targets)
{
    const Shape *shape = term->shape;
    g_autofree Expr *results = g_new(Expr, shape->length), *sources = g_new(Expr, shape->hole_count + 1);
    Expr *roots = ARENA_NEW(arena, Expr, shape->root_count);
    expr_instantiate(pool, shape->code, shape->length, holes, results);
    for (uint32_t r = 0; r < shape->root_count; r++)
        roots[r] = results[shape->roots[r]];
    size_t count = 0;
    for (uint32_t h = 0; h < shape->hole_count; h++)
        if (term->roles[h] != ROLE_NONE)
            sources[count++] = holes[h];
    return (BoundTerm){term, pool, holes, roots, targets, depends_new(arena, pool, sources, count)};
}

static Expr hole_column(const Planner *planner, Frame *frame, uint32_t loop, const uint32_t *nodes,
                        size_t count, const Instr *hole)
{
    const double *values = planner->graph->values;
    Slot first = node_row(planner->table, *nodes)[hole->index];
    size_t same = 1;
    while (same < count && node_row(planner->table, nodes[same])[hole->index] == first)
        same++;
    if (same == count)
        return hole->op == OP_VAR ? frame_slot(frame, first) : expr_const(frame->pool, values[first]);
    g_autofree Slot *slots = g_new(Slot, count);
    for (size_t k = 0; k < count; k++)
        slots[k] = node_row(planner->table, nodes[k])[hole->index];
    if (hole->op == OP_VAR)
        return frame_slots(frame, loop, slots);
    g_autofree double *numbers = g_new(double, count);
    for (size_t k = 0; k < count; k++)
        numbers[k] = values[slots[k]];
    return frame_numbers(frame, loop, numbers);
}

BoundTerm term_bind(const Planner *planner, Frame *frame, const Term *term, uint32_t loop,
                    const uint32_t *nodes, size_t count, const Expr *targets)
{
    const Shape *shape = term->shape;
    Expr *holes = ARENA_NEW(frame->arena, Expr, shape->hole_count);
    for (const Instr *instr = shape->code; instr < shape->code + shape->length; instr++) {
        if (instr->op != OP_VAR && instr->op != OP_DATA)
            continue;
        uint32_t role = term->roles[instr->index];
        holes[instr->index] = role >= ROLE_FIRST ? targets[role - ROLE_FIRST]
                                                 : hole_column(planner, frame, loop, nodes, count, instr);
    }
    return instantiate(frame->arena, frame->pool, term, holes, targets);
}

BoundTerm term_template(Arena *arena, const Term *term, uint32_t width)
{
    ExprPool *pool = arena_adopt(arena, expr_pool_new(instr_evaluate), (GDestroyNotify)expr_pool_free);
    uint32_t hole_count = term->shape->hole_count;
    Expr *holes = ARENA_NEW(arena, Expr, hole_count), *targets = ARENA_NEW(arena, Expr, width);
    for (uint32_t k = 0; k < width; k++)
        targets[k] = expr_leaf(pool, OP_COLUMN, k);
    for (uint32_t h = 0; h < hole_count; h++) {
        holes[h] = expr_leaf(pool, OP_VAR, h);
        if (term->roles[h] >= ROLE_FIRST)
            targets[term->roles[h] - ROLE_FIRST] = holes[h];
    }
    return instantiate(arena, pool, term, holes, targets);
}
