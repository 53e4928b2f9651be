/* `bcpc predict` against closed forms and quadrature. */
#include "data/read.h"
#include "tests/support/program.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

/* The draws are close to independent, so each tolerance is this many Monte Carlo errors. */
static const double ERRORS = 4.5, DRAWS = 4000, Z = 1.959964;

typedef struct {
    double mean, variance;
} Normal;

static const Dataset *table_of(Desk *desk, const char *csv)
{
    Diags *diags = arena_adopt(desk->arena, diags_new(), (GDestroyNotify)diags_free);
    const Dataset *table = data_read_bytes(desk->arena, "out.csv", csv, strlen(csv), DIALECT_UNKNOWN, diags);
    cr_assert(table, "%s", csv);
    return table;
}

static const Dataset *run_table(Desk *desk, const char *words)
{
    return table_of(desk, desk_run(desk, 0, arena_printf(desk->arena, "%s --format csv", words)).out);
}

static double cell(const Dataset *table, const char *column, uint32_t row)
{
    const DataArray *array = dataset_find(table, column);
    cr_assert(array && row < array->length, "%s, row %u", column, row);
    return array->values[row];
}

static uint32_t row_of(const Dataset *table, const char *variable)
{
    const DataArray *names = dataset_find(table, "variable");
    for (uint32_t row = 0; row < names->length; row++)
        if (strcmp(names->texts[row], variable) == 0)
            return row;
    cr_assert_fail("no %s", variable);
    return 0;
}

static void expect_moments(const Dataset *table, uint32_t row, Normal want)
{
    double error = ERRORS * sqrt(want.variance / DRAWS);
    cr_expect_float_eq(cell(table, "mean", row), want.mean, error, "row %u: mean %g, not %g", row,
                       cell(table, "mean", row), want.mean);
    cr_expect_float_eq(cell(table, "sd", row), sqrt(want.variance), error, "row %u: sd %g, not %g", row,
                       cell(table, "sd", row), sqrt(want.variance));
}

static void expect_interval(const Dataset *table, uint32_t row, const char *lower, const char *upper,
                            Normal want)
{
    /* The error of a normal's 2.5% quantile is 2.67 times that of its mean. */
    double sd = sqrt(want.variance), error = 2.67 * ERRORS * sd / sqrt(DRAWS);
    cr_expect_float_eq(cell(table, lower, row), want.mean - Z * sd, error, "row %u: %s", row, lower);
    cr_expect_float_eq(cell(table, upper, row), want.mean + Z * sd, error, "row %u: %s", row, upper);
}

static void expect_prediction(const Dataset *table, uint32_t row, Normal mean, double noise)
{
    expect_moments(table, row, mean);
    expect_interval(table, row, "q2.5", "q97.5", mean);
    expect_interval(table, row, "pred_q2.5", "pred_q97.5", (Normal){mean.mean, mean.variance + noise});
}

/* Each way of centring and scaling x must use the five fitted rows, however far off the new ones are. */
Test(predict, summaries_of_the_data_keep_their_fitted_values)
{
    static const struct {
        const char *text, *z, *rows, *data, *options;
    } ways[] = {
        {"data { centre <- mean(x); z <- (x - centre) / sd(x) }", "z[r]", "length(x)", "line.csv", ""},
        {"", "(x[r] - mean(x[])) / sd(x[])", "N", "line.R", ""},
        {"scale <- function(v) (v - mean(v)) / sd(v)\ndata { z <- scale(x); w <- scale(2 * x + 1) }",
         "(z[r] + w[r]) / 2", "length(x)", "line.csv", ""},
        {"", "z[r]", "length(x)", "more.csv", "--set 'z = (x - max(x) + 2) / sd(x)' --where 'x < 6'"},
    };
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "line.csv", "x,y\n1,1\n2,3\n3,3\n4,3\n5,5\n");
    desk_write(desk, "more.csv", "x,y\n1,1\n2,3\n9,0\n3,3\n4,3\n5,5\n");
    desk_write(desk, "line.R", "x <- c(1, 2, 3, 4, 5)\ny <- c(1, 3, 3, 3, 5)\nN <- 5\n");
    desk_write(desk, "new.csv", "X\n3\n40\n");
    for (size_t k = 0; k < G_N_ELEMENTS(ways); k++) {
        desk_write(desk, "line.bcp",
                   arena_printf(desk->arena,
                                "%s\nmodel {\n for (r in 1:%s) { y[r] ~ dnorm(a + b * %s, 1) }\n"
                                " a ~ dnorm(mean(y), 1)\n b ~ dnorm(0, sd = sd(y))\n}",
                                ways[k].text, ways[k].rows, ways[k].z));
        desk_run(desk, 0,
                 arena_printf(desk->arena,
                              "fit line.bcp --data %s %s --seed 1 --iter 1000 --out run --overwrite",
                              ways[k].data, ways[k].options));
        const Dataset *table = run_table(desk, "predict run --data new.csv");
        /* z has mean 0 and squares that add up to 4, so a and b are independent. */
        double z = 37 / sqrt(2.5), precision = 4 + 0.5, b = 8 / sqrt(2.5) / precision;
        cr_assert_eq(table->row_count, 2);
        expect_prediction(table, 0, (Normal){3, 1.0 / 6}, 1);
        expect_prediction(table, 1, (Normal){3 + b * z, 1.0 / 6 + z * z / precision}, 1);
    }
}

static Desk *fit_groups(void)
{
    Desk *desk = desk_new();
    desk_write(
        desk, "groups.bcp",
        "data { subject <- factor(id) }\nmodel {\n"
        " for (r in 1:length(y)) { y[r] ~ dnorm(own[subject[r]], var = 4) }\n"
        " for (i in 1:max(subject)) { own[i] ~ dnorm(centre, var = 1) }\n centre ~ dnorm(0, 1.0E-8)\n}");
    desk_write(desk, "groups.csv", "id,y\n2,1\n2,3\n10,8\n10,12\n");
    desk_run(desk, 0, "fit groups.bcp --data groups.csv --seed 1 --iter 1000 --out run");
    return desk;
}

/* As text, and among the new ids, 2 and 10 would sort differently. */
Test(predict, fitted_and_new_subjects)
{
    g_autoptr(Desk) desk = fit_groups();
    desk_write(desk, "new.csv", "id,y\n10,-50\n2,NA\n1,NA\nann,20\nann,22\nann,NA\n");
    /* Two visits shrink a subject's mean to `centre` with this weight, and leave this variance. */
    const double weight = 2.0 / 3, left = 2.0 / 3;
    Normal centre = {6, 1.5};
    double variance = left + weight * weight * centre.variance;
    Normal ann = {weight * centre.mean + (1 - weight) * 21, variance};
    const Dataset *rows = run_table(desk, "predict run --data new.csv");
    expect_prediction(rows, 0, (Normal){weight * centre.mean + (1 - weight) * 10, variance}, 4);
    expect_prediction(rows, 1, (Normal){weight * centre.mean + (1 - weight) * 2, variance}, 4);
    expect_prediction(rows, 2, (Normal){centre.mean, centre.variance + 1}, 4);
    for (uint32_t row = 3; row < 6; row++)
        expect_prediction(rows, row, ann, 4);
    cr_expect_eq(cell(rows, "observed", 3), 20);

    const Dataset *nodes = run_table(desk, "predict run --data new.csv --show nodes");
    cr_expect_eq(nodes->row_count, 2);
    expect_moments(nodes, row_of(nodes, "own[ann]"), ann);
    expect_moments(nodes, row_of(nodes, "own[1]"), (Normal){centre.mean, centre.variance + 1});
    nodes = run_table(desk, "predict run --data new.csv --show nodes --monitor centre");
    expect_moments(nodes, 0, centre);

    Outcome one = desk_run(desk, 0, "predict run --data new.csv --threads 1");
    expect_contains(one.err, "1 of the file's outcomes are shown but not used");
    cr_expect_str_eq(one.out, desk_run(desk, 0, "predict run --data new.csv --threads 3").out);
}

enum { VISITS = 4, GRID = 200 };
static const double TIMES[VISITS] = {0, 4, 8, 12}, SCORES[VISITS] = {1, 0.5, -2, -6};

/* Adds the first two moments of the change point, given the visits and one population draw. */
static void add_change_moments(double level, double turn, double change, double *moments)
{
    double sums[3] = {0};
    for (int g = -GRID; g <= GRID; g++) {
        double z = 6.0 * g / GRID, at = change + 2 * z, total = 0, squares = 0;
        for (int v = 0; v < VISITS; v++) {
            double residual = SCORES[v] - level - turn * fmax(TIMES[v] - at, 0);
            total += residual;
            squares += residual * residual;
        }
        double density = exp(-(z * z + squares - total * total / (VISITS + 1)) / 2);
        sums[0] += density;
        sums[1] += density * at;
        sums[2] += density * at * at;
    }
    moments[0] += sums[1] / sums[0];
    moments[1] += sums[2] / sums[0];
}

/* Two fitted subjects leave the population vague, so the sampler must keep up with its jumps. */
Test(predict, a_new_subjects_change_point_agrees_with_quadrature)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "turn.bcp",
               "data { subject <- factor(id) }\nmodel {\n for (r in 1:length(y)) {\n"
               "  y[r] ~ dnorm(own[subject[r]] + turn * max(t[r] - at[subject[r]], 0), 1)\n }\n"
               " for (i in 1:max(subject)) { own[i] ~ dnorm(level, 1); at[i] ~ dnorm(change, sd = 2) }\n"
               " level ~ dnorm(0, 0.1)\n turn ~ dunif(-3, -0.5)\n change ~ dnorm(6, sd = 2)\n}");
    desk_write(desk, "turn.csv", "id,t,y\nb,0,0\nb,5,0\nb,9,-4\nc,1,1\nc,6,0\nc,10,-5\n");
    desk_write(desk, "new.csv", "id,t,y\na,0,1\na,4,0.5\na,8,-2\na,12,-6\n");
    desk_run(desk, 0,
             "fit turn.bcp --data turn.csv --seed 1 --iter 1000 --out run --monitor level,turn,change");
    const Dataset *draws = table_of(desk, desk_read(desk, "run/draws.csv"));
    double moments[2] = {0};
    for (uint32_t row = 0; row < draws->row_count; row++)
        add_change_moments(cell(draws, "level", row), cell(draws, "turn", row), cell(draws, "change", row),
                           moments);
    double mean = moments[0] / draws->row_count;
    const Dataset *nodes = run_table(desk, "predict run --data new.csv --show nodes");
    expect_moments(nodes, row_of(nodes, "at[a]"),
                   (Normal){mean, moments[1] / draws->row_count - mean * mean});
}

/* Given the bound, the new subject's effect is uniform below it. */
Test(predict, a_support_that_moves_with_the_population)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "bound.bcp",
               "data { subject <- factor(id) }\nmodel {\n"
               " for (r in 1:length(y)) { y[r] ~ dnorm(own[subject[r]], sd = 1000) }\n"
               " for (i in 1:max(subject)) { own[i] ~ dunif(0, top) }\n top ~ dunif(1, 5)\n}");
    desk_write(desk, "bound.csv", "id,y\n1,2\n1,3\n");
    desk_write(desk, "new.csv", "id,y\n2,2\n");
    desk_run(desk, 0, "fit bound.bcp --data bound.csv --seed 1 --iter 20000 --out run");
    expect_moments(run_table(desk, "predict run --data new.csv --show nodes"), 0,
                   (Normal){1.5, 31.0 / 9 - 2.25});
}

/* "f" would become level 1, were the levels numbered afresh. */
Test(predict, counts_and_factor_levels)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "counts.bcp",
               "data { arm <- factor(drug) }\nmodel {\n"
               " for (r in 1:length(y)) { y[r] ~ dpois(rate * arm[r]) }\n rate ~ dgamma(1, 1)\n}");
    desk_write(desk, "counts.csv", "drug,y\nm,10\nz,19\n");
    desk_write(desk, "new.csv", "drug\nzz\nm\nz\n");
    desk_run(desk, 0, "fit counts.bcp --data counts.csv --seed 1 --iter 1000 --out run");
    const Dataset *rows = run_table(desk, "predict run --data new.csv");
    const double arms[] = {3, 1, 2};
    for (uint32_t row = 0; row < 3; row++) {
        Normal mean = {arms[row] * 30 / 4, arms[row] * arms[row] * 30 / 16};
        expect_moments(rows, row, mean);
        double sd = sqrt(mean.mean + mean.variance);
        cr_expect_float_eq(cell(rows, "pred_sd", row), sd, ERRORS * sd / sqrt(DRAWS));
    }
}

/* The new subject's effects have two narrow modes each, between which no chain moves. */
Test(predict, effects_that_do_not_mix_are_named)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "modes.bcp",
               "data { subject <- factor(id) }\nmodel {\n"
               " for (r in 1:length(y)) { y[r] ~ dnorm(abs(own[subject[r]]), sd = 1.0E-6) }\n"
               " for (i in 1:max(subject)) { own[i] ~ dnorm(0, 1) }\n}");
    desk_write(desk, "modes.csv", "id,y\n1,1\n1,1\n");
    desk_write(desk, "new.csv", "id,y\na,1\nb,1\nc,1\n");
    desk_run(desk, 0, "fit modes.bcp --data modes.csv --seed 1 --iter 50 --out run");
    expect_contains(desk_run(desk, 3, "predict run --data new.csv").err, "] did not mix");
}

Test(predict, refusals)
{
    g_autoptr(Desk) desk = fit_groups();
    expect_contains(desk_run(desk, 2, "predict run").err, "needs --data");
    desk_write(desk, "new.csv", "who\n3\n");
    expect_contains(desk_run(desk, 1, "predict run --data new.csv").err, "any name in the fitted data");
    desk_write(desk, "new.csv", "y\n3\n");
    expect_contains(desk_run(desk, 1, "predict run --data new.csv").err, "the file lacks id");
    desk_write(desk, "new.csv", "id,y\n3,4\n3,high\n");
    expect_contains(desk_run(desk, 1, "predict run --data new.csv").err, "new.csv:3");

    desk_write(desk, "scores.csv", "id,score\n2,1\n10,8\n");
    desk_run(desk, 0, "fit groups.bcp --data scores.csv --set y=score --iter 100 --out renamed");
    desk_write(desk, "new.csv", "id,y\n3,4\n");
    expect_contains(desk_run(desk, 1, "predict renamed --data new.csv").err,
                    "the fitted rows have no column y");

    desk_run(desk, 0,
             "fit groups.bcp --data groups.csv --prior 'centre ~ dnorm(length(y), 1)' --iter 100 --out n");
    expect_contains(desk_run(desk, 1, "predict n --data new.csv").err,
                    "would change the distribution of centre");
}

Test(predict, an_id_in_another_case_is_not_taken_for_a_new_subject)
{
    g_autoptr(Desk) desk = desk_new();
    desk_run(desk, 0, DESK_FIT "--iter 50 --out a");
    desk_write(desk, "new.csv", "id,y\nbo,NA\nAnn,NA\n");
    expect_contains(desk_run(desk, 1, "predict a --data new.csv").err,
                    "'Ann' here, which may or may not mean 'ann'");
}
