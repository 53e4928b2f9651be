#include "tests/support/model.h"
#include "tests/support/program.h"

#include <criterion/criterion.h>

Test(cbind, puts_vectors_and_matrices_side_by_side)
{
    const Graph *graph =
        test_graph("data { m <- cbind(cbind(a, b), a + b) }\nmodel { y[1] ~ dnorm(sum(m), 1) }",
                   "a,b,y\n1,10,1\n2,20,2\n");
    cr_expect_eq(graph_variable(graph, "m")->length, 6);
    cr_expect_eq(graph->values[test_slot(graph, "m[2,1]")], 2);
    cr_expect_eq(graph->values[test_slot(graph, "m[1,3]")], 11);
}

Test(cbind, refuses_unequal_rows)
{
    const char *messages = NULL;
    cr_expect_null(
        test_compile((TestModel){.model = "model { m <- cbind(1:2, 1:3) }", .prior_only = true}, &messages));
    expect_contains(messages, "cbind needs 2 rows here");
}
