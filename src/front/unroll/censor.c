#include "front/unroll/censor.h"

#include "front/build/emit.h"
#include "front/eval/eval.h"
#include "front/eval/fault.h"

static Scalar read_bound(Unroller *u, Term *bound, double blank)
{
    return bound ? eval_scalar(u->eval, bound) : scalar_literal(blank);
}

static bool read_pair(Unroller *u, Random *random, Bounds bounds)
{
    const TermBounds *terms = &u->eval->at.relation->bounds;
    random->bounds = bounds;
    random->lower = read_bound(u, terms->lower, -INFINITY);
    random->upper = read_bound(u, terms->upper, INFINITY);
    bool is_open = scalar_is_constant(random->lower) && random->lower.value == -INFINITY &&
                   scalar_is_constant(random->upper) && random->upper.value == INFINITY;
    if (is_open && bounds == BOUNDS_CENSORED)
        random->bounds = BOUNDS_NONE;
    return random->lower.kind && random->upper.kind;
}

/* Censoring is part of the data, so it says nothing of an observed node, and prior_only ignores it. */
static bool is_censored(const Unroller *u, const Random *random)
{
    const Symbol *symbol = u->eval->at.relation->symbol;
    return random->observed == 0 && !symbol->is_forgotten && !(u->in->prior_only && symbol->given);
}

/* With constant parameters and bounds, the normalising constant is all that tells the two readings apart. */
static bool read_ambiguous(Unroller *u, Random *random)
{
    Span span = u->eval->at.relation->ast->bounds.span;
    Dialect dialect = u->in->dialect;
    const char *remedy = "write T(,) to truncate, or C(,) to censor as BUGS does";
    if (!scalars_are_constant(random->p.items, random->p.length)) {
        if (dialect != DIALECT_JAGS)
            return !is_censored(u, random) || read_pair(u, random, BOUNDS_CENSORED);
        diag_note(fault(u->eval, span,
                        "in JAGS's dialect, I(,) is allowed only on a distribution with fixed parameters"),
                  SPAN_NONE, "%s; or choose --dialect bugs", remedy);
        return false;
    }
    if (random->observed > 0 && dialect == DIALECT_BUGS)
        return true;
    if (!read_pair(u, random, BOUNDS_TRUNCATED))
        return false;
    if (dialect == DIALECT_JAGS || (scalar_is_constant(random->lower) && scalar_is_constant(random->upper)))
        return true;
    if (dialect == DIALECT_UNKNOWN && !u->in->data_absent) {
        diag_note(fault(u->eval, span, "with an unknown bound, I(,) truncates in JAGS but censors in BUGS"),
                  SPAN_NONE, "%s", remedy);
        return false;
    }
    random->bounds = is_censored(u, random) ? BOUNDS_CENSORED : BOUNDS_NONE;
    return true;
}

static bool read_extra(Unroller *u, Censoring *extra)
{
    const TermBounds *terms = &u->eval->at.relation->censoring;
    extra->lower = terms->lower ? eval_scalar(u->eval, terms->lower) : NO_SCALAR;
    extra->upper = terms->upper ? eval_scalar(u->eval, terms->upper) : NO_SCALAR;
    return (!terms->lower || extra->lower.kind) && (!terms->upper || extra->upper.kind);
}

bool censor_read_bounds(Unroller *u, Random *random, Censoring *extra)
{
    const Relation *relation = u->eval->at.relation;
    if (is_censored(u, random) && !read_extra(u, extra))
        return false;
    if (!relation->bounds.lower && !relation->bounds.upper)
        return true;
    switch (relation->ast->bounds.kind) {
    case AST_BOUNDS_T: return read_pair(u, random, BOUNDS_TRUNCATED);
    case AST_BOUNDS_C: return !is_censored(u, random) || read_pair(u, random, BOUNDS_CENSORED);
    default: return read_ambiguous(u, random);
    }
}

/* above ~ dinterval(x, cut), observed, in an unnamed slot. */
static void observe_side(Unroller *u, Scalar x, Scalar cut, bool above)
{
    Scalar value = emit_constant(u->build, above);
    emit_draft(u->build, (Scalar[]){value, x, cut}, 3);
    Shape form = {.kind = SHAPE_RANDOM, .size = 1, .value_count = 1, .dist = dist_get(DIST_INTERVAL)};
    uint32_t node = emit_node(u->build, form, value.ref);
    *slot_owner(u->build, value.ref) = node;
    *slot_flags(u->build, value.ref) = SLOT_OBSERVED;
}

static void fold_interval(Unroller *u, const Random *interval)
{
    const Parameters *p = &interval->p;
    Scalar t = p->items[0];
    if (t.kind != SCALAR_VAR || slot_state(u->build, t.ref) != SLOT_UNKNOWN ||
        !scalars_are_constant(p->items + 1, p->size))
        return;
    uint32_t node = *slot_owner(u->build, t.ref), below = (uint32_t)interval->x->value;
    Shape form = *builder_shape(u->build, node);
    if (form.bounds != BOUNDS_NONE || !form.dist->truncatable)
        return;
    double lower = below > 0 ? p->items[below].value : -INFINITY;
    double upper = below < p->size ? p->items[below + 1].value : INFINITY;
    const Expr *own = scalar_instantiate(u->build, node);
    Scalar *roots = scalars_new(u->build, form.root_count + 2);
    for (uint32_t r = 0; r < form.root_count; r++)
        roots[r] = scalar_of_expr(u->build, own[r]);
    roots[form.root_count] = below > 0
                                 ? scalar_folded(u->build, form.dist->discrete ? floor(lower) + 1 : lower)
                                 : scalar_literal(lower);
    roots[form.root_count + 1] = below < p->size ? scalar_folded(u->build, upper) : scalar_literal(upper);
    emit_draft(u->build, roots, form.root_count + 2);
    form.bounds = BOUNDS_CENSORED;
    Node censored = emit_rows(u->build, form, t.ref);
    censored.statement = builder_node(u->build, node)->statement;
    *builder_node(u->build, node) = censored;
    g_array_append_vals(u->idle_nodes, slot_owner(u->build, interval->slots[0]), 1);
}

void censor_finish(Unroller *u, const Random *random, const Censoring *extra)
{
    if (random->p.dist->id == DIST_INTERVAL)
        fold_interval(u, random);
    if (extra->lower.kind) {
        Scalar cut = extra->lower;
        if (random->p.dist->discrete) /* the bound is inclusive, but a cut is not */
            cut = scalar_binary(u->build, OP_SUB, scalar_literal(-1),
                                scalar_unary(u->build, OP_FLOOR, scalar_unary(u->build, OP_NEG, cut)));
        observe_side(u, *random->x, cut, true);
    }
    if (extra->upper.kind)
        observe_side(u, *random->x, extra->upper, false);
}
