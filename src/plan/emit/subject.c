#include "plan/emit/subject.h"

#include "graph/disjoint.h"
#include "plan/choose/linearity.h"
#include "plan/emit/marginal.h"
#include "runtime/math/linalg.h"
#include "runtime/update/transform_forms.h"

#include <float.h>
#include <string.h>

Owners subject_effects(Arena *arena, Owners effects, uint32_t first, uint32_t count)
{
    Slot *slots = ARENA_NEW(arena, Slot, (size_t)effects.count * count);
    for (size_t k = 0; k < (size_t)effects.count * count; k++)
        slots[k] = effects.slots[k / count * effects.width + first + k % count];
    return (Owners){slots, effects.count, count};
}

/* How many effects have no coordinate. */
static uint32_t integrated(const Subject *s)
{
    return s->linear - MIN(s->linear, s->standard);
}

static const Plate *plate_at(const Subject *s, guint p)
{
    return s->plates->pdata[p];
}

static unsigned effects_read(const Plate *plate)
{
    unsigned read = 0;
    for (uint32_t h = 0; h < plate->shape->hole_count; h++)
        read |= plate->roles[h] >= ROLE_FIRST ? 1U << (plate->roles[h] - ROLE_FIRST) : 0;
    return read;
}

static bool is_in_integral(const Subject *s, const Plate *plate)
{
    return effects_read(plate) & ((1U << s->linear) - 1) && linearity_is_plain(plate->shape);
}

static bool is_normal_prior(const Subject *s, guint p)
{
    const Plate *plate = plate_at(s, p);
    bool is = plate_is_own(plate) && plate->shape->dist->gaussian == GAUSSIAN_IDENTITY &&
              plate->shape->bounds == BOUNDS_NONE && frame_loop(s->frame, s->loops[p])->longest == 1;
    for (uint32_t k = 0; k < s->count; k++)
        is &= !(effects_read(plate) >> k & 1) || (s->lower[k] == EXPR_NONE && s->upper[k] == EXPR_NONE);
    return is;
}

static BoundPlate bind(const Subject *s, guint p, const Expr *effects)
{
    const Plate *plate = plate_at(s, p);
    return plate_bind(s->writer->emitter, s->frame, plate, s->loops[p], list_items(plate->nodes),
                      plate->nodes->len, effects);
}

static void bind_effects(Subject *s, Owners effects)
{
    const PlanEmitter *emitter = s->writer->emitter;
    Range *ranges = ARENA_NEW(emitter->work, Range, owners_slots(s->moved).count + 1);
    g_autofree double *lower = g_new(double, effects.count), *upper = g_new(double, effects.count);
    unsigned sides = 0;
    for (uint32_t k = 0; k < effects.width; k++) {
        const Slot *slots = subject_effects(emitter->work, effects, k, 1).slots;
        for (size_t lane = 0; lane < effects.count; lane++) {
            Range range = support_range(emitter->graph, slots[lane]);
            if (k >= integrated(s))
                ranges[lane * s->moved.width + k - integrated(s)] = range;
            sides |= range_sides(range);
            lower[lane] = range.lower;
            upper[lane] = range.upper;
        }
        s->lower[k] = isfinite(*lower) ? frame_numbers(s->frame, NO_LOOP, lower) : EXPR_NONE;
        s->upper[k] = isfinite(*upper) ? frame_numbers(s->frame, NO_LOOP, upper) : EXPR_NONE;
        s->held[k] = frame_slots(s->frame, NO_LOOP, slots);
        if (k >= s->linear)
            s->now[k - integrated(s)] =
                range_free_expression(s->frame->pool, s->lower[k], s->upper[k], s->held[k]);
    }
    s->ranges =
        sides ? arena_copy(emitter->arena, ranges, owners_slots(s->moved).count, sizeof *ranges) : NULL;
}

static bool is_plain(const void *table, uint32_t node)
{
    return linearity_is_plain(node_shape(table, node));
}

/* The linear effects' present values are its anchors. The effects must have their roles. */
static void write_integral(Subject *s, Owners effects)
{
    const PlanEmitter *emitter = s->writer->emitter;
    Factors factors =
        factors_of(emitter->marks, emitter->work, subject_effects(emitter->work, effects, 0, s->linear));
    MarginalInputs inputs = {.width = s->linear,
                             .anchors = s->held,
                             .locals = s->held + s->linear,
                             .local_count = s->count - s->linear};
    Marginal marginal = marginal_write(
        emitter, s->frame, factors_filter(emitter->work, factors, is_plain, emitter->table), &inputs);
    s->integral = marginal.integral;
    if (s->standard > 0) {
        quadratic_standardise_anchors(&s->integral, s->now);
        return;
    }
    for (uint32_t k = 0; k < s->linear; k++)
        frame_scatter(s->frame, subject_effects(emitter->work, effects, k, 1).slots, marginal.draw[k]);
    s->draw = frame_finish(s->frame);
}

/* A standard value has a site to itself, and an integral joins all the nonlinear effects. */
static void find_sites(Subject *s)
{
    uint32_t sets[MOST_EFFECTS], count = 0;
    unsigned nonlinear = (1U << s->count) - (1U << s->linear), with_priors = (1U << s->linear) - 1;
    disjoint_reset(sets, s->count);
    for (guint p = 0; p < s->plates->len; p++) {
        const Plate *plate = plate_at(s, p);
        unsigned read = s->linear > 0 ? nonlinear : is_normal_prior(s, p) ? 0 : effects_read(plate);
        for (uint32_t k = 0; k < s->count; k++)
            if (read >> k & 1)
                disjoint_join(sets, k, (uint32_t)__builtin_ctz(read));
        for (uint32_t k = 0; k < plate->shape->value_count && is_normal_prior(s, p); k++) {
            const Instr *value = &plate->shape->code[plate->shape->roots[k]];
            uint32_t role = value->op == OP_VAR ? plate->roles[value->index] : ROLE_NONE;
            with_priors |= role >= ROLE_FIRST ? 1U << (role - ROLE_FIRST) : 0;
        }
    }
    s->with_priors = with_priors >> integrated(s);
    for (uint32_t first = integrated(s); first < s->count; first++) {
        for (uint32_t k = integrated(s); k < s->count; k++)
            s->sites[count] |= (unsigned)(disjoint_find(sets, k) == first) << (k - integrated(s));
        count += s->sites[count] != 0;
    }
}

Subject subject_new(const GradientWriter *writer, Frame *frame, const CohortLayout *layout, bool *taken)
{
    const PlanEmitter *emitter = writer->emitter;
    Owners effects = layout->effects;
    Subject s = {.writer = writer,
                 .frame = frame,
                 .linear = layout->linear,
                 .count = effects.width,
                 .standard = layout->integrates ? 0 : layout->linear};
    s.moved = subject_effects(emitter->arena, effects, integrated(&s), s.count - integrated(&s));
    Factors factors = factors_of(emitter->marks, frame->arena, effects);
    for (uint32_t k = 0; k < factors.start[factors.owners]; k++)
        taken[factors.nodes[k]] = true;
    roles_assign(emitter->marks, effects, ROLE_FIRST);
    s.plates = plates_of(emitter->marks, frame->arena, factors);
    bind_effects(&s, effects);
    if (s.linear > 0)
        write_integral(&s, effects);
    roles_assign(emitter->marks, effects, ROLE_NONE);
    s.loops = ARENA_NEW(frame->arena, uint32_t, s.plates->len);
    for (guint p = 0; p < s.plates->len; p++)
        s.loops[p] = frame_add_loop(frame, plate_at(&s, p)->counts);
    find_sites(&s);
    return s;
}

/* Given the nonlinear effects, sets the linear ones or the peak. Returns the integral's log. */
static Expr place_linear(const Subject *s, const Expr *coordinates, Expr *effects, SubjectPoint *point)
{
    ExprPool *pool = s->frame->pool;
    Expr roots[MOST_EFFECTS + 1], from[MOST_EFFECTS], to[MOST_EFFECTS];
    for (uint32_t k = 0; k < s->count; k++) {
        from[k] = k < s->linear ? expr_leaf(pool, OP_VAR, SLOT_NONE - 1 - k) : s->held[k];
        to[k] = k >= s->linear ? effects[k] : s->standard ? coordinates[k] : from[k];
    }
    memcpy(roots, s->standard ? from : s->integral.peak, s->linear * sizeof *roots);
    if (s->standard)
        quadratic_draw(&s->integral, roots);
    roots[s->linear] = quadratic_log(&s->integral);
    algebra_substitute(pool, roots, s->linear + 1, from, to, s->count);
    for (uint32_t k = 0; k < s->linear; k++) {
        effects[k] = s->standard ? ADD(s->held[k], roots[k]) : NUM(0);
        point->placed[k] = k < s->standard ? effects[k] : point->placed[k];
        point->peak[k] = roots[k];
    }
    point->peak_count = integrated(s);
    return roots[s->linear];
}

/* The log of an effect may be its coordinate, with no trace of the effect left. */
static Depends *moving_with(const Subject *s, const BoundPlate *bound, const Expr *coordinates)
{
    GArray *sources = g_array_append_vals(list_new(s->frame->arena), coordinates, s->moved.width);
    for (uint32_t h = 0; h < bound->plate->shape->hole_count; h++)
        if (bound->plate->roles[h] != ROLE_NONE)
            list_add(sources, bound->holes[h]);
    return depends_new(s->frame->arena, s->frame->pool, list_items(sources), sources->len);
}

/* Of the factors that read the chosen coordinates' effects. */
static SubjectPoint write_point(const Subject *s, const Expr *coordinates, unsigned chosen, bool priors)
{
    ExprPool *pool = s->frame->pool;
    SubjectPoint point = {.density = NUM(0)};
    Expr effects[MOST_EFFECTS] = {0};
    for (uint32_t k = s->linear, own = s->standard; k < s->count; k++, own++) {
        Expr jacobian = NUM(0);
        effects[k] = range_value_expression(pool, s->lower[k], s->upper[k],
                                            point.placed[own] = coordinates[own], &jacobian);
        point.density = chosen >> own & 1 ? ADD(point.density, jacobian) : point.density;
    }
    if (s->linear > 0)
        point.density = ADD(point.density, place_linear(s, coordinates, effects, &point));
    for (uint32_t k = 0; priors && k < s->standard; k++)
        point.density = SUB(point.density, HALF(SQUARE(coordinates[k])));
    for (guint p = 0; p < s->plates->len; p++) {
        const Plate *plate = plate_at(s, p);
        if (is_in_integral(s, plate) || !(effects_read(plate) >> integrated(s) & chosen) ||
            (!priors && is_normal_prior(s, p)))
            continue;
        BoundPlate bound = bind(s, p, effects);
        bound.moving = moving_with(s, &bound, coordinates);
        Expr each = gradient_density(s->writer, s->frame, &bound, s->loops[p], list_items(plate->nodes),
                                     plate->nodes->len);
        point.density = ADD(point.density, frame_sum(s->frame, s->loops[p], each));
    }
    return point;
}

SubjectPoint subject_at(const Subject *subject, const Expr *coordinates)
{
    return write_point(subject, coordinates, UINT_MAX, true);
}

/* By effect, with the linear ones at 0, so that it does not depend on where they were. */
static void add_prior_rows(const Subject *s, guint p, const Expr *coordinates, Normal *normal)
{
    ExprPool *pool = s->frame->pool;
    Expr leaves[MOST_EFFECTS], at[MOST_EFFECTS];
    for (uint32_t k = 0; k < s->count; k++) {
        leaves[k] = expr_leaf(pool, OP_VAR, SLOT_NONE - 1 - k);
        at[k] = k < s->linear ? NUM(0) : coordinates[k - integrated(s)];
    }
    BoundPlate bound = bind(s, p, leaves);
    GaussianRow *rows = ARENA_NEW(s->frame->arena, GaussianRow, bound.plate->shape->size);
    density_gaussian_rows(pool, bound.plate->shape, bound.roots, rows);
    for (uint32_t r = 0; r < bound.plate->shape->size; r++) {
        Expr row[MOST_EFFECTS + 2] = {rows[r].weight, rows[r].residual}, *slopes = row + 2;
        algebra_derivatives(pool, &rows[r].residual, 1, leaves, s->count, slopes);
        for (uint32_t j = 0; j < s->count; j++)
            slopes[j] = slopes[j] == EXPR_NONE ? NUM(0) : slopes[j];
        algebra_substitute(pool, row, s->count + 2, leaves, at, s->count);
        for (uint32_t j = 0; j < s->count; j++) {
            Expr weighted = MUL(frame_masked(s->frame, s->loops[p], row[0]), slopes[j]);
            normal->pull[j] = SUB(normal->pull[j], MUL(weighted, row[1]));
            for (Expr *precision = normal->precision + linalg_packed(j), k = 0; k <= j; k++)
                precision[k] = ADD(precision[k], MUL(weighted, slopes[k]));
        }
    }
}

/* Leaves the marginal of the others in their rows. A flat effect has nothing to pass on. */
static void eliminate_linear(const Subject *s, Normal *normal)
{
    ExprPool *pool = s->frame->pool;
    for (uint32_t j = 0; j < s->linear; j++) {
        Expr inverse = DIV(NUM(1), ADD(normal->precision[linalg_packed(j) + j], NUM(DBL_MIN)));
        for (uint32_t r = j + 1; r < s->count; r++) {
            Expr *row = normal->precision + linalg_packed(r), share = MUL(row[j], inverse);
            normal->pull[r] = SUB(normal->pull[r], MUL(share, normal->pull[j]));
            for (uint32_t k = j + 1; k <= r; k++)
                row[k] = SUB(row[k], MUL(share, normal->precision[linalg_packed(k) + j]));
        }
    }
}

static Normal write_prior(const Subject *s, const Expr *coordinates, bool only_in_integral)
{
    ExprPool *pool = s->frame->pool;
    Normal whole, left;
    for (size_t k = 0; k < G_N_ELEMENTS(whole.precision); k++)
        whole.precision[k] = whole.pull[k % MOST_EFFECTS] = NUM(0);
    for (guint p = 0; p < s->plates->len; p++)
        if (is_normal_prior(s, p) && (!only_in_integral || is_in_integral(s, plate_at(s, p))))
            add_prior_rows(s, p, coordinates, &whole);
    eliminate_linear(s, &whole);
    for (uint32_t j = 0, skipped = integrated(s); j < s->moved.width; j++) {
        left.pull[j] = j >= s->standard   ? whole.pull[skipped + j]
                       : only_in_integral ? NUM(0)
                                          : NEG(coordinates[j]);
        for (uint32_t k = 0; k <= j; k++)
            left.precision[linalg_packed(j) + k] =
                k < s->standard ? NUM(j == k) : whole.precision[linalg_packed(skipped + j) + skipped + k];
    }
    return left;
}

Normal subject_prior(const Subject *subject, const Expr *coordinates)
{
    return write_prior(subject, coordinates, false);
}

/* The coordinates are leaves while it is differentiated, since some are made from others' effects. */
LaneSlopes subject_likelihood(const Subject *s, unsigned site)
{
    ExprPool *pool = s->frame->pool;
    Expr leaves[MOST_EFFECTS] = {0};
    for (uint32_t k = 0; k < s->moved.width; k++)
        leaves[k] = frame_state(s->frame, SLOT_NONE - 1 - k);
    SubjectPoint point = write_point(s, leaves, s->linear > 0 ? UINT_MAX : site, false);
    LaneSlopes slopes = gradient_in_lanes(
        s->writer, s->frame, point.density,
        (LaneOwn){
            .leaves = leaves, .count = s->moved.width, .peak = point.peak, .peak_count = point.peak_count});
    Normal counted = write_prior(s, leaves, true);
    for (uint32_t k = 0; k < s->moved.width; k++)
        slopes.own[k] = SUB(slopes.own[k], counted.pull[k]);
    algebra_substitute(pool, slopes.own, s->moved.width, leaves, s->now, s->moved.width);
    algebra_substitute(pool, list_items(slopes.slopes), slopes.slopes->len, leaves, s->now, s->moved.width);
    return slopes;
}
