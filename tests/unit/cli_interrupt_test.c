#include "tests/support/program.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

/* Far more than the limits and their grace, and far less than the work would take. */
TestSuite(cli_interrupt, .timeout = 60);

/* A sweep costs a second or so, since each coefficient's update goes through the whole sum of every row. */
static const char SLOW_MODEL[] =
    "data { for (i in 1:1000) { y[i] ~ dbern(0.5); for (k in 1:300) { X[i, k] ~ dnorm(0, 1) } } }\n"
    "model { for (i in 1:1000) { y[i] ~ dbern(phi(inprod(X[i, ], b))) }\n"
    "        for (k in 1:300) { b[k] ~ dt(0, 1, 3) } }";

Test(cli_interrupt, the_time_limit_ends_a_read_that_never_does)
{
    g_autoptr(Desk) desk = desk_new();
    cr_assert_eq(mkfifo(desk_path(desk, "pipe"), 0600), 0);
    GPid fit = desk_start(desk, "fit model.bcp --data pipe --max-time 0.1");
    GPid sensitivity =
        desk_start(desk, "sensitivity model.bcp --data pipe --scenario 'mu <- 1' --max-time 0.1");
    for (size_t k = 0; k < 2; k++) {
        Outcome outcome = desk_wait(desk, k == 0 ? fit : sensitivity);
        cr_expect_eq(outcome.status, 3);
        expect_contains(outcome.err, "time limit (--max-time) came while reading");
    }
    cr_expect_str_eq(desk_list(desk, "."), "data.csv model.bcp pipe");
}

Test(cli_interrupt, the_time_limit_ends_a_slow_start_and_spares_the_old_run)
{
    g_autoptr(Desk) desk = desk_new();
    desk_run(desk, 0, DESK_FIT "--iter 20 --out a");
    const char *manifest = desk_read(desk, "a/run.json");
    desk_write(desk, "slow.bcp", SLOW_MODEL);
    expect_contains(desk_run(desk, 3, "fit slow.bcp --threads 1 --max-time 0.1 --out a --overwrite").err,
                    "This fit was not saved");
    cr_expect_str_eq(desk_read(desk, "a/run.json"), manifest);
}

Test(cli_interrupt, a_resumed_run_has_its_time_limit_anew)
{
    g_autoptr(Desk) desk = desk_new();
    const char *first =
        desk_run_out_of_time(desk, DESK_FIT "--iter 1e12 --thin 100 --out a --overwrite", "a/draws.csv").out;
    const char *limit = arena_printf(desk->arena, "%.*s", (int)strcspn(first, "\n"), first);
    expect_contains(limit, "The time limit of ");
    expect_contains(desk_run(desk, 3, "resume a").out, limit);
}

Test(cli_interrupt, a_study_out_of_time_keeps_its_finished_replications)
{
    g_autoptr(Desk) desk = desk_new();
    const char *words =
        "study model.bcp --data data.csv --observe y --fit model.bcp --iter 50 --seed 1 --out s";
    Outcome cut = desk_run_out_of_time(desk, arena_printf(desk->arena, "%s --replications 1e6", words),
                                       "s/replications.jsonl");
    expect_contains(cut.err, "finished replications are saved");
    expect_contains(desk_run(desk, 0, arena_printf(desk->arena, "%s --replications 1", words)).err,
                    "has 1 of its 1 replications already");
}

Test(cli_interrupt, a_signal_leaves_no_partial_file)
{
    g_autoptr(Desk) desk = desk_new();
    desk_run(desk, 0, DESK_FIT "--iter 30000 --monitor level,again --out a");
    const int signals[] = {SIGINT, SIGTERM};
    for (size_t k = 0; k < G_N_ELEMENTS(signals); k++) {
        GPid process = desk_start(desk, "export a --coda c");
        while (!strstr(desk_list(desk, "."), ".partial"))
            g_usleep(200);
        kill(process, signals[k]);
        cr_expect_eq(desk_wait(desk, process).status, 128 + signals[k]);
        cr_expect_str_eq(desk_list(desk, "."), "a data.csv model.bcp");
    }
}
