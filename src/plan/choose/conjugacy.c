#include "plan/choose/conjugacy.h"

#include "algebra/affine.h"
#include "algebra/link.h"
#include "graph/support.h"
#include "plan/choose/conjugacy_rules.h"
#include "runtime/update/gaussian.h"

static Roots param_roots(const Shape *shape, uint32_t param)
{
    Roots roots = {.first = shape->value_count};
    for (uint32_t k = 0; k <= param; k++) {
        roots.first += roots.count;
        roots.count = (uint32_t)dist_rank_length(shape->dist->params[k].rank, shape->size);
    }
    return roots;
}

static bool any_moves(const BoundPlate *bound, Roots roots)
{
    for (uint32_t r = roots.first; r < roots.first + roots.count; r++)
        if (depends_on(bound->moving, bound->roots[r]))
            return true;
    return false;
}

static bool only_param_moves(const BoundPlate *bound, uint32_t param)
{
    const Shape *shape = bound->plate->shape;
    Roots roots = param_roots(shape, param);
    uint32_t after = roots.first + roots.count;
    return shape->bounds != BOUNDS_TRUNCATED && !any_moves(bound, (Roots){0, roots.first}) &&
           !any_moves(bound, (Roots){after, shape_whitening_root(shape) - after});
}

static bool has_hidden_role(const Plate *plate)
{
    for (uint32_t h = 0; h < plate->shape->hole_count; h++)
        if (plate->roles[h] == ROLE_MOVING)
            return true;
    return false;
}

static bool is_affine(const BoundPlate *bound, Roots roots)
{
    for (uint32_t r = roots.first; r < roots.first + roots.count; r++)
        if (!affine_in(bound->pool, bound->roots[r], bound->moving))
            return false;
    return !has_hidden_role(bound->plate);
}

/* Replaces the parameter's roots with their coefficients. Returns the gate, or EXPR_NONE. */
static Expr match_power(const BoundPlate *bound, const ChildRule *rule, Family family, uint32_t width,
                        Expr *roots)
{
    ExprPool *pool = bound->pool;
    Roots param = param_roots(bound->plate->shape, rule->param);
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
        PowerLink link = link_of(pool, *root, bound->targets[elementwise ? k : 0], bound->moving);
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

/* With `sums`, which start as 0, also sets them. */
static bool match_rule(const BoundPlate *bound, const ChildRule *rule, Family family, uint32_t width,
                       Expr *sums)
{
    ExprPool *pool = bound->pool;
    const Shape *shape = bound->plate->shape;
    if (rule->family != (family == FAMILY_INVERSE_GAMMA ? FAMILY_GAMMA : family) ||
        rule->dist != shape->dist->id || !only_param_moves(bound, rule->param))
        return false;
    if (rule->link == LINK_AFFINE)
        return is_affine(bound, param_roots(shape, rule->param));
    g_autofree Expr *roots = g_memdup2(bound->roots, shape->root_count * sizeof(Expr));
    Expr gate = match_power(bound, rule, family, width, roots);
    if (gate == EXPR_NONE || !sums)
        return gate != EXPR_NONE;
    RuleInput input = conjugacy_rule_input(pool, shape, roots);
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

bool conjugacy_match_child(const BoundPlate *bound, Family family, uint32_t width, Expr *sums)
{
    for (size_t k = 0; k < conjugacy_child_count; k++)
        if (match_rule(bound, &conjugacy_children[k], family, width, sums))
            return true;
    return false;
}

static bool is_bounded(const Shape *shape)
{
    return shape->bounds != BOUNDS_NONE || conjugacy_is_uniform(shape->dist);
}

static bool prior_fits(const BoundPlate *bound, const PriorRule *rule, uint32_t width)
{
    const Shape *shape = bound->plate->shape;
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

static unsigned families_allowed(const BoundPlate *bound, uint32_t width)
{
    unsigned families = 0;
    if (plate_is_own(bound->plate)) {
        for (size_t k = 0; k < conjugacy_prior_count; k++)
            families |= (unsigned)prior_fits(bound, &conjugacy_priors[k], width)
                        << conjugacy_priors[k].family;
    } else {
        for (Family family = 0; family < FAMILY_COUNT; family++)
            families |= (unsigned)conjugacy_match_child(bound, family, width, NULL) << family;
    }
    return families;
}

static bool has_rule_for_place(const BoundPlate *bound, unsigned families)
{
    for (const ChildRule *rule = conjugacy_children; rule < conjugacy_children + conjugacy_child_count;
         rule++) {
        unsigned served = rule->family == FAMILY_GAMMA ? 1U << FAMILY_GAMMA | 1U << FAMILY_INVERSE_GAMMA
                                                       : 1U << rule->family;
        if (served & families && rule->dist == bound->plate->shape->dist->id &&
            only_param_moves(bound, rule->param))
            return true;
    }
    return false;
}

/* Why none of the families is left after this plate. */
static Conjugacy obstacle_of(const BoundPlate *bound, unsigned families)
{
    const Shape *shape = bound->plate->shape;
    Conjugacy none = {.family = FAMILY_NONE, .obstacle = OBSTACLE_NO_RULE};
    if (plate_is_own(bound->plate))
        none.obstacle = OBSTACLE_PRIOR;
    else if (shape->bounds == BOUNDS_TRUNCATED)
        none.obstacle = OBSTACLE_TRUNCATION;
    else if (has_rule_for_place(bound, families))
        none.obstacle = families >> FAMILY_NORMAL & 1 ? OBSTACLE_NOT_AFFINE : OBSTACLE_LINK;
    none.factor = list_at(bound->plate->nodes, 0);
    for (uint32_t k = 0; k < shape->dist->param_count; k++)
        none.params |= (unsigned)any_moves(bound, param_roots(shape, k)) << k;
    return none;
}

static void classify_by_plate(Owners owners, const Plate *plate, unsigned *families, Conjugacy *found)
{
    Arena *arena = arena_new();
    BoundPlate bound = plate_template(arena, plate, owners.width);
    unsigned allowed = families_allowed(&bound, owners.width);
    bool bounded = plate_is_own(plate) && is_bounded(plate->shape);
    Conjugacy none = {0};
    for (uint32_t i = 0; i < owners.count; i++) {
        if (plate->counts[i] == 0 || families[i] == 0)
            continue;
        if ((families[i] & allowed) == 0)
            found[i] = none = none.obstacle ? none : obstacle_of(&bound, families[i]);
        families[i] &= allowed;
        found[i].bounded |= bounded;
    }
    arena_free(arena);
}

static bool is_probability(Range range)
{
    return range.lower >= 0 && range.upper <= 1;
}

void conjugacy_classify(FactorMarks *marks, Owners owners, Conjugacy *found)
{
    Arena *arena = arena_new();
    Factors factors = factors_of(marks, arena, owners);
    roles_set(marks, owners, factors.stored, true);
    const GPtrArray *plates = plates_of(marks, arena, factors);
    roles_set(marks, owners, factors.stored, false);
    unsigned *families = ARENA_NEW(arena, unsigned, owners.count);
    for (uint32_t i = 0; i < owners.count; i++) {
        families[i] = (1U << FAMILY_COUNT) - 1;
        found[i] = (Conjugacy){.family = FAMILY_NONE};
    }
    /* Priors first, so that a child is judged against the right family. */
    for (int own = 1; own >= 0; own--)
        for (guint t = 0; t < plates->len; t++)
            if (plate_is_own(plates->pdata[t]) == own)
                classify_by_plate(owners, plates->pdata[t], families, found);
    for (uint32_t i = 0; i < owners.count; i++) {
        if (families[i] == 1U << FAMILY_BETA && !is_probability(support_range(marks->graph, owners.slots[i])))
            found[i].obstacle = OBSTACLE_NOT_PROBABILITY;
        else if (families[i] != 0)
            found[i].family = (Family)__builtin_ctz(families[i]);
    }
    arena_free(arena);
}
