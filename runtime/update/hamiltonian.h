/* hamiltonian.h: Hamiltonian Monte Carlo (Neal 2011) on a population and all its subjects' effects at once.
 *
 * The population has free coordinates, with a dense metric. A subject's effects are moved as standard values
 * z of the normal distribution that their prior and their sites (site.h) would give them:
 *
 *     effects = mean(population) + inverse(L(population)') z,   L L' = the prior's precision + the sites'.
 *
 * So effects that the data fix stay put while the population moves, and the others follow it: each is as
 * centred as suits it (Kleppe 2019). The sites only shape the path, and Metropolis keeps the move exact.
 *
 * The step size is tuned to an acceptance rate, and the path's length to carry the population farthest for
 * its cost (Hoffman, Radul and Sountsov 2021). */
#pragma once

#include "runtime/update/forest.h"
#include "runtime/update/linear.h"
#include "runtime/update/site.h"
#include "runtime/update/sums.h"
#include "runtime/update/transform.h"

/* Subjects whose effects come from the same statements, one a lane. */
typedef struct {
    const Slot *slots;   /* lane by lane */
    const Range *ranges; /* likewise; NULL if none has an end */
    uint32_t lanes, stride, width;
    /* A column for each effect, as in site.h. */
    Slot free; /* its free coordinate, after the last step */
    Slot standard, momentum, scale, squares;
    const Site *sites;
    uint32_t site_count;
    const Kernel *enter;   /* finds z, and draws momenta. Its total is their energy */
    const Kernel *observe; /* fills in what the sites see */
    const Kernel *draw;    /* draws the linear effects, which are integrated out. NULL if there are none */
    const Kernel
        *hop; /* a Metropolis step between modes, for effects that no other move takes there; or NULL */
} Cohort;

enum { FIRST_METRIC = 64 /* sweeps: no path is made before */ };
enum { LEAST_HOPS = 4, MOST_HOPS = 32 /* a sweep */ };

/* The totals of a step, which the slopes in the inputs follow. */
enum { STEP_LOG_DENSITY, STEP_ENERGY, STEP_SLOPES };

typedef struct {
    const Transform *transforms;
    uint32_t transform_count, dimension, slot_count;
    NodeList stored;
    const Cohort *cohorts;
    uint32_t cohort_count;
    const LinearPart *const *parts; /* whose groups are integrated out, from their caches */
    uint32_t part_count;

    Slot position;     /* the population's free coordinates */
    Slots inputs;      /* the population's slots, stored ones included, that the lanes read */
    Sums input_values; /* from the position */
    Slot drift, kick;  /* how far the lanes' z and momenta move in a step */
    Slot softness;     /* the width of a kink, in standard deviations */
    Slot narrowing;    /* the standard deviation of a new momentum */
    Sums step;         /* moves them, and scores every factor that has a lane */
    Sums finish;       /* the log density of the other factors, and then the whole slope in the position */

    Forest forest;

    /* Censored values are integrated out, and drawn again afterwards. */
    NodeList censored;
    const Range *censoring;

    double relieved_steps; /* the work of the moves that it covers, in leapfrog steps */
    double other_steps;    /* likewise, all that a draw costs beside its path */
    /* While tuning with a metric, as this sweep left them: the position in the metric's standard coordinates,
     * and the log density of that and the z's. */
    Slot whitened, log_density;
    Slot path;  /* path_length slots, starting as 0. Any other move must clear the first */
    Slot state; /* hamiltonian_state_length slots, starting as 0. The first is the other moves' Step.rest */
} Hamiltonian;

size_t hamiltonian_state_length(const Hamiltonian *spec);

Updater hamiltonian_update;

typedef struct {
    double made, diverged;
} PathCounts;

/* Adds a chain's, since its tuning ended. */
void hamiltonian_count_paths(const Hamiltonian *spec, const double *values, PathCounts *counts);
