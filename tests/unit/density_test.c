/* The kernels' log densities against the plain path's. */
#include "kernel/density.h"
#include "runtime/math/linalg.h"
#include "tests/support/dist_reference.h"
#include "tests/support/kernels.h"
#include "tests/support/model.h"

#include <criterion/criterion.h>
#include <math.h>

enum { MOST_HOLES = 48 };

typedef struct {
    double holes[MOST_HOLES];
} Point;

/* One node whose roots are all holes, but that its first parameter may pass through a link. */
typedef struct {
    Shape shape;
    Instr code[MOST_HOLES + 1];
    uint32_t roots[MOST_HOLES];
    GArray *points;
} Trial;

static Trial *trial_new(const Dist *dist, size_t n, Bounds bounds)
{
    Trial *trial = ARENA_NEW(test_arena(), Trial, 1);
    Shape *shape = &trial->shape;
    *shape = (Shape){.code = trial->code,
                     .roots = trial->roots,
                     .size = n,
                     .value_count = dist_rank_length(dist->rank, n),
                     .dist = dist,
                     .bounds = bounds};
    bool whitened = dist->gaussian && dist->rank == RANK_VECTOR;
    shape->length = shape->hole_count = shape->root_count =
        shape_whitening_root(shape) + (whitened ? linalg_packed(n) : 0);
    trial->points = arena_list(test_arena(), sizeof(Point));
    for (uint32_t h = 0; h < MIN(shape->length, MOST_HOLES); h++) {
        trial->code[h] = (Instr){.op = OP_VAR, .index = h};
        trial->roots[h] = h;
    }
    return trial;
}

static void add_point(Trial *trial, Point point)
{
    const Shape *shape = &trial->shape;
    cr_assert_leq(shape->length, MOST_HOLES);
    if (shape->root_count > shape_whitening_root(shape))
        (shape->dist->id == DIST_MNORM ? linalg_whiten_precision : linalg_whiten_covariance)(
            point.holes + shape_whitening_root(shape), point.holes + 2 * shape->size, shape->size);
    g_array_append_val(trial->points, point);
}

static double plain_density(const Trial *trial, const Point *point)
{
    NodeTable table = {.shapes = &trial->shape, .nodes = &(Node){0}, .shape_count = 1, .node_count = 1};
    Slot row[MOST_HOLES];
    for (Slot h = 0; h < MOST_HOLES; h++)
        row[h] = h;
    table.rows = row;
    double scratch[4 * MOST_HOLES];
    return node_log_density(&table, 0, point->holes, scratch);
}

/* By point. With `moving` not negative, only what depends on that hole is kept, or its slope in that is
 * given. */
static const double *kernel_values(const Trial *trial, int moving, bool slope)
{
    const Shape *shape = &trial->shape;
    Frame *frame = test_frame(trial->points->len);
    Expr holes[MOST_HOLES], results[MOST_HOLES + 1], roots[MOST_HOLES];
    double *column = ARENA_NEW(test_arena(), double, frame->lanes);
    for (uint32_t h = 0; h < shape->hole_count; h++) {
        for (uint32_t l = 0; l < frame->lanes; l++)
            column[l] = g_array_index(trial->points, Point, l).holes[h];
        holes[h] = test_column(frame, column);
    }
    expr_instantiate(frame->pool, shape->code, shape->length, holes, results);
    for (uint32_t r = 0; r < shape->root_count; r++)
        roots[r] = results[shape->roots[r]];
    Depends *depends = moving < 0 ? NULL : depends_new(frame->arena, frame->pool, holes + moving, 1);
    Expr result = density_expression(frame->pool, shape, roots, depends);
    if (slope)
        result = algebra_adjoints(frame->arena, frame->pool, &(Adjoint){result, expr_const(frame->pool, 1)},
                                  1, (Reversal){.moving = depends})[holes[moving]];
    return test_evaluate(frame, &(Expr){result == EXPR_NONE ? expr_const(frame->pool, 0) : result}, 1,
                         runner_native_width());
}

static const double *kernel_densities(const Trial *trial, int moving)
{
    return kernel_values(trial, moving, false);
}

static const char *point_text(const Trial *trial, const Point *point)
{
    const char *text = trial->shape.dist->name;
    for (uint32_t h = 0; h < shape_whitening_root(&trial->shape); h++)
        text = arena_printf(test_arena(), "%s %g", text, point->holes[h]);
    return text;
}

static double log_mass(const Trial *trial, const Point *point)
{
    const double *bounds = point->holes + shape_bounds_root(&trial->shape);
    return trial->shape.bounds == BOUNDS_TRUNCATED
               ? dist_log_mass(trial->shape.dist, point->holes + 1, bounds[0], bounds[1])
               : 0;
}

/* Large counts and shapes make terms that cancel, and so does a truncation far out in a tail. */
static double tolerance(const Trial *trial, const Point *point, double density)
{
    double largest = 0;
    for (uint32_t h = 0; h < shape_bounds_root(&trial->shape); h++)
        largest = fmax(largest, fabs(point->holes[h]));
    return 1e-11 * (1 + fabs(density)) + 1e-13 * (fmin(largest, 1e10) + fabs(log_mass(trial, point)));
}

/* A sampler refuses NaN and -inf alike, so either will do for invalid parameters, or bounds that
 * hold no mass. */
static void expect_same(const Trial *trial)
{
    const double *found = kernel_densities(trial, -1);
    for (guint k = 0; k < trial->points->len; k++) {
        const Point *point = &g_array_index(trial->points, Point, k);
        double due = plain_density(trial, point);
        bool same = isnan(due) || log_mass(trial, point) == -INFINITY
                        ? !(found[k] > -INFINITY) || found[k] == due
                    : isinf(due) ? found[k] == due
                                 : fabs(found[k] - due) <= tolerance(trial, point, due);
        if (!same)
            cr_expect_fail("%s, bounds %d: %.15g, not %.15g", point_text(trial, point), trial->shape.bounds,
                           found[k], due);
    }
}

static Point point_of(const Shape *shape, const DistReference *reference)
{
    Point point = {{0}};
    memcpy(point.holes, reference->x, shape->value_count * sizeof(double));
    memcpy(point.holes + shape->value_count, reference->p,
           (shape_bounds_root(shape) - shape->value_count) * sizeof(double));
    if (shape->bounds != BOUNDS_NONE) {
        point.holes[shape_bounds_root(shape)] = *reference->x - 1;
        point.holes[shape_bounds_root(shape) + 1] = *reference->x + 2;
    }
    return point;
}

/* Updaters give a count only whole values, and the elements of a matrix never move alone. */
static bool may_take(const Shape *shape, uint32_t hole, double value)
{
    if (hole < shape->value_count)
        return !shape->dist->discrete || value == floor(value);
    return !density_is_gaussian(shape) || hole < 2 * shape->size || shape->size == 1 ||
           (hole - 2 * shape->size) % (shape->size + 1) == 0;
}

typedef void Check(const Dist *dist, Bounds bounds, const DistReference *reference);

static void for_each_reference(Check *check)
{
    size_t checked = 0;
    for (DistId id = 0; id < DIST_COUNT; id++) {
        const Dist *dist = dist_get(id);
        if (!density_has_expression(&(Shape){.dist = dist}))
            continue;
        g_autoptr(GArray) references = dist_references(dist);
        for (guint k = 0; k < references->len; k++) {
            const DistReference *reference = &g_array_index(references, DistReference, k);
            /* A kernel's t density is 0 where the square of its value overflows. */
            if (reference->moments || (id == DIST_T && isinf(*reference->x * *reference->x)) ||
                (dist->discrete && *reference->x != floor(*reference->x)))
                continue;
            for (Bounds bounds = BOUNDS_NONE; bounds <= (dist->truncatable ? BOUNDS_CENSORED : BOUNDS_NONE);
                 bounds++)
                check(dist, bounds, reference);
            checked++;
        }
    }
    cr_expect_gt(checked, 300);
}

static void check_with_faults(const Dist *dist, Bounds bounds, const DistReference *reference)
{
    static const double strays[] = {-1, 0, 1, 1.5, 40};
    Trial *trial = trial_new(dist, reference->n, bounds);
    Point point = point_of(&trial->shape, reference);
    add_point(trial, point);
    for (uint32_t h = 0; h < shape_bounds_root(&trial->shape); h++) {
        for (size_t s = 0; s < G_N_ELEMENTS(strays); s++) {
            Point strayed = point;
            strayed.holes[h] = strays[s];
            if (may_take(&trial->shape, h, strays[s]))
                add_point(trial, strayed);
        }
    }
    expect_same(trial);
}

Test(density, equals_the_plain_path_within_the_support_and_outside_it)
{
    for_each_reference(check_with_faults);
}

static void check_differences(const Dist *dist, Bounds bounds, const DistReference *reference)
{
    uint32_t holes = shape_whitening_root(&trial_new(dist, reference->n, bounds)->shape);
    /* A normal's matrix moves only through its whitening. */
    for (uint32_t h = 0; h < (dist->gaussian && dist->rank == RANK_VECTOR ? 2 * reference->n : holes); h++) {
        Trial *trial = trial_new(dist, reference->n, bounds);
        Point from = point_of(&trial->shape, reference), to = from;
        to.holes[h] += to.holes[h] == floor(to.holes[h]) ? 1 : to.holes[h] / 64;
        add_point(trial, from);
        add_point(trial, to);
        double before = plain_density(trial, &from), after = plain_density(trial, &to);
        if (!isfinite(before) || after == INFINITY)
            continue;
        const double *found = kernel_densities(trial, (int)h);
        bool same = isfinite(after) ? fabs(found[1] - found[0] - (after - before)) <=
                                          tolerance(trial, &to, fabs(before) + fabs(after))
                                    : !(found[1] > -INFINITY);
        if (!same)
            cr_expect_fail("%s, hole %u: %.15g, not %.15g", point_text(trial, &from), h, found[1] - found[0],
                           after - before);
    }
}

Test(density, leaves_out_only_what_does_not_move)
{
    for_each_reference(check_differences);
}

/* NaN where two step sizes disagree, or the two sides do, as at a kink or an end. */
static double differenced(const Trial *trial, Point point, uint32_t hole)
{
    double x = point.holes[hole], step = 1e-5 * fmin(fabs(x) + 1e-2, 10), at[5];
    for (int k = 0; k < 5; k++) {
        point.holes[hole] = x + (k - 2) * step;
        at[k] = plain_density(trial, &point);
    }
    double slope = (at[3] - at[1]) / (2 * step), allowed = 1e-4 * (fabs(slope) + 1);
    bool is_smooth = fabs((at[4] - at[0]) / (4 * step) - slope) < allowed &&
                     fabs(at[3] + at[1] - 2 * at[2]) / step < 10 * allowed;
    for (uint32_t h = 0; h < shape_bounds_root(&trial->shape); h++)
        is_smooth &= fabs(point.holes[h]) < 1e3; /* or rounding drowns the differences */
    return is_smooth && fabs(at[2]) < 1e3 && (x == 0 || fabs(x) > 1e-3) ? slope : NAN;
}

static size_t slopes_checked;

static void check_slopes(const Dist *dist, Bounds bounds, const DistReference *reference)
{
    Trial *trial = trial_new(dist, reference->n, bounds);
    Point point = point_of(&trial->shape, reference);
    add_point(trial, point);
    point = g_array_index(trial->points, Point, 0);
    uint32_t holes =
        dist->gaussian && dist->rank == RANK_VECTOR ? 2 * reference->n : shape_whitening_root(&trial->shape);
    for (uint32_t h = dist->discrete ? trial->shape.value_count : 0; h < holes; h++) {
        double due = differenced(trial, point, h);
        if (isnan(due) || (dist->discrete && h >= shape_bounds_root(&trial->shape)))
            continue;
        double found = *kernel_values(trial, (int)h, true);
        slopes_checked++;
        if (!(fabs(found - due) < 2e-3 * (fabs(due) + 1)))
            cr_expect_fail("%s, bounds %d, hole %u: %.10g, not %.10g", point_text(trial, &point), bounds, h,
                           found, due);
    }
}

Test(density, has_the_slopes_that_differences_give)
{
    for_each_reference(check_slopes);
    cr_expect_gt(slopes_checked, 2000);
}

Test(density, sees_through_links)
{
    static const struct {
        DistId dist;
        Op link;
    } cases[] = {{DIST_BERN, OP_ILOGIT}, {DIST_BERN, OP_PHI}, {DIST_BERN, OP_EXP},
                 {DIST_BIN, OP_ILOGIT},  {DIST_BIN, OP_PHI},  {DIST_NEGBIN, OP_ILOGIT},
                 {DIST_NEGBIN, OP_PHI},  {DIST_POIS, OP_EXP}, {DIST_EXP, OP_EXP}};
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        Trial *trial = trial_new(dist_get(cases[k].dist), 1, BOUNDS_NONE);
        trial->code[trial->shape.length] = (Instr){.op = cases[k].link, .arg = {1}};
        trial->roots[1] = trial->shape.length++;
        for (int x = -1; x <= 4; x++)
            for (int eta = -5; eta <= 5; eta++)
                add_point(trial, (Point){{x, 0.7 * eta + 0.1, 3}});
        expect_same(trial);
    }
}

/* A long proposal can reach these, and a sampler would take an error of rounding there for a good fit. */
Test(density, keeps_its_digits_where_huge_terms_would_cancel)
{
    Trial *t = trial_new(dist_get(DIST_T), 1, BOUNDS_NONE),
          *negbin = trial_new(dist_get(DIST_NEGBIN), 1, BOUNDS_NONE);
    Trial *beta = trial_new(dist_get(DIST_BETA), 1, BOUNDS_NONE),
          *bin = trial_new(dist_get(DIST_BIN), 1, BOUNDS_NONE);
    Trial *logit = trial_new(dist_get(DIST_BIN), 1, BOUNDS_NONE);
    logit->code[logit->shape.length] = (Instr){.op = OP_ILOGIT, .arg = {1}};
    logit->roots[1] = logit->shape.length++;
    for (int power = 5; power < 40; power++) {
        double huge = round(pow(3.7, power));
        add_point(t, (Point){{1.3, 0, 2, huge}});
        add_point(t, (Point){{300, 0, 2, huge}});
        add_point(negbin, (Point){{3, 1 - fmax(2 / huge, 1e-15), fmin(huge, 2e15)}});
        add_point(negbin, (Point){{1e5, 1 - fmax(1e5 / (huge + 1e5), 5e-11), fmin(huge, 2e15)}});
        add_point(beta, (Point){{3 / huge, 2.5, huge}});
        add_point(bin, (Point){{3, 2 / huge, huge}});
        add_point(logit, (Point){{3, -log(huge), huge}});
        add_point(logit, (Point){{3, huge, 3}});
        add_point(logit, (Point){{0, -huge, 3}});
    }
    add_point(logit, (Point){{0, -INFINITY, 3}}); /* as with the log of a dose of 0 */
    add_point(logit, (Point){{3, INFINITY, 3}});
    const Trial *trials[] = {t, negbin, beta, bin, logit};
    for (size_t k = 0; k < G_N_ELEMENTS(trials); k++) {
        const double *found = kernel_densities(trials[k], -1);
        for (guint l = 0; l < trials[k]->points->len; l++) {
            const Point *point = &g_array_index(trials[k]->points, Point, l);
            cr_expect_float_eq(found[l], plain_density(trials[k], point), 1e-6, "%s: %g, not %g",
                               point_text(trials[k], point), found[l], plain_density(trials[k], point));
        }
    }
}
