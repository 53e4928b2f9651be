#include "runtime/update/pace.h"

#include <math.h>

static const double WANTED_ACCEPTANCE = 0.8, LARGEST_STEP = 1.85, SHORTEST_PATH = 1;
static const double SHORT_SHARE = 0.2; /* of the paths: those with much smaller steps */
/* Below 1, since a quick part of a coordinate hides how much a slow part gains from length. It rises as draws
 * come near to independence. */
static const double WEIGHT_OF_COST = 0.45;

size_t pace_length(size_t n)
{
    return sizeof(Pace) / sizeof(double) + 2 * n;
}

/* How far a step turns a standard normal about its orbit. */
static double angle(double step_size)
{
    return 2 * asin(step_size / 2);
}

Stride pace_draw(const Pace *pace, double other_steps, Rng *rng)
{
    double u = rng_uniform(rng), usual = angle(pace->step_size);
    double turn = usual * (u < SHORT_SHARE ? 0.2 * pow(4, u / SHORT_SHARE) : 0.7 + 0.5 * u);
    double steps = fmin(pace->length / usual, PACE_MOST_STEPS) * (0.5 + rng_uniform(rng));
    return (Stride){fmin(2 * sin(turn / 2), LARGEST_STEP), (int)fmax(1, round(steps)), other_steps};
}

void pace_restart(Pace *pace, size_t n, const double *variances)
{
    double *precisions = pace->coordinates, *jumps = precisions + n;
    for (size_t k = 0; k < n; k++) {
        precisions[k] = variances[k] > 0 ? 1 / variances[k] : 0;
        jumps[k] = 1;
    }
    if (pace->step_size == 0)
        *pace = (Pace){.step_size = 0.2, .length = 2};
    pace->sized = fmin(pace->sized / 4, 12);
    pace->lengthened /= 2;
}

/* The slope of the log of a mean squared jump in the log of the length, less that of the cost. */
static double gain_from_longer(Pace *pace, size_t n, Stride stride, double acceptance, const double *jump,
                               const double *velocity)
{
    double *precisions = pace->coordinates, *jumps = precisions + n, gain = 0, cost = 0, weights = 1e-300;
    for (size_t k = 0; k < n; k++) {
        double weight = precisions[k] > 0 ? 1 / (jumps[k] * jumps[k]) : 0;
        double scaled = acceptance > 0 ? acceptance * jump[k] * precisions[k] : 0;
        gain += scaled != 0 ? weight * scaled * 2 * stride.size * stride.steps * velocity[k] / jumps[k] : 0;
        cost += weight * (WEIGHT_OF_COST + jumps[k] * jumps[k] / 6);
        weights += weight;
        jumps[k] += ((scaled != 0 ? fmin(scaled * jump[k], 10) : 0) + 1e-3 - jumps[k]) / 20;
    }
    /* The gain of a long path is mostly noise, which must not drown its cost. */
    return fmax(-3, fmin(gain / weights, 3)) -
           cost / weights * stride.steps / (stride.steps + stride.other_steps);
}

void pace_learn(Pace *pace, size_t n, Stride stride, double acceptance, const double *jump,
                const double *velocity)
{
    double longer = gain_from_longer(pace, n, stride, acceptance, jump, velocity);
    pace->step_size *= exp((acceptance - WANTED_ACCEPTANCE) / (1 + 0.2 * pace->sized++));
    pace->step_size = fmin(pace->step_size, LARGEST_STEP);
    pace->length *= exp(longer / (12 + 0.3 * pace->lengthened++));
    pace->length = fmax(SHORTEST_PATH, fmin(pace->length, PACE_MOST_STEPS * pace->step_size));
}
