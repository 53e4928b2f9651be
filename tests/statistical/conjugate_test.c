#include "plan/choose/conjugacy_rules.h"
#include "tests/support/balance.h"

#include <criterion/criterion.h>

#define DATA                                                                                                 \
    "c <- c(0.6, 1.7, 1.2); m <- c(0.5, -1); w <- c(1.5, 0.8, 3); n <- c(4, 1, 7)\n"                         \
    "Q <- structure(c(2, 0.7, 0.7, 1), .Dim = c(2, 2))"

/* Each defines u; or, for the normal family, u[1] at least. */
static const char *prior_text(const PriorRule *rule)
{
    switch (rule->dist) {
    case DIST_NORM: return "u[1] ~ dnorm(1, 0.7)";
    case DIST_MNORM: return "u[1:2] ~ dmnorm(m, Q)";
    case DIST_MNORM_VCOV: return "u[1:2] ~ dmnorm.vcov(m, Q)";
    case DIST_FLAT: return "u[1] ~ dflat()";
    case DIST_UNIF: return rule->family == FAMILY_NORMAL ? "u[1] ~ dunif(-0.3, 1.2)" : "u ~ dunif(0.2, 0.9)";
    case DIST_GAMMA: return "u ~ dgamma(2.5, 1.7)";
    case DIST_EXP: return "u ~ dexp(1.6)";
    case DIST_CHISQR: return "u ~ dchisqr(3)";
    case DIST_INVGAMMA: return "u ~ dinvgamma(3.5, 2)";
    case DIST_BETA: return "u ~ dbeta(1.5, 2.5)";
    case DIST_DIRCH: return "u[1:3] ~ ddirch(w)";
    case DIST_WISH: return "u[1:2, 1:2] ~ dwish(Q, 4)";
    case DIST_INVWISH: return "u[1:2, 1:2] ~ dinvwish(Q, 5)";
    default: return NULL;
    }
}

static const char *link_text(Family family, LinkKind link)
{
    static const char *const texts[] = {[LINK_AFFINE] = "0.4 + c[i] * u[1]",
                                        [LINK_SCALE] = "c[i] * u",
                                        [LINK_IDENTITY] = "u",
                                        [LINK_COMPLEMENT] = "1 - u"};
    return family == FAMILY_INVERSE_GAMMA ? "c[i] / u" : texts[link];
}

/* With @ for the parameter that the unknown enters. */
static const char *child_text(const ChildRule *rule)
{
    static const char *const texts[DIST_COUNT][2] = {
        [DIST_NORM] = {"y[i] ~ dnorm(@, 0.8)", "y[i] ~ dnorm(0.7, @)"},
        [DIST_LNORM] = {"y[i] ~ dlnorm(@, 0.8)", "y[i] ~ dlnorm(0.7, @)"},
        [DIST_MNORM] = {"y[i, 1:2] ~ dmnorm((@) * m, Q)", "y[i, 1:2] ~ dmnorm(m, @)"},
        [DIST_MNORM_VCOV] = {"y[i, 1:2] ~ dmnorm.vcov((@) * m, Q)", "y[i, 1:2] ~ dmnorm.vcov(m, @)"},
        [DIST_POIS] = {"y[i] ~ dpois(@)"},
        [DIST_EXP] = {"y[i] ~ dexp(@)"},
        [DIST_GAMMA] = {NULL, "y[i] ~ dgamma(1.8, @)"},
        [DIST_INVGAMMA] = {NULL, "y[i] ~ dinvgamma(1.8, @)"},
        [DIST_WEIB] = {NULL, "y[i] ~ dweib(1.8, @)"},
        [DIST_DEXP] = {NULL, "y[i] ~ ddexp(0.7, @)"},
        [DIST_PAR] = {"y[i] ~ dpar(@, 1.8)"},
        [DIST_BERN] = {"y[i] ~ dbern(@)"},
        [DIST_BIN] = {"y[i] ~ dbin(@, n[i])"},
        [DIST_NEGBIN] = {"y[i] ~ dnegbin(@, w[i])"},
        [DIST_CAT] = {"y[i] ~ dcat(@)"},
        [DIST_MULTI] = {"y[i, 1:3] ~ dmulti(@, n[i])"},
    };
    if (rule->family == FAMILY_GAMMA && rule->dist == DIST_MNORM)
        return "y[i, 1:2] ~ dmnorm(m, @ * Q)";
    return rule->param < 2 ? texts[rule->dist][rule->param] : NULL;
}

static void expect_pair(const PriorRule *prior, const ChildRule *child)
{
    const char *name = dist_get(prior->dist)->name;
    cr_assert(prior_text(prior) && child_text(child), "%s under %s has no test", dist_get(child->dist)->name,
              name);
    g_autoptr(GString) model = g_string_new(NULL);
    g_string_printf(model, "%s; for (i in 1:3) { %s }", prior_text(prior), child_text(child));
    g_string_replace(model, "@", link_text(prior->family, child->link), 1);
    g_autofree char *step = g_strdup_printf("u*%s draw (1) Conjugate", conjugacy_family_name(prior->family));
    EXPECT_INVARIANT({.model = model->str, DATA, "y", .seed = child - conjugacy_children}, {step},
                     WITHOUT_COLLAPSE);
}

Test(conjugate, every_pair_in_the_table)
{
    bool *tested = ARENA_NEW(test_arena(), bool, conjugacy_child_count);
    for (const PriorRule *prior = conjugacy_priors; prior < conjugacy_priors + conjugacy_prior_count;
         prior++) {
        size_t pairs = 0;
        for (size_t k = 0; k < conjugacy_child_count; k++) {
            if (conjugacy_children[k].family ==
                (prior->family == FAMILY_INVERSE_GAMMA ? FAMILY_GAMMA : prior->family)) {
                expect_pair(prior, &conjugacy_children[k]);
                tested[k] = true;
                pairs++;
            }
        }
        cr_expect_gt(pairs, 0, "%s has no child", dist_get(prior->dist)->name);
    }
    for (size_t k = 0; k < conjugacy_child_count; k++)
        cr_expect(tested[k], "child rule %zu has no prior", k);
}

/* With p integrated out, b has density b B(6, b) on (0, 0.1), whose mean is 0.04816 by quadrature. */
Test(conjugate, a_beta_draw_that_rounds_to_one_does_not_bias_its_shape)
{
    enum { BATCH = 1000 };
    const Graph *graph =
        problem_graph((Problem){.model = "b ~ dunif(0, 0.1); p ~ dbeta(1, b); y ~ dbin(p, 5)", "y <- 5"});
    Sampler *sampler = test_sampler(graph, (SamplerOptions){.warmup = 200});
    Batches batches = {0};
    for (int sweep = 0; sweep < BATCHES * BATCH; sweep++) {
        sampler_sweep(sampler, 0);
        batches.sums[sweep / BATCH] += sampler_values(sampler, 0)[test_slot(graph, "b")];
    }
    sampler_free(sampler);
    Estimate b = batches_estimate(&batches, BATCH);
    cr_expect_float_eq(b.mean, 0.04816, 4 * b.error);
}

Test(conjugate, truncated_priors)
{
    EXPECT_INVARIANT({.model = "u ~ dnorm(0, 1) T(0.5, ); y ~ dnorm(2 * u, 1)", "y <- -1"},
                     {"u: truncated normal draw"});
    EXPECT_INVARIANT({.model = "u ~ dgamma(2, 1) T(1, 3); y ~ dpois(2 * u)", "y <- 1"},
                     {"u: truncated gamma draw"});
    EXPECT_INVARIANT({.model = "u ~ dinvgamma(2, 1) T(, 1.5); y ~ dnorm(0, var = u)", "y <- 2"},
                     {"u: truncated inverse gamma draw"});
    EXPECT_INVARIANT({.model = "u ~ dbeta(2, 1) T(0.3, 0.6); y ~ dbin(u, 9)", "y <- 2"},
                     {"u: truncated beta draw"});
}

Test(conjugate, bounds_that_move)
{
    EXPECT_INVARIANT({.model = "a ~ dnorm(0, 1); b ~ dnorm(0, 1) T(a, ); y ~ dnorm(b, 2)", "y <- 0.3"},
                     {"b: truncated normal draw", "a: slice"});
    EXPECT_INVARIANT(
        {.model = "top ~ dgamma(4, 2); for (i in 1:5) { u[i] ~ dunif(-1, top); y[i] ~ dnorm(u[i], 1) }",
         NULL,
         "y"},
        {"u[1:5]: truncated normal draw (5)", "top: slice"});
}

#define ROWS "g <- c(1, 1, 1, 1, 2, 2, 3, 4, 4, 4, 5, 6, 6, 7, 8, 8, 9, 9, 9, 10, 11)\n" DATA

Test(conjugate, batches_with_unequal_rows)
{
    EXPECT_INVARIANT(
        {.model = "for (j in 1:11) { u[j] ~ dgamma(2, 1.5); p[j] ~ dbeta(2, 1); q[j, 1:3] ~ ddirch(w) }"
                  "for (i in 1:21) { y[i] ~ dpois(u[g[i]] * i / 9); s[i] ~ dbin(p[g[i]], 3); k[i] ~ "
                  "dcat(q[g[i], ]) }",
         ROWS,
         "y s k"},
        {"u[1:11]: gamma draw (11)", "p[1:11]: beta draw (11)", "q[1:11,1:3]: Dirichlet draw (11)"});
    EXPECT_INVARIANT({.model = "for (j in 1:11) { b[j, 1:2] ~ dmnorm(m, Q); W[j, 1:2, 1:2] ~ dwish(Q, 5) }"
                               "for (i in 1:21) { y[i, 1:2] ~ dmnorm(b[g[i], ], W[g[i], , ]) }",
                      ROWS,
                      "y"},
                     {"b[1:11,1:2]: multivariate normal draw (11)", "W*: Wishart draw (11)"},
                     WITHOUT_COLLAPSE);
}

Test(conjugate, links_behind_a_choice)
{
    EXPECT_INVARIANT({.model =
                          "for (k in 1:2) { mu[k] ~ dnorm(k, 1); tau[k] ~ dgamma(3, k); p[k] ~ dbeta(k, 2) }"
                          "for (i in 1:6) { z[i] ~ dcat(c[1:2]); y[i] ~ dnorm(mu[z[i]], 2 * tau[z[i]]); s[i] "
                          "~ dbin(p[z[i]], 2) }",
                      DATA,
                      "y s"},
                     {"mu*normal draw", "tau[1]: gamma draw", "p[2]: beta draw"}, WITHOUT_COLLAPSE);
    EXPECT_INVARIANT({.model = "z[1] <- 1; for (k in 1:3) { P[k, 1:3] ~ ddirch(w) }"
                               "for (i in 2:7) { z[i] ~ dcat(P[z[i - 1], ]); y[i] ~ dnorm(z[i], 1) }",
                      DATA,
                      "y"},
                     {"P*Dirichlet draw", "*z*enumeration"});
    EXPECT_INVARIANT({.model = "at ~ dunif(0, 7); a ~ dgamma(2, 1); b ~ dinvgamma(3, 2)\n"
                               "for (i in 1:6) { y[i] ~ dexp(i * ifelse(i < at, a, 2 / b)) }",
                      NULL,
                      "y"},
                     {"a: gamma draw", "b: inverse gamma draw"});
}

Test(conjugate, links_that_only_look_conjugate)
{
    EXPECT_INVARIANT({.model = "u ~ dgamma(2, 1); y ~ dpois(u + 1)", "y <- 2"}, {"u: slice"});
    EXPECT_INVARIANT({.model = "u ~ dgamma(2, 1); y ~ dnorm(u, u)", "y <- 2"}, {"u: slice"});
    EXPECT_INVARIANT({.model = "u ~ dgamma(2, 1); y ~ dexp(ifelse(u > 1, u, 2))", "y <- 2"}, {"u: slice"});
    EXPECT_INVARIANT({.model = "u ~ dgamma(2, 1); y ~ dexp(u) T(, 2.5)", "y <- 2"}, {"u: slice"});
    EXPECT_INVARIANT({.model = "u ~ dbeta(2, 1); y ~ dbin(u / 2, 5)", "y <- 2"}, {"u: slice"});
}

Test(conjugate, coefficients_in_one_draw)
{
    EXPECT_INVARIANT({.model = "for (k in 1:3) { b[k] ~ dnorm(0, 0.5) }; for (i in 1:6) { y[i] ~ dnorm(b[1] "
                               "+ b[2] * i + b[3] * sqrt(i), 1) }",
                      NULL,
                      "y"},
                     {"b[1:3]: multivariate normal draw"}, WITHOUT_COLLAPSE);
}

Test(conjugate, censored_values)
{
    EXPECT_INVARIANT({.model = "rate ~ dgamma(2, 2); for (i in 1:4) { t[i] ~ dweib(1.5, rate) C(cut[i], ) }",
                      "t <- c(0.4, NA, NA, 1.1); cut <- c(0, 0.8, 2, 0)"},
                     {"t[2:3]: draw within its bounds", "rate: gamma draw"});
}
