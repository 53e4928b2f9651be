/* Subscripts and sizes that are a rounding error from a whole number. */
#include "tests/support/model.h"

#include <criterion/criterion.h>
#include <string.h>

static const char *const DATA = "v <- 101:200; below <- 2.9999999999999996; above <- 3.0000000000000004";

static TestModel text_of(const char *statements)
{
    return (TestModel){.model = arena_printf(test_arena(), "model { n ~ dcat(v); %s }", statements),
                       .data = DATA,
                       .prior_only = true};
}

Test(subscript, a_rounding_error_is_overlooked)
{
    static const struct {
        const char *statements;
        double due;
    } cases[] = {{"r <- v[below]", 103},
                 {"r <- v[above]", 103},
                 {"r <- v[0.57 * 100]", 157},
                 {"r <- sum(v[c(below, above)])", 206},
                 {"r <- sum(v[above:4])", 207},
                 {"for (i in 1:below) { x[i] <- i }; r <- sum(x)", 6},
                 {"for (i in c(1, 2, below)) { x[i] <- i }; r <- x[3]", 3},
                 {"x[below] <- 7; r <- x[3]", 7},
                 {"x[c(below, 4)] <- c(7, 8); r <- x[3]", 7},
                 {"r <- length(rep(1, above))", 3},
                 {"r <- ranked(v, below)", 103},
                 {"r <- v[n * 0.1 * 10]", 103},
                 {"w <- v[1:5]; r <- w[n * 0.1 * 10]", 103}};
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        const Model *model = test_model(text_of(cases[k].statements));
        cr_expect_eq(test_values(model, "n <- 3")[test_slot(model->graph, "r")], cases[k].due, "%s",
                     cases[k].statements);
    }
}

Test(subscript, a_real_fraction_is_refused_with_the_digits_that_show_it)
{
    const char *messages = NULL;
    cr_expect_null(test_compile(text_of("r <- v[below - 1e-9]"), &messages));
    cr_expect(strstr(messages, "is 2.999999999"), "%s", messages);
    cr_expect_null(test_compile(text_of("r ~ dbin(0.5, below)"), &messages));
    cr_expect(strstr(messages, "is 2.9999999999999996"), "%s", messages);
}
