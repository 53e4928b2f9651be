/* A damped Newton method (Levenberg 1944, Marquardt 1963). With the gradient g, and -H = Q L Q' for the
 * Hessian, it tries the steps t Q (|L| + d)^-1 Q' g for several lengths t and dampings d at once, and takes
 * the best.
 *
 * Derivatives are differences over probes. Each coordinate's probe is sized to bend the function by a set
 * amount, so nothing depends on units; a coordinate that has run off to a flat extreme gets a long probe,
 * which finds the way back. */
#include "tools/profile/maximise.h"

#include "runtime/base/arena.h"

#include <gsl/gsl_eigen.h>
#include <math.h>
#include <string.h>

enum { MOST_STEPS = 300, SIZING_ROUNDS = 12, DAMPINGS = 10, LENGTHS = 3, SCAN_DOUBLINGS = 16 };

static const double PROBE_DROP = 1e-4, LEAST_GAIN = 1e-7, RUNAWAY_GAIN = 1e-3, LONGEST_PROBE = 1e12;

typedef struct {
    Problem problem;
    double *point, height;
    double *probes;
    double *slopes, *curvature; /* by probes, and of the function's negative for `curvature` */
    double *trials, *values;
    size_t count; /* of the trials */
} Search;

static double *add_trial(Search *search)
{
    size_t width = search->problem.width;
    return memcpy(search->trials + search->count++ * width, search->point, width * sizeof(double));
}

static void evaluate(Search *search)
{
    search->problem.evaluate(search->problem.context, search->trials, search->count, search->values);
}

/* Evaluates the trials, moves to the best if it is better, and returns the gain. */
static double take_best(Search *search)
{
    evaluate(search);
    double before = search->height;
    for (size_t k = 0; k < search->count; k++) {
        if (search->values[k] > search->height && isfinite(search->values[k])) {
            search->height = search->values[k];
            memcpy(search->point, search->trials + k * search->problem.width,
                   search->problem.width * sizeof(double));
        }
    }
    search->count = 0;
    return search->height - before;
}

/* Leaves the values on both sides of each axis in `values`. */
static void size_probes(Search *search)
{
    size_t width = search->problem.width;
    for (unsigned round = 1;; round++) {
        for (size_t k = 0; k < 2 * width; k++)
            add_trial(search)[k / 2] += k % 2 ? -search->probes[k / 2] : search->probes[k / 2];
        evaluate(search);
        search->count = 0;
        bool resized = false;
        for (size_t i = 0; i < width && round < SIZING_ROUNDS; i++) {
            double drop = fabs(search->values[2 * i] + search->values[2 * i + 1] - 2 * search->height);
            double factor = isfinite(drop) ? pow(PROBE_DROP / drop, round <= 2 ? 0.5 : 1.0 / round) : 0;
            if (factor < 0.4 || (factor > 2.5 && search->probes[i] < LONGEST_PROBE)) {
                search->probes[i] *= fmin(fmax(factor, 0.01), round <= 4 ? 30 : 3);
                resized = true;
            }
        }
        if (!resized)
            return;
    }
}

static double finite_or(double value, double otherwise)
{
    return isfinite(value) ? value : otherwise;
}

static void differentiate(Search *search)
{
    size_t width = search->problem.width;
    size_probes(search);
    g_autofree double *ahead = g_new(double, width);
    for (size_t i = 0; i < width; i++) {
        double up = search->values[2 * i] - search->height, down = search->values[2 * i + 1] - search->height;
        ahead[i] = up;
        search->slopes[i] = finite_or((up - down) / 2, 0);
        search->curvature[i * width + i] = finite_or(-up - down, 1);
        for (size_t j = 0; j < i; j++) {
            double *trial = add_trial(search);
            trial[i] += search->probes[i];
            trial[j] += search->probes[j];
        }
    }
    evaluate(search);
    search->count = 0;
    const double *value = search->values;
    for (size_t i = 0; i < width; i++)
        for (size_t j = 0; j < i; j++)
            search->curvature[i * width + j] = search->curvature[j * width + i] =
                finite_or(ahead[i] + ahead[j] - (*value++ - search->height), 0);
}

/* Tries steps of several dampings and lengths, with each curvature taken as positive. */
static double step_newton(Search *search)
{
    size_t width = search->problem.width;
    differentiate(search);
    g_autofree double *axes = g_new(double, width *width), *curvatures = g_new(double, width);
    gsl_matrix_view curvature = gsl_matrix_view_array(search->curvature, width, width);
    gsl_matrix_view vectors = gsl_matrix_view_array(axes, width, width);
    gsl_vector_view values = gsl_vector_view_array(curvatures, width);
    gsl_eigen_symmv_workspace *work = gsl_eigen_symmv_alloc(width);
    gsl_eigen_symmv(&curvature.matrix, &values.vector, &vectors.matrix, work);
    gsl_eigen_symmv_free(work);
    for (int k = 0; k < DAMPINGS * LENGTHS; k++) {
        double *trial = add_trial(search), damping = PROBE_DROP * pow(10, k % DAMPINGS - 7);
        for (size_t e = 0; e < width; e++) {
            double slope = 0;
            for (size_t i = 0; i < width; i++)
                slope += axes[i * width + e] * search->slopes[i];
            double length = ldexp(slope, k / DAMPINGS - 1) / (fabs(curvatures[e]) + damping);
            for (size_t i = 0; i < width; i++)
                trial[i] += length * axes[i * width + e] * search->probes[i];
        }
    }
    return take_best(search);
}

/* Looks near and far along each axis, for what derivatives miss at a kink. */
static double scan_axes(Search *search)
{
    for (size_t i = 0; i < search->problem.width; i++)
        for (int k = 0; k < 2 * SCAN_DOUBLINGS; k++)
            add_trial(search)[i] += ldexp(k % 2 ? -search->probes[i] : search->probes[i], k / 2 - 2);
    return take_best(search);
}

double maximise(Problem problem, double *point)
{
    size_t width = problem.width, most = width * (width + 2 * SCAN_DOUBLINGS) + (size_t)DAMPINGS * LENGTHS;
    Arena *arena = arena_new();
    Search search = {.problem = problem,
                     .point = point,
                     .height = -INFINITY,
                     .probes = ARENA_NEW(arena, double, width),
                     .slopes = ARENA_NEW(arena, double, width),
                     .curvature = ARENA_NEW(arena, double, width *width),
                     .trials = ARENA_NEW(arena, double, most *width),
                     .values = ARENA_NEW(arena, double, most)};
    for (size_t i = 0; i < width; i++)
        search.probes[i] = 1e-3 * fmax(fabs(point[i]), 1e-3);
    add_trial(&search);
    double gain = take_best(&search);
    for (unsigned step = 0; step < MOST_STEPS && width > 0 && gain > LEAST_GAIN; step++) {
        gain = step_newton(&search);
        gain += gain > LEAST_GAIN ? 0 : scan_axes(&search);
    }
    arena_free(arena);
    return width > 0 && gain > RUNAWAY_GAIN ? INFINITY : search.height;
}
