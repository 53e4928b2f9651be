#include "tools/sensitivity/sensitivity.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

enum { MOST_DESCRIBED = 5 };

static const double SHIFT_STEP = 0.01;
/* To shift a normal by a quarter of its sd is to move it a distance of 0.2. */
static const double LARGE_SHIFT = 0.25, LARGE_DISTANCE = 0.2;
static const double FALSE_ALARMS = 0.005; /* the chance, for each of the two measures, of any in a result */

/* The baseline's statistics of each of the fit's monitors, or NULL. */
static const Statistics **match_baseline(Arena *arena, const SensitivityFit *base, const SensitivityFit *fit)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t k = 0; k < base->count; k++)
        g_hash_table_insert(by_name, (char *)base->names[k], (Statistics *)&base->statistics[k]);
    const Statistics **matched = ARENA_NEW(arena, const Statistics *, fit->count);
    for (size_t k = 0; k < fit->count; k++)
        matched[k] = g_hash_table_lookup(by_name, fit->names[k]);
    return matched;
}

/* Both "below" and "not above" are counted, since a discrete parameter has mass at its quantiles. */
static void count_draw(Shares *counts, const Statistics *base, double draw)
{
    const double cuts[] = {base ? base->lower : NAN, base ? base->median : NAN, base ? base->upper : NAN};
    for (size_t c = 0; c < G_N_ELEMENTS(cuts); c++) {
        bool undefined = isnan(cuts[c]) || isnan(draw);
        counts->below[2 * c] += undefined ? NAN : draw < cuts[c];
        counts->below[2 * c + 1] += undefined ? NAN : draw <= cuts[c];
    }
}

bool sensitivity_add_fit(Arena *arena, SensitivityFit *fits, size_t number, const char *label, const Fit *fit,
                         Diags *diags)
{
    uint64_t draws = draws_rows(fit->monitored) * fit->monitored->chains;
    size_t count = draws > 0 ? fit->monitors.count : 0;
    const char **names = ARENA_NEW(arena, const char *, count);
    for (size_t k = 0; k < count; k++)
        names[k] = arena_printf(arena, "%s", fit->names[k]);
    Shares *shares = ARENA_NEW(arena, Shares, count);
    SensitivityFit added = {.label = label,
                            .level = fit->options.level,
                            .names = names,
                            .statistics = arena_copy(arena, fit->statistics, count, sizeof(Statistics)),
                            .shares = shares,
                            .count = count,
                            .converged = fit->verdict.converged};
    const Statistics **base = match_baseline(arena, number > 0 ? fits : &added, &added);
    DrawsCursor cursor = draws_cursor(fit->monitored, (Indices){0, count});
    while (count > 0 && draws_next(&cursor, diags))
        for (size_t k = 0; k < count; k++)
            count_draw(&shares[k], base[k], cursor.values[k]);
    if (!draws_cursor_end(&cursor))
        return false;
    for (size_t k = 0; k < count; k++)
        for (size_t c = 0; c < SENSITIVITY_CUTS; c++)
            shares[k].below[c] /= (double)draws;
    fits[number] = added;
    return true;
}

static void measure_shift(const Statistics *base, SensitivityShift *shift)
{
    const Statistics *other = shift->statistics;
    if (!(base->sd > 0))
        return;
    double error = other == base ? 0 : hypot(base->mcse_mean, other->sd > 0 ? other->mcse_mean : 0);
    shift->shift = (other->mean - base->mean) / base->sd;
    shift->shift_error = error / base->sd;
    shift->sd_ratio = other->sd / base->sd;
}

/* Of 2 asin(sqrt(share)), which is 1 / ESS whatever the share. A fit in which the parameter is constant has
 * no ESS, and is taken to mix as the other does. */
static double share_variance(const Statistics *own, const Statistics *other)
{
    const Statistics *judged = own->sd == 0 ? other : own;
    return judged->sd == 0 ? 0 : 1 / fmin(judged->ess_bulk, judged->ess_tail);
}

/* h = 2 asin(sqrt(p)) - 2 asin(sqrt(q)): Cohen (1988), Statistical Power Analysis, chapter 6. */
static void measure_distance(const SensitivityShift *base, SensitivityShift *shift)
{
    for (size_t c = 0; c < SENSITIVITY_CUTS; c++)
        shift->distance = fmax(shift->distance, 2 * fabs(asin(sqrt(shift->shares->below[c])) -
                                                         asin(sqrt(base->shares->below[c]))));
    const Statistics *a = base->statistics, *b = shift->statistics;
    shift->distance_error = shift == base ? 0 : sqrt(share_variance(a, b) + share_variance(b, a));
}

/* How many errors from 0 a move must be, by Bonferroni's bound, when so many are looked at. */
static double errors_needed(size_t comparisons)
{
    return gsl_cdf_ugaussian_Qinv(FALSE_ALARMS / 2 / (double)MAX(1, comparisons));
}

static void judge(SensitivityShift *shift, size_t comparisons)
{
    double size = fabs(shift->shift);
    bool shifted = size >= LARGE_SHIFT, distant = shift->distance >= LARGE_DISTANCE;
    shift->large = shifted || distant;
    shift->clear = (shifted && size >= errors_needed(comparisons) * shift->shift_error) ||
                   (distant && shift->distance >=
                                   errors_needed(comparisons * SENSITIVITY_CUTS / 2) * shift->distance_error);
}

static SensitivityRow measure_row(const char *name, SensitivityShift *shifts, size_t count,
                                  size_t comparisons)
{
    SensitivityRow row = {name, shifts, 0};
    for (size_t f = 0; f < count; f++) {
        SensitivityShift *shift = &shifts[f];
        shift->shift = shift->shift_error = shift->sd_ratio = shift->distance = shift->distance_error = NAN;
        if (!shifts->statistics || !shift->statistics)
            continue;
        measure_shift(shifts->statistics, shift);
        measure_distance(shifts, shift);
        judge(shift, comparisons);
        if (shift->clear && (row.furthest == 0 || shift->distance > shifts[row.furthest].distance))
            row.furthest = f;
    }
    return row;
}

Sensitivity sensitivity_measure(Arena *arena, const SensitivityFit *fits, size_t count)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t f = 0; f < count; f++) {
        for (size_t k = 0; k < fits[f].count; k++) {
            char *name = (char *)fits[f].names[k];
            SensitivityShift *shifts = g_hash_table_lookup(by_name, name);
            if (!shifts) {
                shifts = ARENA_NEW(arena, SensitivityShift, count);
                g_hash_table_insert(by_name, name, shifts);
                g_ptr_array_add(names, name);
            }
            shifts[f].statistics = &fits[f].statistics[k];
            shifts[f].shares = &fits[f].shares[k];
        }
    }
    SensitivityRow *rows = ARENA_NEW(arena, SensitivityRow, names->len);
    for (guint k = 0; k < names->len; k++)
        rows[k] = measure_row(names->pdata[k], g_hash_table_lookup(by_name, names->pdata[k]), count,
                              fits->count * (count - 1));
    return (Sensitivity){fits, count, rows, names->len};
}

/* A distance stops growing once the two posteriors are apart, and the shift then tells them. */
static gint furthest_first(gconstpointer left, gconstpointer right)
{
    const SensitivityRow *rows[] = {left, right};
    const SensitivityShift *a = &rows[0]->shifts[rows[0]->furthest], *b = &rows[1]->shifts[rows[1]->furthest];
    if (fabs(a->distance - b->distance) > 1e-9)
        return a->distance < b->distance ? 1 : -1;
    return (fabs(a->shift) < fabs(b->shift)) - (fabs(a->shift) > fabs(b->shift));
}

static bool is_probability(const Statistics *s)
{
    return (s->lower == 0 || s->lower == 1) && (s->upper == 0 || s->upper == 1);
}

static void describe_move(GString *text, const SensitivityRow *row)
{
    const Statistics *from = row->shifts->statistics, *to = row->shifts[row->furthest].statistics;
    if (is_probability(from) && is_probability(to))
        g_string_append_printf(text, " from %.3g to %.3g", from->mean, to->mean);
    else
        g_string_append_printf(text, " from %.4g (%.4g, %.4g) to %.4g (%.4g, %.4g)", from->median,
                               from->lower, from->upper, to->median, to->lower, to->upper);
}

static bool is_in_doubt(const SensitivityRow *row, size_t fit_count)
{
    for (size_t f = 1; row->shifts->statistics && f < fit_count; f++)
        if (row->shifts[f].large || (row->shifts[f].statistics && isnan(row->shifts[f].distance)))
            return true;
    return false;
}

const char *sensitivity_conclusion(Arena *arena, const Sensitivity *sensitivity)
{
    g_autoptr(GArray) moved = g_array_new(false, false, sizeof(SensitivityRow));
    size_t doubtful = 0;
    for (const SensitivityRow *row = sensitivity->rows; row < sensitivity->rows + sensitivity->row_count;
         row++)
        if (row->furthest > 0)
            g_array_append_vals(moved, row, 1);
        else
            doubtful += is_in_doubt(row, sensitivity->fit_count);
    g_array_sort(moved, furthest_first);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%u of %zu clearly move", moved->len, sensitivity->row_count);
    for (guint k = 0; k < moved->len; k++) {
        const SensitivityRow *row = &g_array_index(moved, SensitivityRow, k);
        g_string_append_printf(text, "%s %s in %zu", k == 0 ? ":" : ";", row->name, row->furthest);
        if (k < MOST_DESCRIBED)
            describe_move(text, row);
    }
    if (doubtful > 0)
        g_string_append_printf(text, ". For %zu the draws cannot tell", doubtful);
    return arena_printf(arena, "%s", text->str);
}

static void add_moments(Table *table, const Statistics *s)
{
    table_add_number(table, s ? s->mean : NAN, s ? s->sd / 100 : 0);
    table_add_number(table, s ? s->sd : NAN, s ? s->sd / 100 : 0);
}

Table *sensitivity_wide_table(Arena *arena, const Sensitivity *sensitivity)
{
    const char **headings = ARENA_NEW(arena, const char *, 3 * sensitivity->fit_count + 2), **next = headings;
    *next++ = "variable";
    for (size_t f = 0; f < sensitivity->fit_count; f++) {
        *next++ = arena_printf(arena, "mean_%zu", f);
        *next++ = arena_printf(arena, "sd_%zu", f);
        if (f > 0)
            *next++ = arena_printf(arena, "shift_%zu", f);
    }
    *next = "mcse_shift";
    Table *table = table_new(arena, headings);
    for (const SensitivityRow *row = sensitivity->rows; row < sensitivity->rows + sensitivity->row_count;
         row++) {
        double error = NAN;
        table_add_text(table, row->name);
        add_moments(table, row->shifts[0].statistics);
        for (size_t f = 1; f < sensitivity->fit_count; f++) {
            add_moments(table, row->shifts[f].statistics);
            table_add_number(table, row->shifts[f].shift, SHIFT_STEP);
            error = fmax(error, row->shifts[f].shift_error);
        }
        table_add_number(table, error, SHIFT_STEP);
    }
    return table;
}

Table *sensitivity_long_table(Arena *arena, const Sensitivity *sensitivity)
{
    static const char *const headings[] = {"variable", "scenario", "mean",          "sd",       "q2.5",
                                           "q97.5",    "shift",    "mcse_shift",    "sd_ratio", "converged",
                                           "median",   "distance", "mcse_distance", "moves",    NULL};
    Table *table = table_at_level(arena, headings, sensitivity->fits[0].level);
    for (const SensitivityRow *row = sensitivity->rows; row < sensitivity->rows + sensitivity->row_count;
         row++) {
        for (size_t f = 0; f < sensitivity->fit_count; f++) {
            const SensitivityShift *shift = &row->shifts[f];
            const Statistics *s = shift->statistics;
            if (!s)
                continue;
            table_add_text(table, row->name);
            table_add_text(table, sensitivity->fits[f].label);
            add_moments(table, s);
            table_add_number(table, s->lower, s->sd / 100);
            table_add_number(table, s->upper, s->sd / 100);
            table_add_number(table, shift->shift, SHIFT_STEP);
            table_add_number(table, shift->shift_error, SHIFT_STEP);
            table_add_number(table, shift->sd_ratio, SHIFT_STEP);
            table_add_number(table, sensitivity->fits[f].converged, 1);
            table_add_number(table, s->median, s->sd / 100);
            table_add_number(table, shift->distance, SHIFT_STEP);
            table_add_number(table, shift->distance_error, SHIFT_STEP);
            table_add_number(table, shift->clear, 1);
        }
    }
    return table;
}
