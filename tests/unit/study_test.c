#include "tests/support/program.h"

#include <criterion/criterion.h>
#include <math.h>
#include <signal.h>
#include <string.h>

TestSuite(study, .timeout = 120);

/* The columns of table.csv after the model and the parameter. */
enum {
    TRUTH,
    MEAN,
    MSE,
    MEAN_SE,
    EMPIRICAL_SE,
    COVERAGE,
    BIAS,
    MCSE_MEAN,
    MCSE_BIAS,
    MCSE_MSE,
    MCSE_MEAN_SE,
    MCSE_EMPIRICAL_SE,
    MCSE_COVERAGE,
    FITS,
    NOT_CONVERGED,
    FAILED,
    RANK_P
};

#define QUICK "--chains 2 --warmup 20 --iter 200 "
#define STUDY "study mean.bcp --observe y --fit mean.bcp " QUICK

/* The posterior of mu is normal, with mean 0.8 mean(y) and variance 0.8. */
static Desk *study_desk(void)
{
    Desk *desk = desk_new();
    desk_write(desk, "mean.bcp",
               "model { for (r in 1:4) { y[r] ~ dnorm(mu, sd = 2) }\n mu ~ dnorm(0, sd = 2) }");
    return desk;
}

static void expect_measure(const char *table, size_t column, size_t error_column, double exact,
                           double exact_error)
{
    cr_expect_float_eq(csv_number(table, "mean,mu", column), exact, 4 * exact_error, "column %zu of\n%s",
                       column, table);
    cr_expect_float_eq(csv_number(table, "mean,mu", error_column), exact_error, 0.35 * exact_error,
                       "column %zu of\n%s", error_column, table);
}

Test(study, gives_the_exact_operating_characteristics_and_their_errors)
{
    g_autoptr(Desk) desk = study_desk();
    const char *table = desk_run(desk, 0,
                                 "study mean.bcp --set mu=5 --observe y --fit mean.bcp " QUICK
                                 "--replications 400 --seed 1 --out s --format csv")
                            .out;
    cr_expect_str_eq(desk_read(desk, "s/table.csv"), table);
    cr_expect(g_str_has_prefix(table, "model,parameter,truth,mean,mse,mean_se,empirical_se,coverage,"));
    cr_expect_eq(csv_number(table, "mean,mu", TRUTH), 5);
    cr_expect_eq(csv_number(table, "mean,mu", FITS), 400);
    /* The estimate is normal with mean 4 and sd 0.8; its interval covers 5 if it is within 1.96 sqrt(0.8). */
    expect_measure(table, MEAN, MCSE_MEAN, 4, 0.8 / 20);
    expect_measure(table, BIAS, MCSE_BIAS, -1, 0.8 / 20);
    expect_measure(table, MSE, MCSE_MSE, 1.64, sqrt(4 * 0.64 + 2 * 0.64 * 0.64) / 20);
    expect_measure(table, MEAN_SE, MCSE_MEAN_SE, sqrt(0.8), sqrt(0.8 / 800) / 20);
    expect_measure(table, EMPIRICAL_SE, MCSE_EMPIRICAL_SE, 0.8, 0.8 / sqrt(800));
    expect_measure(table, COVERAGE, MCSE_COVERAGE, 82.6, sqrt(82.6 * 17.4) / 20);
    cr_expect(isnan(csv_number(table, "mean,mu", RANK_P)));
    cr_expect_null(desk_read(desk, "s/ranks.csv"));
}

Test(study, ranks_pass_the_right_prior_and_catch_a_wrong_one)
{
    g_autoptr(Desk) desk = study_desk();
    const char *table = desk_run(desk, 0,
                                 STUDY "--fit mean.bcp --prior 'mu ~ dnorm(0, sd = 0.7)' --label narrow "
                                       "--replications 200 --seed 1 --out s --format csv")
                            .out;
    cr_expect(csv_number(table, "mean,mu", RANK_P) > 0.001, "%s", table);
    cr_expect(csv_number(table, "narrow,mu", RANK_P) < 1e-9, "%s", table);
    cr_expect_eq(count_lines(desk_read(desk, "s/ranks.csv")), 21);
}

Test(study, a_discrete_truth_has_uniform_ranks)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "coin.bcp", "model { z ~ dbern(0.3)\n y ~ dnorm(z, 1) }");
    const char *table = desk_run(desk, 0,
                                 "study coin.bcp --observe y --fit coin.bcp " QUICK
                                 "--replications 200 --seed 1 --format csv")
                            .out;
    cr_expect(csv_number(table, "coin,z", RANK_P) > 0.001, "%s", table);
}

Test(study, a_model_gets_the_constants_but_never_the_truth)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "slope.bcp", "model { for (r in 1:n) { y[r] ~ dnorm(b * x[r], 1) }\n b ~ dflat() }");
    desk_write(desk, "given.R", "n <- 2\nx <- c(3, 4)\nb <- 2");
    const char *table = desk_run(desk, 0,
                                 "study slope.bcp --data given.R --observe y --fit slope.bcp --replications "
                                 "4 --seed 1 --format csv")
                            .out;
    cr_expect_eq(csv_number(table, "slope,b", TRUTH), 2);
    cr_expect_float_eq(csv_number(table, "slope,b", MEAN_SE), 0.2, 0.01);
}

Test(study, says_what_it_did_with_data_that_might_be_true_values)
{
    g_autoptr(Desk) desk = study_desk();
    desk_write(desk, "extra.bcp",
               "model { for (r in 1:4) { y[r] ~ dnorm(mu + x[r], 1)\n x[r] ~ dnorm(0, 1) }\n mu ~ dflat()\n "
               "zero ~ dpois(exp(mu)) }");
    desk_write(desk, "design.csv", "x\n1\n2\n3\n4\n");
    desk_write(desk, "trick.R", "zero <- 0");
    const char *const words = "study mean.bcp --data design.csv --data trick.R --fit extra.bcp " QUICK
                              "--replications 1 --observe y";
    expect_contains(desk_run(desk, 1, words).err, "zero may be data for the fits");
    expect_contains(desk_run(desk, 0, arena_printf(desk->arena, "%s,zero", words)).err,
                    "takes this x as observed");
}

Test(study, a_replication_has_the_data_that_simulate_gives)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(
        desk, "sizes.bcp",
        "data { extra ~ dpois(20)\n n <- 1 + extra }\nmodel { for (r in 1:n) { y[r] ~ dnorm(0, 1) } }");
    desk_write(desk, "count.bcp",
               "model { for (r in 1:length(y)) { y[r] ~ dnorm(mu, 1) }\n mu ~ dflat()\n size <- length(y) }");
    desk_run(desk, 0,
             "study sizes.bcp --observe y --fit count.bcp --monitor size " QUICK
             "--replications 3 --seed 4 --out s");
    for (int number = 1; number <= 3; number++) {
        const char *words =
            arena_printf(desk->arena, "simulate sizes.bcp --observe y --seed 4 --replication %d", number);
        size_t size = count_lines(desk_run(desk, 0, words).out) - 1;
        cr_expect_eq(
            csv_number(desk_read(desk, "s/estimates.csv"), arena_printf(desk->arena, "%d", number), 5), size);
    }
}

Test(study, counts_fits_that_fail_or_do_not_converge)
{
    g_autoptr(Desk) desk = study_desk();
    desk_write(desk, "positive.bcp", "model { for (r in 1:4) { y[r] ~ dexp(rate) }\n rate ~ dgamma(1, 1) }");
    Outcome outcome = desk_run(desk, 0,
                               "study mean.bcp --set mu=2.5 --observe y --fit positive.bcp --chains 1 --ess "
                               "1e6 --max-iter 1000 --replications 20 --seed 1 --format csv");
    double fits = csv_number(outcome.out, "positive,rate", FITS),
           failed = csv_number(outcome.out, "positive,rate", FAILED);
    cr_expect(fits > 0 && failed > 0 && fits + failed == 20, "%s", outcome.out);
    cr_expect_eq(csv_number(outcome.out, "positive,rate", NOT_CONVERGED), fits);
    expect_contains(outcome.err, "fits of positive failed");
    expect_contains(outcome.err, "fits of positive did not converge");
    expect_contains(outcome.err, "positive.bcp:1:");
}

Test(study, a_fault_in_a_model_stops_it_before_anything_is_written)
{
    g_autoptr(Desk) desk = study_desk();
    desk_write(desk, "typo.bcp", "model { for (r in 1:4) { y[r] ~ dnorm(mu, tua) }\n mu ~ dflat() }");
    expect_contains(desk_run(desk, 1, STUDY "--fit typo.bcp --replications 5 --out s").err, "tua");
    expect_contains(desk_run(desk, 2, STUDY "--replications 5 --shard 1/2 --out s").err, "--seed");
    expect_contains(desk_run(desk, 2, STUDY "--replications 5 --shard 0/2 --seed 1 --out s").err,
                    "from 1 to N");
    expect_contains(desk_run(desk, 2, "study mean.bcp --observe y --replications 5 --out s").err, "--fit");
    cr_expect_null(desk_read(desk, "s/study.json"));
}

Test(study, shards_merge_to_exactly_the_unsharded_tables)
{
    g_autoptr(Desk) desk = study_desk();
    desk_run(desk, 0, STUDY "--replications 10 --seed 1 --threads 3 --out whole");
    for (int shard = 1; shard <= 3; shard++)
        desk_run(desk, 0,
                 arena_printf(desk->arena,
                              STUDY "--replications 10 --seed 1 --threads 1 --shard %d/3 --out s%d", shard,
                              shard));
    desk_run(desk, 0, "study --merge s3 s1 s2 --out merged");
    cr_expect_str_eq(desk_read(desk, "merged/table.csv"), desk_read(desk, "whole/table.csv"));
    cr_expect_str_eq(desk_read(desk, "merged/ranks.csv"), desk_read(desk, "whole/ranks.csv"));
    cr_expect_str_eq(desk_read(desk, "merged/estimates.csv"), desk_read(desk, "whole/estimates.csv"));

    desk_run(desk, 0, STUDY "--replications 10 --seed 2 --shard 2/3 --out foreign");
    desk_write(desk, "s3/replications.jsonl", "");
    const char *faults = desk_run(desk, 1, "study --merge foreign s1 s1 s3 --out bad").err;
    expect_contains(faults, "foreign is from another study than s1: its --seed differs");
    expect_contains(faults, "shard 1/3 is repeated");
    expect_contains(faults, "shard 2/3 is missing");
    expect_contains(faults, "shard 3/3 in s3 is unfinished");
    cr_expect_null(desk_read(desk, "bad/study.json"));
}

Test(study, goes_on_after_it_is_killed_and_can_be_extended)
{
    g_autoptr(Desk) desk = study_desk();
    GPid process = desk_start(desk, STUDY "--replications 100000 --seed 1 --threads 1 --out cut");
    const char *saved = NULL;
    while (!(saved = desk_read(desk, "cut/replications.jsonl")) || count_lines(saved) < 3)
        g_usleep(1000);
    kill(process, SIGKILL);
    desk_wait(desk, process);
    const char *two =
        arena_printf(desk->arena, "%.*s", (int)(strchr(strchr(saved, '\n') + 1, '\n') + 1 - saved), saved);
    desk_write(desk, "cut/replications.jsonl", arena_printf(desk->arena, "%s{\"replication\":3,\"sec", two));

    expect_contains(desk_run(desk, 0, STUDY "--replications 6 --out cut").err, "2 of its 6");
    expect_contains(desk_run(desk, 0, STUDY "--replications 9 --out cut").err, "6 of its 9");
    cr_expect(g_str_has_prefix(desk_read(desk, "cut/replications.jsonl"), two));
    desk_run(desk, 0, STUDY "--replications 9 --seed 1 --out whole");
    cr_expect_str_eq(desk_read(desk, "cut/table.csv"), desk_read(desk, "whole/table.csv"));
}

Test(study, never_mixes_studies_or_replaces_other_files)
{
    g_autoptr(Desk) desk = study_desk();
    desk_run(desk, 0, STUDY "--replications 2 --out s");
    const char *table = desk_read(desk, "s/table.csv");
    expect_contains(desk_run(desk, 1, STUDY "--prior 'mu ~ dflat()' --replications 2 --out s").err,
                    "--fit differs");
    desk_replace(desk, "mean.bcp", "1:4", "1:5");
    expect_contains(desk_run(desk, 1, STUDY "--replications 2 --out s").err, "generator differs");
    cr_expect_str_eq(desk_read(desk, "s/table.csv"), table);
    desk_run(desk, 0, STUDY "--replications 3 --out s --overwrite");
    cr_expect_eq(count_lines(desk_read(desk, "s/replications.jsonl")), 3);
    desk_replace(desk, "s/replications.jsonl", "\"fits\"", "\"fist\"");
    expect_contains(desk_run(desk, 1, STUDY "--replications 3 --out s").err, "replications.jsonl:1:");
    expect_contains(desk_run(desk, 1, STUDY "--replications 2 --out . --overwrite").err, "never replaced");
}
