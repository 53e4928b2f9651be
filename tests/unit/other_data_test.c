/* A model or a run on other data: simulate, study and predict. Noise is tiny, so the right values are exact.
 */
#include "tests/support/program.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

#define LINE_DATA "who,x,y\nann,0,10\nbob,1,12\ncat,2,14\ndan,3,16\n"
#define FIT "fit m.bcp --data d.csv --seed 1 --iter 200 --chains 2 --out run --overwrite "
#define STUDY " --replications 4 --seed 1 --iter 200 --chains 2 --out study --overwrite --format csv"
#define PRIORS " a ~ dnorm(0, 1e-4); b ~ dnorm(0, 1e-4) }"

static const double EXACT = 0.01;

/* `mean` is that of `outcome`, in row r. */
static void write_line(Desk *desk, const char *data_block, const char *outcome, const char *mean)
{
    desk_write(desk, "d.csv", LINE_DATA);
    desk_write(desk, "m.bcp",
               arena_printf(desk->arena,
                            "data { %s }\nmodel { for (r in 1:length(x)) { %s[r] ~ dnorm(%s, 1e8) };" PRIORS,
                            data_block, outcome, mean));
}

Test(other_data, what_was_worked_out_from_the_fitted_data_keeps_its_value)
{
    static const char *const ways[][2] = {
        {"", "x[r] - mean(x)"},
        {"z <- (x - mean(x)) / sd(x)", "z[r]"},
        {"", "x[r] - sum(x) / length(x)"},
        {"total <- sum(x); centre <- total / length(x)", "x[r] - centre"},
        {"z <- x / max(x) - median(x)", "z[r]"},
        {"z <- x - x[1]", "z[r]"},
        {"", "x[r] - x[length(x)]"},
        {"", "x[r] / length(x)"},
        {"n <- length(x); m <- 1 / n * sum(x); s <- sqrt(sum((x - m)^2) / (n - 1))", "(x[r] - m) / s"},
        {"top <- max(x); for (k in 1:top) { step[k] <- k }", "x[r] / top"}};
    for (size_t k = 0; k < G_N_ELEMENTS(ways); k++) {
        g_autoptr(Desk) desk = desk_new();
        write_line(desk, ways[k][0], "y", arena_printf(desk->arena, "a + b * (%s)", ways[k][1]));
        desk_write(desk, "new.csv", "x\n20\n30\n");
        desk_run(desk, 0, FIT);
        cr_expect_float_eq(
            csv_number(desk_run(desk, 0, "simulate run --data new.csv --observe y").out, "30", 0), 70, EXACT,
            "%s", ways[k][1]);
        cr_expect_float_eq(
            csv_number(desk_run(desk, 0, "predict run --data new.csv --format csv").out, "2", 3), 70, EXACT,
            "%s", ways[k][1]);
        cr_expect_float_eq(
            csv_number(desk_run(desk, 0, "simulate run --where 'x > 1' --observe y").out, "3", 0), 16, EXACT);
        cr_expect_float_eq(
            csv_number(desk_run(desk, 0, "simulate run --set 'x = 10 * x' --observe y").out, "30", 0), 70,
            EXACT);
    }
}

Test(other_data, what_cannot_be_held_is_refused)
{
    static const char *const ways[][3] = {{"ends <- x[c(1, 2)]", "x[r] - ends[2]", "--set 'ends = ...'"},
                                          {"", "x[r] - mean(b * x)", "depends on all the rows"},
                                          {"k <- rank(x)", "k[r]", "depends on all the rows"},
                                          {"k <- factor(x) - 1", "k[r]", "cannot take the new level -1"}};
    for (size_t k = 0; k < G_N_ELEMENTS(ways); k++) {
        g_autoptr(Desk) desk = desk_new();
        write_line(desk, ways[k][0], "y", arena_printf(desk->arena, "a + b * (%s)", ways[k][1]));
        desk_write(desk, "new.csv", "x\n20\n-1\n30\n");
        desk_run(desk, 0, FIT);
        expect_contains(desk_run(desk, 1, "simulate run --data new.csv --observe y").err, ways[k][2]);
    }
}

Test(other_data, a_study_on_other_rows_fits_about_the_fitted_centre)
{
    g_autoptr(Desk) desk = desk_new();
    write_line(desk, "", "y", "a + b * (x[r] - mean(x))");
    desk_run(desk, 0, FIT);
    cr_expect_float_eq(
        csv_number(desk_run(desk, 0, "study run --where 'x > 1' --observe y --fit m.bcp" STUDY).out, "m,a",
                   1),
        13, EXACT);
}

Test(other_data, a_compound_factor_is_matched_by_its_parts)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "d.csv", "site,id,y\n1,1,110\n1,2,120\n2,1,210\n2,2,220\n");
    desk_write(desk, "m.bcp",
               "data { s <- factor((factor(site) - 1) * max(factor(id)) + factor(id)) }\n"
               "model { for (r in 1:length(y)) { y[r] ~ dnorm(u[s[r]], 1e8) }; for (i in 1:max(s)) { u[i] ~ "
               "dnorm(m, 1e-4) }; m ~ dflat() }");
    desk_run(desk, 0, FIT);
    desk_write(desk, "new.csv", "site,id\n2,1\n");
    cr_expect_float_eq(csv_number(desk_run(desk, 0, "simulate run --data new.csv --observe y").out, "2", 1),
                       210, EXACT);
    desk_write(desk, "new.csv", "site,id\n1,3\n");
    expect_contains(desk_run(desk, 1, "predict run --data new.csv").err, "new level 3");
}

Test(other_data, the_latent_value_behind_an_observed_view_is_drawn_afresh)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "d.csv", "x,y\n1,3\n2,15\n");
    desk_write(desk, "m.bcp",
               "model { for (r in 1:length(y)) { y[r] ~ dround(t[r], 0); t[r] ~ dnorm(0, sd = 1000) } }");
    desk_run(desk, 0, FIT "--keep-columns x");
    const char *csv = desk_run(desk, 0, "simulate run --observe y --seed 1").out;
    cr_expect(csv_number(csv, "1", 0) != 3 && csv_number(csv, "2", 0) != 15, "%s", csv);
}

Test(other_data, a_study_can_refit_an_outcome_whose_columns_cannot_be_drawn)
{
    g_autoptr(Desk) desk = desk_new();
    write_line(desk, "gain <- abs(y) - x", "gain", "a + b * x[r]");
    desk_run(desk, 0, FIT);
    cr_expect_float_eq(
        csv_number(desk_run(desk, 0, "study run --observe gain --set b=5 --fit m.bcp" STUDY).out, "m,b", 1),
        5, EXACT);
}

Test(other_data, new_rows_keep_the_run_s_other_files)
{
    g_autoptr(Desk) desk = desk_new();
    write_line(desk, "", "y", "a + b * x[r] * unit");
    desk_write(desk, "unit.R", "unit <- 2");
    desk_write(desk, "new.csv", "x\n30\n");
    desk_run(desk, 0, FIT "--data unit.R");
    cr_expect_float_eq(csv_number(desk_run(desk, 0, "simulate run --data new.csv --observe y").out, "30", 0),
                       70, EXACT);
}

Test(other_data, a_transformed_outcome_is_simulated_on_the_scale_of_its_file)
{
    static const char *const ways[][3] = {{"ly <- log(y)", "ly", ""},
                                          {"y <- log(y)", "y", ""},
                                          {"", "y", "--set 'y = log(y)'"},
                                          {"", "ly", "--set 'ly = log(y)'"},
                                          {"both <- cbind(log(y), x); ly <- log(y)", "ly", ""}};
    for (size_t k = 0; k < G_N_ELEMENTS(ways); k++) {
        g_autoptr(Desk) desk = desk_new();
        write_line(desk, ways[k][0], ways[k][1], "a + b * x[r]");
        desk_run(desk, 0, arena_printf(desk->arena, FIT "%s", ways[k][2]));
        const char *csv = desk_run(desk, 0, "simulate run --observe y --set a=0 --set b=1").out;
        cr_expect(g_str_has_prefix(csv, "x,y\n"), "%s", csv);
        cr_expect_float_eq(csv_number(csv, "2", 0), exp(2), EXACT, "%s", ways[k][0]);
        for (int repeats = 0; repeats < 2; repeats++) {
            csv = desk_run(desk, 0,
                           arena_printf(desk->arena,
                                        "study run --observe y --set b=1 --fit m.bcp %s --monitor b" STUDY,
                                        repeats ? ways[k][2] : ""))
                      .out;
            cr_expect_float_eq(csv_number(csv, "m,b", 1), 1, EXACT, "%s %s: %s", ways[k][0], ways[k][2], csv);
        }
    }
}

Test(other_data, real_outcomes_are_replaced_or_left_out)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "d.csv", "x,y,w,raw\n1,101,201,301\n2,102,202,-302\n");
    desk_write(
        desk, "m.bcp",
        "data { up <- raw > 0 }\nmodel { for (r in 1:2) { y[r] ~ dnorm(x[r], 1e8); w[r] ~ dnorm(-x[r], 1e8)\n"
        "up[r] ~ dbern(0.5); shown[r] <- min(y[r], 1.5) } }");
    const char *csv = desk_run(desk, 0, "simulate m.bcp --data d.csv --observe shown").out;
    cr_expect(g_str_has_prefix(csv, "x,y,w,shown\n"), "%s", csv);
    cr_expect_float_eq(csv_number(csv, "1", 1), -1, EXACT);
    cr_expect_float_eq(csv_number(csv, "1", 2), 1, EXACT);
    expect_contains(desk_run(desk, 1, "simulate m.bcp --data d.csv --observe raw").err,
                    "raw holds the real outcomes");
}

Test(other_data, a_total_stays_and_its_other_part_follows)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "d.csv", "id,hits,misses\n1,3,7\n");
    desk_write(desk, "m.bcp",
               "data { n <- hits + misses }\nmodel { for (r in 1:1) { hits[r] ~ dbin(1, n[r]) } }");
    cr_expect_str_eq(desk_run(desk, 0, "simulate m.bcp --data d.csv --observe hits").out,
                     "id,misses,hits\n1,0,10\n");
}

Test(other_data, a_likelihood_by_a_trick_cannot_be_simulated)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "d.csv", LINE_DATA);
    desk_write(desk, "m.bcp",
               "data { zeros <- rep(0, 4) }\nmodel { for (r in 1:4) { zeros[r] ~ dpois(100 + (y[r] - a)^2) "
               "};" PRIORS);
    expect_contains(desk_run(desk, 1, "simulate m.bcp --data d.csv --observe y").err,
                    "would be the real data");
}

Test(other_data, a_study_refuses_an_outcome_that_is_never_drawn)
{
    g_autoptr(Desk) desk = desk_new();
    write_line(desk, "", "y", "a + b * x[r]");
    desk_write(desk, "other.bcp", "model { for (r in 1:length(x)) { w[r] ~ dnorm(x[r], 1) } }");
    expect_contains(desk_run(desk, 1, "study other.bcp --data d.csv --observe w --fit m.bcp" STUDY).err,
                    "y is the same in every data set");
}

Test(other_data, a_set_reaches_the_data_and_the_fits)
{
    g_autoptr(Desk) desk = desk_new();
    write_line(desk, "", "y", "a + b * x[r]");
    static const char *const repeated[] = {"", "--set 'x = 2 * x'"};
    for (size_t k = 0; k < G_N_ELEMENTS(repeated); k++) {
        const char *words = arena_printf(
            desk->arena,
            "study m.bcp --data d.csv --set 'x = 2 * x' --set b=3 --observe y --fit m.bcp %s" STUDY,
            repeated[k]);
        cr_expect_float_eq(csv_number(desk_run(desk, 0, words).out, "m,b", 1), 3, EXACT);
    }
    desk_write(desk, "n.bcp", "model { for (r in 1:n) { y[r] ~ dnorm(a, 1e8) }; size <- n + 0 * a;" PRIORS);
    desk_write(desk, "n.R", "n <- 2");
    const char *csv =
        desk_run(desk, 0, "study n.bcp --data n.R --set n=5 --observe y --fit n.bcp --monitor a,size" STUDY)
            .out;
    cr_expect_eq(csv_number(csv, "n,size", 1), 5);
}

#define GROUPS                                                                                               \
    "data { s <- factor(id); dose <- per(id, x) }\n"                                                         \
    "model { for (r in 1:length(y)) { y[r] ~ dnorm(own[s[r]] + dose[s[r]], 1e8) }\n"                         \
    " for (i in 1:max(s)) { %s }; mu ~ dnorm(0, 1e-4); spread ~ dunif(1, 30) }"

static Desk *fitted_groups(const char *effect)
{
    Desk *desk = desk_new();
    desk_write(desk, "d.csv", "id,x,y\n007,0,10\nb,0,20\nc,0,30\nd,0,40\n");
    desk_write(desk, "m.bcp", arena_printf(desk->arena, GROUPS, effect));
    desk_run(desk, 0, FIT "--monitor own");
    return desk;
}

Test(other_data, subjects_are_matched_by_their_ids)
{
    g_autoptr(Desk) desk = fitted_groups("own[i] ~ dnorm(mu, sd = spread)");
    desk_write(desk, "new.csv", "id,x\nc,1\na,0\n");
    const char *csv = desk_run(desk, 0, "simulate run --data new.csv --observe y --seed 1").out;
    cr_expect_float_eq(csv_number(csv, "c", 1), 31, EXACT);
    cr_expect(fabs(csv_number(csv, "a", 1) - 10) > EXACT);
    static const char *const doubtful[] = {"id,x\n7,0\n", "id,x\nB,0\n"};
    for (size_t k = 0; k < G_N_ELEMENTS(doubtful); k++) {
        desk_write(desk, "new.csv", doubtful[k]);
        expect_contains(desk_run(desk, 1, "simulate run --data new.csv --observe y").err,
                        "may or may not mean");
        expect_contains(desk_run(desk, 1, "predict run --data new.csv").err, "may or may not mean");
    }
}

Test(other_data, subjects_that_are_all_redrawn_are_only_those_of_the_new_data)
{
    g_autoptr(Desk) desk = fitted_groups("own[i] ~ dnorm(mu, sd = spread)");
    desk_write(desk, "new.csv", "id,x\np,1\nq,2\n");
    const char *json =
        desk_run(desk, 0, "simulate run --data new.csv --redraw own --observe dose,s --format json").out;
    expect_contains(json, "\"dose\": [1.0, 2.0], \"s\": [1.0, 2.0]");
}

Test(other_data, what_follows_a_changed_truth_is_drawn_afresh)
{
    g_autoptr(Desk) desk = fitted_groups("own[i] ~ dnorm(mu, sd = spread)");
    Outcome outcome = desk_run(desk, 0, "simulate run --set mu=-5 --prior 'spread <- 1e-4' --observe y");
    cr_expect_float_eq(csv_number(outcome.out, "d", 1), -5, EXACT);
    expect_contains(outcome.err, "not as in the run: own");
    cr_expect_float_eq(
        csv_number(desk_run(desk, 0, "simulate run --prior 'own[1] <- 0' --observe y").out, "d", 1), 40,
        EXACT);
}

Test(other_data, a_new_level_needs_a_population)
{
    static const struct {
        const char *effect;
        int status;
    } cases[] = {
        {"own[i] ~ dnorm(0, 1e-4)", 1},
        {"own[i] <- mu + shift[i]; shift[i] ~ dnorm(0, 1e-4)", 1},
        {"own[i] <- mu + spread * z[i]; z[i] ~ dnorm(0, 1)", 0},
        {"own[i] <- level[i] + bump[i]; level[i] ~ dnorm(mu, sd = spread); bump[i] ~ dnorm(0, 1)", 0}};
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        g_autoptr(Desk) desk = fitted_groups(cases[k].effect);
        desk_write(desk, "new.csv", "id,x\ne,0\n");
        desk_run(desk, cases[k].status, "predict run --data new.csv");
        desk_run(desk, cases[k].status, "simulate run --data new.csv --observe y");
    }
}

Test(other_data, a_level_cannot_be_put_between_those_of_a_series)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "d.csv", "year,y\n2001,1\n2003,3\n");
    desk_write(desk, "m.bcp",
               "data { k <- factor(year); last <- max(k) }\nmodel { for (r in 1:length(y)) { y[r] ~ "
               "dnorm(m[k[r]], 1e8) }\n"
               "m[1] ~ dnorm(0, 1); for (j in 2:last) { m[j] ~ dnorm(m[j - 1] + 2, 1e8) } }");
    desk_run(desk, 0, FIT);
    desk_write(desk, "new.csv", "year\n2002\n");
    expect_contains(desk_run(desk, 1, "predict run --data new.csv").err, "2002 belongs before a fitted one");
    desk_write(desk, "new.csv", "year\n2005\n");
    cr_expect_float_eq(csv_number(desk_run(desk, 0, "predict run --data new.csv --format csv").out, "1", 3),
                       5, EXACT);
}

Test(other_data, a_factor_from_r_is_matched_by_its_labels)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "d.csv",
               "list(arm = structure(1:2, levels = c(\"high\", \"low\"), class = \"factor\"), y = c(9, 1))");
    desk_write(desk, "m.bcp",
               "model { for (r in 1:length(arm)) { y[r] ~ dnorm(b[arm[r]], 1e8) }; for (k in 1:2) { b[k] ~ "
               "dnorm(0, 1e-4) } }");
    desk_run(desk, 0, FIT);
    static const char *const files[] = {"list(arm = structure(1L, levels = \"low\", class = \"factor\"))",
                                        "arm\nlow\n"};
    for (size_t k = 0; k < G_N_ELEMENTS(files); k++) {
        desk_write(desk, "new", files[k]);
        cr_expect_float_eq(csv_number(desk_run(desk, 0, "predict run --data new --format csv").out, "1", 3),
                           1, EXACT);
        cr_expect_float_eq(
            csv_number(desk_run(desk, 0, "simulate run --data new --observe arm,y").out, "low", 0), 1, EXACT);
    }
    desk_write(desk, "new", "arm\nnone\n");
    expect_contains(desk_run(desk, 1, "predict run --data new").err, "the level 'none'");
}
