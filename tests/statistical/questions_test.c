/* What can be asked of a saved run, on a model whose posterior is known exactly. */
#include "tests/support/program.h"

#include <criterion/criterion.h>
#include <gsl/gsl_cdf.h>
#include <math.h>
#include <string.h>

enum { SUBJECTS = 24, DRAWS = 4000 };

/* Each subject has two visits, whose log mean is shift * dose. So shift is normal, with that mean and
 * SHIFT_SD. */
static const double SHIFT = 0.5;
#define SHIFT_SD sqrt(1.5 / SUBJECTS)

static Desk *fitted_desk(void)
{
    Desk *desk = desk_new();
    g_autoptr(GString) data = g_string_new("id,dose,t,level\n");
    for (int k = 0; k < 3 * SUBJECTS; k++) {
        int dose = k / 3 % 2 ? 1 : -1;
        g_string_append_printf(
            data, "P%03d,%d,%d,%s\n", k / 3, dose, k % 3,
            k % 3 == 2 ? "NA" : arena_printf(desk->arena, "%.15g", exp(SHIFT * dose + k % 3 - 0.5)));
    }
    desk_write(desk, "data.csv", data->str);
    desk_write(desk, "model.bcp",
               "data { s <- factor(id); y <- log(level) }\n"
               "model { for (r in 1:length(t)) { y[r] ~ dnorm(own[s[r]] + shift * dose[r], 1) }\n"
               "  for (i in 1:max(s)) { own[i] ~ dnorm(zero, 1) }; zero ~ dnorm(0, 1e12); shift ~ dnorm(0, "
               "1e-8) }\n");
    desk_run(desk, 0, DESK_FIT "--out run --iter 1000");
    return desk;
}

static void expect_share(double found, double exact)
{
    cr_expect_float_eq(found, exact, 4 * sqrt(exact * (1 - exact) / DRAWS));
}

Test(questions, summary_takes_names_ids_levels_and_chains)
{
    g_autoptr(Desk) desk = fitted_desk();
    const char *table =
        desk_run(desk, 0,
                 "summary run --format csv --level 0.5 --expr 'twice = 2 * shift' --expr 'big = twice > 1.5' "
                 "--expr 'same = own[\"P017\"] == own[18]'")
            .out;
    expect_contains(table, "variable,mean,sd,q25,median,q75,");
    cr_expect_float_eq(csv_number(table, "twice", 4), 2 * (SHIFT + 0.6745 * SHIFT_SD),
                       2 * 4 * 1.4 * SHIFT_SD / sqrt(DRAWS));
    expect_share(csv_number(table, "big", 0), gsl_cdf_ugaussian_Q(0.25 / SHIFT_SD));
    cr_expect_eq(csv_number(table, "same", 0), 1);
    const char *chains = desk_run(desk, 0, "summary run --format csv --by-chain --monitor shift").out;
    double sum = 0;
    for (int chain = 1; chain <= 4; chain++)
        sum += csv_number(chains, arena_printf(desk->arena, "shift,%d", chain), 0);
    cr_expect_float_eq(sum / 2, csv_number(table, "twice", 0), 1e-12);
    expect_contains(desk_run(desk, 1, "summary run --expr 'own[\"P17\"]'").err, "has no element \"P17\"");
    expect_contains(desk_run(desk, 1, "summary run --expr 'shift = 0'").err, "write == to compare");
    expect_contains(desk_run(desk, 2, "summary run --level 5").err, "a percentage from 50");
}

Test(questions, export_gives_the_draws_of_any_node)
{
    g_autoptr(Desk) desk = fitted_desk();
    cr_expect_str_eq(desk_run(desk, 0, "export run").out, desk_read(desk, "run/draws.csv"));
    const char *draws =
        desk_run(desk, 0, "export run --monitor 'own[\"P001\"]' --expr 'next = own[2] + 1' --format csv").out;
    cr_assert(g_str_has_prefix(draws, "own[P001],next,.chain,.iteration,.draw\n"));
    cr_expect_eq(count_lines(draws), DRAWS + 1);
    char *end = NULL;
    double own = g_ascii_strtod(strchr(draws, '\n') + 1, &end);
    cr_expect_float_eq(g_ascii_strtod(end + 1, NULL), own + 1, 1e-5);
}

Test(questions, predict_answers_in_the_new_rows_and_the_files_columns)
{
    g_autoptr(Desk) desk = fitted_desk();
    desk_write(desk, "new.csv", "id,dose,t\nann,1,0\nann,1,1\nbob,-3,0\n");
    const char *words = "predict run --data new.csv --format csv --expr 'low = level < 1' --expr 'rise = "
                        "y[2] - y[1] > 1' --expr 'own[\"bob\"] > 1' ";
    const char *rows =
        desk_run(desk, 0, arena_printf(desk->arena, "%s--draws draws.csv --figure new.svg", words)).out;
    expect_share(csv_number(rows, "1,ann,1,0,low", 1),
                 gsl_cdf_ugaussian_Q(SHIFT / sqrt(2 + SHIFT_SD * SHIFT_SD)));
    expect_share(csv_number(rows, "3,bob,-3,0,low", 1),
                 gsl_cdf_ugaussian_P(3 * SHIFT / sqrt(2 + 9 * SHIFT_SD * SHIFT_SD)));
    const char *nodes = desk_run(desk, 0, arena_printf(desk->arena, "%s--show nodes", words)).out;
    expect_share(csv_number(nodes, "rise", 0), gsl_cdf_ugaussian_Q(M_SQRT1_2));
    expect_contains(desk_read(desk, "draws.csv"), "mean.y[1],y[1],mean.y[2],y[2],");
    cr_expect_eq(count_lines(desk_read(desk, "draws.csv")), DRAWS + 1);
    expect_contains(desk_read(desk, "new.svg"), "95% for a new value");
    expect_contains(desk_run(desk, 1, "predict run --data new.csv --expr 'y[4] > 0'").err,
                    "counts the 3 new rows");
}

Test(questions, a_study_of_new_subjects_has_the_exact_power)
{
    enum { RECRUITS = 40, REPLICATIONS = 200 };
    g_autoptr(Desk) desk = fitted_desk();
    const char *cohort = desk_run(desk, 0, "simulate run --subjects 40 --seed 1").out;
    g_auto(GStrv) gaps = g_strsplit(cohort, ",NA", -1);
    cr_expect(g_str_has_prefix(cohort, "id,dose,t,level\n1,") && count_lines(cohort) == 3 * RECRUITS + 1,
              "%s", cohort);
    cr_expect_eq(g_strv_length(gaps), RECRUITS + 1);
    const char *study = "study run --replications 200 --monitor shift --chains 1 --warmup 10 --iter 400 "
                        "--seed 1 --format csv --out power --subjects 40";
    const char *table = desk_run(desk, 0, arena_printf(desk->arena, "%s --level 0.9", study)).out;
    /* The truth is a draw of the posterior, so it adds to the estimate's own error. */
    double error = sqrt(1.5 / RECRUITS), spread = hypot(error, SHIFT_SD), limit = 1.645 * error;
    double power =
        gsl_cdf_ugaussian_Q((limit - SHIFT) / spread) + gsl_cdf_ugaussian_P((-limit - SHIFT) / spread);
    cr_expect_float_eq(csv_number(table, "model,shift", 17), power,
                       4 * sqrt(power * (1 - power) / REPLICATIONS), "%s", table);
    cr_expect_float_eq(csv_number(table, "model,shift", 3), error, 0.01);
    cr_expect_float_eq(csv_number(table, "model,shift", 5), 90, 4 * 30 / sqrt(REPLICATIONS));
    expect_contains(desk_run(desk, 1, study).err, "--level");
}
