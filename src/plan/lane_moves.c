#include "plan/lane_moves.h"

#include "kernel/density.h"
#include "plan/conjugacy.h"
#include "runtime/update/gaussian.h"

#include <math.h>

static const double WANTED_ACCEPTANCE = 0.35;

/* The expressions that describe a lane at some value. The cached sums that move follow them. */
enum { AT_VALUE, AT_REST, AT_DETERMINANT, AT_SUMS };

typedef struct {
    Planner *planner;
    const LaneTarget *target;
    ExprPool *pool;
    Expr lower, upper; /* EXPR_NONE where there is none */
    /* If every lane's own density is normal in x, it is here and not in AT_REST; else EXPR_NONE. */
    Expr prior_mean, prior_sd, prior_precision;
    Expr *formula, *now; /* in terms of x; and as the lane stands after the steps so far */
    Slot *caches;
    uint32_t count;
    Expr invalid, gain;
} Builder;

bool lane_moves_ranges_agree(const Planner *planner, const Slot *slots, size_t count)
{
    unsigned seen = 0;
    for (size_t k = 0; k < count; k++) {
        if (slots[k] == SLOT_NONE)
            continue;
        Range range = planner_range(planner, slots[k]);
        seen |= 1U << (2 * (isfinite(range.lower) != 0) + (isfinite(range.upper) != 0));
    }
    return (seen & (seen - 1)) == 0;
}

static void bind_range(Builder *b)
{
    Frame *frame = b->target->frame;
    g_autofree double *lower = g_new(double, frame->lanes), *upper = g_new(double, frame->lanes);
    uint32_t first = 0;
    while (b->target->slots[first] == SLOT_NONE)
        first++;
    Range range = planner_range(b->planner, b->target->slots[first]);
    b->lower = b->upper = EXPR_NONE;
    if (!isfinite(range.lower) && !isfinite(range.upper))
        return;
    for (uint32_t l = 0; l < frame->lanes; l++) {
        if (b->target->slots[l] != SLOT_NONE)
            range = planner_range(b->planner, b->target->slots[l]);
        lower[l] = range.lower;
        upper[l] = range.upper;
    }
    b->lower = isfinite(range.lower) ? frame_numbers(frame, NO_LOOP, lower) : EXPR_NONE;
    b->upper = isfinite(range.upper) ? frame_numbers(frame, NO_LOOP, upper) : EXPR_NONE;
}

/* Adds the other factors to the formula, and takes a normal prior apart if every lane has one. */
static void bind_others(Builder *b, Owners owners)
{
    ExprPool *pool = b->pool;
    const LaneTarget *target = b->target;
    Frame *frame = target->frame;
    const GPtrArray *terms = terms_of(b->planner, frame->arena, target->others);
    Expr gradient = NUM(0), precision = NUM(0), own = NUM(0), rest = target->log_density;
    uint32_t normal_priors = 0, lanes = 0;
    for (guint t = 0; t < terms->len; t++) {
        const Term *term = terms->pdata[t];
        uint32_t loop = 0;
        BoundTerm bound = summing_bind_rows(b->planner, frame, term, &target->x, &loop);
        Expr density =
            frame_sum(frame, loop, density_expression(pool, term->shape, bound.roots, bound.moving));
        if (!term_is_own(term) || !density_is_location_root(term->shape, 0) ||
            term->shape->bounds != BOUNDS_NONE) {
            rest = ADD(rest, density);
            continue;
        }
        Expr sums[] = {NUM(0), NUM(0), NUM(0)};
        conjugacy_gaussian_sums(&bound, 1, sums);
        gradient = ADD(gradient, frame_sum(frame, loop, sums[GAUSSIAN_GRADIENT]));
        precision = ADD(precision, frame_sum(frame, loop, sums[gaussian_precision_sum(1, 0, 0)]));
        own = ADD(own, density);
        normal_priors += term->nodes->len;
    }
    for (uint32_t l = 0; l < owners.count; l++)
        lanes += owners.slots[l] != SLOT_NONE;
    b->prior_mean = b->prior_sd = EXPR_NONE;
    b->formula[AT_REST] = normal_priors == lanes ? rest : ADD(rest, own);
    if (normal_priors == lanes) {
        b->prior_mean = ADD(target->x, DIV(gradient, precision));
        b->prior_sd = SQRT(DIV(NUM(1), precision));
        b->prior_precision = precision;
    }
}

static void bind_caches(Builder *b)
{
    const LaneTarget *target = b->target;
    Frame *frame = target->frame;
    Depends *moving = depends_new(frame->arena, b->pool, &target->x, 1);
    Expr *from = ARENA_NEW(frame->arena, Expr, target->sum_count),
         *to = ARENA_NEW(frame->arena, Expr, target->sum_count);
    uint32_t steady = 0;
    for (uint32_t k = 0; k < target->sum_count; k++) {
        if (depends_on(moving, target->sums[k])) {
            b->caches[b->count] = target->caches[k];
            b->formula[b->count++] = target->sums[k];
        } else {
            from[steady] = target->sums[k];
            to[steady++] = frame_state(frame, target->caches[k]);
        }
    }
    algebra_substitute(b->pool, b->formula, b->count, from, to, steady);
    for (uint32_t k = 0; k < b->count; k++) {
        b->now[k] = b->formula[k];
        if (k >= AT_SUMS)
            to[k - AT_SUMS] = frame_state(frame, b->caches[k]);
    }
    algebra_substitute(b->pool, b->now, b->count, b->formula + AT_SUMS, to, b->count - AT_SUMS);
}

/* Moves the lanes that accept `proposal`, and returns which did. */
static Expr try_proposal(Builder *b, Expr proposal, Expr log_ratio)
{
    ExprPool *pool = b->pool;
    Frame *frame = b->target->frame;
    Expr *next = arena_copy(frame->arena, b->formula, b->count, sizeof(Expr));
    algebra_substitute(pool, next, b->count, &b->target->x, &proposal, 1);
    Expr u = frame_uniform(frame), gain = ADD(SUB(next[AT_REST], b->now[AT_REST]), log_ratio);
    /* Squaring both sides spares the determinants' logs. */
    Expr accepted =
        LT(MUL(SQUARE(u), next[AT_DETERMINANT]), MUL(b->now[AT_DETERMINANT], EXP(ADD(gain, gain))));
    if (!expr_is(pool, next[AT_DETERMINANT], 1))
        accepted = expr_binary(pool, OP_AND, accepted, LT(NUM(0), next[AT_DETERMINANT]));
    b->invalid = ADD(b->invalid, expr_binary(pool, OP_NE, gain, gain));
    for (uint32_t k = 0; k < b->count; k++)
        b->now[k] = SELECT(accepted, next[k], b->now[k]);
    return accepted;
}

/* The prior cancels from the ratio. This is what takes a lane from one mode to another. */
static void step_from_prior(Builder *b)
{
    ExprPool *pool = b->pool;
    Expr z = frame_normal(b->target->frame);
    try_proposal(b, ADD(b->prior_mean, MUL(b->prior_sd, z)), NUM(0));
}

/* A start that a user put on an end is taken to be just inside it, or no step could leave. */
static Expr off_end(ExprPool *pool, Expr distance, Expr end, double inwards)
{
    Expr least = ADD(MUL(NUM(1e-12), expr_unary(pool, OP_ABS, end)), NUM(1e-20));
    return SELECT(distance, distance, MUL(NUM(inwards), least));
}

/* Moves x by `step` in the free coordinate of chart.h, and sets the log ratio of Jacobians. */
static Expr moved_in_range(const Builder *b, Expr x, Expr step, Expr *log_ratio)
{
    ExprPool *pool = b->pool;
    if (b->lower == EXPR_NONE && b->upper == EXPR_NONE)
        return ADD(x, step);
    Expr moved = 0, inside = NUM(1);
    *log_ratio = step;
    if (b->lower == EXPR_NONE || b->upper == EXPR_NONE) {
        Expr end = b->lower == EXPR_NONE ? b->upper : b->lower;
        moved = ADD(end, MUL(off_end(pool, SUB(x, end), end, b->lower == EXPR_NONE ? -1 : 1), EXP(step)));
    } else {
        Expr below = MUL(off_end(pool, SUB(x, b->lower), b->lower, 1), EXP(step));
        Expr shrink = DIV(SUB(b->upper, b->lower), ADD(below, off_end(pool, SUB(b->upper, x), b->upper, 1)));
        moved = ADD(b->lower, MUL(below, shrink));
        *log_ratio = ADD(step, MUL(NUM(2), LOG(shrink)));
    }
    if (b->lower != EXPR_NONE)
        inside = LT(NUM(DBL_MIN), SUB(moved, b->lower));
    if (b->upper != EXPR_NONE)
        inside = expr_binary(pool, OP_AND, inside, LT(NUM(DBL_MIN), SUB(b->upper, moved)));
    *log_ratio = SELECT(inside, *log_ratio, NUM(-INFINITY));
    return SELECT(inside, moved, x);
}

/* A usual step avoids tiny moves, which waste an acceptance (Yang and Rodriguez 2013). A varied one
 * is often tiny or huge, for conditionals whose scale changes from sweep to sweep. */
static Expr step_at_random(Builder *b, Expr size, bool varied)
{
    ExprPool *pool = b->pool;
    Expr v = SUB(MUL(NUM(2), frame_uniform(b->target->frame)), NUM(1)), x = b->now[AT_VALUE],
         log_ratio = NUM(0);
    Expr shape =
        varied ? MUL(MUL(NUM(4), v), SQUARE(SQUARE(v))) : ADD(v, SELECT(LT(v, NUM(0)), NUM(-0.5), NUM(0.5)));
    Expr step = MUL(b->prior_sd == EXPR_NONE ? size : MUL(size, b->prior_sd), shape);
    Expr proposal = moved_in_range(b, x, step, &log_ratio);
    if (b->prior_mean != EXPR_NONE)
        log_ratio = MUL(MUL(MUL(NUM(-0.5), b->prior_precision), step),
                        ADD(SUB(proposal, b->prior_mean), SUB(x, b->prior_mean)));
    Expr accepted = try_proposal(b, proposal, log_ratio);
    return varied ? size : MUL(size, ADD(NUM(1), MUL(b->gain, SUB(accepted, NUM(WANTED_ACCEPTANCE)))));
}

static void write_steps(Builder *b)
{
    Frame *frame = b->target->frame;
    Slot sizes = frame_reserve(frame, 1);
    Expr size = frame_state(frame, sizes);
    if (b->prior_mean != EXPR_NONE)
        step_from_prior(b);
    else
        step_at_random(b, size, true);
    size = step_at_random(b, size, false);
    if (!b->target->part)
        size = step_at_random(b, size, false);
    frame_store(frame, sizes, size);
    frame_scatter(frame, b->target->slots, b->now[AT_VALUE]);
    for (uint32_t k = AT_SUMS; k < b->count; k++)
        frame_store(frame, b->caches[k], b->now[k]);
}

void lane_moves_add_step(Planner *planner, const LaneTarget *target, const char *why)
{
    Frame *frame = target->frame;
    ExprPool *pool = frame->pool;
    LaneMoves spec = {.gain = kernel_set_reserve(planner->kernels, 1, 0), .part = target->part};
    size_t room = AT_SUMS + target->sum_count;
    Builder b = {.planner = planner,
                 .target = target,
                 .pool = pool,
                 .count = AT_SUMS,
                 .invalid = NUM(0),
                 .gain = frame_slot(frame, spec.gain),
                 .formula = ARENA_NEW(frame->arena, Expr, room),
                 .now = ARENA_NEW(frame->arena, Expr, room),
                 .caches = ARENA_NEW(frame->arena, Slot, room)};
    Owners owners = {(Slot *)target->slots, frame->lanes, 1};
    b.formula[AT_VALUE] = target->x;
    b.formula[AT_DETERMINANT] = target->determinant;
    roles_assign(planner, owners, ROLE_FIRST);
    bind_others(&b, owners);
    roles_assign(planner, owners, ROLE_NONE);
    bind_range(&b);
    bind_caches(&b);
    write_steps(&b);

    Slot *moved = ARENA_NEW(frame->arena, Slot, frame->lanes);
    double *present = ARENA_NEW(frame->arena, double, frame->lanes);
    uint32_t count = 0;
    for (uint32_t l = 0; l < frame->lanes; l++) {
        present[l] = target->slots[l] != SLOT_NONE;
        if (target->slots[l] != SLOT_NONE)
            moved[count++] = target->slots[l];
    }
    frame_total(frame, 0, SELECT(frame_numbers(frame, NO_LOOP, present), b.invalid, NUM(0)));
    spec.kernel = frame_finish(frame);
    Slots slots = {moved, count};
    const char *updater = b.prior_mean != EXPR_NONE ? "Metropolis, from the prior and by a tuned random walk"
                                                    : "Metropolis, by a tuned random walk";
    planner_add_step(planner,
                     (NewStep){.update = linear_move_lanes,
                               .spec = &spec,
                               .spec_size = sizeof spec,
                               .spoils = target->part ? (Slots){0} : slots},
                     (StepNote){.moved = slots, .owners = count, .updater = updater, .why = why});
}
