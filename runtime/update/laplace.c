#include "runtime/update/laplace.h"

#include "runtime/math/linalg.h"
#include "runtime/update/covariance.h"

#include <glib.h>
#include <math.h>
#include <string.h>

enum { MOST_PASSES = 8, MOST_RESCALINGS = 6, MOST_RETREATS = 3, MOST_EXTENSIONS = 4 };

/* In standard deviations. */
static const double SMALL_STEP = 0.3, CALM_STEP = 1, LONGEST_STEP = 50;
/* A normal's log density drops by 0.5 in one standard deviation. */
static const double SLIGHT_DROP = 0.1;

typedef struct {
    LaplaceFit fit;
    const LaplaceProblem *problem;
    double height; /* at the centre */
    double *z, *above, *below, *curvature, *work;
} Ascent;

static double *axis(LaplaceFit fit, size_t j)
{
    return fit.root + fit.n * j;
}

static double height_at(const Ascent *a, size_t j, double along_j, size_t k, double along_k)
{
    for (size_t i = 0; i < a->fit.n; i++)
        a->z[i] = a->fit.centre[i] + along_j * axis(a->fit, j)[i] + along_k * axis(a->fit, k)[i];
    return a->problem->log_density(a->problem->context, a->z);
}

static void move_and_scale(Ascent *a, size_t j, double step, double height, double scale)
{
    for (size_t i = 0; i < a->fit.n; i++) {
        a->fit.centre[i] += step * axis(a->fit, j)[i];
        axis(a->fit, j)[i] *= scale;
    }
    a->height = height;
}

/* Newton's step, cut back until it gains; or else to the higher side, if that does. Returns its length. */
static double climb(Ascent *a, size_t j, double step, double scale)
{
    for (int retreat = 0; retreat <= MOST_RETREATS && fabs(step) > SMALL_STEP; retreat++) {
        double height = height_at(a, j, step, j, 0);
        if (height > a->height) {
            move_and_scale(a, j, step, height, scale);
            return fabs(step);
        }
        step /= 4;
    }
    double side = fmax(a->above[j], a->below[j]);
    step = side <= a->height ? 0 : side == a->above[j] ? 1 : -1;
    move_and_scale(a, j, step, fmax(side, a->height), scale);
    return fabs(step);
}

/* Whether the axis was nearly right. */
static bool search_axis(Ascent *a, size_t j)
{
    for (int round = 0; round < MOST_RESCALINGS; round++) {
        a->above[j] = height_at(a, j, 1, j, 0);
        a->below[j] = height_at(a, j, -1, j, 0);
        double curvature = 2 * a->height - a->above[j] - a->below[j];
        if (curvature > 16) {
            climb(a, j, 0, isfinite(curvature) ? fmax(1 / sqrt(curvature), 0.02) : 0.1);
            continue;
        }
        double scale = curvature > 1e-3 ? 1 / sqrt(curvature) : curvature > 0 ? 30 : 4;
        double step = (a->above[j] - a->below[j]) / 2 * scale * scale;
        double taken =
            climb(a, j, CLAMP(step, -LONGEST_STEP, LONGEST_STEP), fabs(scale - 1) < 0.15 ? 1 : scale);
        if (scale < 4)
            return round == 0 && taken < CALM_STEP && scale > 0.6 && scale < 1.6;
        /* What widens so much has been cut loose, and its old correlations would hold it back. */
        memset(axis(a->fit, j) + j + 1, 0, (a->fit.n - j - 1) * sizeof(double));
    }
    return false;
}

/* Turns the axes to those of the curvature. */
static void rotate(Ascent *a)
{
    size_t n = a->fit.n;
    for (size_t j = 0; j < n; j++) {
        a->above[j] = height_at(a, j, 1, j, 0);
        a->curvature[j + n * j] = 2 * a->height - a->above[j] - height_at(a, j, -1, j, 0);
        for (size_t k = 0; k < j; k++)
            a->curvature[j + n * k] = a->curvature[k + n * j] =
                a->above[j] + a->above[k] - a->height - height_at(a, j, 1, k, 1);
    }
    covariance_fit_curvature(&(AdaptedCovariance){.n = n, .root = a->fit.root, .work = a->work},
                             a->curvature);
}

static double find_long_side(const Ascent *a, size_t j)
{
    double sign = a->above[j] > a->below[j] ? 1 : -1, drop = a->height - fmax(a->above[j], a->below[j]);
    double length = 1;
    for (int k = 0; k < MOST_EXTENSIONS && drop < SLIGHT_DROP; k++) {
        drop = a->height - height_at(a, j, 4 * length * sign, j, 0);
        length *= drop < 2 ? 4 : 1;
    }
    return length > 1 ? sign * length : 0;
}

static double log_volume(LaplaceFit fit)
{
    double total = 0;
    for (size_t j = 0; j < fit.n; j++)
        total += log(axis(fit, j)[j]);
    return total;
}

double laplace_improve(LaplaceFit fit, double at_centre, const LaplaceProblem *problem)
{
    size_t n = fit.n;
    if (n == 0 || !isfinite(at_centre))
        return at_centre;
    g_autofree double *memory = g_new(double, n *(3 + 2 * n));
    Ascent a = {fit,        problem,        at_centre,      memory,
                memory + n, memory + 2 * n, memory + 3 * n, memory + n * (3 + n)};
    bool calm = false, hopeless = false;
    for (int pass = 0; pass < MOST_PASSES && !calm && !hopeless; pass++) {
        double before = a.height;
        if (pass > 0 && n > 1 && !problem->diagonal)
            rotate(&a);
        calm = true;
        for (size_t j = 0; j < n; j++)
            calm &= search_axis(&a, j);
        hopeless = a.height + 2 * (a.height - before) + log_volume(fit) < problem->negligible;
    }
    double total = a.height + log_volume(fit);
    for (size_t j = 0; j < n; j++) {
        fit.long_side[j] = hopeless ? 0 : find_long_side(&a, j);
        total += fit.long_side[j] == 0 ? 0 : log((1 + fabs(fit.long_side[j])) / 2);
    }
    return total;
}

static double side_length(LaplaceFit fit, size_t j, double w)
{
    return w * fit.long_side[j] > 0 ? fabs(fit.long_side[j]) : 1;
}

double laplace_standardise(LaplaceFit fit, double *z)
{
    double stretch = 1;
    for (size_t j = 0; j < fit.n; j++)
        z[j] -= fit.centre[j];
    linalg_solve_lower(fit.root, fit.n, z);
    for (size_t j = 0; j < fit.n; j++) {
        stretch *= side_length(fit, j, z[j]);
        z[j] /= side_length(fit, j, z[j]);
    }
    return log_volume(fit) + log(stretch);
}

double laplace_restore(LaplaceFit fit, double *w)
{
    double stretch = 1;
    for (size_t j = 0; j < fit.n; j++) {
        stretch *= side_length(fit, j, w[j]);
        w[j] *= side_length(fit, j, w[j]);
    }
    for (size_t j = fit.n; j-- > 0;) {
        double z = fit.centre[j];
        for (size_t k = 0; k <= j; k++)
            z += axis(fit, k)[j] * w[k];
        w[j] = z;
    }
    return log_volume(fit) + log(stretch);
}
