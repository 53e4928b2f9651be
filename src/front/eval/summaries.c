/* Vectors that summarise all the rows of some data, and so keep their fitted values on other data. */
#include "front/eval/apply.h"

#include "front/eval/design.h"
#include "front/eval/fault.h"
#include "front/eval/frozen.h"
#include "runtime/base/compare.h"
#include "runtime/math/linalg.h"

#include <gsl/gsl_statistics.h>
#include <stdlib.h>

static FrozenLevels distinct_numbers(Evaluator *ev, Value x)
{
    double *numbers = builder_alloc(ev->build, x.length, sizeof *numbers);
    uint32_t seen = 0, count = 0;
    for (uint32_t k = 0; k < x.length; k++)
        if (!isnan(x.items[k].value))
            numbers[seen++] = x.items[k].value + 0; /* so that -0 is 0 */
    qsort(numbers, seen, sizeof *numbers, compare_double);
    for (uint32_t k = 0; k < seen; k++)
        if (count == 0 || numbers[k] != numbers[count - 1])
            numbers[count++] = numbers[k];
    return (FrozenLevels){.values = numbers, .count = count, .width = 1};
}

/* The diagonal of the inverse covariance matrix holds the partial precisions. */
static void partial_sds(const double *x, size_t rows, size_t width, double *out)
{
    g_autofree double *root = g_new(double, width *width), *unit = g_new(double, width);
    for (size_t a = 0; a < width; a++)
        for (size_t b = 0; b <= a; b++)
            root[a + b * width] = root[b + a * width] =
                gsl_stats_covariance(x + a * rows, 1, x + b * rows, 1, rows);
    bool is_regular = linalg_cholesky(root, width);
    for (size_t a = 0; a < width; a++) {
        for (size_t b = 0; b < width; b++)
            unit[b] = a == b;
        linalg_solve_lower(root, width, unit);
        out[a] = is_regular ? 1 / sqrt(gsl_stats_tss_m(unit, 1, width, 0)) : NAN;
    }
}

static FrozenLevels summarise_columns(Evaluator *ev, const Term *term, Value x)
{
    size_t rows = x.rank == 2 ? x.dims[0] : x.length, width = rows ? x.length / rows : 0;
    const double *numbers = scalars_numbers(ev->build, x.items, x.length);
    double *out = builder_alloc(ev->build, width, sizeof *out);
    if (term->index == FUNCTION_PARTIAL_SD)
        partial_sds(numbers, rows, width, out);
    for (size_t k = 0; term->index == FUNCTION_COLUMN_MEANS && k < width; k++)
        out[k] = gsl_stats_mean(numbers + k * rows, 1, rows);
    return (FrozenLevels){design_labels(term->args[0]), out, (uint32_t)width, 1, 0};
}

/* Another model may give the same name to other columns. */
static bool has_same_columns(const FrozenLevels *fitted, const FrozenLevels *own)
{
    bool same = fitted->count == own->count && !fitted->labels == !own->labels;
    for (uint32_t k = 0; same && own->labels && k < own->count; k++)
        same = strcmp(fitted->labels[k], own->labels[k]) == 0;
    return same;
}

Value apply_summary(Evaluator *ev, Term *term, Value x)
{
    if (x.rank > 2) {
        fault(ev, term->ast->span, "%s needs a vector or a matrix, but has %s", term->ast->name,
              text_of_value(ev, x));
        return NO_VALUE;
    }
    bool is_distinct = term->index == FUNCTION_DISTINCT;
    FrozenLevels result = is_distinct ? distinct_numbers(ev, x) : summarise_columns(ev, term, x);
    const FrozenLevels *fitted = frozen_levels(ev, term);
    if (fitted && (is_distinct || has_same_columns(fitted, &result)))
        result = *fitted;
    if (ev->in->frozen && !frozen_applies(ev->in->frozen))
        frozen_note_levels(ev, term, result);
    Scalar *items = scalars_new(ev->build, result.count);
    for (uint32_t k = 0; k < result.count; k++)
        items[k] = scalar_folded(ev->build, result.values[k]);
    return value_vector(items, result.count);
}
