/* Copies of rjags's R code outlive it, in models that were saved and in packages such as R2jags. They call
 * its native routines by name. This folder hands each such call to the R function of that name in
 * R/routines.R. */
#define R_NO_REMAP
#include <R_ext/Rdynload.h>
#include <Rinternals.h>

static SEXP hand_over(const char *name, SEXP arguments)
{
    PROTECT(arguments);
    SEXP package = PROTECT(R_FindNamespace(PROTECT(Rf_mkString("rjags"))));
    SEXP routines = PROTECT(Rf_eval(Rf_install("routines"), package));
    SEXP result = Rf_eval(PROTECT(Rf_lcons(Rf_install(name), arguments)), routines);
    UNPROTECT(5);
    return result;
}

/* With their numbers of arguments. The formatter never settles on this list. */
/* clang-format off */
#define ROUTINES(X) \
    X(make_console, 0) X(clear_console, 1) X(check_model, 2) X(compile, 4) X(set_rng_name, 3) \
    X(set_parameters, 3) X(initialize, 1) X(is_adapting, 1) X(check_adaptation, 1) X(adapt_off, 1) \
    X(update, 2) X(get_state, 1) X(get_nchain, 1) X(get_iter, 1)
/* clang-format on */

#define TAKES_0 void
#define TAKES_1 SEXP a
#define TAKES_2 SEXP a, SEXP b
#define TAKES_3 SEXP a, SEXP b, SEXP c
#define TAKES_4 SEXP a, SEXP b, SEXP c, SEXP d
#define GIVES_0 R_NilValue
#define GIVES_1 Rf_list1(a)
#define GIVES_2 Rf_list2(a, b)
#define GIVES_3 Rf_list3(a, b, c)
#define GIVES_4 Rf_list4(a, b, c, d)

#define DEFINE(name, count)                                                                                  \
    static SEXP name(TAKES_##count)                                                                          \
    {                                                                                                        \
        return hand_over(#name, GIVES_##count);                                                              \
    }
ROUTINES(DEFINE)

#define LIST(name, count) {#name, (DL_FUNC)(void (*)(void))(name), count},

void R_init_rjags(DllInfo *library);
void R_init_rjags(DllInfo *library) /* NOLINT: R looks for this name */
{
    static const R_CallMethodDef routines[] = {ROUTINES(LIST){0}};
    R_registerRoutines(library, NULL, routines, NULL, NULL);
    R_useDynamicSymbols(library, FALSE);
}
