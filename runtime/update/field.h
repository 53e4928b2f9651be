/* field.h: a latent Gaussian field: many normal unknowns x that are tied to each other, as in a time series,
 * a spline, a map or crossed effects (Rue and Held 2005).
 *
 * Each normal factor is a row, with the log density -w (c + s'x)^2 / 2. Any other factor gets a row for each
 * of its linear predictors, as a stand-in that is learnt in warm-up (Khan and Lin 2017). Together they make a
 * normal with a sparse precision R R' and a mean, and x has the standard values z = R' (x - mean).
 *
 * A stored formula that is linear in x, such as a mean or a step of a recursion, is one more unknown. A stiff
 * row, its *tie*, holds that to the formula but for a slack, which the chain carries as a standard normal of
 * its own.
 *
 * Other unknowns move with z fixed, which integrates x out if no row is a stand-in. Then z moves, by
 * Hamiltonian steps that follow its normal exactly and are kicked by what the stand-ins miss (Shahbaba and
 * others 2014). Metropolis on the true density keeps both exact. */
#pragma once

#include "runtime/math/sparse.h"
#include "runtime/update/sums.h"

enum { FIELD_REST = 16 /* see Step.rest */ };

/* The correlation of one draw with the last, where they could be independent (Adler 1981). */
static const double FIELD_RELAXATION = -0.5;

/* The like rows of a plate. Each Slot is a column, with a number for each row. */
typedef struct {
    uint32_t count, stride, width;
    const uint32_t *unknowns; /* row by row */
    /* The precision's entries for each pair of a row's unknowns. A row that has the last one's is left out.
     */
    const uint32_t *entries;
    Slot weight, pull; /* w, and the slope in s'x at 0 */
    Slot slopes;       /* `width` columns, `stride` apart */
    Slot missed;       /* of a stand-in: the true slope less its own. Else 0 */
    bool is_held;      /* it changes only by learning */
} FieldRows;

static inline bool field_repeats_row(const uint32_t *unknowns, size_t row, size_t width)
{
    size_t same = 0;
    while (row > 0 && same < width && unknowns[same] == (unknowns - width)[same])
        same++;
    return same == width;
}

/* Rows of data that share a weight are added up beforehand. Past the precision's entries come the pulls. */
typedef struct {
    uint32_t count;
    const uint32_t *entries;
    const double *values;
} SteadyRows;

typedef struct {
    uint32_t unknown;
    Slot slope;
} TieTerm;

/* Its residual is the offset plus its terms, of which the first has the slope -1. */
typedef struct {
    const TieTerm *terms;
    const uint32_t *entries; /* as in FieldRows; NULL if it is so long that it updates the factor instead */
    uint32_t width;
    Slot offset;
} FieldTie;

typedef struct {
    const SparsePattern *pattern;
    const Slot *slots; /* the members', and then the links' */
    uint32_t member_count;
    NodeList links;
    const FieldRows *rows;
    const SteadyRows *steady;
    const FieldTie *ties; /* by link */
    uint32_t row_count, steady_count;
    Sums weights;  /* fills the columns of ties and rows. Its totals are the steady rows' weights */
    Sums holding;  /* fills those of held rows */
    Sums missing;  /* fills in what the stand-ins miss; it has no kernel if there are none */
    Sums learning; /* moves the stand-ins towards the factors, by the gain */
    Sums density;  /* of every factor */
    uint32_t learning_period;
    Slot gain;
    Slot state; /* field_state_length slots, starting as 0: see FieldState */
} Field;

/* The first of them. */
typedef struct {
    double rest;        /* see Step */
    double fresh;       /* whether the factor and z suit the chain's values */
    double holds;       /* whether the held rows are added up */
    double side;        /* which of two factors that is; the other is for proposals */
    double turn, tuned; /* the angle of a step, and how many paths it is an average of */
} FieldState;

size_t field_state_length(const Field *field);

/* For a move of other unknowns. The first finds z, and the second puts x back at z after they have changed.
 * Both return the log Jacobian with the slacks' log density, or NaN if there is no normal. */
double field_standardise(const Field *field, Chain *chain);
double field_follow(const Field *field, Chain *chain);
/* One of these ends each change. */
void field_keep(const Field *field, Chain *chain);
void field_come_back(const Field *field, Chain *chain);

Updater field_update; /* of a Field */
