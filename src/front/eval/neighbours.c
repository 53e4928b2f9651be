#include "front/eval/neighbours.h"

#include "front/eval/fault.h"

/* How far two weights that were rounded in writing may differ. */
static const double ROUNDING = 0.01;

static bool is_fixed(Evaluator *ev, const Term *call, Argument argument, uint32_t length, const char *each)
{
    if (!argument.term)
        return true;
    const char *name = text_of_term(ev, argument.term);
    Span span = argument.term->ast->span;
    if (argument.value.length != length)
        fault(ev, span, "%s needs one value for each %s, which makes %u, but %s is %s", call->ast->name, each,
              length, name, text_of_value(ev, argument.value));
    for (uint32_t k = 0; k < length && !ev->faulted; k++)
        if (!scalar_is_constant(argument.value.items[k]) || !isfinite(argument.value.items[k].value))
            fault(ev, span, "%s needs %s to be data, and value %u of it is %s", call->ast->name, name, k + 1,
                  scalar_is_constant(argument.value.items[k]) ? "not a finite number" : "unknown");
    return !ev->faulted;
}

static bool are_whole(Evaluator *ev, Argument argument, double least, double most)
{
    for (uint32_t k = 0; k < argument.value.length && !ev->faulted; k++) {
        double x = argument.value.items[k].value;
        if (!number_is_whole(x) || x < least || x > most)
            fault(ev, argument.term->ast->span,
                  "value %u of %s is %s, but must be a whole number from %.0f to %.0f", k + 1,
                  text_of_term(ev, argument.term), text_of_number(ev, x), least, most);
    }
    return !ev->faulted;
}

/* Each area with each of its neighbours, one pair after another; NULL after a fault. */
static const uint32_t *list_pairs(Evaluator *ev, NeighbourLists lists)
{
    uint32_t n = lists.num.value.length;
    if (!is_fixed(ev, lists.call, lists.num, n, "area") || !are_whole(ev, lists.num, 0, n - 1.0))
        return NULL;
    double total = 0;
    for (uint32_t i = 0; i < n; i++)
        total += lists.num.value.items[i].value;
    uint32_t count = (uint32_t)fmin(total, UINT32_MAX);
    const char *each = text_of(ev, "neighbour that %s counts", text_of_term(ev, lists.num.term));
    if (!is_fixed(ev, lists.call, lists.adj, count, each) ||
        !is_fixed(ev, lists.call, lists.weights, count, each) ||
        !is_fixed(ev, lists.call, lists.variances, n, "area") || !are_whole(ev, lists.adj, 1, n))
        return NULL;
    uint32_t *pairs = builder_alloc(ev->build, 2 * (size_t)count + 1, sizeof *pairs);
    for (size_t i = 0, at = 0; i < n; i++) {
        for (int k = 0; k < (int)lists.num.value.items[i].value; k++, at++) {
            pairs[2 * at] = (uint32_t)i;
            pairs[2 * at + 1] = (uint32_t)lists.adj.value.items[at].value - 1;
        }
        if (lists.variances.term && !(lists.variances.value.items[i].value > 0))
            fault(ev, lists.variances.term->ast->span, "value %zu of %s is a variance, and must be positive",
                  i + 1, text_of_term(ev, lists.variances.term));
    }
    return ev->faulted ? NULL : pairs;
}

static void check_pair(Evaluator *ev, NeighbourLists lists, const uint32_t *pair, double own, double mirrored)
{
    const char *adj = text_of_term(ev, lists.adj.term);
    if (isnan(mirrored))
        fault(ev, lists.adj.term->ast->span, "in %s, area %u has the neighbour %u, but area %u lacks %u", adj,
              pair[0] + 1, pair[1] + 1, pair[1] + 1, pair[0] + 1);
    else if (fabs(own - mirrored) > ROUNDING * fabs(own + mirrored))
        fault(ev, lists.weights.term->ast->span,
              "%s%s must be the same both ways, but from area %u to %u it is %g, and back %g",
              text_of_term(ev, lists.weights.term),
              lists.variances.term ? text_of(ev, " over %s", text_of_term(ev, lists.variances.term)) : "",
              pair[0] + 1, pair[1] + 1, own, mirrored);
}

static uint32_t entry_of(const SparsePattern *pattern, uint32_t i, uint32_t j)
{
    return sparse_entry(pattern, pattern->places[i], pattern->places[j]);
}

static double *weight_of(const SparsePattern *pattern, double *weights, uint32_t from, uint32_t to)
{
    return weights + 2 * (size_t)entry_of(pattern, from, to) + (from > to);
}

/* By entry, one way and then the other; NaN where it is not listed. */
static double *list_weights(Evaluator *ev, NeighbourLists lists, const SparsePattern *pattern,
                            const uint32_t *pair)
{
    double *weights = builder_alloc(ev->build, 2 * sparse_entry_count(pattern), sizeof *weights);
    for (size_t k = 0; k < 2 * sparse_entry_count(pattern); k++)
        weights[k] = NAN;
    for (uint32_t k = 0; k < lists.adj.value.length && !ev->faulted; k++, pair += 2) {
        double *weight = weight_of(pattern, weights, pair[0], pair[1]);
        if (pair[0] == pair[1] || !isnan(*weight))
            fault(ev, lists.adj.term->ast->span, "in %s, area %u has %s as a neighbour",
                  text_of_term(ev, lists.adj.term), pair[0] + 1,
                  pair[0] == pair[1] ? "itself" : text_of(ev, "area %u twice", pair[1] + 1));
        *weight = lists.weights.value.items[k].value /
                  (lists.variances.term ? lists.variances.value.items[pair[0]].value : 1);
    }
    return weights;
}

Neighbours neighbours_read(Evaluator *ev, Arena *arena, NeighbourLists lists)
{
    const uint32_t *pair = list_pairs(ev, lists);
    if (!pair)
        return (Neighbours){0};
    uint32_t n = lists.num.value.length, count = lists.adj.value.length;
    const SparsePattern *pattern = sparse_analyse_pairs(arena, n, pair, count);
    double *weights = list_weights(ev, lists, pattern, pair);
    Neighbours found = {pattern, ARENA_NEW(arena, double, sparse_entry_count(pattern)), false};
    for (uint32_t k = 0; k < count && !ev->faulted; k++, pair += 2) {
        double own = *weight_of(pattern, weights, pair[0], pair[1]),
               mirrored = *weight_of(pattern, weights, pair[1], pair[0]);
        check_pair(ev, lists, pair, own, mirrored);
        found.entries[entry_of(pattern, pair[0], pair[1])] = -(own + mirrored) / 2;
        found.entries[entry_of(pattern, pair[0], pair[0])] += (own + mirrored) / 2;
        found.has_negative |= own < 0;
    }
    for (uint32_t i = 0; lists.variances.term && i < n; i++)
        found.entries[entry_of(pattern, i, i)] = 1 / lists.variances.value.items[i].value;
    return ev->faulted ? (Neighbours){0} : found;
}

static bool is_proper(Neighbours neighbours, double gamma, double *entries, double *factor)
{
    const SparsePattern *pattern = neighbours.pattern;
    for (int column = 0, at = 0; column < pattern->size; column++)
        for (; at < pattern->starts[column + 1]; at++)
            entries[at] = neighbours.entries[at] * (pattern->rows[at] == column ? 1 : gamma);
    return !isnan(sparse_factorise(pattern, entries, factor));
}

/* By bisection, which keeps the matrix sparse where its eigenvalues would not. */
Scalar neighbours_bound(Evaluator *ev, const Term *term, const Value *values)
{
    Arena *arena = arena_new();
    Term *const *args = term->args;
    Neighbours neighbours = neighbours_read(
        ev, arena,
        (NeighbourLists){
            term, {args[2], values[2]}, {args[1], values[1]}, {args[0], values[0]}, {args[3], values[3]}});
    double inside = 0, outside = term->index == FUNCTION_MAX_BOUND ? 1 : -1;
    if (neighbours.pattern) {
        double *entries = ARENA_NEW(arena, double, sparse_entry_count(neighbours.pattern)),
               *factor = ARENA_NEW(arena, double, sparse_factor_length(neighbours.pattern));
        while (isfinite(outside) && is_proper(neighbours, outside, entries, factor))
            outside = 1e4 * (inside = outside);
        while (isfinite(outside) && fabs(outside - inside) > 1e-14 * fabs(outside)) {
            double middle = (inside + outside) / 2;
            *(is_proper(neighbours, middle, entries, factor) ? &inside : &outside) = middle;
        }
    }
    arena_free(arena);
    return ev->faulted ? NO_SCALAR : scalar_folded(ev->build, inside);
}
