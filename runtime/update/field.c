#include "runtime/update/field.h"

#include "runtime/base/scratch.h"

#include <math.h>
#include <string.h>

enum { MOST_STEPS = 32, FIRST_REST = 32 /* sweeps */, FIRST_LESSONS = 12, TIE_PERIOD = 16, TIE_DRAWS = 4 };
static const double WANTED_ACCEPTANCE = 0.7;
/* Of a tie, as a multiple of its unknown's precision. A stiffer one would cost the factor its digits. */
static const double STIFFNESS = 1e9;

/* The normal under some values of the other unknowns. `centre` is R' times its mean. */
typedef struct {
    double *log_determinant, *centre, *factor;
} Side;

typedef struct {
    const Field *field;
    Chain *chain;
    size_t n, sum_count;
    FieldState *state;
    double *sums, *held; /* the precision's entries, then the pulls */
    double *z, *kept, *velocity, *work, *origin;
    double *stiffness, *slack, *trial_slack; /* by tie; the first is the root of its weight */
    Side now, other;
} View;

static size_t side_length(const SparsePattern *pattern)
{
    return 1 + (size_t)pattern->size + sparse_factor_length(pattern);
}

size_t field_state_length(const Field *field)
{
    return sizeof(FieldState) / sizeof(double) + 2 * sparse_entry_count(field->pattern) +
           7 * (size_t)field->pattern->size + 3 * (size_t)field->links.count +
           2 * side_length(field->pattern);
}

static View view_of(const Field *field, Chain *chain)
{
    FieldState *state = (FieldState *)(chain->values + field->state);
    size_t n = (size_t)field->pattern->size, count = sparse_entry_count(field->pattern) + n,
           ties = field->links.count;
    double *sums = (double *)(state + 1), *z = sums + 2 * count, *stiffness = z + 5 * n;
    double *sides[] = {stiffness + 3 * ties, stiffness + 3 * ties + side_length(field->pattern)},
           *now = sides[state->side != 0], *other = sides[state->side == 0];
    return (View){field,
                  chain,
                  n,
                  count,
                  state,
                  sums,
                  sums + count,
                  z,
                  z + n,
                  z + 2 * n,
                  z + 3 * n,
                  z + 4 * n,
                  stiffness,
                  stiffness + ties,
                  stiffness + 2 * ties,
                  {now, now + 1, now + 1 + n},
                  {other, other + 1, other + 1 + n}};
}

static void add_rows(const FieldRows *rows, const double *values, double *entries, double *pulls)
{
    size_t width = rows->width;
    const uint32_t *unknown = rows->unknowns, *entry = rows->entries;
    SCRATCH(slopes, width);
    for (size_t r = 0; r < rows->count; r++) {
        entry -= field_repeats_row(unknown, r, width) ? width * (width + 1) / 2 : 0;
        for (size_t j = 0; j < width; j++) {
            slopes[j] = values[rows->slopes + j * rows->stride + r];
            double weighted = values[rows->weight + r] * slopes[j];
            pulls[*unknown++] += values[rows->pull + r] * slopes[j];
            for (size_t k = 0; k <= j; k++)
                entries[*entry++] += weighted * slopes[k];
        }
    }
}

static void add_all_rows(const View *view, bool held, double *sums)
{
    for (const FieldRows *rows = view->field->rows; rows < view->field->rows + view->field->row_count; rows++)
        if (rows->is_held == held)
            add_rows(rows, view->chain->values, sums, sums + view->sum_count - view->n);
}

/* Without a long tie the matrix can be singular, so a trace of that stays on the diagonal. */
static void add_ties(const View *view, double *entries, double *pulls)
{
    const Field *field = view->field;
    const double *values = view->chain->values;
    for (size_t t = 0; t < field->links.count; t++) {
        FieldTie tie = field->ties[t];
        const TieTerm *terms = tie.terms;
        for (size_t j = 0; j < tie.width; j++) {
            double weighted = view->stiffness[t] * view->stiffness[t] * values[terms[j].slope];
            pulls[terms[j].unknown] -= weighted * values[tie.offset];
            if (!tie.entries) {
                double *diagonal = &entries[field->pattern->starts[terms[j].unknown + 1] - 1];
                *diagonal += (j == 0 ? 1e-9 * *diagonal : 0) + 1e-15 * weighted * values[terms[j].slope];
            }
            for (size_t k = 0; k <= j && tie.entries; k++)
                entries[*tie.entries++] += weighted * values[terms[k].slope];
        }
    }
}

static void add_long_ties(const View *view, Side side)
{
    const Field *field = view->field;
    for (size_t t = 0; field->pattern->most_updates > 0 && t < field->links.count; t++) {
        const TieTerm *terms = field->ties[t].terms;
        if (field->ties[t].entries)
            continue;
        memset(view->work, 0, view->n * sizeof *view->work);
        for (size_t j = 0; j < field->ties[t].width; j++)
            view->work[terms[j].unknown] = view->stiffness[t] * view->chain->values[terms[j].slope];
        *side.log_determinant += sparse_update(field->pattern, side.factor, view->work);
    }
}

static void hold(const View *view)
{
    for (size_t t = 0; t < view->field->links.count; t++)
        view->stiffness[t] = view->stiffness[t] > 0 ? view->stiffness[t] : 1;
    sums_evaluate(&view->field->holding, view->chain);
    add_all_rows(view, true, memset(view->held, 0, view->sum_count * sizeof *view->held));
    view->state->holds = 1;
}

static void factorise(const View *view, Side side)
{
    const Field *field = view->field;
    if (view->state->holds == 0)
        hold(view);
    const double *weights = sums_evaluate(&field->weights, view->chain);
    double *sums = memcpy(view->sums, view->held, view->sum_count * sizeof *sums),
           *pulls = sums + view->sum_count - view->n;
    for (const SteadyRows *rows = field->steady; rows < field->steady + field->steady_count;
         rows++, weights++)
        for (uint32_t k = 0; k < rows->count; k++)
            sums[rows->entries[k]] += *weights * rows->values[k];
    add_all_rows(view, false, sums);
    add_ties(view, sums, pulls);
    *side.log_determinant = sparse_factorise(field->pattern, sums, side.factor);
    if (isnan(*side.log_determinant))
        return;
    add_long_ties(view, side);
    sparse_solve_lower(field->pattern, side.factor, memcpy(side.centre, pulls, view->n * sizeof *sums));
}

/* What a tie's first unknown would be with no slack. */
static double tied_value(const double *values, FieldTie tie, const double *x)
{
    double sum = values[tie.offset];
    for (size_t j = 1; j < tie.width; j++)
        sum += values[tie.terms[j].slope] * x[tie.terms[j].unknown];
    return sum;
}

/* Puts the field where z says. Returns the slacks' log density. */
static double place(const View *view, Side side)
{
    const Field *field = view->field;
    double *values = view->chain->values, *x = view->work, squares = 0;
    for (size_t k = 0; k < view->n; k++)
        x[k] = side.centre[k] + view->z[k];
    sparse_solve_upper(field->pattern, side.factor, x);
    for (size_t k = 0; k < field->member_count; k++)
        values[field->slots[k]] = x[field->pattern->places[k]];
    for (size_t t = 0; t < field->links.count; t++) {
        view->trial_slack[t] =
            view->stiffness[t] * (x[field->ties[t].terms->unknown] - tied_value(values, field->ties[t], x));
        squares += view->trial_slack[t] * view->trial_slack[t];
    }
    chain_recompute(view->chain, field->links);
    return -squares / 2;
}

static void save(const View *view)
{
    for (size_t k = 0; k < view->field->member_count + view->field->links.count; k++)
        view->kept[k] = view->chain->values[view->field->slots[k]];
}

static void keep_place(const View *view)
{
    save(view);
    memcpy(view->slack, view->trial_slack, view->field->links.count * sizeof *view->slack);
}

static double slack_log_density(const View *view)
{
    double squares = 0;
    for (size_t t = 0; t < view->field->links.count; t++)
        squares += view->slack[t] * view->slack[t];
    return -squares / 2;
}

double field_standardise(const Field *field, Chain *chain)
{
    View view = view_of(field, chain);
    if (view.state->fresh != 0)
        return slack_log_density(&view) - *view.now.log_determinant;
    factorise(&view, view.now);
    view.state->fresh = 1;
    save(&view);
    if (isnan(*view.now.log_determinant))
        return NAN;
    for (size_t k = 0; k < field->member_count; k++)
        view.z[field->pattern->places[k]] = view.kept[k];
    for (size_t t = 0; t < field->links.count; t++)
        view.z[field->ties[t].terms->unknown] =
            tied_value(chain->values, field->ties[t], view.z) + view.slack[t] / view.stiffness[t];
    sparse_times_upper(field->pattern, view.now.factor, view.z);
    for (size_t k = 0; k < view.n; k++)
        view.z[k] -= view.now.centre[k];
    return slack_log_density(&view) - *view.now.log_determinant;
}

double field_follow(const Field *field, Chain *chain)
{
    View view = view_of(field, chain);
    factorise(&view, view.other);
    if (isnan(*view.other.log_determinant + *view.now.log_determinant))
        return NAN;
    return place(&view, view.other) - *view.other.log_determinant;
}

void field_keep(const Field *field, Chain *chain)
{
    View view = view_of(field, chain);
    view.state->side = view.state->side == 0;
    keep_place(&view);
}

void field_come_back(const Field *field, Chain *chain)
{
    View view = view_of(field, chain);
    for (size_t k = 0; k < field->member_count + field->links.count; k++)
        chain->values[field->slots[k]] = view.kept[k];
}

static void kick(const View *view, double time)
{
    const Field *field = view->field;
    const double *values = view->chain->values;
    if (field->missing.kernel_count == 0)
        return;
    sums_evaluate(&field->missing, view->chain);
    memset(view->work, 0, view->n * sizeof *view->work);
    for (const FieldRows *rows = field->rows; rows < field->rows + field->row_count; rows++)
        for (size_t r = 0; rows->missed && r < rows->count; r++)
            for (size_t j = 0; j < rows->width; j++)
                view->work[rows->unknowns[r * rows->width + j]] +=
                    values[rows->missed + r] * values[rows->slopes + j * rows->stride + r];
    sparse_solve_lower(field->pattern, view->now.factor, view->work);
    for (size_t k = 0; k < view->n; k++)
        view->velocity[k] += time * view->work[k];
}

static double energy(const View *view)
{
    double squares = 0;
    for (size_t k = 0; k < view->n; k++)
        squares += view->velocity[k] * view->velocity[k];
    return squares / 2 - *sums_evaluate(&view->field->density, view->chain);
}

/* About a third of an orbit. Returns the acceptance. */
static double travel(const View *view)
{
    Rng *rng = &view->chain->rng;
    bool is_exact = view->field->missing.kernel_count == 0 && view->state->turn > 1.5;
    double turn = is_exact ? acos(FIELD_RELAXATION) : view->state->turn * (0.6 + 0.5 * rng_uniform(rng));
    double keep = cos(turn), gain = sin(turn);
    int steps = (int)fmin(round(acos(FIELD_RELAXATION) / turn), MOST_STEPS);
    for (size_t k = 0; k < view->n; k++)
        view->velocity[k] = rng_normal(rng);
    memcpy(view->origin, view->z, view->n * sizeof *view->z);
    if (view->field->links.count + view->field->missing.kernel_count > 0)
        sums_evaluate(&view->field->weights, view->chain); /* a refused proposal may have left its slopes */
    double first = energy(view) - slack_log_density(view), slack = 0;
    kick(view, turn / 2);
    for (int step = 1; step <= steps; step++) {
        for (size_t k = 0; k < view->n; k++) {
            double z = view->z[k];
            view->z[k] = keep * z + gain * view->velocity[k];
            view->velocity[k] = keep * view->velocity[k] - gain * z;
        }
        slack = place(view, view->now);
        kick(view, step < steps ? turn : turn / 2);
    }
    double error = energy(view) - slack - first, acceptance = isfinite(error) ? fmin(1, exp(-error)) : 0;
    if (rng_uniform(rng) < acceptance) {
        keep_place(view);
    } else {
        field_come_back(view->field, view->chain);
        memcpy(view->z, view->origin, view->n * sizeof *view->z);
    }
    return acceptance;
}

/* From the spread of a few draws. With no normal, another scale is tried. */
static void tighten(const View *view)
{
    const Field *field = view->field;
    Rng *rng = &view->chain->rng;
    bool has_normal = !isnan(*view->now.log_determinant);
    double *squares = memset(view->velocity, 0, view->n * sizeof *squares),
           other = exp(-30 * rng_uniform(rng));
    for (int draw = 0; has_normal && draw < TIE_DRAWS; draw++) {
        for (size_t k = 0; k < view->n; k++)
            view->work[k] = rng_normal(rng);
        sparse_solve_upper(field->pattern, view->now.factor, view->work);
        for (size_t k = 0; k < view->n; k++)
            squares[k] += view->work[k] * view->work[k];
    }
    for (size_t t = 0; t < field->links.count; t++)
        view->stiffness[t] =
            has_normal ? fmin(sqrt(STIFFNESS * TIE_DRAWS / squares[field->ties[t].terms->unknown]), 1e100)
                       : other;
    view->state->fresh = 0;
}

/* A start can be so far out that no path is accepted. Then a damped Newton step helps it on. */
static void climb(const View *view)
{
    const Field *field = view->field;
    double before = *sums_evaluate(&field->density, view->chain);
    if (isnan(field_standardise(field, view->chain)))
        return;
    memcpy(view->velocity, view->z, view->n * sizeof *view->z);
    view->state->fresh = 0;
    for (int halvings = 0; halvings < 12; halvings++) {
        for (size_t k = 0; k < view->n; k++)
            view->z[k] = (1 - ldexp(1, -halvings)) * view->velocity[k];
        place(view, view->now);
        if (*sums_evaluate(&field->density, view->chain) > before + (double)view->n)
            return;
    }
    field_come_back(field, view->chain);
}

/* The stand-ins forget fast, since a start can be far out. */
static void tune(const View *view, double acceptance)
{
    const Field *field = view->field;
    FieldState *state = view->state;
    Chain *chain = view->chain;
    bool is_lost = acceptance < 1e-30, is_early = chain->sweep < FIRST_LESSONS;
    if (field->links.count > 0 && (is_early || is_lost || chain->sweep % TIE_PERIOD == 0))
        tighten(view);
    if (field->learning.kernel_count > 0 &&
        (is_early || is_lost || chain->sweep % field->learning_period == 0)) {
        state->tuned = is_lost && chain->on_trial ? 1 : state->tuned + 1;
        chain->values[field->gain] = fmin(1, 6 / state->tuned);
        sums_evaluate(&field->learning, chain);
        state->fresh = state->holds = 0;
    }
    if (is_lost && chain->on_trial)
        climb(view);
    else
        state->turn = fmax(
            1e-3, fmin(M_PI_2, state->turn * exp(chain_gain(chain) * 3 * (acceptance - WANTED_ACCEPTANCE))));
    state->rest =
        chain->sweep >= FIRST_REST && state->turn * MOST_STEPS > 1 && !isnan(*view->now.log_determinant)
            ? FIELD_REST
            : 0;
}

void field_update(const void *spec, Chain *chain)
{
    const Field *field = spec;
    View view = view_of(field, chain);
    view.state->turn = view.state->turn > 0 ? view.state->turn : M_PI_2;
    double acceptance = isnan(field_standardise(field, chain)) ? 0 : travel(&view);
    if (chain_is_tuning(chain))
        tune(&view, acceptance);
}
