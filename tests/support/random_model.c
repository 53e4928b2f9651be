#include "tests/support/random_model.h"

/* A part's statements for the population, for subject i and for row r, and its term of the row's mean. */
typedef struct {
    const char *population, *subject, *row, *term;
} Part;

static const Part effects[] = {
    {.population = "a ~ dnorm(0, 1)", .term = "a"},
    {"mu ~ dnorm(0, 1); tau.a ~ dgamma(4, 2)", "a[i] ~ dnorm(mu, tau.a)", NULL, "a[g[r]]"},
    {"mu ~ dnorm(0, 1); sd.a ~ dunif(0.3, 1)", "a[i] ~ dt(mu, 1 / sd.a^2, 6)", NULL, "a[g[r]]"},
    {"sd.a ~ dnorm(0.5, 4) T(0.2, )", "a[i] ~ dnorm(0, 1)", NULL, "sd.a * a[g[r]]"},
    {"mu[1:2] ~ dmnorm(zero[1:2], R[1:2, 1:2]); W[1:2, 1:2] ~ dwish(R[1:2, 1:2], 7)",
     "a[i, 1:2] ~ dmnorm(mu, W)", NULL, "a[g[r], 1] + a[g[r], 2] * t[r]"},
    {"mu[1:3] ~ dmnorm(zero, R); V[1:3, 1:3] ~ dinvwish(R, 9)", "a[i, 1:3] ~ dmnorm.vcov(mu, V)", NULL,
     "a[g[r], 1] + a[g[r], 2] * max(t[r] - a[g[r], 3], 0)"},
    {"var.a ~ dinvgamma(4, 2); for (k in 1:4) { site[k] ~ dnorm(0, 2) }",
     "a[i] ~ dnorm(site[in.site[i]], var = var.a)", NULL, "a[g[r]]"},
    {"for (k in 1:4) { rater[k] ~ dnorm(0, 3) }", "a[i] ~ dnorm(0, 2)", NULL, "a[g[r]] + rater[by[r]]"},
};

static const Part covariates[] = {
    {.term = "0"},
    {.population = "for (k in 1:2) { b[k] ~ dnorm(0, 4) }", .term = "b[1] * t[r] + b[2] * by[r] / 4"},
    {.population = "b ~ ddexp(0, 3)", .term = "b * t[r]"},
    {"b ~ dnorm(0.5, 4); mean.x ~ dnorm(0, 4)", NULL, "x[r] ~ dnorm(mean.x, 2)", "b * x[r]"},
    {"b ~ dnorm(0.5, 4); share.x ~ dbeta(2, 2)", NULL, "x[r] ~ dbern(share.x)", "b * x[r]"},
};

static const Part curves[] = {
    {.term = "0"},
    {.population = "c ~ dnorm(0.5, 4); at ~ dunif(-1, 1)", .term = "c * abs(t[r] - at)"},
    {.population = "c ~ dnorm(0.5, 4); rate ~ dnorm(0, 4)", .term = "c * exp(rate * t[r])"},
    {"c ~ dnorm(0.5, 4); centre ~ dnorm(0, 4)", "at[i] ~ dnorm(centre, 3)", NULL,
     "c * tanh(t[r] - at[g[r]])"},
    {NULL, "c[i] ~ dnorm(0.5, 4); rate[i] ~ dgamma(3, 5)", NULL, "c[g[r]] * exp(-rate[g[r]] * t[r])"},
    {"share ~ dbeta(3, 3); shift ~ dnorm(1, 4) T(0, )", "class[i] ~ dbern(share)", NULL,
     "shift * class[g[r]]"},
    {"share[1:3] ~ ddirch(c(3, 2, 3)); for (k in 1:3) { shift[k] ~ dnorm(k / 2 - 1, 9) }", NULL,
     "class[r] ~ dcat(share)", "shift[class[r]]"},
};

static const Part outcomes[] = {
    {.population = "tau ~ dgamma(4, 4)", .row = "y[r] ~ dnorm(m[r], tau)"},
    {.population = "sigma ~ dunif(0.7, 2)", .row = "y[r] ~ dnorm(m[r], sd = sigma * sqrt(by[r] / 2))"},
    {.subject = "noise[i] ~ dinvgamma(5, 5)", .row = "y[r] ~ dlnorm(m[r], 1 / noise[g[r]])"},
    {.population = "tau ~ dgamma(4, 4)",
     .row = "weight[r] ~ dgamma(3, 3); y[r] ~ dnorm(m[r], tau * weight[r])"},
    {.population = "tau ~ dgamma(4, 4)", .row = "y[r] ~ dt(m[r], tau, 4)"},
    {.row = "y[r] ~ dpois(exp(m[r] / 2))"},
    {.row = "y[r] ~ dbin(ilogit(m[r]), by[r])"},
};

static const char *random_data(Rng *rng)
{
    uint64_t subjects = rng_below(rng, 2) ? 4 + rng_below(rng, 6) : 18 + rng_below(rng, 4);
    g_autoptr(GString) g = g_string_new("1");
    g_autoptr(GString) t = g_string_new("0");
    g_autoptr(GString) by = g_string_new("1");
    g_autoptr(GString) sites = g_string_new(NULL);
    for (uint64_t i = 1; i <= subjects; i++) {
        g_string_append_printf(sites, "%s%d", i > 1 ? "," : "", 1 + (int)rng_below(rng, 4));
        for (uint64_t rows = rng_below(rng, 8) ? 1 + rng_below(rng, 3) : 0; rows > 0; rows--) {
            g_string_append_printf(g, ",%d", (int)i);
            g_string_append_printf(t, ",%.1f", 3 * rng_uniform(rng) - 1.5);
            g_string_append_printf(by, ",%d", 1 + (int)rng_below(rng, 4));
        }
    }
    return arena_printf(test_arena(),
                        "g <- c(%s); t <- c(%s); by <- c(%s); in.site <- c(%s); zero <- c(0, 0, 0)\n"
                        "R <- structure(c(3, 1, 0.5, 1, 2, -0.3, 0.5, -0.3, 2), .Dim = c(3, 3))",
                        g->str, t->str, by->str, sites->str);
}

#define ANY(list) (&(list)[rng_below(&rng, G_N_ELEMENTS(list))])

Problem random_model(uint64_t seed)
{
    Rng rng = rng_stream(seed, STREAM_STUDY, 1, 0);
    const Part *parts[4];
    parts[0] = ANY(effects);
    parts[1] = ANY(covariates);
    parts[2] = ANY(curves);
    parts[3] = ANY(outcomes);
    GString *model = g_string_new(NULL);
    g_string_printf(model, "for (r in 1:length(g)) { m[r] <- %s + %s + %s }\n", parts[0]->term,
                    parts[1]->term, parts[2]->term);
    for (size_t k = 0; k < G_N_ELEMENTS(parts); k++) {
        if (parts[k]->population)
            g_string_append_printf(model, "%s\n", parts[k]->population);
        if (parts[k]->subject)
            g_string_append_printf(model, "for (i in 1:length(in.site)) { %s }\n", parts[k]->subject);
        if (parts[k]->row)
            g_string_append_printf(model, "for (r in 1:length(g)) { %s }\n", parts[k]->row);
    }
    Problem problem = {.model = arena_adopt(test_arena(), g_string_free(model, FALSE), g_free),
                       .simulated = parts[1]->row ? "x y" : "y",
                       .missing = parts[1]->row || rng_below(&rng, 2) ? 0.2 : 0,
                       .seed = seed};
    problem.data = random_data(&rng);
    return problem;
}
