#include "tests/support/model.h"
#include "tests/support/program.h"

#include <criterion/criterion.h>
#include <sys/resource.h>

static long peak_kilobytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

/* Built as far as its limit, each of these would take at least 400 MB. */
Test(limits, sizes_that_only_add_up_to_a_limit_are_refused_unbuilt)
{
    static const struct {
        const char *model, *message;
    } cases[] = {
        {"for (i in 1:1e8) { for (j in 1:2) { x[i, j] ~ dexp(1) } }", "this loop would run"},
        {"for (i in 1:1e4) { for (j in 1:i) { for (k in 1:1e4) { x[i, j, k] <- 1 } } }",
         "this loop would run"},
        {"n <- 10^4; m ~ dexp(1); for (i in 1:(n * n)) { x[i, 3] <- m }",
         "x would be at least a 100000000 x 3 matrix"},
        {"for (i in 1:1e8) { for (j in i:(i + 1)) { x[j] <- 1 } }", "this loop would run"},
        {"for (i in 1:round(1e8)) { for (j in c(1, 2)) { x[i, j] <- 1 } }", "this loop would run"},
        {"for (i in 1:1e8) { x[5 * i] ~ dexp(1) }", "x would be at least"},
        {"for (i in 1:1e8) { a[i, 1:2] <- c(1, 2); b[2 * i] <- 1; c[i, 2] <- 1; d[2, i] <- 1; e[i, 2] <- 1;"
         "f[i] <- 1 }",
         "with f the model passes"},
        {"a <- rep(0, 2e8); b <- a + 1; c <- 1:2e8; d <- c(b, 1); e <- exp(d)", "with e the model passes"},
        {"a <- rep(0, 2e8); b <- c(a, a)", "this has at least 400000000 elements"},
        {"m ~ dexp(1); s <- sum(exp(m * (1:3e7)))", "the limit for one statement"},
        {"for (i in 1:3000) { for (j in 1:3000) { a[i, j] ~ dexp(1) } }; b <- a %*% t(a)",
         "the limit for one statement"},
    };
    long before = peak_kilobytes();
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        const char *messages = NULL, *model = arena_printf(test_arena(), "model { %s }", cases[k].model);
        cr_expect_null(test_compile((TestModel){.model = model, .prior_only = true}, &messages));
        expect_contains(messages, cases[k].message);
        cr_assert_lt(peak_kilobytes() - before, 100 * 1000, "%s", model);
    }
}

Test(limits, a_size_from_the_data_is_refused_unbuilt)
{
    const char *messages = NULL;
    long before = peak_kilobytes();
    TestModel text = {.model =
                          "model { for (i in 1:n[1]) { for (j in 1:(n[2] * length(n))) { x[i, j] <- 1 } } }",
                      .data = "n <- c(1e8, 1)"};
    cr_expect_null(test_compile(text, &messages));
    expect_contains(messages, "this loop would run");
    cr_expect_lt(peak_kilobytes() - before, 100 * 1000);
}

Test(limits, a_function_or_a_data_file_that_expands_too_far_is_refused_unbuilt)
{
    static const TestModel cases[] = {
        {.model = "f <- function(n) rep(rep(1, n), n)\nmodel { x <- f(1e8) }"},
        {.model = "model { m ~ dexp(1) }", .data = "a <- rep(1:2e8, 5)"},
        {.model = "model { m ~ dexp(1) }", .data = "a <- c(1:2e8, 1)"},
        {.model = "model { m ~ dexp(1) }",
         .data = "a <- rep(1:2, 5e7); b <- numeric(1e8); c <- matrix(0, 1e4, 1e4)"},
        {.model = "model { m ~ dexp(1) }", .data = "a[,200000000] b[,200000000]\n1 1\nEND\n"},
    };
    long before = peak_kilobytes();
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        const char *messages = NULL;
        cr_expect_null(test_compile(cases[k], &messages));
        expect_contains(messages, "the limit of 250");
        cr_assert_lt(peak_kilobytes() - before, 100 * 1000, "case %zu", k);
    }
}

Test(limits, a_huge_size_that_is_never_reached_is_no_fault)
{
    static const char *const models[] = {
        "for (i in 1:3) { for (j in 1:0) { for (k in 1:1e12) { x[1e9 * i] <- sum(1:1e12) } } }",
        "for (i in 1:3) { for (j in i:1) { x[1 + 1e9 * (i - 1)] <- 1 } }",
        "x <- ifelse(1, 1, sum(1:1e12))",
        "for (i in 1e9:(1e9 + 2)) { x[i - 1e9 + 1] <- i }",
        "x[1, 1] <- 1; x[2e8, 1:0] <- rep(1, 0)",
    };
    for (size_t k = 0; k < G_N_ELEMENTS(models); k++) {
        const char *messages = NULL,
                   *model = arena_printf(test_arena(), "model { m ~ dexp(1); %s }", models[k]);
        cr_expect_not_null(test_compile((TestModel){.model = model, .prior_only = true}, &messages), "%s: %s",
                           model, messages);
    }
}

Test(limits, a_huge_product_of_unknown_matrices_is_refused)
{
    const char *messages = NULL;
    TestModel text = {.model = "model { for (i in 1:400) { for (j in 1:400) { a[i, j] ~ dnorm(0, 1) } }\n"
                               "b <- a %*% a }",
                      .prior_only = true};
    cr_expect_null(test_compile(text, &messages));
    expect_contains(messages, "the limit for one statement");
}

Test(limits, an_infinite_cell_that_spoils_a_scale_is_named)
{
    const char *messages = NULL;
    TestModel text = {.model = "data { s <- sd(t) }\nmodel { m ~ dnorm(0, sd = s); y[1] ~ dnorm(m, 1) }",
                      .data = "t,y\n1,1\nInf,2\n3,3\n"};
    cr_expect_null(test_compile(text, &messages));
    expect_contains(messages, "data:3: note: t[2] is infinite");
}
