#include "tests/support/program.h"

#include <criterion/criterion.h>
#include <jansson.h>
#include <math.h>

enum { MEAN, SD, LOWER, MEDIAN, UPPER, MCSE, BULK, TAIL, RHAT };

Test(cli_fit, by_default_it_converges_and_saves_a_new_folder)
{
    g_autoptr(Desk) desk = desk_new();
    Outcome outcome = desk_run(desk, 0, "fit model.bcp --data data.csv");
    cr_expect(g_str_has_prefix(outcome.out, "Converged after 4 chains"), "%s", outcome.out);
    cr_expect_str_empty(outcome.err);
    cr_expect_str_eq(desk_list(desk, "model-run-1"), "bcpc.lock draws.csv inputs run.json state summary.csv");
    const char *summary = desk_read(desk, "model-run-1/summary.csv");
    cr_expect(
        g_str_has_prefix(summary, "variable,mean,sd,q2.5,median,q97.5,mcse_mean,ess_bulk,ess_tail,rhat\n"));
    cr_expect_eq(count_lines(summary), 5, "%s", summary);
    cr_expect(csv_number(summary, "mu", RHAT) < 1.01 && csv_number(summary, "mu", TAIL) > 400);

    json_auto_t *manifest = json_loads(desk_read(desk, "model-run-1/run.json"), 0, NULL);
    json_int_t seed = 0, format = 0;
    int converged = 0;
    cr_assert_eq(json_unpack(manifest, "{sI sI s{sb}}", "seed", &seed, "format", &format, "verdict",
                             "converged", &converged),
                 0);
    cr_expect(format == 2 && converged);
    desk_run(desk, 0, arena_printf(desk->arena, "fit model.bcp --data data.csv --seed %lld", seed));
    cr_expect_str_eq(desk_read(desk, "model-run-2/summary.csv"), summary);
}

Test(cli_fit, gives_the_exact_posterior_far_from_the_origin)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "far.bcp",
               "model { for (r in 1:4) { y[r] ~ dnorm(mu, 1.0E4) }\n mu ~ dnorm(1.0E9, 1.0E-6) }");
    desk_write(desk, "far.R", "y <- c(1000000000.11, 1000000000.12, 1000000000.13, 1000000000.14)");
    const char *summary =
        desk_run(desk, 0, "fit far.bcp --data far.R --iter 2000 --seed 1 --out a --format csv").out;
    cr_expect_str_eq(summary, desk_read(desk, "a/summary.csv"));
    double mean = csv_number(summary, "mu", MEAN), sum = 0;
    cr_expect_float_eq(mean, 1000000000.125, 4 * csv_number(summary, "mu", MCSE) + 1e-5);
    cr_expect_float_eq(csv_number(summary, "mu", SD), 0.005, 0.0003);
    g_auto(GStrv) rows = g_strsplit(desk_read(desk, "a/draws.csv"), "\n", -1);
    for (size_t r = 1; r <= 8000; r++)
        sum += g_ascii_strtod(rows[r], NULL) - 1e9;
    cr_expect_float_eq(sum / 8000, mean - 1e9, 1e-5);
}

Test(cli_fit, draws_do_not_depend_on_threads_or_on_what_else_is_monitored)
{
    g_autoptr(Desk) desk = desk_new();
    desk_run(desk, 0, DESK_FIT "--ess 3000 --threads 1 --out a");
    desk_run(desk, 0, DESK_FIT "--ess 3000 --threads 3 --checkpoint 0.001 --out b");
    cr_expect(strcmp(desk_read(desk, "a/draws.csv"), desk_read(desk, "b/draws.csv")) == 0);

    const char *few = desk_run(desk, 0, DESK_FIT "--iter 300 --format csv --monitor 'fresh,again[7]'").out;
    const char *many =
        desk_run(desk, 0, DESK_FIT "--iter 300 --format csv --monitor again --monitor mu,fresh").out;
    cr_expect_eq(csv_number(few, "fresh", MEAN), csv_number(many, "fresh", MEAN));
    cr_expect_eq(csv_number(few, "again[7]", MEAN), csv_number(many, "again[7]", MEAN));
    cr_expect_neq(csv_number(many, "again[7]", MEAN), csv_number(many, "again[8]", MEAN));
}

Test(cli_fit, thinning_keeps_every_nth_draw)
{
    g_autoptr(Desk) desk = desk_new();
    desk_run(desk, 0, DESK_FIT "--iter 1e1 --chains 2 --monitor fresh --out a");
    desk_run(desk, 0, DESK_FIT "--iter=10 --chains 2 --monitor fresh --thin 3 --out b");
    g_auto(GStrv) all = g_strsplit(desk_read(desk, "a/draws.csv"), "\n", -1);
    g_auto(GStrv) thinned = g_strsplit(desk_read(desk, "b/draws.csv"), "\n", -1);
    cr_assert(g_strv_length(all) == 22 && g_strv_length(thinned) == 8);
    cr_expect_str_eq(thinned[0], "fresh,.chain,.iteration,.draw");
    cr_expect(g_str_has_suffix(thinned[5], ",2,2,5"), "%s", thinned[5]);
    cr_expect_float_eq(g_ascii_strtod(thinned[5], NULL), g_ascii_strtod(all[10 + 6], NULL), 1e-5);
}

Test(cli_fit, out_of_time_is_status_3_but_a_fixed_length_is_0)
{
    g_autoptr(Desk) desk = desk_new();
    Outcome late = desk_run(desk, 3, DESK_FIT "--warmup 0 --ess 1e9 --max-time 0.3 --out a");
    expect_contains(late.out, "Not converged");
    expect_contains(late.out, "Try a run about");
    expect_contains(desk_read(desk, "a/run.json"), "\"out of time\"");
    expect_contains(desk_run(desk, 0, "summary a").err, "incomplete");
    expect_contains(desk_run(desk, 0, DESK_FIT "--iter 20").out, "Not converged");
    expect_contains(desk_run(desk, 0, DESK_FIT "--iter 2").out, "too few draws");
    expect_contains(
        desk_run_out_of_time(desk, DESK_FIT "--warmup 1e12 --out b --overwrite", "b/run.json").out,
        "too few draws");
}

Test(cli_fit, monitors_with_no_diagnostic_are_no_evidence)
{
    g_autoptr(Desk) desk = desk_new();
    desk_replace(desk, "model.bcp", "  fresh ~", "  root <- sqrt(mu - 2)\n  sure <- mu > -100\n  fresh ~");
    const char *said = desk_run(desk, 3, DESK_FIT "--monitor root,sure").out;
    cr_expect(g_str_has_prefix(said, "Not converged after 4 chains of 1000 iterations"), "%s", said);
    expect_contains(said, "Nothing monitored has an R-hat");
    desk_run(desk, 0, DESK_FIT "--monitor root,sure,mu");
    desk_write(desk, "fixed.bcp", "model { two <- 1 + 1 }");
    expect_contains(desk_run(desk, 0, "fit fixed.bcp --prior-only --monitor two").out, "Converged");
}

Test(cli_fit, constants_and_indicators_block_nothing)
{
    g_autoptr(Desk) desk = desk_new();
    desk_replace(desk, "model.bcp", "  fresh ~", "  always <- step(tau)\n  high <- step(mu - 2)\n  fresh ~");
    const char *summary = desk_run(desk, 0, DESK_FIT "--monitor 'always,high,y[1],mu' --format csv").out;
    expect_contains(summary, "\nalways,1,0,1,1,1,NA,NA,NA,NA\n");
    expect_contains(summary, "\ny[1],1.2,0,1.2,1.2,1.2,NA,NA,NA,NA\n");
    cr_expect(isnan(csv_number(summary, "high", TAIL)) && csv_number(summary, "high", BULK) > 400);
}

Test(cli_fit, the_prior_alone_can_be_drawn_and_summarised)
{
    g_autoptr(Desk) desk = desk_new();
    const char *summary =
        desk_run(desk, 0, DESK_FIT "--prior-only --prior 'mu ~ dnorm(7, 4)' --out a --format csv").out;
    cr_expect_float_eq(csv_number(summary, "mu", MEAN), 7, 4 * csv_number(summary, "mu", MCSE));
    const char *level = desk_run(desk, 0, "summary a --monitor 'level[1]' --format csv").out;
    cr_expect_float_eq(csv_number(level, "level[ann]", MEAN), 7, 4 * csv_number(level, "level[ann]", MCSE));
}

Test(cli_fit, a_run_is_replaced_only_when_asked_and_only_by_a_fit_that_starts)
{
    g_autoptr(Desk) desk = desk_new();
    desk_run(desk, 0, DESK_FIT "--iter 50 --out a");
    desk_write(desk, "a/notes.txt", "mine");
    const char *manifest = desk_read(desk, "a/run.json"), *state = desk_list(desk, "a/state");
    expect_contains(desk_run(desk, 1, DESK_FIT "--out a").err, "--overwrite");
    desk_write(desk, "inits.R", "tau <- -2\n");
    desk_run(desk, 1, DESK_FIT "--out a --overwrite --inits inits.R");
    desk->file_size_limit = 200;
    desk_run(desk, 1, DESK_FIT "--out a --overwrite --where 'y > 1'");
    desk_run(desk, 1, DESK_FIT "--out b");
    desk->file_size_limit = 0;
    cr_expect_str_eq(desk_list(desk, "."), "a data.csv inits.R model.bcp");
    cr_expect_str_eq(desk_read(desk, "a/run.json"), manifest);
    cr_expect_str_eq(desk_list(desk, "a/state"), state);
    cr_expect_str_eq(desk_run(desk, 0, "summary a --format csv").out, desk_read(desk, "a/summary.csv"));

    desk_run(desk, 0, DESK_FIT "--iter 10 --chains 1 --out a --overwrite");
    cr_expect_eq(count_lines(desk_read(desk, "a/draws.csv")), 11);
    cr_expect_null(strstr(desk_list(desk, "a/state"), "monitored-2"));
    cr_expect_str_eq(desk_read(desk, "a/notes.txt"), "mine");
}

Test(cli_fit, overwrite_never_touches_what_is_not_a_run)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "other/run.json", "{\"format\": 1}");
    static const char *const places[] = {".", "data.csv", "other"};
    for (size_t k = 0; k < G_N_ELEMENTS(places); k++)
        expect_contains(
            desk_run(desk, 1, arena_printf(desk->arena, DESK_FIT "--overwrite --out %s", places[k])).err,
            "not a run folder");
    cr_expect_str_eq(desk_list(desk, "other"), "run.json");
    g_mkdir_with_parents(desk_path(desk, "empty"), 0777);
    desk_run(desk, 0, DESK_FIT "--iter 10 --out empty/");
    desk_run(desk, 0, DESK_FIT "--iter 10 --out deep/er/run");
}

Test(cli_fit, summary_needs_only_the_folder)
{
    g_autoptr(Desk) desk = desk_new();
    desk_run(desk, 0, DESK_FIT "--iter 800 --monitor mu --out a");
    const char *direct =
        desk_run(desk, 0, DESK_FIT "--iter 800 --monitor level,sigma,again,deviance --format csv").out;
    desk_write(desk, "model.bcp", "");
    desk_write(desk, "data.csv", "");
    cr_expect_str_eq(desk_run(desk, 0, "summary a --format csv").out, desk_read(desk, "a/summary.csv"));
    cr_expect_str_eq(desk_run(desk, 0, "summary a --monitor level,sigma,again,deviance --format csv").out,
                     direct);
    expect_contains(direct, "\nlevel[bo],");
    expect_contains(desk_run(desk, 0, "summary a --expr 'c(mu, tau) * 2'").out, "\n(c(mu, tau) * 2)[2] ");
    expect_contains(desk_run(desk, 1, "summary a --expr 'mu + taw'").err, "taw");
}

Test(cli_fit, an_expression_of_monitored_nodes_uses_all_the_draws)
{
    g_autoptr(Desk) desk = desk_new();
    desk_run(desk, 0, DESK_FIT "--iter 5000 --monitor mu,sigma,fresh --out a");
    const char *fitted = desk_read(desk, "a/summary.csv");
    Outcome all =
        desk_run(desk, 0, "summary a --expr 'fresh - mu' --expr '2 * sigma' --expr 'mu < 99' --format csv");
    cr_expect_str_empty(all.err);
    cr_expect_float_eq(csv_number(all.out, "fresh - mu", MEAN),
                       csv_number(fitted, "fresh", MEAN) - csv_number(fitted, "mu", MEAN), 1e-12);
    cr_expect_float_eq(csv_number(all.out, "2 * sigma", SD), 2 * csv_number(fitted, "sigma", SD), 1e-12);
    cr_expect_eq(csv_number(all.out, "mu < 99", MEAN), 1);

    Outcome stored = desk_run(desk, 0, "summary a --expr 'fresh + level[1]' --monitor tau --format csv");
    expect_contains(stored.err, "1250 stored draws a chain, not all 5000");
    const char *thinned =
        desk_run(desk, 0, DESK_FIT "--iter 5000 --thin 4 --monitor 'tau,fresh,level[1]' --format csv").out;
    cr_expect_eq(csv_number(stored.out, "tau", SD), csv_number(thinned, "tau", SD));
    cr_expect_float_eq(csv_number(stored.out, "fresh + level[ann]", MEAN),
                       csv_number(thinned, "fresh", MEAN) + csv_number(thinned, "level[ann]", MEAN), 1e-12);
}

Test(cli_fit, export_writes_coda)
{
    g_autoptr(Desk) desk = desk_new();
    desk_replace(desk, "data.csv", "ann,1.2", "a b,1.2");
    desk_run(desk, 0, DESK_FIT "--iter 20 --thin 2 --warmup 100 --chains 2 --monitor 'mu,level[1]' --out a");
    desk_run(desk, 0, "export a --coda out");
    cr_expect_str_eq(desk_read(desk, "outindex.txt"), "mu 1 10\n\"level[a b]\" 11 20\n");
    g_auto(GStrv) rows = g_strsplit(desk_read(desk, "a/draws.csv"), "\n", -1);
    g_auto(GStrv) last = g_strsplit(rows[20], ",", -1);
    const char *chain = desk_read(desk, "outchain2.txt");
    cr_expect(count_lines(chain) == 20 && g_str_has_prefix(chain, "102 "));
    cr_expect(g_str_has_suffix(chain, arena_printf(desk->arena, "\n120 %s\n", last[1])), "%s", chain);

    desk_write(desk, "nextchain2.txt", "mine");
    expect_contains(desk_run(desk, 1, "export a --coda next").err, "nextchain2.txt exists");
    cr_expect_str_eq(desk_list(desk, "."),
                     "a data.csv model.bcp nextchain2.txt outchain1.txt outchain2.txt outindex.txt");
    desk_run(desk, 0, "export a --coda next --overwrite");
    cr_expect_str_eq(desk_read(desk, "nextchain2.txt"), chain);
}
