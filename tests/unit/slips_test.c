/* Slips that would give a wrong answer are faults, and their innocent look-alikes are not. */
#include "tests/support/model.h"
#include "tests/support/program.h"

#include <criterion/criterion.h>

#define VISITS                                                                                               \
    "id,first,sex,seen,x,limit,y\n"                                                                          \
    "1,1,M,2019-06-01,5,1,NA\n1,1,M,2020-06-01,5,1,2\n1,1,M,2021-06-01,5,1,3\n"                              \
    "2,4,F,2019-06-01,7,1,4\n2,4,F,2020-01-01,7,1,5\n2,4,F,2021-06-01,7,1,6\n"
#define ROWS(mean) "for (r in 1:length(y)) { y[r] ~ dnorm(b * " mean ", 1) }"

static TestModel visits(const char *statements, const char *where, const char *more)
{
    return (TestModel){
        .model =
            arena_printf(test_arena(), "data { s <- factor(id) }\nmodel { b ~ dnorm(0, 1); %s }", statements),
        .data = VISITS,
        .more_data = more,
        .where = where};
}

Test(slips, are_refused_by_name)
{
    static const char *const cases[][4] = {
        {ROWS("x[id[r]]"), NULL, NULL, "indexed by id"},
        {ROWS("x[s[r]]"), NULL, NULL, "indexed by s"},
        {ROWS("own[s[r]]") "; for (i in 1:2) { own[i] ~ dnorm(x[i] - mean(x), 1) }", NULL, NULL,
         "first 2 of the 6"},
        {"for (r in 1:5) { y[r] ~ dnorm(b, 1) }", NULL, NULL, "first 5 of the 6"},
        {ROWS("(sex[r] == \"Male\")"), NULL, NULL, "it has \"M\", \"F\""},
        {ROWS("1"), "sex != \"male\"", NULL, "sex is never"},
        {ROWS("dose[s[r]]"), "id != 1", "person,dose\n1,10\n2,20\n", "in step"},
        {ROWS("dose[s[r]]"), "id != 1", "dose <- c(10, 20)", "in step"},
        {ROWS("dose[s[r]]"), NULL, "person,dose\n2,20\n1,10\n", "not sorted by person"},
        {ROWS("u[s[r]]") "; for (i in 1:length(dose)) { u[i] <- dose[i] }", "id != 1",
         "person,dose\n1,10\n2,20\n", "in step"},
        {ROWS("dose[id[r]]"), "consent == 1", "dose,consent\n10,0\n20,1\n30,1\n", "no longer names them"},
        {ROWS("x[r] * own[s[r]]") "; for (i in 1:max(s)) { own[i] ~ dnorm(x[i], 1) }", NULL, NULL,
         "first 2 of the 6"},
        {ROWS("1"), "seen >= 2020-02-30", NULL, "looks like a date"},
        {ROWS("1"), "seen >= 2020-01", NULL, "not years"},
        {ROWS("1") "; for (r in 1:6) { lim[r] ~ dnorm(b, 1) }", NULL, NULL, "an unused limit"},
        {ROWS("1"), "seen >= 2020", NULL, "not years"},
        {ROWS("1"), "seen >= 20200101", NULL, "not years"},
        {ROWS("1"), "seen >= 31/01/2020", NULL, "looks like a date"},
        {ROWS("(seen[r] - 2020-01-01)"), NULL, NULL, "looks like a date"},
        {ROWS("1") "; for (r in 1:6) { limt[r] ~ dnorm(b, 1); x[r] ~ dnorm(limt[r], 1) }", NULL, NULL,
         "an unused limit"},
    };
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        const char *messages = NULL;
        cr_expect_null(test_compile(visits(cases[k][0], cases[k][1], cases[k][2]), &messages), "%s",
                       cases[k][0]);
        expect_contains(messages, cases[k][3]);
    }
}

Test(slips, their_look_alikes_pass_in_silence)
{
    static const char *const cases[][3] = {
        {"for (r in 1:length(y)) { y[r] ~ dnorm(b, 1) C(limit[r], ) }", NULL, NULL},
        {ROWS("ifelse(id[r] == 1, x[r], 0)"), NULL, NULL},
        {ROWS("x[first[r]]"), NULL, NULL},
        {ROWS("1") "; for (k in 1:2) { shown[k] <- b * x[k] }", NULL, NULL},
        {"last <- 5; for (t in 1:last) { y[t + 1] ~ dnorm(b * x[t], 1) }", NULL, NULL},
        {"for (t in 1:(length(y) - 1)) { y[t + 1] ~ dnorm(b * x[t], 1) }", NULL, NULL},
        {ROWS("(sex[r] == \"M\")"), "sex == \"F\"", NULL},
        {ROWS("dose[id[r]]"), "id != 2", "person,dose\n1,10\n2,20\n"},
        {ROWS("(x[r] - 2020 - 1 - 1) / 10/100/1000"), NULL, NULL},
    };
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        const char *messages = NULL;
        cr_expect_not_null(test_compile(visits(cases[k][0], cases[k][1], cases[k][2]), &messages));
        cr_expect_str_eq(messages, "", "%s: %s", cases[k][0], messages);
    }
}

Test(slips, a_date_in_an_option_is_that_date)
{
    static const struct {
        const char *where;
        uint32_t rows;
    } cases[] = {{"seen >= 2020-01-01", 4},
                 {"seen < \"2020-01-01\"", 2},
                 {"seen == \"2020-01-01\"", 1},
                 {"seen - \"2020-01-01\" > 366", 2}};
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++)
        cr_expect_eq(test_model(visits(ROWS("1"), cases[k].where, NULL))->table->row_count, cases[k].rows,
                     "%s", cases[k].where);
}

Test(slips, a_label_names_one_subject_in_every_table)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "d.csv", "id,y\n2,20\n3,30\n9,90\n");
    desk_write(desk, "m.bcp",
               "data { s <- factor(id) }\nmodel { for (i in 1:max(s)) { y[i] ~ dnorm(a[s[i]], 1e8); a[i] ~ "
               "dflat() }; twice <- 2 * a }");
    desk_run(desk, 0, "fit m.bcp --data d.csv --iter 100 --out run");
    const char *csv =
        desk_run(desk, 0,
                 "summary run --monitor twice --expr 'a[3] - a[2]' --expr a --expr '-a[2:3]' --format csv")
            .out;
    static const struct {
        const char *label;
        double due;
    } rows[] = {{"twice[3]", 60}, {"a[9] - a[3]", 60}, {"a[2]", 20}, {"(-a[2:3])[3]", -30}};
    for (size_t k = 0; k < G_N_ELEMENTS(rows); k++)
        cr_expect_float_eq(csv_number(csv, rows[k].label, 0), rows[k].due, 0.01);
}

Test(slips, a_fault_in_the_data_is_not_called_a_missing_node)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "d.csv", "y,w\n1,2\n2,x\n");
    desk_write(desk, "m.bcp", "model { for (r in 1:2) { y[r] ~ dnorm(m, 1) }; m ~ dflat() }");
    expect_contains(
        desk_run(desk, 1, "fit m.bcp --data d.csv --set 'v = w' --monitor v --keep-columns v").err,
        "d.csv:3");
    expect_contains(desk_run(desk, 1, "fit m.bcp --data d.csv --monitor w").err, "d.csv:3");
}
