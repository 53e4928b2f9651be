#include "integrate/piece_density.h"

#include "algebra/affine.h"
#include "graph/derive.h"
#include "integrate/eliminate.h"

#include <math.h>

enum { MOST_UNKNOWNS = 1000 };

typedef struct {
    Arena *arena;
    const Graph *graph;
    Piece piece;
    ExprPool *pool;
    GArray *leaves, *plain;
    Expr *meanings; /* by leaf: itself, or the formula of a stored node that an unknown enters */
    bool *opaque;   /* by leaf: an unknown enters it through something that has no expression */
    GArray *residuals;
    GArray *others; /* of Expr: terms of the log density that are not normal rows */
    GArray *barred; /* of Expr: what no linear unknown may enter */
} Writer;

static uint32_t leaf_of(const Writer *w, Slot slot)
{
    return list_find(w->leaves, slot);
}

/* NULL if the node reads a table or an opaque slot; what it reads is then barred. */
static Expr *write_roots(Writer *w, uint32_t node, bool expressible)
{
    const Shape *shape = node_shape(&w->graph->table, node);
    const Slot *row = node_row(&w->graph->table, node);
    Expr *holes = ARENA_NEW(w->arena, Expr, shape->hole_count);
    for (const Instr *instr = shape->code; instr < shape->code + shape->length; instr++) {
        if (instr->op == OP_DATA) {
            holes[instr->index] = expr_const(w->pool, w->graph->values[row[instr->index]]);
        } else if (instr->op == OP_VAR) {
            uint32_t leaf = leaf_of(w, row[instr->index]);
            holes[instr->index] = w->meanings[leaf];
            expressible &= !w->opaque[leaf];
        }
        expressible &= instr->op != OP_LOOKUP;
    }
    if (!expressible) {
        g_array_append_vals(w->barred, holes, shape->hole_count);
        return NULL;
    }
    g_autofree Expr *results = g_new(Expr, shape->length);
    expr_instantiate(w->pool, shape->code, shape->length, holes, results);
    Expr *roots = ARENA_NEW(w->arena, Expr, shape->root_count);
    for (uint32_t r = 0; r < shape->root_count; r++)
        roots[r] = results[shape->roots[r]];
    return roots;
}

static void write_stored(Writer *w, uint32_t node)
{
    const Shape *shape = node_shape(&w->graph->table, node);
    const Expr *roots = write_roots(w, node, shape->kind == SHAPE_FORMULA);
    g_array_append_val(w->plain, node);
    for (uint32_t k = 0; k < shape->value_count; k++) {
        uint32_t leaf = leaf_of(w, node_element(&w->graph->table, node, k));
        if (leaf != NODE_NONE && roots)
            w->meanings[leaf] = *roots;
        else if (leaf != NODE_NONE)
            w->opaque[leaf] = true;
    }
}

static void add_other(Writer *w, Expr term)
{
    g_array_append_val(w->others, term);
    g_array_append_val(w->barred, term);
}

static void write_normal(Writer *w, uint32_t node, const Expr *roots)
{
    ExprPool *pool = w->pool;
    const Shape *shape = node_shape(&w->graph->table, node);
    GaussianRow *rows = ARENA_NEW(w->arena, GaussianRow, shape->size);
    density_gaussian_rows(pool, shape, roots, rows);
    for (uint32_t k = 0; k < shape->size; k++) {
        g_array_append_vals(w->residuals, &(Residual){rows[k], derive_is_outcome(w->graph, node)}, 1);
        g_array_append_val(w->barred, rows[k].weight);
    }
    if (shape->dist->gaussian == GAUSSIAN_LOG)
        add_other(w, NEG(LOG(*roots)));
    const Expr *bounds = roots + shape_bounds_root(shape);
    if (shape->bounds == BOUNDS_CENSORED)
        add_other(w, SELECT(expr_binary(pool, OP_AND, LE(bounds[0], *roots), LE(*roots, bounds[1])), NUM(0),
                            NUM(-INFINITY)));
}

/* Returns whether the node is left to the plain path. An outcome that no unknown enters goes there if it is
 * censored or partly missing, to be scored by its probability or its marginal. */
static bool write_random(Writer *w, uint32_t node)
{
    const Shape *shape = node_shape(&w->graph->table, node);
    bool incomplete = false;
    for (uint32_t k = 0; w->piece.unknowns->len == 0 && k < shape->value_count; k++)
        incomplete |= shape->code[shape->roots[k]].op == OP_VAR && derive_is_outcome(w->graph, node);
    const Expr *roots = write_roots(w, node, !incomplete && density_has_expression(shape));
    if (!roots)
        g_array_append_val(w->plain, node);
    else if (density_is_gaussian(shape) && shape->bounds != BOUNDS_TRUNCATED)
        write_normal(w, node, roots);
    else
        add_other(w, density_expression(w->pool, shape, roots, NULL));
    return !roots;
}

static bool is_linear(const Writer *w, const GArray *unknowns, Expr residuals, Expr barred)
{
    Arena *arena = arena_new();
    Depends *depends = depends_new(arena, w->pool, (const Expr *)(const void *)unknowns->data, unknowns->len);
    bool linear = !depends_on(depends, barred) && affine_in(w->pool, residuals, depends);
    arena_free(arena);
    return linear;
}

/* Not simplified, so that it is made of all its terms. */
static Expr join(ExprPool *pool, Expr a, Expr b)
{
    return expr_intern(pool, (Instr){.op = OP_ADD, .arg = {a, b}});
}

/* Takes each normal unknown that keeps the set linear, children first: that is also the order of
 * elimination in which a hierarchy stays sparse. */
static void choose_linear(const Writer *w, GArray *linear, GArray *numeric)
{
    Expr residuals = expr_const(w->pool, 0), barred = residuals;
    for (guint k = 0; k < w->residuals->len; k++)
        residuals = join(w->pool, residuals, g_array_index(w->residuals, Residual, k).row.residual);
    for (guint k = 0; k < w->barred->len; k++)
        barred = join(w->pool, barred, list_at(w->barred, k));
    for (guint n = w->piece.nodes->len; n-- > 0;) {
        uint32_t node = list_at(w->piece.nodes, n);
        const Shape *shape = node_shape(&w->graph->table, node);
        for (uint32_t k = 0; k < shape->value_count; k++) {
            Slot slot = node_element(&w->graph->table, node, k);
            if (!list_has(w->piece.unknowns, slot))
                continue;
            g_array_append_val(linear, w->meanings[leaf_of(w, slot)]);
            if (density_is_gaussian(shape) && is_linear(w, linear, residuals, barred))
                continue;
            g_array_set_size(linear, linear->len - 1);
            g_array_append_val(numeric, slot);
        }
    }
    list_sort(numeric);
}

static Expr write_integral(const Writer *w, const GArray *linear, const double *anchors)
{
    ExprPool *pool = w->pool;
    Expr *at = ARENA_NEW(w->arena, Expr, linear->len);
    for (guint k = 0; k < linear->len; k++)
        at[k] = NUM(anchors[list_at(w->leaves, pool->code[list_at(linear, k)].index)]);
    Expr sum = formula_sum(pool, (const Expr *)(const void *)w->others->data, w->others->len);
    if (w->residuals->len == 0)
        return sum;
    Expr normal =
        eliminate_linear(pool, (const Residual *)(const void *)w->residuals->data, w->residuals->len,
                         (const Expr *)(const void *)linear->data, at, linear->len);
    return normal == EXPR_NONE ? EXPR_NONE : ADD(sum, normal);
}

PieceDensity piece_density(Arena *arena, const Graph *graph, Piece piece, const double *anchors)
{
    if (piece.unknowns->len > MOST_UNKNOWNS)
        return (PieceDensity){.log_density = EXPR_NONE};
    Writer w = {.arena = arena,
                .graph = graph,
                .piece = piece,
                .pool = arena_adopt(arena, expr_pool_new(instr_evaluate), (GDestroyNotify)expr_pool_free),
                .leaves = list_new(arena),
                .plain = list_new(arena),
                .residuals = arena_list(arena, sizeof(Residual)),
                .others = arena_list(arena, sizeof(Expr)),
                .barred = arena_list(arena, sizeof(Expr))};
    for (guint n = 0; n < piece.nodes->len; n++)
        walk_add_reads(graph, list_at(piece.nodes, n), w.leaves);
    list_sort(w.leaves);
    w.meanings = ARENA_NEW(arena, Expr, w.leaves->len);
    w.opaque = ARENA_NEW(arena, bool, w.leaves->len);
    for (guint k = 0; k < w.leaves->len; k++)
        w.meanings[k] = expr_leaf(w.pool, OP_VAR, k);
    bool needs_plain = false;
    for (guint n = 0; n < piece.nodes->len; n++) {
        if (node_shape(&graph->table, list_at(piece.nodes, n))->kind == SHAPE_RANDOM)
            needs_plain |= write_random(&w, list_at(piece.nodes, n));
        else
            write_stored(&w, list_at(piece.nodes, n));
    }
    g_array_set_size(w.plain, needs_plain ? w.plain->len : 0);
    GArray *linear = arena_list(arena, sizeof(Expr)), *numeric = list_new(arena);
    choose_linear(&w, linear, numeric);
    return (PieceDensity){w.pool, write_integral(&w, linear, anchors), w.leaves, numeric, w.plain};
}
