/* Hamiltonian moves. tests/support/balance.h describes the test of invariance. */
#include "runtime/update/path.h"
#include "runtime/update/relax.h"
#include "tests/support/balance.h"

#include <criterion/criterion.h>
#include <string.h>

#define SUBJECTS(text) "for (i in 1:10) { " text " }\n"
#define VISITS(text) "for (i in 1:10) { for (t in 1:4) { " text " } }\n"
#define INTERCEPTS "m ~ dnorm(0, 2); s ~ dgamma(6, 8)\n" SUBJECTS("a[i] ~ dnorm(m, sd = s)")
#define BENDS                                                                                                \
    "k ~ dnorm(2.5, 9); w ~ dlnorm(-0.5, 9)\n" SUBJECTS("c[i] ~ dnorm(k, sd = w); b[i] ~ dnorm(1, 4)")
#define STICK "a[i] + b[i] * max(t - c[i], 0)"
#define PATHS ": Hamiltonian Monte Carlo"

static const Controlled hierarchies[] = {
    {.model = INTERCEPTS BENDS "v ~ dgamma(20, 4)\n" VISITS("y[i, t] ~ dt(" STICK ", 4 * @, v)")},
    {.model = INTERCEPTS BENDS "v ~ dgamma(8, 2)\n" VISITS("y[i, t] ~ dnorm(" STICK ", v * @)")},
    {.model = INTERCEPTS BENDS "h ~ dnorm(0.5, 9)\n" VISITS("y[i, t] ~ dnorm(" STICK ", 4)")
         SUBJECTS("e[i] ~ dpois(@ * exp(h * (a[i] + b[i] * c[i] / 3)))"),
     .simulated = "y e"},
    {.model = INTERCEPTS
     "r ~ dgamma(20, 2)\n" VISITS("y[i, t] ~ dbetabin(r * ilogit(a[i]), @ * r * ilogit(-a[i]), 12)")},
    {.model = INTERCEPTS "g ~ dgamma(8, 8)\n" VISITS(
         "y[i, t] ~ dcat(c(phi(-@ * a[i]), phi(g - a[i]) - phi(-a[i]), 1 - phi(g - a[i])))")},
    {.model = "u ~ dgamma(9, 3); v ~ dgamma(9, 3)\n" SUBJECTS("l[i] ~ dweib(u, v); p[i] ~ dbeta(u, 3)")
         VISITS("y[i, t] ~ dpois(@ * 4 * l[i] * t); z[i, t] ~ dbern(p[i]^(t / 2 * l[i]))"),
     .simulated = "y z"},
    {.model = "R[1:2, 1:2] ~ dlkj(2); for (j in 1:2) { s[j] ~ dgamma(6, 8); for (l in 1:2) { S[j, l] <- s[j] "
              "* s[l] * "
              "R[j, l] } }\n" SUBJECTS("b[i, 1:2] ~ dmnorm(c(0, 0), cov = S)")
                  VISITS("y[i, t] ~ dbin(ilogit(b[i, 1] + b[i, 2] * t / 3 + @ - 1), 6)")},
    {.model = "for (j in 1:3) { for (l in 1:3) { U[j, l] <- 2 * equals(j, l) } }; S[1:3, 1:3] ~ dinvwish(U, "
              "8)\n" SUBJECTS("b[i, 1:3] ~ dmnorm(c(0, 1, 2.5), cov = S)")
                  VISITS("y[i, t] ~ dnorm(b[i, 1] + b[i, 2] * ifelse(t < b[i, 3], 0, t - b[i, 3]), 4 * @)")},
    {.model = "O[1:2, 1:2] ~ dwish(cbind(c(3, 1), c(1, 3)), 8); q[1:3] ~ ddirch(c(3, 4, "
              "5))\n" SUBJECTS("b[i, 1:2] ~ dmnorm(q[1:2], O)")
                  VISITS("y[i, t] ~ dlogis(b[i, 1] + b[i, 2] * abs(t - 2), 3 * @)")},
    {.model = INTERCEPTS
     "e1 ~ dlnorm(0, 9)\n" VISITS("zero[i, t] ~ dloglik(logdensity.norm(pbeta(t / 5, e1, 2), a[i], 9 * @))"),
     .simulated = ""},
    {.model = INTERCEPTS "v ~ dgamma(8, 4)\n" VISITS("y[i, t] ~ dt(a[i], 4, 5)")
         SUBJECTS("o[i] ~ dlnorm(a[i], v * @) T(0.2, ) C(0.5 + i / 5, ); x[i] ~ dnorm(a[i], v) C(, 0)")},
};

Test(hamiltonian, leaves_each_kind_of_hierarchy_invariant)
{
    for (size_t k = 0; k < G_N_ELEMENTS(hierarchies); k++)
        expect_invariant((Invariance){.problem = controlled_problem(hierarchies[k], "1", 2 * k + 1),
                                      {"*" PATHS "*together with"}});
}

Test(hamiltonian, fails_the_test_where_a_constant_is_wrong)
{
    for (size_t k = 0; k < G_N_ELEMENTS(hierarchies); k++)
        expect_control_fails(hierarchies[k]);
}

#define CHANCES "p ~ dbeta(4, 3); q ~ dbeta(5, 3)\n"

/* These have no subjects' effects. Most have discrete unknowns, which are summed out. */
static const Controlled populations[] = {
    {.model = "for (k in 1:7) { b[k] ~ dnorm(0, 2) }\n"
              "for (i in 1:12) { y[i] ~ dpois(@ * 3 * exp(inprod(b, sin(i * (1:7))) / 2)) }"},
    {.model = "w[1:3] ~ ddirch(c(4, 4, 4)); for (k in 1:3) { u[k] ~ dnorm(2 * k, 2) }; m <- sort(u); v ~ "
              "dgamma(8, 4)\n"
              "for (i in 1:14) { z[i] ~ dcat(w); y[i] ~ dnorm(m[z[i]], v * @^2) }"},
    {.model = CHANCES
     "l ~ dgamma(9, 6); z[1] ~ dbern(0.5); for (t in 2:20) { z[t] ~ dbern(ifelse(z[t - 1], p, 1 - q)) }\n"
     "for (t in 1:20) { y[t] ~ dpois(@ * (1 + l * z[t])) }"},
    {.model = CHANCES SUBJECTS("z[i, 1] <- 1")
         VISITS("z[i, t + 1] ~ dbern(p * z[i, t]); y[i, t] ~ dbern(q * z[i, t + 1] / @)")},
    {.model =
         CHANCES "l ~ dgamma(12, 3)\n" SUBJECTS("n[i] ~ dpois(l * @)") VISITS("y[i, t] ~ dbin(p * q, n[i])")},
    {.model = CHANCES INTERCEPTS SUBJECTS("z[i] ~ dbern(p); x[i] ~ dpois(@ * 6 * (q + z[i]))")
         VISITS("y[i, t] ~ dt(a[i], 4 * q, 5)"),
     .simulated = "x y"},
    {.model = "x[1] <- 1; for (t in 1:8) { e[t] ~ dnorm(0, 9); x[t + 1] <- x[t] * exp(e[t] - x[t] / 9); y[t] "
              "~ dpois(@ * 9 * x[t + 1]) }"},
};

Test(hamiltonian, leaves_populations_and_summed_latents_invariant)
{
    for (size_t k = 0; k < G_N_ELEMENTS(populations); k++) {
        bool has_latents = strstr(populations[k].model, "z[") || strstr(populations[k].model, "n[i]");
        expect_invariant((Invariance){.problem = controlled_problem(populations[k], "1", 2 * k + 1),
                                      {has_latents ? "*" PATHS "*summed out" : "*" PATHS}});
        expect_control_fails(populations[k]);
    }
}

/* With a wrong slope the energy would drift however short the steps. */
static void expect_energy_kept(Problem problem)
{
    Sampler *sampler =
        test_sampler(problem_graph(problem), (SamplerOptions){.seed = problem.seed, .warmup = 200});
    const Plan *plan = sampler_plan(sampler);
    int paths = 0;
    for (uint32_t k = 0; k < plan->step_count; k++) {
        if (plan->list->moves[k].method != METHOD_HAMILTONIAN)
            continue;
        Path path = path_of(plan->steps[k].spec, sampler_chain(sampler, 0));
        for (int again = 0; again < 8; again++, paths++)
            cr_expect_gt(path_travel(&path, (Stride){1e-4, .steps = 500}).acceptance, 1 - 1e-3, "%s",
                         problem.model);
    }
    cr_expect_gt(paths, 0, "%s", problem.model);
    sampler_free(sampler);
}

Test(hamiltonian, short_steps_keep_the_energy)
{
    for (size_t k = 0; k < G_N_ELEMENTS(hierarchies); k++)
        expect_energy_kept(controlled_problem(hierarchies[k], "1", k));
    for (size_t k = 0; k < G_N_ELEMENTS(populations); k++)
        expect_energy_kept(controlled_problem(populations[k], "1", k));
}

#define CONJUGATE_BENDS(prior, spread)                                                                       \
    "O[1:2, 1:2] ~ dwish(U, 6); v ~ dgamma(8, 2); k ~ dnorm(2.5, 9);" prior                                  \
    "\n" SUBJECTS("b[i, 1:2] ~ dmnorm(c(0, 1), O); c[i, 1:2] ~ " spread)                                     \
        VISITS("y[i, t] ~ dnorm(b[i, 1] + b[i, 2] * max(t - c[i, 1], 0) + min(t - c[i, 2], 0), v * t)")

Test(hamiltonian, inner_rounds_and_relaxed_draws_are_invariant)
{
    static const char *const models[] = {
        CONJUGATE_BENDS("P[1:2, 1:2] ~ dwish(U, 9)", "dmnorm(c(k, 2), P)"),
        CONJUGATE_BENDS("P[1:2, 1:2] ~ dinvwish(U, 9)", "dmnorm(c(k, 2), cov = P)")};
    for (size_t k = 0; k < 2 * G_N_ELEMENTS(models); k++) {
        Problem problem = {
            .model = models[k / 2], "U <- structure(c(3, 1, 1, 3), .Dim = c(2, 2))", "y", .seed = k};
        const Plan *plan = EXPECT_INVARIANT(problem, {"O[1:2,1:2]" PATHS "*far side"});
        size_t relaxed = 0;
        for (const Move *move = plan->list->moves; move < plan->list->moves + plan->list->count; move++)
            relaxed += move->method == METHOD_CONJUGATE && move->over_relaxed && move->repeats;
        cr_expect_eq(relaxed, 1);
        expect_energy_kept(problem);
    }
    EXPECT_INVARIANT({.model = "p ~ dgamma(9, 3); q ~ dinvgamma(9, 3)\n" SUBJECTS(
                          "a[i] ~ dnorm(0, 1); c[i] ~ dnorm(2, p); d[i] ~ dnorm(3, var = q)")
                          VISITS("y[i, t] ~ dnorm(a[i] * max(t - c[i], 0) + min(t - d[i], 0), 4)"),
                      NULL,
                      "y"},
                     {"p: gamma draw"});
}

/* The chain is antithetic, so the errors of independent draws are too wide for its mean. */
Test(relax, keeps_a_gamma_of_small_shape)
{
    enum { DRAWS = 400000 };
    Rng rng = rng_stream(1, STREAM_DATA, 0, 0);
    double shape = 4.5, x = shape, logs = 0, products = 0;
    for (int k = 0; k < DRAWS; k++) {
        double next = relax_gamma(&rng, x, shape);
        products += (x - shape) * (next - shape) / DRAWS;
        logs += log(x = next) / DRAWS;
    }
    cr_expect_float_eq(logs, op_apply(OP_DIGAMMA, shape, 0, 0), 4 * 0.5 / sqrt(DRAWS));
    cr_expect_lt(products / shape, -0.5);
}

Test(hamiltonian, is_not_made_where_plainer_moves_serve_or_there_is_no_slope)
{
    static const char *const models[] = {
        "m ~ dnorm(0, 1); s ~ dgamma(2, 2)\n" SUBJECTS("a[i] ~ dnorm(m, sd = s)")
            VISITS("y[i, t] ~ dnorm(a[i], 1)"),
        "u ~ dexp(1)\n" SUBJECTS("l[i] ~ dgamma(u, 1)") VISITS("y[i, t] ~ dpois(l[i])"),
        INTERCEPTS VISITS("y[i, t] ~ dnorm(a[i] > 0, 1)")};
    for (size_t k = 0; k < G_N_ELEMENTS(models); k++)
        cr_expect_null(
            strstr(test_plan_text(test_plan(problem_graph((Problem){.model = models[k], NULL, "y"}), 0)),
                   "together with"),
            "%s", models[k]);
}
