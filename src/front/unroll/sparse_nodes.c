#include "front/unroll/sparse_nodes.h"

#include "front/bind/spatial.h"
#include "front/build/emit.h"
#include "front/eval/fault.h"
#include "front/eval/neighbours.h"
#include "runtime/base/list.h"
#include "runtime/math/sparse_normal.h"

enum { LEAST_SPARSE = 17 };

typedef struct {
    Evaluator *ev;
    Arena *arena;
    const Random *whole;
    const SparsePattern *pattern;
    const Scalar *means;  /* by element; NULL for 0 */
    Scalar scale;         /* of the precision */
    const Scalar *factor; /* D, and then L */
    const bool *is_flat;  /* by row of the pattern, or NULL */
} Conditionals;

static size_t factor_length(const SparsePattern *pattern)
{
    return (size_t)pattern->size + (size_t)pattern->factor_starts[pattern->size];
}

static size_t diagonal_at(const SparsePattern *pattern, size_t row)
{
    return (size_t)pattern->starts[row + 1] - 1;
}

/* Those of L's entries. */
static const int *factor_rows(const Conditionals *c)
{
    size_t n = (size_t)c->pattern->size;
    double *entries = ARENA_NEW(c->arena, double, sparse_entry_count(c->pattern)),
           *factor = ARENA_NEW(c->arena, double, factor_length(c->pattern));
    int *rows = ARENA_NEW(c->arena, int, factor_length(c->pattern));
    for (size_t j = 0; j < n; j++)
        entries[diagonal_at(c->pattern, j)] = 1;
    sparse_normal_factorise(c->pattern, entries, NULL, factor, factor + n, rows);
    return rows;
}

static Random *make_nodes(const Conditionals *c)
{
    Builder *build = c->ev->build;
    const SparsePattern *pattern = c->pattern;
    uint32_t n = c->whole->count, *elements = ARENA_NEW(c->arena, uint32_t, n);
    for (uint32_t k = 0; k < n; k++)
        elements[pattern->places[k]] = k;
    const int *rows = factor_rows(c);
    Random *nodes = builder_alloc(build, n, sizeof *nodes);
    for (uint32_t j = 0; j < n; j++) {
        Scalar *p = scalars_new(build, 2);
        p[0] = c->means ? c->means[elements[j]] : scalar_literal(0);
        for (int at = pattern->factor_starts[j]; at < pattern->factor_starts[j + 1]; at++) {
            uint32_t parent = elements[rows[at]];
            Scalar gap = c->means ? scalar_binary(build, OP_SUB, c->whole->x[parent], c->means[parent])
                                  : c->whole->x[parent];
            p[0] = scalar_binary(build, OP_SUB, p[0],
                                 scalar_binary(build, OP_MUL, c->factor[n + (uint32_t)at], gap));
        }
        p[1] = scalar_binary(build, OP_MUL, c->scale, c->factor[j]);
        bool is_flat = c->is_flat && c->is_flat[j];
        nodes[n - 1 - j] = (Random){.p = {dist_get(is_flat ? DIST_FLAT : DIST_NORM), p, is_flat ? 0 : 2, 1},
                                    .x = c->whole->x + elements[j],
                                    .slots = c->whole->slots + elements[j],
                                    .count = 1};
    }
    return nodes;
}

/* The entries, and then their mirror images, are for the caller to fill in. */
static Scalar *whitening_inputs(const Conditionals *c, Scalar **entries)
{
    size_t n = (size_t)c->pattern->size, count = sparse_entry_count(c->pattern);
    Scalar *in = scalars_new(c->ev->build, n + 1 + 3 * count);
    for (size_t k = 0; k < n + 1 + count; k++)
        in[k] = scalar_literal(k <= n ? c->pattern->starts[k] : c->pattern->rows[k - n - 1]);
    *entries = in + n + 1 + count;
    return in;
}

static const Scalar *whiten(const Conditionals *c, const Scalar *in)
{
    ArrayCall call = {sparse_normal_whiten, "whiten", c->whole->count, (uint32_t)factor_length(c->pattern)};
    return emit_array_items(c->ev->build, call, in,
                            call.size + 1 + 3 * (uint32_t)sparse_entry_count(c->pattern));
}

static const Scalar *whiten_proper(const Conditionals *c, const Term *gamma_term, Scalar gamma,
                                   const double *numbers)
{
    Builder *build = c->ev->build;
    size_t count = sparse_entry_count(c->pattern);
    Scalar *entries = NULL, *in = whitening_inputs(c, &entries);
    for (size_t at = 0, column = 0; at < count; at++) {
        bool is_diagonal = at == diagonal_at(c->pattern, column);
        Scalar number = scalar_folded(build, numbers[at]);
        entries[at] = entries[count + at] =
            is_diagonal ? number : scalar_binary(build, OP_MUL, gamma, number);
        column += is_diagonal;
    }
    const Scalar *factor = whiten(c, in);
    if (scalar_is_constant(*factor) && isnan(factor->value))
        fault(c->ev, gamma_term->ast->span,
              "the gamma of car.proper must lie between min.bound and max.bound, but is %s",
              text_of_number(c->ev, gamma.value));
    return factor;
}

/* The level of each connected set of areas is free, so its last pivot is 0. That of the largest set, and of
 * each area with no neighbour, is lost in the centring, and gets a normal. Negative weights can free a slope
 * too. */
static void whiten_intrinsic(Conditionals *c, const Term *weights, Neighbours neighbours)
{
    const SparsePattern *pattern = c->pattern;
    size_t n = (size_t)pattern->size, largest = 0, length = factor_length(pattern);
    uint32_t *sizes = ARENA_NEW(c->arena, uint32_t, n);
    bool *is_flat = ARENA_NEW(c->arena, bool, n);
    double *least = ARENA_NEW(c->arena, double, n + length), *factor = least + n;
    for (size_t j = 0; j < n; j++) {
        double *diagonal = &neighbours.entries[diagonal_at(pattern, j)];
        least[j] = (neighbours.has_negative ? 1e-4 : 1e-12) * fabs(*diagonal);
        largest = ++sizes[j] > sizes[largest] ? j : largest;
        if (pattern->parents[j] >= 0)
            sizes[pattern->parents[j]] += sizes[j];
        else
            *diagonal += *diagonal > 0 ? *diagonal : 1;
        is_flat[j] = pattern->parents[j] < 0 && sizes[j] > 1;
    }
    is_flat[largest] = false;
    int *rows = ARENA_NEW(c->arena, int, length);
    for (size_t j = 0; (j = (size_t)sparse_normal_factorise(pattern, neighbours.entries, least, factor,
                                                            factor + n, rows)) < n;) {
        if (!neighbours.has_negative || !(factor[j] > -least[j])) {
            fault(c->ev, weights->ast->span,
                  neighbours.has_negative
                      ? "with the negative weights of %s, car.normal is no distribution"
                      : "the weights of 0 in %s cut some areas off; leave those pairs out of the lists",
                  text_of_term(c->ev, weights));
            return;
        }
        neighbours.entries[diagonal_at(pattern, j)] *= 2;
        is_flat[j] = true;
    }
    Scalar *items = scalars_new(c->ev->build, length);
    for (size_t k = 0; k < length; k++)
        items[k] = scalar_folded(c->ev->build, factor[k]);
    c->factor = items;
    c->is_flat = is_flat;
}

static bool check_sizes(Evaluator *ev, const Term *call, const Value *values, uint32_t count)
{
    for (uint32_t k = 0; k < call->arg_count && !ev->faulted; k++) {
        bool is_one = k == CAR_TAU || k == CAR_GAMMA;
        if ((is_one || k == CAR_NUM || k == CAR_MU) && values[k].length != (is_one ? 1 : count))
            fault(ev, call->args[k]->ast->span, "%s needs %s here, but %s is %s", call->ast->name,
                  is_one ? "one number" : text_of(ev, "one value for each of the %u on the left", count),
                  text_of_term(ev, call->args[k]), text_of_value(ev, values[k]));
    }
    Scalar tau = ev->faulted ? NO_SCALAR : *values[CAR_TAU].items;
    if (scalar_is_constant(tau) && !(tau.value > 0 && isfinite(tau.value)))
        fault(ev, call->args[CAR_TAU]->ast->span, "the tau of %s must be positive and finite",
              call->ast->name);
    return !ev->faulted;
}

Random *sparse_nodes_of_areas(Evaluator *ev, const Term *call, const Value *values, const Random *whole)
{
    if (!check_sizes(ev, call, values, whole->count))
        return NULL;
    bool is_proper = call->arg_count > CAR_GAMMA;
    Term *const *args = call->args;
    Arena *arena = arena_new();
    Neighbours neighbours =
        neighbours_read(ev, arena,
                        (NeighbourLists){call,
                                         {args[CAR_NUM], values[CAR_NUM]},
                                         {args[CAR_ADJ], values[CAR_ADJ]},
                                         {args[CAR_WEIGHTS], values[CAR_WEIGHTS]},
                                         is_proper ? (Argument){args[CAR_M], values[CAR_M]} : (Argument){0}});
    Conditionals c = {ev,
                      arena,
                      whole,
                      neighbours.pattern,
                      is_proper ? values[CAR_MU].items : NULL,
                      .scale = *values[CAR_TAU].items};
    if (c.pattern && is_proper)
        c.factor = whiten_proper(&c, args[CAR_GAMMA], *values[CAR_GAMMA].items, neighbours.entries);
    else if (c.pattern)
        whiten_intrinsic(&c, args[CAR_WEIGHTS], neighbours);
    Random *nodes = ev->faulted ? NULL : make_nodes(&c);
    arena_free(arena);
    return nodes;
}

static bool is_zero(Builder *build, Scalar x)
{
    return scalar_is_constant(x) ? x.value == 0 : scalar_is_always_zero(build, x);
}

/* The diagonal is in it too. NULL if its factor would be over a third full. */
static const SparsePattern *find_pattern(const Conditionals *c, const Scalar *matrix, GArray *pairs)
{
    size_t n = c->whole->count, most = n * n / 6;
    for (uint32_t j = 0; j < n && pairs->len <= 2 * most; j++)
        for (uint32_t i = 0; i <= j; i++)
            if (i == j || !is_zero(c->ev->build, matrix[i + j * n]) ||
                !is_zero(c->ev->build, matrix[j + i * n]))
                list_add(list_add(pairs, i), j);
    const SparsePattern *pattern =
        pairs->len > 2 * most
            ? NULL
            : sparse_analyse_pairs(c->arena, (uint32_t)n, list_items(pairs), pairs->len / 2);
    return pattern && factor_length(pattern) <= most + n ? pattern : NULL;
}

Random *sparse_nodes_of_vector(Evaluator *ev, const Random *whole)
{
    size_t n = whole->count;
    if (n < LEAST_SPARSE || whole->observed > 0 || whole->p.dist->params[1].role != PARAM_PRECISION)
        return NULL;
    Conditionals c = {ev, arena_new(), whole, .means = whole->p.items, .scale = scalar_literal(1)};
    const Scalar *matrix = whole->p.items + n;
    GArray *pairs = list_new(c.arena);
    Random *nodes = NULL;
    c.pattern = find_pattern(&c, matrix, pairs);
    if (c.pattern) {
        Scalar *entries = NULL, *in = whitening_inputs(&c, &entries);
        for (const uint32_t *pair = list_items(pairs); pair < list_items(pairs) + pairs->len; pair += 2) {
            Scalar *entry =
                entries + sparse_entry(c.pattern, c.pattern->places[pair[0]], c.pattern->places[pair[1]]);
            entry[0] = matrix[pair[0] + pair[1] * n];
            entry[sparse_entry_count(c.pattern)] = matrix[pair[1] + pair[0] * n];
        }
        c.factor = whiten(&c, in);
        nodes = make_nodes(&c);
    }
    arena_free(c.arena);
    return nodes;
}
