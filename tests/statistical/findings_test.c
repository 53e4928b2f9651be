#include "tests/support/cohort.h"
#include "tests/support/program.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

#define BOTH "--outcome memory --outcome speed "

enum { MEAN, LOWER, UPPER, PROBABILITY };

static Desk *desk_of(CohortForm form, const char *options)
{
    Desk *desk = desk_new();
    desk_write(desk, "data.csv", cohort_csv(desk->arena, form));
    if (options)
        desk_write(desk, "model.bcp",
                   desk_run(desk, 0, arena_printf(desk->arena, "new --id who --time age %s", options)).out);
    return desk;
}

static const char *findings_of(Desk *desk, const char *options)
{
    desk_run(desk, 0, arena_printf(desk->arena, DESK_FIT "--out run --overwrite --format csv %s", options));
    return desk_run(desk, 0, "findings run --format csv").out;
}

/* Within so many posterior sds. */
static void expect_near(const char *table, const char *row, double truth, double sds)
{
    double sd = (csv_number(table, row, UPPER) - csv_number(table, row, LOWER)) / 3.92;
    cr_expect_float_eq(csv_number(table, row, MEAN), truth, sds * sd, "%s is not near %g in\n%s", row, truth,
                       table);
}

static const char *status_of(Desk *desk, const char *table, const char *row)
{
    const char *line = strstr(table, arena_printf(desk->arena, "\n%s,", row));
    cr_assert(line, "there is no %s in\n%s", row, table);
    return strrchr(arena_printf(desk->arena, "%.*s", (int)strcspn(line + 1, "\n"), line + 1), ',') + 1;
}

Test(findings, they_hold_the_truth_in_any_units_and_order)
{
    g_autoptr(Desk) desk = desk_of((CohortForm){0}, BOTH "--covariates group");
    const char *plain = findings_of(desk, "");
    const struct {
        const char *row, *turned; /* the second is what it is called with the orders reversed */
        double truth, scale, shift;
    } cases[] = {
        {"change,memory,", "change,memory,", COHORT_MEMORY_CHANGE, 365, -20000},
        {"change,speed,", "change,speed,", COHORT_SPEED_CHANGE, 365, -20000},
        {"slope_before,memory,", "slope_before,memory,", -0.1, 0.01 / 365, 0},
        {"slope_after,speed,", "slope_after,speed,", -1.6, 1.0 / 365, 0},
        {"turn,memory,", "turn,memory,", -1.5, 0.01 / 365, 0},
        {"spread,memory,", "spread,memory,", hypot(1.5, 1.5), 365, 0},
        {"effect_level,memory,groupb", "effect_level,memory,groupc", 2, -0.01, 0},
        {"effect_change,speed,groupb", "effect_change,speed,groupc", 3, -365, 0},
        {"lag,memory,speed", "lag,speed,memory", 3, -365, 0},
        {"correlation,memory,speed", "correlation,speed,memory", (1.44 + 2.25) / 4.5, 1, 0},
    };
    g_autoptr(Desk) other = desk_of((CohortForm){365, -20000, 0.01, 1000, .reversed = true},
                                    "--outcome speed --outcome memory --covariates group");
    const char *moved = findings_of(other, "");
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        expect_near(plain, cases[k].row, cases[k].truth, 4);
        cr_expect_str_eq(status_of(desk, plain, cases[k].row), "clear");
        /* Each has an ESS of 400 or more. */
        expect_near(moved, cases[k].turned,
                    cases[k].shift + cases[k].scale * csv_number(plain, cases[k].row, MEAN),
                    4 * sqrt(2 / 400.0));
    }
    cr_expect_str_eq(status_of(desk, plain, "effect_after,memory,groupb"), "unclear");
}

Test(findings, they_are_the_models_own_nodes_in_the_users_columns)
{
    g_autoptr(Desk) desk = desk_of((CohortForm){0}, NULL);
    const char *said = desk_run(desk, 0,
                                "fit broken_stick --data data.csv --seed 1 --out run --ess 100 --set id=who "
                                "--set 't = (age - 65) / 10' "
                                "--set 'y1 = (memory - 20) / 2' --set y2=speed")
                           .out;
    expect_contains(said, "- memory changes course at age 7");
    expect_contains(said, "cov.change[1,2]");
    cr_expect(!strstr(said, "cov.change[2,1]") &&
              strstr(desk_read(desk, "run/summary.csv"), "cov.change[2,1]"));
    const char *table = desk_run(desk, 0, "findings run --format csv --level 0.8").out;
    const char *const cases[][2] = {
        {"change,memory,", "65 + 10 * change[1]"},
        {"slope_after,memory,", "slope[1, 2] / 5"},
        {"slope_before,speed,", "slope[2, 1] / 10"},
        {"spread,speed,", "10 * sqrt(var.change[2])"},
        {"lag,memory,speed", "10 * lag"},
        {"correlation,memory,speed", "cor.change"},
        {"share_first,memory,speed", "phi(-lag / sqrt(sum(var.change) - 2 * cov.change[1, 2]))"}};
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        const char *own =
            desk_run(
                desk, 0,
                arena_printf(desk->arena, "summary run --format csv --level 80 --expr 'x = %s'", cases[k][1]))
                .out;
        cr_expect_float_eq(csv_number(table, cases[k][0], MEAN), csv_number(own, "x", 0), 1e-8, "%s",
                           cases[k][0]);
        cr_expect_float_eq(csv_number(table, cases[k][0], UPPER), csv_number(own, "x", 4), 1e-8, "%s",
                           cases[k][0]);
    }
    expect_contains(desk_run(desk, 0, "findings run --methods").out,
                    "(normal; 640 values), from 80 subjects.");
}

Test(findings, they_do_not_depend_on_how_a_model_is_written)
{
    const char *const means[][2] = {
        {"a[s[r]] + b * ago[r] + ifelse(-ago[r] > c[s[r]], d * (-ago[r] - c[s[r]]), 0) + g[kind[r]]",
         "c[i] ~ dnorm(c0 + e * later[i], sd = w)"},
        {"a[s[r]] - b * (age[r] - 100) + d * (abs(age[r] - c[s[r]]) + age[r] - c[s[r]]) / 2 + g[kind[r]]",
         "c[i] <- 100 + c0 + e * later[i] + w * z[i]; z[i] ~ dnorm(0, 1)"}};
    g_autoptr(Desk) desk = desk_of((CohortForm){0}, NULL);
    for (size_t k = 0; k < G_N_ELEMENTS(means); k++) {
        desk_write(
            desk, "model.bcp",
            arena_printf(desk->arena,
                         "data { s <- factor(who); kind <- factor(group); later <- per(s, group == \"b\"); "
                         "ago <- 100 - age }\n"
                         "model { for (r in 1:length(age)) { memory[r] ~ dnorm(%s, sd = noise) }\n for (i in "
                         "1:max(s)) { a[i] ~ dnorm(a0, sd = 2); %s }\n"
                         "  a0 ~ dnorm(20, sd = 20); b ~ dnorm(0, 1); d ~ dnorm(-1, 1); c0 ~ dnorm(-24, sd = "
                         "3); e ~ dnorm(0, sd = 9)\n"
                         "  g[1] <- 0; g[2] ~ dnorm(0, sd = 9); w ~ dunif(0, 9); noise ~ dunif(0, 9) }\n",
                         means[k][0], means[k][1]));
        const char *table = findings_of(desk, "--ess 100");
        expect_near(table, "change,memory,", COHORT_MEMORY_CHANGE, 4);
        expect_near(table, "slope_before,memory,", -0.1, 4);
        expect_near(table, "turn,memory,", -1.5, 4);
        expect_near(table, "effect_level,memory,groupb", 2, 4);
        expect_near(table, "effect_change,memory,groupb", 3, 4);
        cr_expect_null(strstr(table, "effect_before"), "%s", table);
    }
}

Test(findings, each_sentence_names_its_scale_and_a_practice_effect_hides_nothing)
{
    g_autoptr(Desk) desk = desk_of((CohortForm){0}, "--outcome 'pmin(memory, 27)' --ceiling 27 --each-visit "
                                                    "'first_visit(who, age)' --align entry --correlate none");
    const char *table = findings_of(desk, "--ess 100");
    expect_near(table, "change,\"pmin(memory, 27)\",", COHORT_MEMORY_CHANGE - 68, 4);
    expect_near(table, "effect_level,\"pmin(memory, 27)\",\"first_visit(who, age)\"", 0, 4);
    g_auto(GStrv) lines = g_strsplit(desk_run(desk, 0, "findings run").out, "\n", -1);
    expect_contains(lines[2], "changes course at age - entry = ");
    for (char **line = lines + 2; line[0] && line[1] && line[2]; line++)
        expect_contains(*line, "uncapped scale");
    desk_run(desk, 0, "report run --figures figures");
    expect_contains(desk_read(desk, "figures/population.svg"), "Change point");
}

Test(findings, they_say_no_more_than_the_data_show)
{
    g_autoptr(Desk) desk = desk_of((CohortForm){.straight = true}, "--outcome memory --correlate none");
    const char *table = findings_of(desk, "--ess 50");
    const char *const rows[] = {"change", "turn", "spread", "share_outside"};
    for (size_t k = 0; k < G_N_ELEMENTS(rows); k++)
        cr_expect_str_eq(status_of(desk, table, rows[k]), "unclear");
    cr_expect(g_str_has_suffix(desk_run(desk, 0, "findings run").out,
                               "subject.\n- The mean slope of memory does not clearly change.\n"));
    cr_expect_str_eq(status_of(desk, findings_of(desk, "--iter 20"), "turn"), "unconverged");
    cr_expect_str_eq(desk_run(desk, 0, "findings run").out,
                     "The run has not converged, so it has no findings.\n");
    desk_write(desk, "model.bcp",
               desk_run(desk, 0, "new --id who --time age --outcome memory --curve line").out);
    desk_run(desk, 0, DESK_FIT "--out line");
    expect_contains(desk_run(desk, 1, "findings line").err, "no change point was found");
}

Test(findings, a_series_has_its_jump_and_two_changes_their_order)
{
    g_autoptr(Desk) desk = desk_new();
    GString *data = g_string_new("year,y\n");
    for (int k = 0; k < 60; k++)
        g_string_append_printf(data, "%d,%g\n", 1900 + k,
                               5.0 * (k > 40) + 0.5 * fmax(k - 15, 0) + (k % 2 ? 0.1 : -0.1));
    desk_write(desk, "data.csv", data->str);
    g_string_free(data, TRUE);
    desk_write(desk, "model.bcp",
               "model { for (r in 1:60) { y[r] ~ dnorm(a + h * step(year[r] - late) + b * max(year[r] - "
               "early, 0), sd = 0.1) }\n"
               "  a ~ dnorm(0, 0.01); h ~ dnorm(0, 0.01); b ~ dnorm(0, 0.01); early ~ dunif(1901, 1930); "
               "late ~ dunif(1930, 1959) }\n");
    const char *table = findings_of(desk, "");
    expect_near(table, "change,y,", 1915, 4);
    expect_near(table, "turn,y,", 0.5, 4);
    expect_near(table, "change,y,change 2", 1940.5, 4);
    expect_near(table, "jump,y,change 2", 5, 4);
    cr_expect(!strstr(table, "turn,y,change 2") && !strstr(table, "jump,y,,") && !strstr(table, "spread"),
              "%s", table);
    expect_contains(desk_run(desk, 0, "findings run").out, "slope goes from 0 to 0.");
}

Test(findings, a_change_point_with_two_modes_is_not_given_as_their_mean)
{
    g_autoptr(Desk) desk = desk_new();
    GString *data = g_string_new("t,y\n");
    for (int k = 0; k < 30; k++)
        g_string_append_printf(data, "%d,%d\n", k + 1, 2 * (k / 10));
    desk_write(desk, "data.csv", data->str);
    g_string_free(data, TRUE);
    desk_write(desk, "model.bcp",
               "model { for (r in 1:30) { y[r] ~ dnorm(a + h * step(t[r] - c), 1) }\n"
               "  a ~ dnorm(0, 1e-4); h ~ dnorm(0, 1e-4); c ~ dunif(1, 30) }");
    findings_of(desk, "");
    const char *said = desk_run(desk, 0, "findings run").out;
    expect_contains(said, "separate times: near t 10.");
    expect_contains(said, " or near t 20.");
}
