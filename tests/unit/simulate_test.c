#include "tests/support/program.h"

#include <criterion/criterion.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

#define LINE_MODEL                                                                                           \
    "model { for (r in 1:length(x)) { y[r] ~ dnorm(a + b * x[r], sd = 1.0E-9) }\n a ~ dnorm(0, 1)\n b ~ "    \
    "dnorm(0, 1) }"

/* One column, from 0, of a table of numbers. */
static const GArray *column_of(Desk *desk, const char *csv, size_t column)
{
    GArray *numbers = arena_list(desk->arena, sizeof(double));
    for (const char *line = strchr(csv, '\n'); line[1]; line = strchr(line + 1, '\n')) {
        const char *field = line;
        for (size_t k = 0; k < column; k++)
            field = strchr(field + 1, ',');
        double number = g_ascii_strtod(field + 1, NULL);
        g_array_append_val(numbers, number);
    }
    return numbers;
}

Test(simulate, fills_in_a_design_table_at_the_given_values)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "line.bcp", LINE_MODEL);
    desk_write(desk, "design.csv", "who,x,y\n\"Lee, A\",1,99\n=B,2,NA\nC,3,99\n");
    const char *csv =
        desk_run(
            desk, 0,
            "simulate line.bcp --data design.csv --where 'x < 3' --set a=10 --prior 'b <- 2' --observe y")
            .out;
    cr_expect(g_str_has_prefix(csv, "who,x,y\n\"Lee, A\",1,"), "%s", csv);
    cr_expect_eq(count_lines(csv), 3);
    cr_expect_float_eq(csv_number(csv, "\"Lee, A\"", 1), 12, 1e-7);
    cr_expect_float_eq(csv_number(csv, "'=B", 1), 14, 1e-7);
}

Test(simulate, a_series_follows_its_new_values_and_not_the_old)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "series.bcp",
               "model { for (t in 2:length(y)) { y[t] ~ dnorm(2 * y[t - 1], sd = 1.0E-9) } }");
    desk_write(desk, "old.csv", "t,y\n1,3\n2,0\n3,0\n");
    const char *csv = desk_run(desk, 0, "simulate series.bcp --data old.csv --observe y").out;
    cr_expect_eq(csv_number(csv, "1", 0), 3);
    cr_expect_float_eq(csv_number(csv, "3", 0), 12, 1e-7);
}

Test(simulate, the_seed_alone_decides_the_draw)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "two.bcp", "data { a ~ dnorm(0, 1) }\nmodel { b ~ dnorm(a, 1)\n c ~ dnorm(0, 1) }");
    const char *both = desk_run(desk, 0, "simulate two.bcp --observe a,c,b --seed 5").out;
    const char *one = desk_run(desk, 0, "simulate two.bcp --observe c --seed 5").out;
    cr_expect_eq(g_array_index(column_of(desk, both, 1), double, 0),
                 g_array_index(column_of(desk, one, 0), double, 0));
    cr_expect_str_neq(desk_run(desk, 0, "simulate two.bcp --observe a --seed 5").out,
                      desk_run(desk, 0, "simulate two.bcp --observe a --seed 5 --replication 2").out);
}

Test(simulate, json_holds_matrices_and_can_be_fitted)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "grid.bcp",
               "model { for (i in 1:n) { for (j in 1:3) { z[i, j] <- 10 * i + j\n y[i, j] ~ dnorm(mu, 100) } "
               "}\n mu ~ dflat() }");
    desk_write(desk, "given.R", "n <- 2\nmu <- 7");
    expect_contains(desk_run(desk, 0, "simulate grid.bcp --data given.R --observe z --format json").out,
                    "[[11.0, 12.0, 13.0], [21.0, 22.0, 23.0]]");
    expect_contains(desk_run(desk, 1, "simulate grid.bcp --data given.R --observe y --out y.csv").err,
                    "--format json");
    cr_expect_null(desk_read(desk, "y.csv"));
    desk_run(desk, 0, "simulate grid.bcp --data given.R --observe y --out y.json --seed 1");
    cr_expect_float_eq(
        csv_number(desk_run(desk, 0, "fit grid.bcp --data y.json --format csv --seed 1").out, "mu", 0), 7,
        0.2);
}

Test(simulate, a_run_gives_the_parameters_and_new_subjects_can_be_drawn)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "groups.bcp",
               "model { for (r in 1:length(g)) { y[r] ~ dnorm(u[g[r]], sd = 0.001) }\n"
               " for (i in 1:max(g)) { u[i] ~ dnorm(mu, sd = 1) }\n mu ~ dnorm(0, sd = 1000) }");
    desk_write(desk, "seen.csv", "g,y\n1,500\n2,501\n");
    desk_write(desk, "more.csv", "g\n1\n2\n3\n");
    desk_run(desk, 0, "fit groups.bcp --data seen.csv --seed 1 --out run");
    cr_expect_float_eq(csv_number(desk_run(desk, 0, "simulate run --observe y --seed 1").out, "2", 0), 501,
                       0.01);
    const char *csv = desk_run(desk, 0, "simulate run --observe y --data more.csv --seed 1").out;
    cr_expect_float_eq(csv_number(csv, "2", 0), 501, 0.01);
    cr_expect_float_eq(csv_number(csv, "3", 0), 500.5, 6);
    csv = desk_run(desk, 0, "simulate run --observe y --data more.csv --redraw u --seed 1").out;
    cr_expect_float_eq(csv_number(csv, "3", 0), 500.5, 6);
    cr_expect(fabs(csv_number(csv, "2", 0) - 501) > 0.01);
}

Test(simulate, names_what_is_wrong_and_keeps_an_existing_file)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(
        desk, "bad.bcp",
        "model { flat ~ dflat()\n sign ~ dunif(-2, -1)\n score ~ dnorm(flat, 1)\n count ~ dpois(sign) }");
    expect_contains(desk_run(desk, 1, "simulate bad.bcp --observe score").err,
                    "cannot draw flat: its distribution is improper");
    expect_contains(desk_run(desk, 1, "simulate bad.bcp --observe count").err,
                    "bad.bcp:4:2: error: cannot draw count");
    expect_contains(desk_run(desk, 1, "simulate bad.bcp --observe scroe").err, "did you mean score?");
    expect_contains(desk_run(desk, 2, "simulate bad.bcp").err, "--observe");
    desk_write(desk, "mine.csv", "kept");
    desk_run(desk, 1, "simulate bad.bcp --observe sign --out mine.csv");
    cr_expect_str_eq(desk_read(desk, "mine.csv"), "kept");
    desk_run(desk, 0, "simulate bad.bcp --observe sign --out mine.csv --overwrite");
    cr_expect(g_str_has_prefix(desk_read(desk, "mine.csv"), "sign\n-1."));
}

/* With no spread between subjects and no slopes, y1 is its level plus its error. */
static void expect_errors(const char *options, double skewness)
{
    g_autoptr(Desk) desk = desk_new();
    const char *csv =
        desk_run(desk, 0,
                 arena_printf(
                     desk->arena,
                     "simulate cohort --observe y1,t --seed 1 --set subjects=20000 --set visits=1 "
                     "--set 'var.level = c(0, 0)' --set 'var.before = c(0, 0)' --set 'var.after = c(0, 0)' "
                     "--set 'slope.before = c(0, 0)' --set 'slope.after = c(0, 0)' %s",
                     options))
            .out;
    const double *y = (const double *)column_of(desk, csv, 0)->data,
                 *t = (const double *)column_of(desk, csv, 1)->data;
    size_t n = count_lines(csv) - 1;
    double root = sqrt((double)n);
    /* Four standard errors: the lognormal's kurtosis is 8.9, and its sample skewness has sd about 12 /
     * sqrt(n). */
    cr_expect_float_eq(gsl_stats_mean(y, 1, n), 70, 4 * sqrt(20) / root);
    cr_expect_float_eq(gsl_stats_variance(y, 1, n), 20, 4 * 20 * sqrt(7.9) / root);
    cr_expect_float_eq(gsl_stats_skew(y, 1, n), skewness, 4 * 12 / root);
    cr_expect_float_eq(gsl_stats_mean(t, 1, n), 70.4 - 65, 4 * 4.8 / root);
    cr_expect_float_eq(gsl_stats_sd(t, 1, n), 4.8, 4 * 4.8 / root);
}

Test(simulate, the_shipped_cohorts_have_their_stated_moments)
{
    expect_errors("", 0);
    expect_errors("--prior lognormal", 1.75);
}
