#include "plan/conjugacy.h"

#include "kernel/density.h"
#include "plan/conjugacy_rules.h"
#include "plan/link.h"
#include "runtime/update/gaussian.h"

#include <math.h>

typedef struct {
    uint32_t first, count;
} Roots;

static Roots param_roots(const Shape *shape, uint32_t param)
{
    Roots roots = {.first = shape->value_count};
    for (uint32_t k = 0; k <= param; k++) {
        roots.first += roots.count;
        roots.count = (uint32_t)dist_rank_length(shape->dist->params[k].rank, shape->size);
    }
    return roots;
}

static bool any_moves(const BoundTerm *bound, Roots roots)
{
    for (uint32_t r = roots.first; r < roots.first + roots.count; r++)
        if (depends_on(bound->moving, bound->roots[r]))
            return true;
    return false;
}

static bool only_param_moves(const BoundTerm *bound, uint32_t param)
{
    const Shape *shape = bound->term->shape;
    Roots roots = param_roots(shape, param);
    uint32_t after = roots.first + roots.count;
    return shape->bounds != BOUNDS_TRUNCATED && !any_moves(bound, (Roots){0, roots.first}) &&
           !any_moves(bound, (Roots){after, shape_whitening_root(shape) - after});
}

static bool has_hidden_role(const Term *term)
{
    for (uint32_t h = 0; h < term->shape->hole_count; h++)
        if (term->roles[h] == ROLE_MOVING)
            return true;
    return false;
}

static bool is_affine(const BoundTerm *bound, Roots roots)
{
    for (uint32_t r = roots.first; r < roots.first + roots.count; r++)
        if (algebra_nonlinear_part(bound->pool, bound->roots[r], bound->moving) != EXPR_NONE)
            return false;
    return !has_hidden_role(bound->term);
}

/* Replaces the parameter's roots with their coefficients. Returns the gate, or EXPR_NONE. */
static Expr match_power(const BoundTerm *bound, const ChildRule *rule, Family family, uint32_t width,
                        Expr *roots)
{
    ExprPool *pool = bound->pool;
    Roots param = param_roots(bound->term->shape, rule->param);
    bool elementwise = family >= FAMILY_DIRICHLET;
    Expr gate = EXPR_NONE;
    for (uint32_t k = 0; k < param.count && (!elementwise || param.count == width); k++) {
        Expr *root = &roots[param.first + k];
        if (rule->link == LINK_COMPLEMENT) {
            if (expr_op(pool, *root) != OP_SUB || !expr_is(pool, pool->code[*root].arg[0], 1))
                return EXPR_NONE;
            *root = pool->code[*root].arg[1];
        }
        if (!elementwise && k > 0 && expr_is(pool, *root, 0))
            continue;
        Link link = link_of(pool, *root, bound->targets[elementwise ? k : 0], bound->moving);
        if (!link.found || link.power != (family == FAMILY_INVERSE_GAMMA ? -1 : 1) ||
            (k > 0 && link.gate != gate) ||
            (rule->link != LINK_SCALE && !expr_is(pool, link.coefficient, 1)) ||
            (elementwise && k > 0 && link.coefficient != roots[param.first]))
            return EXPR_NONE;
        gate = link.gate;
        *root = link.coefficient;
    }
    return gate;
}

static RuleInput rule_input(const BoundTerm *bound, const Expr *roots)
{
    return (RuleInput){bound->pool, roots, roots + bound->term->shape->value_count, bound->term->shape->size};
}

/* With `sums`, which start as 0, also sets them. */
static bool match_rule(const BoundTerm *bound, const ChildRule *rule, Family family, uint32_t width,
                       Expr *sums)
{
    ExprPool *pool = bound->pool;
    const Shape *shape = bound->term->shape;
    if (rule->family != (family == FAMILY_INVERSE_GAMMA ? FAMILY_GAMMA : family) ||
        rule->dist != shape->dist->id || !only_param_moves(bound, rule->param))
        return false;
    if (rule->link == LINK_AFFINE)
        return is_affine(bound, param_roots(shape, rule->param));
    g_autofree Expr *roots = g_memdup2(bound->roots, shape->root_count * sizeof(Expr));
    Expr gate = match_power(bound, rule, family, width, roots);
    if (gate == EXPR_NONE || !sums)
        return gate != EXPR_NONE;
    RuleInput input = rule_input(bound, roots);
    rule->sums(&input, sums);
    if (rule->link == LINK_COMPLEMENT) {
        Expr successes = sums[0];
        sums[0] = sums[1];
        sums[1] = successes;
    }
    for (uint32_t k = conjugate_sum_count(family, shape->size); k-- > 0;)
        sums[k] = SELECT(gate, sums[k], NUM(0));
    return true;
}

static bool match_child(const BoundTerm *bound, Family family, uint32_t width, Expr *sums)
{
    for (size_t k = 0; k < conjugacy_child_count; k++)
        if (match_rule(bound, &conjugacy_children[k], family, width, sums))
            return true;
    return false;
}

static bool is_bounded(const Shape *shape)
{
    return shape->bounds != BOUNDS_NONE || shape->dist->id == DIST_UNIF;
}

static bool prior_fits(const BoundTerm *bound, const PriorRule *rule, uint32_t width)
{
    const Shape *shape = bound->term->shape;
    if (rule->dist != shape->dist->id)
        return false;
    if (rule->family != FAMILY_NORMAL)
        return width == shape->value_count;
    /* An owner may span several nodes, one in another's mean. */
    Roots location = {0, density_is_gaussian(shape) ? 2 * shape->size : 1};
    return width <= GAUSSIAN_MOST_UNKNOWNS && (width == 1 || !is_bounded(shape)) &&
           is_affine(bound, location) &&
           !any_moves(bound, (Roots){location.count, shape->root_count - location.count});
}

static unsigned families_allowed(const BoundTerm *bound, uint32_t width)
{
    unsigned families = 0;
    if (term_is_own(bound->term)) {
        for (size_t k = 0; k < conjugacy_prior_count; k++)
            families |= (unsigned)prior_fits(bound, &conjugacy_priors[k], width)
                        << conjugacy_priors[k].family;
    } else {
        for (Family family = 0; family < FAMILY_COUNT; family++)
            families |= (unsigned)match_child(bound, family, width, NULL) << family;
    }
    return families;
}

static const char *entered_text(const BoundTerm *bound, Arena *arena)
{
    const Shape *shape = bound->term->shape;
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t k = 0; k < shape->dist->param_count; k++)
        if (any_moves(bound, param_roots(shape, k)))
            g_string_append_printf(text, "%s%s", text->len ? " and " : "", shape->dist->params[k].name);
    return arena_printf(arena, "%s", text->len ? text->str : "bounds");
}

static bool has_rule_for_place(const BoundTerm *bound, unsigned families)
{
    for (const ChildRule *rule = conjugacy_children; rule < conjugacy_children + conjugacy_child_count;
         rule++) {
        unsigned served = rule->family == FAMILY_GAMMA ? 1U << FAMILY_GAMMA | 1U << FAMILY_INVERSE_GAMMA
                                                       : 1U << rule->family;
        if (served & families && rule->dist == bound->term->shape->dist->id &&
            only_param_moves(bound, rule->param))
            return true;
    }
    return false;
}

static const char *breaking_reason(Planner *planner, const BoundTerm *bound, unsigned families)
{
    const Term *term = bound->term;
    const char *dist = term->shape->dist->name,
               *name = planner_statement_name(planner, g_array_index(term->nodes, uint32_t, 0));
    if (term_is_own(term))
        return arena_printf(planner->arena, "no conjugate rule has %s as the prior of such a node", dist);
    const char *how = "and no conjugate rule covers that";
    if (term->shape->bounds == BOUNDS_TRUNCATED)
        how = "whose truncation adds a normalising constant";
    else if (has_rule_for_place(bound, families))
        how = families >> FAMILY_NORMAL & 1 ? "but not in the form a + b x"
                                            : "but not in the form that the conjugate rule needs";
    return arena_printf(planner->arena, "it enters the %s of %s ~ %s, %s",
                        entered_text(bound, planner->scratch), name, dist, how);
}

static void classify_by_term(Planner *planner, Owners owners, const Term *term, unsigned *families,
                             Conjugacy *found)
{
    Arena *arena = arena_new();
    BoundTerm bound = term_template(arena, term, owners.width);
    unsigned allowed = families_allowed(&bound, owners.width);
    bool own = term_is_own(term);
    const char *reason = NULL;
    for (uint32_t i = 0; i < owners.count; i++) {
        if (term->counts[i] == 0 || families[i] == 0)
            continue;
        if ((families[i] & allowed) == 0) {
            found[i].reason = reason = reason ? reason : breaking_reason(planner, &bound, families[i]);
            found[i].breaker = own ? 0 : term->statement + 1;
        }
        families[i] &= allowed;
        found[i].bounded |= own && is_bounded(term->shape);
    }
    arena_free(arena);
}

static const char *family_reason(Family family)
{
    static const char *const reasons[FAMILY_COUNT] = {
        [FAMILY_NORMAL] = "every child is normal, with a mean that is linear in it",
        [FAMILY_GAMMA] = "it only multiplies its children's precisions or rates",
        [FAMILY_INVERSE_GAMMA] = "it only multiplies its children's variances or scales",
        [FAMILY_BETA] = "it is only ever a probability of success or failure",
        [FAMILY_DIRICHLET] = "it is only ever the probabilities of categories",
        [FAMILY_WISHART] = "it is only ever the precision matrix of normal vectors",
        [FAMILY_INVERSE_WISHART] = "it is only ever the covariance matrix of normal vectors",
    };
    return reasons[family];
}

static bool is_probability(const Planner *planner, Slot slot)
{
    Range range = planner_range(planner, slot);
    return range.lower >= 0 && range.upper <= 1;
}

void conjugacy_classify(Planner *planner, Owners owners, Conjugacy *found)
{
    bool off = planner->without & WITHOUT_CONJUGACY;
    for (uint32_t i = 0; i < owners.count; i++)
        found[i] = (Conjugacy){.family = FAMILY_NONE, .reason = "--without conjugacy was given"};
    if (off)
        return;
    Arena *arena = arena_new();
    Factors factors = factors_of(planner, arena, owners);
    roles_begin(planner, owners, factors);
    const GPtrArray *terms = terms_of(planner, arena, factors);
    roles_end(planner, owners, factors);
    unsigned *families = ARENA_NEW(arena, unsigned, owners.count);
    for (uint32_t i = 0; i < owners.count; i++)
        families[i] = (1U << FAMILY_COUNT) - 1;
    /* Priors first, so that a child is judged against the right family. */
    for (int own = 1; own >= 0; own--)
        for (guint t = 0; t < terms->len; t++)
            if (term_is_own(terms->pdata[t]) == own)
                classify_by_term(planner, owners, terms->pdata[t], families, found);
    for (uint32_t i = 0; i < owners.count; i++) {
        if (families[i] == 1U << FAMILY_BETA && !is_probability(planner, owners.slots[i])) {
            found[i].reason = "its uniform prior reaches outside 0 to 1";
        } else if (families[i] != 0) {
            found[i].family = (Family)__builtin_ctz(families[i]);
            found[i].reason = family_reason(found[i].family);
        }
    }
    arena_free(arena);
}

void conjugacy_gaussian_sums(const BoundTerm *bound, uint32_t width, Expr *sums)
{
    ExprPool *pool = bound->pool;
    const Shape *shape = bound->term->shape;
    if (!density_is_gaussian(shape))
        return;
    g_autofree GaussianRow *rows = g_new(GaussianRow, shape->size);
    g_autofree Expr *slopes = g_new(Expr, (size_t)width * shape->size), *residuals = g_new(Expr, shape->size);
    density_gaussian_rows(pool, shape, bound->roots, rows);
    for (size_t r = 0; r < shape->size; r++)
        residuals[r] = rows[r].residual;
    algebra_derivatives(pool, residuals, shape->size, bound->targets, width, slopes);
    for (size_t r = 0; r < shape->size; r++) {
        const Expr *slope = slopes + r * width;
        Expr weighted = MUL(rows[r].weight, residuals[r]);
        sums[GAUSSIAN_VALUE] = ADD(sums[GAUSSIAN_VALUE],
                                   HALF(SUB(formula_log(pool, rows[r].weight), MUL(weighted, residuals[r]))));
        for (size_t j = 0; j < width; j++) {
            sums[GAUSSIAN_GRADIENT + j] = SUB(sums[GAUSSIAN_GRADIENT + j], MUL(weighted, slope[j]));
            for (size_t k = 0; k <= j && !expr_is(pool, slope[j], 0); k++) {
                Expr *sum = &sums[gaussian_precision_sum(width, j, k)];
                *sum = ADD(*sum, MUL(MUL(rows[r].weight, slope[j]), slope[k]));
            }
        }
    }
}

static void add_prior(const Conjugate *spec, const BoundTerm *bound, Expr *sums)
{
    const Shape *shape = bound->term->shape;
    RuleInput input = rule_input(bound, bound->roots);
    for (const PriorRule *rule = conjugacy_priors; rule < conjugacy_priors + conjugacy_prior_count; rule++)
        if (rule->dist == shape->dist->id && rule->family == spec->family && rule->sums)
            rule->sums(&input, sums);
    if (!spec->bounded)
        return;
    Expr *ends = sums + conjugate_sum_count(spec->family, spec->size);
    const Expr *given = shape->bounds != BOUNDS_NONE ? bound->roots + shape_bounds_root(shape) : input.p;
    bool both = shape->bounds != BOUNDS_NONE && shape->dist->id == DIST_UNIF;
    ends[0] = both ? expr_binary(bound->pool, OP_MAX, given[0], input.p[0]) : given[0];
    ends[1] = both ? expr_binary(bound->pool, OP_MIN, given[1], input.p[1]) : given[1];
}

/* The rule is matched on the term's template, as when it was proved: data can simplify its form away. */
static void add_child(const Conjugate *spec, const BoundTerm *bound, Expr *sums)
{
    Arena *arena = arena_new();
    BoundTerm template = term_template(arena, bound->term, spec->width);
    uint32_t count = conjugate_sum_count(spec->family, spec->size);
    for (uint32_t k = 0; k < count; k++)
        sums[k] = expr_const(template.pool, 0);
    match_child(&template, spec->family, spec->width, sums);
    Expr *results = ARENA_NEW(arena, Expr, template.pool->length);
    g_autoptr(GArray) parts = algebra_parts(template.pool, sums, count);
    for (guint i = 0; i < parts->len; i++) {
        Expr e = g_array_index(parts, Expr, i);
        Instr instr = template.pool->code[e];
        for (unsigned k = 0; k < op_arity(instr.op); k++)
            instr.arg[k] = results[instr.arg[k]];
        results[e] = instr.op == OP_VAR ? bound->holes[instr.index] : expr_make(bound->pool, instr);
    }
    for (uint32_t k = 0; k < count; k++)
        sums[k] = results[sums[k]];
    arena_free(arena);
}

static void contribute(const void *context, const BoundTerm *bound, Expr *sums)
{
    const Conjugate *spec = context;
    if (spec->family == FAMILY_NORMAL) {
        conjugacy_gaussian_sums(bound, spec->width, sums);
        sums[GAUSSIAN_VALUE] = expr_const(bound->pool, 0);
    }
    if (term_is_own(bound->term))
        add_prior(spec, bound, sums);
    else if (spec->family != FAMILY_NORMAL)
        add_child(spec, bound, sums);
}

void conjugacy_add_step(Planner *planner, Owners owners, Conjugacy conjugacy)
{
    Arena *arena = arena_new();
    Factors factors = factors_of(planner, arena, owners);
    Slots slots = planner_keep(planner, owners_slots(owners));
    Conjugate spec = {.family = conjugacy.family,
                      .width = owners.width,
                      .bounded = conjugacy.bounded,
                      .slots = slots.slots,
                      .size = conjugacy.family == FAMILY_NORMAL
                                  ? owners.width
                                  : planner_slot_shape(planner, *owners.slots)->size,
                      .stored = factors.stored,
                      .work = kernel_set_reserve(planner->kernels, conjugate_work_length(owners.width), 0)};
    Summands summands = {conjugate_sum_count(spec.family, spec.size) + 2 * spec.bounded, contribute, &spec};
    roles_begin(planner, owners, factors);
    spec.sums = summing_build(planner, owners, factors, summands);
    roles_end(planner, owners, factors);
    const char *kind = spec.bounded                                     ? "truncated "
                       : spec.family == FAMILY_NORMAL && spec.width > 1 ? "multivariate "
                                                                        : "";
    planner_add_step(planner, (NewStep){conjugate_update, &spec, sizeof spec, slots, factors.stored},
                     (StepNote){.moved = slots,
                                .owners = owners.count,
                                .exact = true,
                                .why = arena_printf(planner->arena, "Conjugate: %s.", conjugacy.reason),
                                .updater = arena_printf(planner->arena, "%s%s draw", kind,
                                                        conjugacy_family_name(spec.family))});
    arena_free(arena);
}
