#include "diag/limits.h"
#include "syntax/parse.h"
#include "syntax/print.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

static Arena *arena;
static Diags *diags;

static void set_up(void)
{
    diags = diags_new();
    arena = arena_new();
    arena_adopt(arena, diags, (GDestroyNotify)diags_free);
}

static void tear_down(void)
{
    arena_free(arena);
}

TestSuite(syntax, .init = set_up, .fini = tear_down);

static const char *messages(void)
{
    return arena_adopt(arena, diags_take_text(diags), g_free);
}

static const AstModel *model_of(const char *text)
{
    return parse_model(arena, source_from_text(arena, "m", text), diags);
}

static const AstExpr *expr_of(const char *text)
{
    return parse_expression(arena, source_from_text(arena, "e", text), diags);
}

static const char *printed(const AstModel *model)
{
    cr_assert_not_null(model, "%s", messages());
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    ast_print(model, out);
    fclose(out);
    return arena_adopt(arena, text, free);
}

/* With every operator in brackets of its own. */
static const char *grouping(const AstExpr *expr)
{
    cr_assert_not_null(expr, "%s", messages());
    if (expr->kind == AST_UNARY)
        return arena_printf(arena, "{%s%s}", ast_op_text(expr->op), grouping(expr->args[0]));
    if (expr->kind == AST_BINARY)
        return arena_printf(arena, "{%s%s%s}", grouping(expr->args[0]), ast_op_text(expr->op),
                            grouping(expr->args[1]));
    return ast_expr_text(arena, expr);
}

static const char whole_language[] =
    "stick <- function(t, at) { min(t - at, 0) }  # a comment\n"
    "var y[N,2], `a b`\n"
    "data { id = factor(`Subject ID`); keep <- !is.na(x) & sex == 'f\"' }\n"
    "model { /* a\n comment */ for (i in 1:N) { for (j in c(1, 2))\n"
    "  y[i,j] ~ dnorm(mu[i,], sd = 1.E-1)T(,.5) ; logit(p[i]) <- (b[] %*% x) ** 2 }\n"
    "  t ~ dflat() C(c,) T(0,9) T <- mean(z, na.rm = TRUE) I[1] = NA }";

Test(syntax, a_model_prints_as_text_that_parses_to_the_same)
{
    const char *text = printed(model_of(whole_language));
    cr_assert_str_eq(text, "stick <- function(t, at) min(t - at, 0)\n"
                           "var y[N, 2], `a b`;\n"
                           "data {\n"
                           "  id <- factor(`Subject ID`)\n"
                           "  keep <- !is.na(x) && sex == \"f\\\"\"\n"
                           "}\n"
                           "model {\n"
                           "  for (i in 1:N) {\n"
                           "    for (j in c(1, 2)) {\n"
                           "      y[i, j] ~ dnorm(mu[i, ], sd = 0.1) T(, 0.5)\n"
                           "    }\n"
                           "    logit(p[i]) <- (b[] %*% x)^2\n"
                           "  }\n"
                           "  t ~ dflat() T(0, 9) C(c, )\n"
                           "  T <- mean(z, na.rm = 1)\n"
                           "  I[1] <- NA\n"
                           "}\n");
    cr_assert_str_eq(printed(model_of(text)), text);
}

Test(syntax, operators_group_as_in_jags)
{
    static const char *const cases[][2] = {
        {"a - b - c", "{{a-b}-c}"},     {"a / b * c", "{{a/b}*c}"}, {"-2^2", "{-{2^2}}"},
        {"2^-1*3", "{{2^{-1}}*3}"},     {"a^b^c", "{a^{b^c}}"},     {"-1:2", "{{-1}:2}"},
        {"1:n-1", "{{1:n}-1}"},         {"a*B%*%c", "{a*{B%*%c}}"}, {"a||b&&c<d+1", "{a||{b&&{c<{d+1}}}}"},
        {"!a==b&&c", "{{!{a==b}}&&c}"}, {"a + +b", "{a+b}"},        {"(a+b)*c", "{{a+b}*c}"},
        {"a < -1", "{a<{-1}}"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const AstExpr *expr = expr_of(cases[i][0]);
        cr_expect_str_eq(grouping(expr), cases[i][1]);
        cr_expect_str_eq(grouping(expr_of(ast_expr_text(arena, expr))), cases[i][1]);
    }
}

Test(syntax, a_range_that_bugs_groups_otherwise_has_both_readings)
{
    static const char *const cases[][2] = {
        {"1:n-1", "1:(n - 1)"},
        {"a+1:b", "(a + 1):b"},
        {"a-b*2:n*c-d", "(a - b * 2):(n * c - d)"},
        {"a-1:n-c+d", "(a - 1):(n - c + d)"},
        {"1:n", NULL},
        {"1:(n-1)", NULL},
        {"(1:n)-1", NULL},
        {"(1:n-1)", NULL},
        {"-1:n^2", NULL},
        {"x[1:n]+1", NULL},
        {"i+1", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const AstExpr *range = ast_bugs_range(arena, expr_of(cases[i][0]));
        cr_expect(g_strcmp0(range ? ast_expr_text(arena, range) : NULL, cases[i][1]) == 0, "%s", cases[i][0]);
    }
}

Test(syntax, a_models_form_may_imply_its_dialect)
{
    static const struct {
        const char *text;
        Dialect dialect;
    } cases[] = {
        {"model { y ~ dnorm(0, 1) I(0,) }", DIALECT_UNKNOWN},
        {"model { y ~ dnorm(0, var = 1) for (in in 1:2) { for <- model } }", DIALECT_UNKNOWN},
        {"var x; model { }", DIALECT_JAGS},
        {"data { x <- 1 } model { }", DIALECT_JAGS},
        {"model; { }", DIALECT_BUGS},
        {"model rats; var x[N], y; { }", DIALECT_BUGS},
        {"model { data[1] ~ dnorm(0, 1) var <- 2 }", DIALECT_BUGS},
        {"model { y ~ dexp(1) C(2,) }", DIALECT_BUGS},
        {"data { } model { y ~ dexp(1) C(2,) }", DIALECT_UNKNOWN},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const AstModel *model = model_of(cases[i].text);
        cr_assert_not_null(model, "%s", messages());
        cr_expect_eq(model->dialect, cases[i].dialect, "%s", cases[i].text);
    }
}

Test(syntax, options_parse_as_statements_and_lists)
{
    const Source *source = source_from_text(arena, "--set", "t = age - 65; data ~ dnorm(0, 1)");
    const AstModel *model = parse_statements(arena, source, diags);
    cr_assert_eq(model->model.count, 2);
    const AstStatement *first = model->model.statements[0];
    cr_assert_str_eq(ast_statement_text(arena, first), "t <- age - 65");
    cr_assert(first->span.begin == 0 && first->span.end == 12 && first->value->span.begin == 4);
    const AstExpr *list =
        parse_expression_list(arena, source_from_text(arena, "--monitor", "a,b[1,2]"), diags);
    cr_assert_str_eq(ast_expr_text(arena, list), "c(a, b[1, 2])");
}

Test(syntax, a_syntax_error_names_its_likely_cause)
{
    static const char *const cases[][2] = {
        {"model {\n  for (i in 1:N) {\n    y <- 1\n}\n", "m:4:2: error: a '}' is missing before the end"},
        {"model {\n  for (i in 1:N) {\n    y <- 1\n}\n", "m:2:18: note: by its indentation"},
        {"data {\n x <- 1\nmodel {\n}", "a '}' is missing before 'model'"},
        {"model {\n y ~ dnorm(0, 1\n z <- 2\n}", "m:2:16: error: expected ',' or ')' before 'z'"},
        {"model {\n y ~ dnorm(0, 1\n z <- 2\n}", "m:2:11: note: this '(' is still open"},
        {"model { y <- x[1) }", "expected ',' or ']' before ')'"},
        {"model { y <- (1 + 2)) }", "m:1:21: error: this ')' closes nothing"},
        {"model { } }", "this '}' closes nothing"},
        {"model { }\n y ~ dnorm(0, 1) }", "a '}' too many"},
        {"y ~ dnorm(0, 1)", "belong inside 'model { ... }'"},
        {"y <- 1", "belong inside 'model { ... }'"},
        {"for (i in 1:2) { }", "belong inside 'model { ... }'"},
        {"model { }\nlist(N = 2)", "a file of its own"},
        {"model { y <- 2 x[i]\n z <- 1 }", "m:1:16: error: expected an operator, such as '*', before 'x'"},
        {"model { y <- a + }", "expected a value before '}'"},
        {"model { y dnorm(0, 1) }", "expected '~' or '<-' before 'dnorm'"},
        {"model { y ~ dflat }", "expected '(' before '}'"},
        {"model { y ~ 1 }", "expected a distribution"},
        {"model { log(y) ~ dnorm(0, 1) }", "cannot stand on the left of '~'"},
        {"model { y ~ dnorm(0, 1) T(0) }", "need a comma"},
        {"model { y ~ dnorm(0, 1) T(0,) T(,1) }", "already has bounds"},
        {"model { if (a > 0) { y <- 1 } }", "ifelse(test, a, b)"},
        {"model { for (i = 1:N) { } }", "expected 'in' before '='"},
        {"model { y <- 0 < x < 1 }", "comparisons do not chain"},
        {"model { y <- x[1][2] }", "x[i, j]"},
        {"model { y <- step(x<-1) }", "write '< -'"},
        {"model { y <- step(x[1] = 1) }", "write '=='"},
        {"model { y <- a %% b }", "no operator %%"},
        {"model { y <- a – b }", "not a minus sign"},
        {"model { größe <- 1 }", "`back-quotes`"},
        {"model { y <- 1 @ }", "U+0040"},
        {"model { /* y <- 1 }", "never closed"},
        {"model { y <- 1e999 }", "too large"},
        {"f <- function(x) { a <- x; a } model { }", "body is one expression"},
        {"f <- function(x, x) x model { }", "two parameters named x"},
        {"model { } model { }", "second model"},
        {"# nothing\n", "has no 'model { ... }'"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        cr_expect_null(model_of(cases[i][0]), "%s", cases[i][0]);
        const char *said = messages();
        cr_expect(strstr(said, cases[i][1]), "%s\ngave\n%s", cases[i][0], said);
    }
    cr_assert_eq(diags_error_count(diags), G_N_ELEMENTS(cases));
    cr_assert_null(expr_of("sex = 'f'"));
    cr_assert_not_null(strstr(messages(), "write '=='"));
}

static const char *repeated(const char *before, const char *middle, const char *after, int times)
{
    GString *text = g_string_new(NULL);
    for (int i = 0; i < 2 * times + 1; i++)
        g_string_append(text, i == times ? middle : (i < times ? before : after));
    return arena_adopt(arena, g_string_free(text, FALSE), g_free);
}

Test(syntax, depth_is_generous_but_limited)
{
    static const char *const nestings[][2] = {
        {"", " + x"}, {"f(1, a = ", ")"}, {"-", ""}, {"x[", "]"}, {"2^", ""}};
    for (size_t i = 0; i < G_N_ELEMENTS(nestings); i++) {
        const char *deepest = repeated(nestings[i][0], "x", nestings[i][1], LIMIT_EXPRESSION_DEPTH - 1);
        cr_assert_str_eq(ast_expr_text(arena, expr_of(deepest)), deepest);
        cr_assert_null(expr_of(repeated(nestings[i][0], "x", nestings[i][1], LIMIT_EXPRESSION_DEPTH)));
        cr_assert_not_null(strstr(messages(), "past the limit of 4000"));
    }
    cr_assert_null(expr_of(repeated("(", "x", ")", 100000)));
    cr_assert_not_null(strstr(messages(), "past the limit"));
    cr_assert_not_null(
        model_of(arena_printf(arena, "model {%s}", repeated("for (i in v) {", "", "}", LIMIT_LOOP_DEPTH))));
    cr_assert_null(model_of(
        arena_printf(arena, "model {%s}", repeated("for (i in v) {", "", "}", LIMIT_LOOP_DEPTH + 1))));
}

Test(syntax, a_damaged_model_is_refused_once_or_prints_stably)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 2000; trial++) {
        g_autofree char *text = g_strdup(whole_language);
        int length = (int)strlen(text);
        text[g_rand_int_range(random, 0, length)] = text[g_rand_int_range(random, 0, length + 1)];
        size_t errors = diags_error_count(diags);
        const AstModel *model = model_of(text);
        cr_assert_eq(diags_error_count(diags), errors + !model, "%s", text);
        cr_assert_eq(*messages() == '\0', model != NULL);
        if (model)
            cr_assert_str_eq(printed(model_of(printed(model))), printed(model));
    }
}
