#include "analysis/sensitivity.h"

#include <math.h>

static const double SHIFT_STEP = 0.01;

static SensitivityShift shift_between(const Statistics *base, const Statistics *other)
{
    if (!base || !other || !(base->sd > 0))
        return (SensitivityShift){other, NAN, NAN, NAN};
    double error = other == base ? 0 : hypot(base->mcse_mean, other->sd > 0 ? other->mcse_mean : 0);
    return (SensitivityShift){other, (other->mean - base->mean) / base->sd, error / base->sd,
                              other->sd / base->sd};
}

static SensitivityRow measure_row(const char *name, SensitivityShift *shifts, size_t count)
{
    SensitivityRow row = {name, shifts, 0};
    for (size_t f = 0; f < count; f++) {
        shifts[f] = shift_between(shifts[0].statistics, shifts[f].statistics);
        if (fabs(shifts[f].shift) > fabs(shifts[row.furthest].shift))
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
        }
    }
    SensitivityRow *rows = ARENA_NEW(arena, SensitivityRow, names->len);
    for (guint k = 0; k < names->len; k++)
        rows[k] = measure_row(names->pdata[k], g_hash_table_lookup(by_name, names->pdata[k]), count);
    return (Sensitivity){fits, count, rows, names->len};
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
    static const char *const headings[] = {"variable", "scenario",   "mean",     "sd",        "q2.5", "q97.5",
                                           "shift",    "mcse_shift", "sd_ratio", "converged", NULL};
    Table *table = table_new(arena, headings);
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
        }
    }
    return table;
}
