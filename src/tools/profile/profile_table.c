#include "tools/profile/profile.h"

#include <math.h>

static double grid_step(const Profile *profile)
{
    return profile->count > 1 ? profile->points[1].value - profile->points[0].value : 1;
}

/* The last digit that the grid's values need. */
static double grid_digit(const Profile *profile)
{
    double digit = pow(10, floor(log10(grid_step(profile))));
    for (unsigned more = 0; more < 6; more++) {
        if (fabs(remainder(profile->points->value, digit)) + fabs(remainder(grid_step(profile), digit)) <
            1e-3 * digit)
            break;
        digit /= 10;
    }
    return fmin(digit, 1);
}

Table *profile_table(Arena *arena, const Profile *profile)
{
    static const char *const headings[] = {"value", "loglik", NULL};
    Table *table = table_new(arena, headings);
    double digit = grid_digit(profile);
    for (size_t k = 0; k < profile->count; k++) {
        table_add_number(table, profile->points[k].value, digit);
        table_add_number(table, profile->points[k].loglik, 0.001);
    }
    return table;
}

const char *profile_conclusion(Arena *arena, const Profile *profile)
{
    int places = (int)fmax(0, 1 - floor(log10(grid_step(profile))));
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t k = 0; k < profile->peak_count; k++)
        g_string_append_printf(text, "%s: %s = %.*f, loglik %.3f\n", k == 0 ? "Maximum" : "Local maximum",
                               profile->name, places, profile->peaks[k].value, profile->peaks[k].loglik);
    g_string_append_printf(text, "%g%% interval:", 100 * profile->level);
    bool open = false;
    for (size_t k = 0; k < profile->interval_count; k++) {
        ProfileInterval piece = profile->intervals[k];
        g_string_append_printf(text, "%s %.*f%s to %.*f%s", k > 0 ? ", and" : "", places, piece.lower,
                               piece.open_below ? " or less" : "", places, piece.upper,
                               piece.open_above ? " or more" : "");
        open |= piece.open_below || piece.open_above;
    }
    if (open)
        g_string_append(text,
                        "\nThe interval reaches an end of the grid, and the maximum may lie beyond it.");
    if (*profile->maximised)
        g_string_append_printf(text, "\nMaximised over: %s", profile->maximised);
    if (*profile->integrated)
        g_string_append_printf(text, "\nIntegrated out: %s", profile->integrated);
    return arena_printf(arena, "%s", text->str);
}
