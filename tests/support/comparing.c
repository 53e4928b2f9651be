#include "tests/support/comparing.h"

#include <criterion/criterion.h>

double csv_under(const char *csv, const char *row, const char *heading)
{
    g_autofree char *first_line = g_strndup(csv, strcspn(csv, "\n"));
    g_auto(GStrv) headings = g_strsplit(first_line, ",", -1), fields = g_strsplit(row, ",", -1);
    size_t column = 0;
    while (headings[column] && strcmp(headings[column], heading) != 0)
        column++;
    cr_assert(headings[column], "no column %s in %s", heading, first_line);
    return csv_number(csv, row, column - g_strv_length(fields));
}

void desk_fit(Desk *desk, const char *name, const char *model, const char *options)
{
    desk_write(desk, "fitted.bcp", model);
    desk_run(desk, 0,
             arena_printf(desk->arena, "fit fitted.bcp --seed 1 --threads 1 --out %s %s", name, options));
}
