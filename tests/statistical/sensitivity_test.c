#include "tests/support/program.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

#define SENSITIVITY "sensitivity mean.bcp --data mean.csv --seed 1 "

enum {
    MEAN,
    SD,
    LOWER,
    UPPER,
    SHIFT,
    SHIFT_ERROR,
    SD_RATIO,
    CONVERGED,
    MEDIAN,
    DISTANCE,
    DISTANCE_ERROR,
    MOVES
};

static Desk *desk_with_model(void)
{
    Desk *desk = desk_new();
    desk_write(desk, "mean.bcp",
               "model {\n for (r in 1:length(y)) { y[r] ~ dnorm(mu, 1) }\n mu ~ dnorm(0, 1)\n}");
    desk_write(desk, "mean.csv", "y\n1\n2\n5\n");
    desk_write(desk, "far.bcp", "mu ~ dnorm(4, 1)");
    desk_write(desk, "tight.bcp", "mu ~ dnorm(0, 13)");
    desk_write(desk, "layered.bcp", "mu ~ dnorm(centre, 2)\ncentre ~ dnorm(0, 2)");
    return desk;
}

/* The baseline's posterior has mean 2 and sd 1/2. */
Test(sensitivity, shifts_match_the_conjugate_posteriors)
{
    static const struct {
        const char *row;
        double shift, sd_ratio;
    } wanted[] = {
        {"mu,baseline", 0, 1}, {"mu,far.bcp", 2, 1}, {"mu,tight.bcp", -3, 0.5}, {"mu,layered.bcp", 0, 1}};
    g_autoptr(Desk) desk = desk_with_model();
    Outcome outcome = desk_run(
        desk, 0, SENSITIVITY "--scenario far.bcp tight.bcp --scenario=layered.bcp --iter 5000 --format csv");
    const char *previous = outcome.out;
    for (size_t k = 0; k < G_N_ELEMENTS(wanted); k++) {
        const char *row = wanted[k].row;
        double error = csv_number(outcome.out, row, SHIFT_ERROR), shift = wanted[k].shift;
        cr_expect_lt(error, 0.02);
        /* The baseline's sd has an error of its own, of 0.5%. */
        cr_expect_leq(fabs(csv_number(outcome.out, row, SHIFT) - shift), 4.5 * hypot(error, 0.005 * shift),
                      "%s", row);
        cr_expect_float_eq(csv_number(outcome.out, row, SD_RATIO), wanted[k].sd_ratio, 0.035, "%s", row);
        cr_expect_eq(csv_number(outcome.out, row, CONVERGED), 1);
        cr_expect_gt(strstr(outcome.out, row), previous, "%s is out of order", row);
        previous = strstr(outcome.out, row);
    }
    cr_expect(isnan(csv_number(outcome.out, "centre,layered.bcp", SHIFT)));
    expect_contains(outcome.err, "1 of 2 clearly move: mu in 2 from ");
}

Test(sensitivity, kept_runs_are_those_of_fit)
{
    g_autoptr(Desk) desk = desk_with_model();
    const char *words = SENSITIVITY "--prior far.bcp --scenario 'mu ~ dnorm(0, 13)' --out runs";
    expect_contains(desk_run(desk, 0, words).out, "shift_1");
    desk_run(desk, 0, "fit mean.bcp --data mean.csv --seed 1 --prior far.bcp --out far");
    desk_run(desk, 0, "fit mean.bcp --data mean.csv --seed 1 --prior tight.bcp --out tight");
    cr_expect_str_eq(desk_run(desk, 0, "summary runs/0").out, desk_run(desk, 0, "summary far").out);
    cr_expect_str_eq(desk_run(desk, 0, "summary runs/1").out, desk_run(desk, 0, "summary tight").out);
    expect_contains(desk_run(desk, 1, words).err, "--overwrite");
}

Test(sensitivity, faults_come_before_any_fit)
{
    g_autoptr(Desk) desk = desk_with_model();
    expect_contains(desk_run(desk, 2, SENSITIVITY).err, "at least one --scenario");
    Outcome outcome = desk_run(desk, 1, SENSITIVITY "--scenario far.bcp 'mew ~ dnorm(0, 1)' --out runs");
    expect_contains(outcome.err, "mew");
    cr_expect_str_empty(outcome.out);
    cr_expect_null(desk_read(desk, "runs/0/run.json"));
}

Test(sensitivity, a_fit_that_does_not_converge_is_marked)
{
    g_autoptr(Desk) desk = desk_with_model();
    expect_contains(desk_run_out_of_time(desk,
                                         SENSITIVITY "--scenario far.bcp --ess 1e11 --out late --overwrite",
                                         "late/1/draws.csv")
                        .out,
                    "Not converged");
}

/* The line that names what moves. */
static const char *conclusion(Desk *desk, const char *model, const char *words)
{
    desk_write(desk, "mean.bcp", model);
    Outcome outcome = desk_run(desk, 0, arena_printf(desk->arena, SENSITIVITY "--format csv %s", words));
    const char *line = strstr(outcome.err, " clearly move");
    cr_assert(line, "%s", outcome.err);
    return line;
}

Test(sensitivity, what_has_no_useful_sd_is_named_too)
{
    g_autoptr(Desk) desk = desk_with_model();
    /* mu has sd 1/2 about 2, and then about 0: `above` falls from 1 - 3e-5 to 1/2. */
    expect_contains(conclusion(desk,
                               "model { for (r in 1:3) { y[r] ~ dnorm(mu, 1) }\n mu ~ dnorm(0, 1)\n"
                               "above <- mu > 0 }",
                               "--scenario 'mu ~ dnorm(-8, 1)'"),
                    "above in 1 from 1 to 0.");
    const char *model = "model { for (r in 1:3) { y[r] ~ dnorm(mu, 1) }\n mu ~ dnorm(0, 1)\n"
                        "wild ~ dt(0, 1, 1)\n spread ~ dnorm(0, 1)\n same ~ dt(0, 1, 1) }";
    const char *line = conclusion(desk, model, "--scenario 'wild ~ dt(2, 1, 1); spread ~ dnorm(0, 4)'");
    cr_expect(strstr(line, "wild in 1") && strstr(line, "spread in 1"), "%s", line);
    cr_expect(!strstr(line, "same") && !strstr(line, "mu"), "%s", line);
}

Test(sensitivity, the_distance_is_cohens_h)
{
    g_autoptr(Desk) desk = desk_with_model();
    desk_write(desk, "mean.bcp",
               "model { for (r in 1:3) { y[r] ~ dnorm(mu, 1) }\n mu ~ dnorm(0, 1)\n z ~ dbern(0.9) }");
    const char *table =
        desk_run(desk, 0, SENSITIVITY "--scenario 'z ~ dbern(0.6)' --iter 5000 --format csv").out;
    const char *row = "z,z ~ dbern(0.6)";
    cr_expect_float_eq(csv_number(table, row, DISTANCE_ERROR), sqrt(2 / 20000.0), 0.001);
    cr_expect_float_eq(csv_number(table, row, DISTANCE), 2 * (asin(sqrt(0.9)) - asin(sqrt(0.6))), 0.045);
    cr_expect_eq(csv_number(table, row, MOVES), 1);
}

/* The scenario is the baseline's prior in other words, so only the draws differ. */
Test(sensitivity, monte_carlo_error_names_nothing)
{
    g_autoptr(Desk) desk = desk_with_model();
    const char *model =
        "model { for (r in 1:3) { y[r] ~ dnorm(mu, 1) }\n mu ~ dnorm(0, 1)\n"
        "for (k in 1:100) { e[k] ~ dnorm(0, 1); wild[k] <- 1 / e[k]; rare[k] <- e[k] > 2.5 } }";
    const char *line = conclusion(desk, model,
                                  "--iter 50 --monitor e,wild,rare --scenario 'for (k in 1:100) { e[k] <- "
                                  "-other[k]; other[k] ~ dnorm(0, 1) }'");
    cr_expect(g_str_has_prefix(line, " clearly move. For "), "%s", line);
}

Test(sensitivity, no_old_scenario_is_left_beside_new_ones)
{
    g_autoptr(Desk) desk = desk_with_model();
    desk_run(desk, 0, SENSITIVITY "--scenario far.bcp tight.bcp layered.bcp --out runs");
    desk_run(desk, 0, "fit mean.bcp --data mean.csv --out runs/2024");
    desk_write(desk, "runs/3/notes.txt", "mine");
    desk_run(desk, 0, SENSITIVITY "--scenario tight.bcp --out runs --overwrite");
    cr_expect_str_eq(desk_list(desk, "runs"), "0 1 2024 3");
    cr_expect_str_eq(desk_list(desk, "runs/3"), "bcpc.lock notes.txt");
}
