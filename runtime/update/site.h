/* site.h: a Gaussian stand-in for what each subject's data say of some of their effects, learnt in warm-up.
 *
 * With d the effects less a centre, and s some population unknowns less theirs, the slope of the subject's
 * log likelihood in d is taken to be pull - precision d + cross s. These are the regression of that slope on
 * the chain's own draws, or statistical linearisation (Lefebvre, Bruyninckx and De Schutter 2002). It is
 * exact for a normal likelihood, whatever the prior, and it averages over kinks. The slope in s gives
 * `cross`, by symmetry. */
#pragma once

#include "runtime/update/chain.h"

enum { SITE_MOST_EFFECTS = 12, SITE_MOST_SHIFTS = 16 };

/* Each Slot is the first of some columns, `stride` apart, that have a number for each lane. */
typedef struct {
    uint32_t lanes, stride, size;
    Slots shifts;
    bool has_prior; /* of a normal form, for every effect. If not, the site must keep them in check itself */
    Slot centre, pull;
    Slot spread;    /* the effects' standard deviations */
    Slot precision; /* its lower triangle, row by row */
    Slot cross;     /* shift by shift */
    Slot sums;      /* a kernel keeps them, as site_sum lays them out */
    Slot origins;   /* not columns: the shifts' centres, then their sums, then the count of draws */
} Site;

/* A site sees the effects, the slope in each, and the slope in each shift. */
static inline size_t site_seen_count(const Site *site)
{
    return 2 * (size_t)site->size + site->shifts.count;
}

/* For each thing seen: its first value, its sum about that, and its products with each effect up to itself.
 */
enum { SITE_FIRST, SITE_SUM, SITE_PRODUCTS };

static inline size_t site_sum(const Site *site, size_t seen, size_t which)
{
    return seen * (SITE_PRODUCTS + site->size) + which;
}

static inline Slot site_count_slot(const Site *site)
{
    return site->origins + 2 * site->shifts.count;
}

/* After the kernel has added a draw to the sums. */
void site_observe(const Site *site, Chain *chain);
/* From the draws since the last fit. A lane whose effects have not moved stays as it was. */
void site_fit(const Site *site, Chain *chain);
