#include "sample/verdict.h"
#include "tests/support/program.h"

#include <criterion/criterion.h>
#include <math.h>

static Statistics mixed(double rhat, double bulk, double tail)
{
    return (Statistics){.rhat = rhat, .ess_bulk = bulk, .ess_tail = tail};
}

Test(verdict, each_diagnostic_blocks_unless_it_is_undefined)
{
    const Statistics good[] = {mixed(1.009, 401, 401), mixed(NAN, NAN, NAN), mixed(1, 500, NAN)};
    const Statistics bad[] = {mixed(1.01, 999, 999), mixed(1, 400, 999), mixed(1, 999, 400),
                              mixed(NAN, 8, NAN), mixed(INFINITY, NAN, NAN)};
    for (size_t k = 0; k < G_N_ELEMENTS(good); k++)
        cr_expect(verdict_accepts(&good[k], 400), "good %zu", k);
    for (size_t k = 0; k < G_N_ELEMENTS(bad); k++)
        cr_expect(!verdict_accepts(&bad[k], 400), "bad %zu", k);
}

Test(verdict, says_what_is_stuck_worst_first)
{
    Arena *arena = arena_new();
    Statistics statistics[] = {mixed(1.002, 900, 800), mixed(1.004, 300, NAN), mixed(1.02, 90, 150)};
    ConvergenceEvidence evidence = {.names = (const char *[]){"a", "b", "c"},
                                    .statistics = statistics,
                                    .count = 3,
                                    .ess = 400,
                                    .chains = 4,
                                    .iterations = 1000,
                                    .draws = 1000};
    cr_expect_str_eq(
        verdict_reach(arena, &evidence).text,
        "Not converged after 4 chains of 1000 iterations: largest R-hat 1.020, smallest ESS 90.\n"
        "R-hat under 1.01 and ESS over 400 are not reached by 2 of 3 monitored:\n"
        "  c: R-hat 1.020, bulk ESS 90, tail ESS 150\n"
        "  b: R-hat 1.004, bulk ESS 300, tail ESS NA\n"
        "Try a run about 5 times as long.\n");
    statistics[2].rhat = 1.8;
    expect_contains(verdict_reach(arena, &evidence).text, "The chains disagree");

    evidence.count = evidence.invalid_count = 1;
    evidence.invalid = &(InvalidProposals){"theta", 12};
    statistics[0].mean = NAN;
    Verdict noted = verdict_reach(arena, &evidence);
    cr_expect(noted.converged);
    expect_contains(noted.text, "12 proposals for theta");
    expect_contains(noted.text, "draws of a are infinite or undefined");
    name_list_add(&evidence.unmoved, "tau");
    Verdict stuck = verdict_reach(arena, &evidence);
    cr_expect(!stuck.converged);
    expect_contains(stuck.text, "never moved tau");
    arena_free(arena);
}

Test(verdict, asks_for_more_draws_where_paths_diverge)
{
    cr_expect_eq(verdict_wanted_ess(400, 0.019), 400);
    cr_expect_eq(verdict_wanted_ess(400, 0.05), 1200);
    cr_expect_eq(verdict_wanted_ess(400, 1), 2000);
    /* The prior of each s falls off a cliff. */
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "m.bcp",
               "model { for (k in 1:6) { s[k] ~ dnorm(0, 1) }; y ~ dloglik(-exp(300 * sum(s))) }");
    Outcome fit = desk_run(desk, 0, "fit m.bcp --seed 1");
    expect_contains(fit.out, "Hamiltonian paths diverged, so the ESS had to pass");
}
