/* Metropolis steps written into a kernel, so that a lane proposes, scores and accepts without leaving its
 * registers. The density at x is exp(rest) / sqrt(determinant). Each lane tunes its own step size, by
 * stochastic approximation (Robbins and Monro 1951): size *= 1 + gain (accepted - WANTED_ACCEPTANCE). */
#include "plan/emit/linear.h"
#include "runtime/update/gaussian.h"

static const double WANTED_ACCEPTANCE = 0.35;

/* The expressions that describe a lane at some value. The cached sums that move follow them. */
enum { AT_VALUE, AT_REST, AT_DETERMINANT, AT_SUMS };

typedef struct {
    PlanEmitter *emitter;
    Frame *frame;
    const Slot *slots;       /* by lane; SLOT_NONE for a lane that has nothing to move */
    const KindKernels *kind; /* the lanes' groups, which are integrated out */
    Expr x;
    ExprPool *pool;
    Expr lower, upper; /* EXPR_NONE where there is none */
    /* If every lane's own density is normal in x, it is here and not in AT_REST; else EXPR_NONE. */
    Expr prior_mean, prior_sd, prior_precision;
    Expr *formula, *now; /* in plates of x; and as the lane stands after the steps so far */
    Slot *caches;
    uint32_t count;
    Expr invalid, gain;
} LaneSteps;

static void bind_range(LaneSteps *b)
{
    Frame *frame = b->frame;
    g_autofree double *lower = g_new(double, frame->lanes), *upper = g_new(double, frame->lanes);
    uint32_t first = 0;
    while (b->slots[first] == SLOT_NONE)
        first++;
    Range range = support_range(b->emitter->graph, b->slots[first]);
    b->lower = b->upper = EXPR_NONE;
    if (!isfinite(range.lower) && !isfinite(range.upper))
        return;
    for (uint32_t l = 0; l < frame->lanes; l++) {
        if (b->slots[l] != SLOT_NONE)
            range = support_range(b->emitter->graph, b->slots[l]);
        lower[l] = range.lower;
        upper[l] = range.upper;
    }
    b->lower = isfinite(range.lower) ? frame_numbers(frame, NO_LOOP, lower) : EXPR_NONE;
    b->upper = isfinite(range.upper) ? frame_numbers(frame, NO_LOOP, upper) : EXPR_NONE;
}

/* Adds the other factors to the formula. With `from_prior`, the lanes' normal priors are kept apart. */
static void bind_others(LaneSteps *b, Factors others, bool from_prior)
{
    ExprPool *pool = b->pool;
    const GPtrArray *plates = plates_of(b->emitter->marks, b->frame->arena, others);
    Expr gradient = NUM(0), precision = NUM(0), *rest = &b->formula[AT_REST];
    for (guint t = 0; t < plates->len; t++) {
        const Plate *plate = plates->pdata[t];
        uint32_t loop = 0;
        BoundPlate bound = summing_bind_rows(b->emitter, b->frame, plate, &b->x, &loop);
        if (!from_prior || !plate_is_own(plate)) {
            *rest = ADD(*rest, frame_sum(b->frame, loop,
                                         density_expression(pool, plate->shape, bound.roots, bound.moving)));
            continue;
        }
        Expr sums[] = {NUM(0), NUM(0), NUM(0)};
        summing_gaussian(&bound, 1, sums);
        gradient = ADD(gradient, frame_sum(b->frame, loop, sums[GAUSSIAN_GRADIENT]));
        precision = ADD(precision, frame_sum(b->frame, loop, sums[gaussian_precision_sum(1, 0, 0)]));
    }
    b->prior_mean = from_prior ? ADD(b->x, DIV(gradient, precision)) : EXPR_NONE;
    b->prior_sd = from_prior ? SQRT(DIV(NUM(1), precision)) : EXPR_NONE;
    b->prior_precision = precision;
}

static void bind_caches(LaneSteps *b)
{
    const KindKernels *kind = b->kind;
    Frame *frame = b->frame;
    Depends *moving = depends_new(frame->arena, b->pool, &b->x, 1);
    Expr *from = ARENA_NEW(frame->arena, Expr, kind->sum_count),
         *to = ARENA_NEW(frame->arena, Expr, kind->sum_count);
    uint32_t steady = 0;
    for (uint32_t k = 0; k < kind->sum_count; k++) {
        if (depends_on(moving, kind->sums[k])) {
            b->caches[b->count] = kind->caches[k];
            b->formula[b->count++] = kind->sums[k];
        } else {
            from[steady] = kind->sums[k];
            to[steady++] = frame_state(frame, kind->caches[k]);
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
static Expr try_proposal(LaneSteps *b, Expr proposal, Expr log_ratio)
{
    ExprPool *pool = b->pool;
    Frame *frame = b->frame;
    Expr *next = arena_copy(frame->arena, b->formula, b->count, sizeof(Expr));
    algebra_substitute(pool, next, b->count, &b->x, &proposal, 1);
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
static void step_from_prior(LaneSteps *b)
{
    ExprPool *pool = b->pool;
    Expr z = frame_normal(b->frame);
    try_proposal(b, ADD(b->prior_mean, MUL(b->prior_sd, z)), NUM(0));
}

/* A usual step avoids tiny moves, which waste an acceptance (Yang and Rodriguez 2013). A varied one
 * is often tiny or huge, for conditionals whose scale changes from sweep to sweep. */
static Expr step_at_random(LaneSteps *b, Expr size, bool varied)
{
    ExprPool *pool = b->pool;
    Expr v = SUB(MUL(NUM(2), frame_uniform(b->frame)), NUM(1)), x = b->now[AT_VALUE], log_ratio = NUM(0);
    Expr shape =
        varied ? MUL(MUL(NUM(4), v), SQUARE(SQUARE(v))) : ADD(v, SELECT(LT(v, NUM(0)), NUM(-0.5), NUM(0.5)));
    Expr step = MUL(b->prior_sd == EXPR_NONE ? size : MUL(size, b->prior_sd), shape);
    Expr proposal = range_step(pool, b->lower, b->upper, x, step, &log_ratio);
    if (b->prior_mean != EXPR_NONE)
        log_ratio = MUL(MUL(MUL(NUM(-0.5), b->prior_precision), step),
                        ADD(SUB(proposal, b->prior_mean), SUB(x, b->prior_mean)));
    Expr accepted = try_proposal(b, proposal, log_ratio);
    return varied ? size : MUL(size, ADD(NUM(1), MUL(b->gain, SUB(accepted, NUM(WANTED_ACCEPTANCE)))));
}

static void write_steps(LaneSteps *b, bool collapsed)
{
    Frame *frame = b->frame;
    Slot sizes = frame_reserve(frame, 1);
    Expr size = frame_state(frame, sizes);
    size = step_at_random(b, size, false);
    if (!collapsed)
        size = step_at_random(b, size, false);
    /* Coming last, a proposal from the prior need not wait for the others' outcomes. */
    if (b->prior_mean != EXPR_NONE)
        step_from_prior(b);
    else
        step_at_random(b, size, true);
    frame_store(frame, sizes, size);
    frame_scatter(frame, b->slots, b->now[AT_VALUE]);
    for (uint32_t k = AT_SUMS; k < b->count; k++)
        frame_store(frame, b->caches[k], b->now[k]);
}

/* The likelihood of the lanes' groups is `kind`'s, and depends on x. */
static Step write_walk(PlanEmitter *emitter, const Move *move, Factors others, const KindKernels *kind,
                       Expr x)
{
    Frame *frame = kind->frame;
    ExprPool *pool = frame->pool;
    LaneMoves spec = {.gain = kernel_set_reserve(emitter->kernels, 1, 0),
                      .part = move->integrated ? emitter->parts[*move->parts].runtime : NULL};
    size_t room = AT_SUMS + kind->sum_count;
    LaneSteps b = {.emitter = emitter,
                   .frame = frame,
                   .slots = move->owners.slots,
                   .kind = kind,
                   .x = x,
                   .pool = pool,
                   .count = AT_SUMS,
                   .invalid = NUM(0),
                   .gain = frame_slot(frame, spec.gain),
                   .formula = ARENA_NEW(frame->arena, Expr, room),
                   .now = ARENA_NEW(frame->arena, Expr, room),
                   .caches = ARENA_NEW(frame->arena, Slot, room)};
    b.formula[AT_VALUE] = x;
    b.formula[AT_REST] = kind->marginal.log_density;
    b.formula[AT_DETERMINANT] = kind->marginal.determinant;
    bind_others(&b, others, move->method == METHOD_PRIOR_AND_WALK);
    bind_range(&b);
    bind_caches(&b);
    write_steps(&b, move->integrated);

    double *present = ARENA_NEW(frame->arena, double, frame->lanes);
    for (uint32_t l = 0; l < frame->lanes; l++)
        present[l] = b.slots[l] != SLOT_NONE;
    frame_total(frame, 0, SELECT(frame_numbers(frame, NO_LOOP, present), b.invalid, NUM(0)));
    spec.kernel = frame_finish(frame);
    return EMIT_STEP(emitter, linear_move_lanes, spec);
}

Step emit_lane_walk(PlanEmitter *emitter, const Move *move, Factors factors)
{
    if (move->integrated) {
        const KindKernels *kind = &emitter->parts[*move->parts].kinds[move->kind];
        return write_walk(emitter, move, factors, kind, kind->locals[move->local]);
    }
    g_autoptr(Frame) frame = frame_new(emitter->kernels, move->owners.count);
    Expr x = *summing_targets(frame, move->owners);
    KindKernels no_groups = {
        .frame = frame,
        .marginal = {.log_density = expr_const(frame->pool, 0), .determinant = expr_const(frame->pool, 1)}};
    return write_walk(emitter, move, factors, &no_groups, x);
}
