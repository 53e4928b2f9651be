/* jump.h: Metropolis moves between the modes of a few unknowns, the keys: change points, periods, indicators.
 *
 * A key seldom leaves its mode alone, since its neighbours (a segment's rate, an indicator's coefficient)
 * suit that mode only. Linear neighbours are integrated out. The others keep their standardised values w
 * while the keys move, under a Laplace fit for each cell of a map that survey.h has made of the keys' whole
 * prior. As in Green's (2003) automatic sampler, a move of the keys from u to u' is accepted with probability
 *
 *     p(u', z') |dz' / dw| q(u | u') / (p(u, z) |dz / dw| q(u' | u)).
 *
 * So the map decides only how often a jump is taken, and never the shares of the modes. */
#pragma once

#include "runtime/update/laplace.h"
#include "runtime/update/target.h"
#include "runtime/update/transform.h"

enum { JUMP_MOST_KEYS = 64, JUMP_MOST_NEIGHBOURS = 48, JUMP_MOST_COORDINATES = 112 };

typedef struct {
    /* The keys' and then the neighbours'. The first `whole` are whole numbers; each x of these is moved as a
     * real in [x, x + 1), and has such a range. */
    const Transform *transforms;
    uint32_t transform_count, slot_count, whole;
    uint32_t keys, neighbours; /* coordinates */
    const uint32_t *key_nodes; /* by key: its node, if it is a scalar; else UINT32_MAX */
    const Range *data_met;     /* by scalar key: the span of the data that it is compared with, or NaN */
    bool diagonal;             /* each neighbour is fitted by itself */
    bool may_reorder;          /* the keys might have to stay in order */
    uint32_t cells, probes, evaluations; /* the survey's limits */
    BlockTarget target;
    Slot map;  /* jump_map_length slots, starting as 0. Until they hold a map, no jump is made */
    Slot work; /* three times slot_count */
} Jump;

/* A node of a k-d tree over the unit cube of u. All fields are numbers, since it lies in a chain's memory. */
typedef struct {
    double children; /* the first of two, or 0 */
    double key, cut;
    double weight; /* the chance that it is proposed */
    double fit;    /* its number */
} MapCell;

/* A key's free coordinate is centre + scale logit(u), so that u is about uniform under its prior. With wide
 * tails it is centre + scale sinh(logit(u)), which reaches any distance. */
typedef struct {
    double centre, scale, wide_tails;
} KeyScale;

typedef struct {
    KeyScale *scales;
    MapCell *cells;
    double *fits;
} JumpMap;

size_t jump_map_length(const Jump *jump);
JumpMap jump_map(const Jump *jump, const Chain *chain);

static inline LaplaceFit jump_fit(const Jump *jump, JumpMap map, double number)
{
    return laplace_at(map.fits + (size_t)number * laplace_length(jump->neighbours), jump->neighbours);
}

/* Between a key's u and its value, which for a vector's key is its free coordinate. */
double jump_key_value(const Jump *jump, JumpMap map, uint32_t key, double u);
double jump_key_place(const Jump *jump, JumpMap map, uint32_t key, double value);

/* A point is the keys' u, and then the neighbours' free coordinates. Each of these returns its log density.
 * Reading keeps the chain's values, which jump_come_back restores after any number of tries. */
double jump_read(const Jump *jump, Chain *chain, double *point);
double jump_try(const Jump *jump, Chain *chain, const double *point);
void jump_come_back(const Jump *jump, Chain *chain);

Updater jump_update;
