/* subject.h: a subject's log density as a function of free coordinates, one subject a lane.
 *
 * A nonlinear effect's coordinate is as in transform.h. The linear effects are normal given those, so far as
 * the normal factors go. If they have no other factors they are integrated out. If they have, their
 * coordinates are their standard values in that normal, and come first. */
#pragma once

#include "algebra/quadratic.h"
#include "plan/emit/gradient.h"

enum { MOST_EFFECTS = SITE_MOST_EFFECTS };

/* Sets of coordinates have a bit for each. */
typedef struct {
    const GradientWriter *writer;
    Frame *frame;
    Owners moved;                 /* the effects that have coordinates */
    const Range *ranges;          /* as in Cohort */
    Expr now[MOST_EFFECTS];       /* the coordinates of the effects in their slots */
    uint32_t standard;            /* how many are standard values */
    unsigned with_priors;         /* those that have a normal prior */
    unsigned sites[MOST_EFFECTS]; /* the sets that a likelihood joins, and then 0 */
    const Kernel *draw;           /* as in Cohort */

    uint32_t linear, count; /* of the effects, which the rest is by */
    const GPtrArray *plates;
    uint32_t *loops; /* by plate */
    Expr lower[MOST_EFFECTS], upper[MOST_EFFECTS], held[MOST_EFFECTS];
    Quadratic integral; /* in terms of `held` */
} Subject;

/* Its factors' nodes are marked in `taken`. */
Subject subject_new(const GradientWriter *writer, Frame *frame, const CohortLayout *layout, bool *taken);

typedef struct {
    Expr density;
    Expr placed[MOST_EFFECTS]; /* by coordinate: what to put through its range into the effect's slot */
    Expr peak[MOST_EFFECTS];   /* as in LaneOwn */
    uint32_t peak_count;
} SubjectPoint;

SubjectPoint subject_at(const Subject *subject, const Expr *coordinates);

/* The slopes, where it now is, of what subject_prior leaves out. Only those in the site are right. */
LaneSlopes subject_likelihood(const Subject *subject, unsigned site);

typedef struct {
    Expr precision[MOST_EFFECTS * (MOST_EFFECTS + 1) / 2]; /* its lower triangle, row by row */
    Expr pull[MOST_EFFECTS];                               /* the slope of its log density */
} Normal;

/* The normal priors of the coordinates, about a point. It is exact if their means are linear. */
Normal subject_prior(const Subject *subject, const Expr *coordinates);

/* Some of each subject's effects. */
Owners subject_effects(Arena *arena, Owners effects, uint32_t first, uint32_t count);
