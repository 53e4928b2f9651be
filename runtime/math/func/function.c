#include "runtime/math/func/function.h"

#include "runtime/math/special.h"

#include <math.h>
#include <string.h>

#define TAKES(count) .least = (count), .most = (count)
#define OPERATOR(text, count, ...)                                                                           \
    {                                                                                                        \
        .name = text, TAKES(count), __VA_ARGS__                                                              \
    }
#define OF_ONE(text, help, ...)                                                                              \
    {                                                                                                        \
        .name = text, .arguments = "x", .about = help, TAKES(1), __VA_ARGS__                                 \
    }
#define OF(text, list, count, help, ...)                                                                     \
    {                                                                                                        \
        .name = text, .arguments = list, .about = help, TAKES(count), __VA_ARGS__                            \
    }
#define OF_SOME(text, list, fewest, greatest, help, ...)                                                     \
    {                                                                                                        \
        .name = text, .arguments = list, .about = help, .least = fewest, .most = greatest, __VA_ARGS__       \
    }
#define OF_MANY(text, help, ...) OF_SOME(text, "x, ...", 1, FUNCTION_ANY_COUNT, help, __VA_ARGS__)
#define SUMMARY .form = FORM_REDUCTION, .takes_na_rm = true

static const Function functions[FUNCTION_COUNT] = {
    [FUNCTION_OR] = OPERATOR("||", 2, .op = OP_OR),
    [FUNCTION_AND] = OPERATOR("&&", 2, .op = OP_AND),
    [FUNCTION_NOT] = OPERATOR("!", 1, ),
    [FUNCTION_LESS] = OPERATOR("<", 2, .op = OP_LT),
    [FUNCTION_LESS_EQUAL] = OPERATOR("<=", 2, .op = OP_LE),
    [FUNCTION_GREATER] = OPERATOR(">", 2, ),
    [FUNCTION_GREATER_EQUAL] = OPERATOR(">=", 2, ),
    [FUNCTION_EQUAL] = OPERATOR("==", 2, .op = OP_EQ),
    [FUNCTION_NOT_EQUAL] = OPERATOR("!=", 2, .op = OP_NE),
    [FUNCTION_ADD] = OPERATOR("+", 2, .op = OP_ADD),
    [FUNCTION_SUBTRACT] = OPERATOR("-", 2, .op = OP_SUB),
    [FUNCTION_MULTIPLY] = OPERATOR("*", 2, ),
    [FUNCTION_DIVIDE] = OPERATOR("/", 2, .op = OP_DIV),
    [FUNCTION_NEGATE] = OPERATOR("-", 1, .op = OP_NEG),
    [FUNCTION_MATRIX_PRODUCT] = OPERATOR("%*%", 2, .form = FORM_ARRAY),
    [FUNCTION_RANGE] = OPERATOR(":", 2, .form = FORM_ARRAY),
    [FUNCTION_PRECISION_OF_SD] = OPERATOR("sd", 1, ),
    [FUNCTION_PRECISION_OF_VARIANCE] = OPERATOR("var", 1, ),

    [FUNCTION_ABS] = OF_ONE("abs", "Absolute value", .op = OP_ABS),
    [FUNCTION_SQRT] = OF_ONE("sqrt", "Square root", .op = OP_SQRT),
    [FUNCTION_POW] = OF("pow", "x, y", 2, "x to the power y", ),
    [FUNCTION_EXP] = OF_ONE("exp", "Exponential", .op = OP_EXP),
    [FUNCTION_LOG] = OF_ONE("log", "Natural logarithm", .op = OP_LOG),
    [FUNCTION_EXPM1] = OF_ONE("expm1", "exp(x) - 1, accurate for small x", .op = OP_EXPM1),
    [FUNCTION_LOG1P] = OF_ONE("log1p", "log(1 + x), accurate for small x", .op = OP_LOG1P),
    [FUNCTION_LOGIT] = OF_ONE("logit", "log(x / (1 - x))", ),
    [FUNCTION_ILOGIT] = OF_ONE("ilogit", "1 / (1 + exp(-x))", .op = OP_ILOGIT),
    [FUNCTION_PROBIT] = OF_ONE("probit", "The inverse of phi", .apply = special_phi_inverse),
    [FUNCTION_PHI] = OF_ONE("phi", "The standard normal distribution function", .op = OP_PHI),
    [FUNCTION_CLOGLOG] = OF_ONE("cloglog", "log(-log(1 - x))", ),
    [FUNCTION_ICLOGLOG] = OF_ONE("icloglog", "1 - exp(-exp(x))", ),
    [FUNCTION_LOGGAM] = OF_ONE("loggam", "Log of the gamma function", .op = OP_LGAMMA),
    [FUNCTION_LOGFACT] = OF_ONE("logfact", "Log of x factorial", ),
    [FUNCTION_GAMMAP] = OF("gammap", "a, x", 2, "The incomplete gamma ratio, pgamma(x, a, 1)", ),
    [FUNCTION_SIN] = OF_ONE("sin", "Sine", .apply = sin),
    [FUNCTION_COS] = OF_ONE("cos", "Cosine", .apply = cos),
    [FUNCTION_TAN] = OF_ONE("tan", "Tangent", .apply = tan),
    [FUNCTION_SINH] = OF_ONE("sinh", "Hyperbolic sine", .apply = sinh),
    [FUNCTION_COSH] = OF_ONE("cosh", "Hyperbolic cosine", .apply = cosh),
    [FUNCTION_TANH] = OF_ONE("tanh", "Hyperbolic tangent", .op = OP_TANH),
    [FUNCTION_ARCSIN] = OF_ONE("arcsin", "The inverse of sin", .alias = "asin", .apply = asin),
    [FUNCTION_ARCCOS] = OF_ONE("arccos", "The inverse of cos", .alias = "acos", .apply = acos),
    [FUNCTION_ARCTAN] = OF_ONE("arctan", "The inverse of tan", .alias = "atan", .apply = atan),
    [FUNCTION_ARCSINH] = OF_ONE("arcsinh", "The inverse of sinh", .alias = "asinh", .apply = asinh),
    [FUNCTION_ARCCOSH] = OF_ONE("arccosh", "The inverse of cosh", .alias = "acosh", .apply = acosh),
    [FUNCTION_ARCTANH] = OF_ONE("arctanh", "The inverse of tanh", .alias = "atanh", .apply = atanh),
    [FUNCTION_STEP] = OF_ONE("step", "1 if x >= 0, else 0", ),
    [FUNCTION_EQUALS] =
        OF("equals", "x, y", 2, "1 if x and y differ by less than 3.55e-15, else 0", .op = OP_EQUALS),
    [FUNCTION_IFELSE] = OF("ifelse", "test, x, y", 3, "x if test is not 0, else y", .op = OP_SELECT),
    [FUNCTION_PMIN] = OF("pmin", "x, y", 2, "The smaller of the two", .op = OP_MIN),
    [FUNCTION_PMAX] = OF("pmax", "x, y", 2, "The larger of the two", .op = OP_MAX),
    [FUNCTION_ROUND] = OF_ONE("round", "The nearest whole number; halves go up", ),
    [FUNCTION_TRUNC] = OF_ONE("trunc", "Rounds towards 0; in the BUGS dialect, down", ),
    [FUNCTION_FLOOR] = OF_ONE("floor", "Rounds down", .op = OP_FLOOR),
    [FUNCTION_CEILING] = OF_ONE("ceiling", "Rounds up", ),
    [FUNCTION_DROUND] = OF("dround", "x, digits", 2, "x rounded to so many decimal places", ),
    [FUNCTION_DSUM] = OF_MANY("dsum", "The sum of the arguments", ),

    [FUNCTION_SUM] = OF_MANY("sum", "The sum of all elements", SUMMARY),
    [FUNCTION_PROD] = OF_MANY("prod", "The product of all elements", SUMMARY),
    [FUNCTION_MIN] = OF_MANY("min", "The smallest of all elements", SUMMARY),
    [FUNCTION_MAX] = OF_MANY("max", "The largest of all elements", SUMMARY),
    [FUNCTION_MEAN] = OF_ONE("mean", "Mean", SUMMARY),
    [FUNCTION_SD] = OF_ONE("sd", "Standard deviation, with the divisor n - 1", SUMMARY),
    [FUNCTION_MEDIAN] = OF_ONE("median", "Median", SUMMARY),
    [FUNCTION_INPROD] =
        OF("inprod", "x, y", 2, "The sum of x * y", .alias = "inprod2", .form = FORM_REDUCTION),
    [FUNCTION_RANKED] = OF("ranked", "x, k", 2, "The k-th smallest element", .form = FORM_REDUCTION),
    [FUNCTION_LOGDET] = OF("logdet", "A", 1, "Log determinant of a symmetric positive definite matrix",
                           .form = FORM_REDUCTION),
    [FUNCTION_INTERP_LIN] =
        OF("interp.lin", "x, xs, ys", 3,
           "Linear interpolation at x, flat beyond the ends of the increasing xs", .form = FORM_REDUCTION),
    [FUNCTION_MIN_BOUND] =
        OF("min.bound", "C, adj, num, M", 4, "The least gamma of car.proper", .form = FORM_REDUCTION),
    [FUNCTION_MAX_BOUND] =
        OF("max.bound", "C, adj, num, M", 4, "The greatest gamma of car.proper", .form = FORM_REDUCTION),
    [FUNCTION_DINTERVAL] =
        OF("dinterval", "x, cuts", 2, "The number of cuts strictly below x", .form = FORM_REDUCTION),
    [FUNCTION_LENGTH] = OF_ONE("length", "The number of elements", .form = FORM_REDUCTION),
    [FUNCTION_NROW] = OF_ONE("nrow", "The size of the first dimension", .form = FORM_REDUCTION),
    [FUNCTION_NCOL] =
        OF_ONE("ncol", "The size of the second dimension; 1 for a vector", .form = FORM_REDUCTION),

    [FUNCTION_C] = OF_MANY("c", "All elements, as one vector", .form = FORM_ARRAY),
    [FUNCTION_CBIND] =
        OF_MANY("cbind", "Vectors or matrices side by side, as one matrix", .form = FORM_ARRAY),
    [FUNCTION_REP] = OF("rep", "x, times", 2, "x repeated; with a vector of times, each element in turn",
                        .form = FORM_ARRAY),
    [FUNCTION_SORT] = OF_ONE("sort", "The elements in increasing order", .form = FORM_ARRAY),
    [FUNCTION_ORDER] = OF_ONE("order", "The positions that put x in increasing order", .form = FORM_ARRAY),
    [FUNCTION_RANK] =
        OF_SOME("rank", "x", 1, 2,
                "Each element's rank, ties by position. rank(x, k) is the number of elements at most x[k]",
                .form = FORM_ARRAY),
    [FUNCTION_DIM] = OF_ONE("dim", "The size of each dimension", .form = FORM_ARRAY),
    [FUNCTION_T] = OF("t", "A", 1, "Transpose; a vector becomes a row", .form = FORM_ARRAY),
    [FUNCTION_INVERSE] =
        OF("inverse", "A", 1, "Inverse of a symmetric positive definite matrix", .form = FORM_ARRAY),
    [FUNCTION_EIGEN_VALS] = OF("eigen.vals", "A", 1, "Eigenvalues of a symmetric matrix, in increasing order",
                               .form = FORM_ARRAY),

    [FUNCTION_FACTOR] =
        OF("factor", "id", 1, "Numbers the distinct ids 1, 2, ...: numbers by value, text by its bytes",
           .form = FORM_COLUMN),
    [FUNCTION_PER] =
        OF("per", "id, x", 2, "The one value, or row, of x for each id, in the order of factor(id)",
           .form = FORM_COLUMN),
    [FUNCTION_GROUP_SIZE] =
        OF("count", "id", 1, "For each row, the number of rows with its id", .form = FORM_COLUMN),
    [FUNCTION_FIRST_VISIT] = OF("first_visit", "id, t", 2, "1 in the rows with their id's earliest t, else 0",
                                .form = FORM_COLUMN),
    [FUNCTION_LAST_VISIT] =
        OF("last_visit", "id, t", 2, "1 in the rows with their id's latest t, else 0", .form = FORM_COLUMN),
    [FUNCTION_DESIGN] =
        OF("design", "terms", 1, "A matrix with a labelled column for each of a formula's coefficients",
           .form = FORM_COLUMN),
    [FUNCTION_COLUMN_MEANS] = OF("colMeans", "X", 1, "The mean of each column", .form = FORM_COLUMN),
    [FUNCTION_PARTIAL_SD] =
        OF("partial.sd", "X", 1, "The sd of what is left of each column after regression on the others",
           .form = FORM_COLUMN),
    [FUNCTION_DISTINCT] =
        OF_ONE("distinct", "The numbers that occur in x, in increasing order", .form = FORM_COLUMN),
    [FUNCTION_MATCH] = OF("match", "x, table", 2,
                          "Where each number of x stands in the table, which must have it; NA stays NA",
                          .form = FORM_COLUMN),
    [FUNCTION_IS_NA] = OF_ONE("is.na", "1 where x is missing, else 0", .form = FORM_COLUMN),
    [FUNCTION_STOP_IF_NOT] =
        OF("stopifnot", "test", 1, "1, or a fault that names the first row where the test is 0. NA passes",
           .form = FORM_COLUMN),
};

const Function *function_get(FunctionId id)
{
    return &functions[id];
}

FunctionId function_find(const char *name)
{
    for (FunctionId id = 0; id < FUNCTION_COUNT; id++) {
        const Function *row = &functions[id];
        if (row->arguments && (strcmp(row->name, name) == 0 || (row->alias && strcmp(row->alias, name) == 0)))
            return id;
    }
    return FUNCTION_COUNT;
}
