#include "tests/support/model.h"
#include "tests/support/program.h"

#include <criterion/criterion.h>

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
