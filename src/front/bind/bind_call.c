/* Operators, and calls of functions and distributions. */
#include "front/bind/bind.h"

#include "diag/suggest.h"
#include "front/bind/spatial.h"
#include "syntax/rewrite.h"

#include <string.h>

enum { LIMIT_EXPANDED_TERMS = 1000 * 1000 };

static Term *function_term(Binder *binder, FunctionId id, const AstExpr *ast, Term *const *args,
                           uint32_t count)
{
    Term *term = bind_term(binder, TERM_FUNCTION, ast, args, count);
    term->index = id;
    return term;
}

static void take_text(Term *term)
{
    if (term->kind == TERM_READ)
        term->takes_text = term->direct = term->missing_ok = true;
}

static Term *bind_text_comparison(Binder *binder, FunctionId id, const AstExpr *ast)
{
    bool text_first = ast->args[0]->kind == AST_STRING;
    Term *column = bind_expr(binder, ast->args[text_first]);
    bool exact = term_is(column, FUNCTION_FACTOR) && column->exact;
    if (exact)
        column = column->args[0]; /* factor(x, exact = TRUE) has the texts of x */
    if (column->kind != TERM_READ && !binder->program->failed && !binder->program->in.data_absent)
        bind_error(binder, column->ast->span, "text can only be compared with a column or its elements");
    take_text(column);
    Term *text = bind_term(binder, TERM_TEXT, ast->args[!text_first], NULL, 0);
    Term *comparison = function_term(binder, id, ast, (Term *[]){column, text}, 2);
    comparison->exact = exact;
    return comparison;
}

static FunctionId function_of_operator(const AstExpr *ast)
{
    if (ast->op == AST_POWER)
        return FUNCTION_POW;
    FunctionId id = 0;
    while (strcmp(function_get(id)->name, ast_op_text(ast->op)) != 0 ||
           function_get(id)->least != ast->arg_count)
        id++;
    return id;
}

Term *bind_operator(Binder *binder, const AstExpr *ast)
{
    FunctionId id = function_of_operator(ast);
    bool compares = id == FUNCTION_EQUAL || id == FUNCTION_NOT_EQUAL;
    if (compares && (ast->args[0]->kind == AST_STRING || ast->args[1]->kind == AST_STRING))
        return bind_text_comparison(binder, id, ast);
    Term *args[2] = {0};
    for (uint32_t k = 0; k < ast->arg_count; k++)
        args[k] = bind_expr(binder, ast->args[k]);
    return function_term(binder, id, ast, args, ast->arg_count);
}

Term *bind_link(Binder *binder, const AstStatement *statement, Term *value)
{
    if (!statement->link)
        return value;
    const char *inverse = ast_inverse_link(statement->link);
    if (inverse)
        return function_term(binder, function_find(inverse), statement->value, &value, 1);
    bind_error(binder, statement->link_span, "%s is not a link; the links are log, logit, probit and cloglog",
               statement->link);
    return value;
}

/* Why BUGS has the name and this language lacks it; NULL for any other name. */
static const char *refusal(const char *name)
{
    const struct {
        const char *reason;
        const char *const *names;
    } groups[] = {
        {"of the spatial distributions, only car.normal and car.proper are supported",
         (const char *const[]){"car.l1", "mv.car", "spatial.exp", "spatial.disc", "spatial.pred",
                               "spatial.unipred", "dpois.conv", "pois.conv", NULL}},
        {"this reliability distribution of BUGS's is not supported; write the log density with dloglik",
         (const char *const[]){"dbs", "dburrX", "dburrXII", "dexp.ext", "dexp.power", "dexp.weib", "dext.exp",
                               "dext.weib", "dflex.weib", "dgen.exp", "dgp.weib", "dinv.weib", "dlin.fr",
                               "dlog.weib", "dlogistic.exp", "dweib.modified", "dSystem", NULL}},
        {"this distribution of BUGS's is not supported; write the log density with dloglik",
         (const char *const[]){"dweib3", "dstable", "dtrap", "dtriang", "dzipf", "dpolygene", "dcat2",
                               "flex.wish", "dflex.wish", "dlike.emp", "dprior.emp", "founder", "mendelian",
                               "recessive", "rand.walk", "stoch.trend", "re.normal", "re.normal.cons", NULL}},
        {"write dnegbin(p, 1), which counts the failures before the first success",
         (const char *const[]){"dgeom0", "dgeom1", NULL}},
        {"JAGS's glm and msm modules are not supported",
         (const char *const[]){"dscaled.gamma", "dscaled.wishart", "dordered.logit", "dordered.probit",
                               "dmstate", "mexp", NULL}},
        {"differential equations, integrals and roots are not supported",
         (const char *const[]){"ode", "ode.solution", "ode.block", "ode.block.solution", "piecewise",
                               "integral", "solution", NULL}},
        {"cutting feedback gives no joint posterior; fit the two parts one after the other",
         (const char *const[]){"cut", NULL}},
        {"write it with the d, p or logdensity form of the distribution, or with a replicate node",
         (const char *const[]){"cumulative", "density", "deviance", "post.p.value", "prior.p.value",
                               "p.valueM", "replicate.post", "replicate.prior", "replicate.postM", NULL}},
    };
    for (size_t k = 0; k < G_N_ELEMENTS(groups); k++)
        if (g_strv_contains(groups[k].names, name))
            return groups[k].reason;
    return NULL;
}

/* BUGS also names functions after each distribution: pdf.norm, dev.norm, and pbs, Rbs and Hbs. */
static const char *refusal_of_form(const char *name)
{
    if (g_regex_match_simple("^(pdf|dev|deviance)\\.", name, 0, 0))
        return refusal("density");
    g_autofree char *distribution = g_strconcat("d", name + 1, NULL);
    if (strchr("RH", *name) && dist_find(distribution))
        return "write the survival as 1 less the p form of the distribution, and the hazard as the d form "
               "over that";
    return strchr("pRH", *name) ? refusal(distribution) : NULL;
}

static Term *report_no_such(Binder *binder, const AstExpr *ast, bool distribution)
{
    const char *reason = refusal(ast->name);
    if (!reason && !distribution)
        reason = refusal_of_form(ast->name);
    if (reason) {
        bind_error(binder, ast->name_span, "%s cannot be used: %s", ast->name, reason);
        return bind_stand_in(binder, ast);
    }
    Diag *diag = bind_error(binder, ast->name_span, "there is no %s %s",
                            distribution ? "distribution" : "function", ast->name);
    Suggestion best = suggestion_for(ast->name);
    for (uint32_t k = 0; !distribution && k < binder->program->in.tree->function_count; k++)
        suggestion_offer(&best, binder->program->in.tree->functions[k]->name);
    for (FunctionId id = 0; !distribution && id < FUNCTION_COUNT; id++)
        if (function_get(id)->arguments)
            suggestion_offer(&best, function_get(id)->name);
    for (DistId id = 0; id < DIST_COUNT; id++)
        suggestion_offer(&best, dist_get(id)->name);
    if (distribution && function_find(ast->name) != FUNCTION_COUNT)
        diag_note(diag, SPAN_NONE, "%s is a function: write <- in place of ~", ast->name);
    else
        diag_suggest(diag, best.name);
    return bind_stand_in(binder, ast);
}

/* Puts named arguments in their places and the others in the places left, as R does. */
static bool match_arguments(Binder *binder, const AstExpr *call, const char *const *names, uint32_t count,
                            const char *(*canonical)(const char *label, const char *name),
                            const AstExpr **placed)
{
    g_autofree char *list = g_strjoinv(", ", (char **)names);
    if (call->arg_count != count) {
        Diag *diag = bind_error(binder, call->span, "%s takes %u argument%s (%s) but has %u", call->name,
                                count, count == 1 ? "" : "s", list, call->arg_count);
        if (call->arg_count + 1 == count && strcmp(names[0], "x") == 0 && dist_find(call->name))
            diag_note(diag, SPAN_NONE, "to give a node this distribution, write ~ in place of <-");
        return false;
    }
    for (uint32_t a = 0; a < count; a++) {
        const AstExpr *arg = call->args[a];
        uint32_t k = 0;
        if (!arg->label)
            continue;
        while (k < count && strcmp(canonical ? canonical(arg->label, names[k]) : arg->label, names[k]) != 0)
            k++;
        if (k == count || placed[k]) {
            if (k == count)
                bind_error(binder, arg->label_span, "%s has no parameter %s; it takes %s", call->name,
                           arg->label, list);
            else
                bind_error(binder, arg->label_span, "the %s of %s is given twice", names[k], call->name);
            return false;
        }
        placed[k] = arg;
    }
    for (uint32_t a = 0, k = 0; a < count; a++) {
        if (call->args[a]->label)
            continue;
        while (placed[k])
            k++;
        placed[k] = call->args[a];
    }
    return true;
}

static bool is_labelled(const AstExpr *arg, const char *label)
{
    return arg->label && strcmp(arg->label, label) == 0;
}

static const char *parameter_name(const char *label, const char *name)
{
    if (strcmp(name, "tau") == 0 && (strcmp(label, "sd") == 0 || strcmp(label, "var") == 0))
        return name;
    bool is_mean = strcmp(label, "mean") == 0 || strcmp(label, "mu") == 0;
    return is_mean && (strcmp(name, "mean") == 0 || strcmp(name, "mu") == 0) ? name : label;
}

static Term *bind_parameter(Binder *binder, const AstExpr *arg, DistParam param)
{
    Term *term = bind_expr(binder, arg);
    bool sd = is_labelled(arg, "sd");
    if (!sd && !is_labelled(arg, "var"))
        return term;
    if (param.rank == RANK_MATRIX && !sd)
        return function_term(binder, FUNCTION_INVERSE, arg, &term, 1);
    if (param.rank == RANK_MATRIX)
        bind_error(binder, arg->label_span,
                   "sd = is for one number; give a covariance or scale matrix as var =");
    return function_term(binder, sd ? FUNCTION_PRECISION_OF_SD : FUNCTION_PRECISION_OF_VARIANCE, arg, &term,
                         1);
}

/* With a `first` name, the parameters follow an argument of that name. */
static Term *bind_parameters(Binder *binder, const AstExpr *ast, const Dist *dist, const char *first)
{
    for (uint32_t k = 0; k < ast->arg_count; k++)
        if (dist->id == DIST_MNORM && is_labelled(ast->args[k], "cov"))
            dist = dist_get(DIST_MNORM_VCOV);
    const char *names[DIST_MAX_PARAMS + 2] = {first};
    const AstExpr *placed[DIST_MAX_PARAMS + 1] = {0};
    uint32_t lead = first != NULL, count = lead + (uint32_t)dist->param_count;
    for (uint32_t k = lead; k < count; k++)
        names[k] = dist->params[k - lead].name;
    if (!match_arguments(binder, ast, names, count, parameter_name, placed))
        return bind_stand_in(binder, ast);
    Term *args[DIST_MAX_PARAMS + 1] = {0};
    for (uint32_t k = 0; k < count; k++)
        args[k] = k < lead ? bind_expr(binder, placed[k])
                           : bind_parameter(binder, placed[k], dist->params[k - lead]);
    Term *term = bind_term(binder, TERM_DENSITY, ast, args, count);
    term->dist = dist;
    return term;
}

static bool has_labels(const AstExpr *call)
{
    for (uint32_t k = 0; k < call->arg_count; k++)
        if (call->args[k]->label)
            return true;
    return false;
}

/* BUGS's is dhyper(n1, drawn, n1 + n2, psi). */
static Term *bind_hypergeometric(Binder *binder, const AstExpr *ast, const char *first)
{
    Term *term = bind_parameters(binder, ast, dist_get(DIST_HYPER), first);
    const FrontInputs *in = &binder->program->in;
    if (term->kind != TERM_DENSITY || has_labels(ast) || in->dialect == DIALECT_JAGS || in->data_absent ||
        (first && in->is_format_1))
        return term;
    if (in->dialect == DIALECT_UNKNOWN) {
        Diag *diag =
            bind_error(binder, ast->span,
                       "dhyper takes (n1, n2, drawn, psi) in JAGS but (n1, drawn, n1 + n2, psi) in BUGS");
        diag_note(diag, SPAN_NONE, "name the arguments, or choose with --dialect jags or --dialect bugs");
    }
    Term **p = term->args + (first != NULL), *drawn = p[1], *total = p[2];
    p[1] = function_term(binder, FUNCTION_SUBTRACT, total->ast, (Term *[]){total, p[0]}, 2);
    p[2] = drawn;
    return term;
}

/* BUGS's is df(df1, df2, location, precision). */
static Term *bind_shifted_f(Binder *binder, const AstExpr *ast)
{
    const AstExpr *location = ast->args[2], *precision = ast->args[3];
    if (!ast_is_number(location, 0) || !ast_is_number(precision, 1))
        bind_error(
            binder, span_join(location->span, precision->span),
            "df's location must be 0 and its precision 1; shift and scale the node with a formula instead");
    AstExpr *plain = arena_copy(binder->program->arena, ast, 1, sizeof *ast);
    plain->arg_count = 2;
    return bind_parameters(binder, plain, dist_get(DIST_F), NULL);
}

static Term *bind_all(Binder *binder, TermKind kind, const AstExpr *ast, const AstExpr *const *args,
                      uint32_t count)
{
    Term **terms = ARENA_NEW(binder->program->arena, Term *, count);
    for (uint32_t k = 0; k < count; k++)
        terms[k] = bind_expr(binder, args[k]);
    return bind_term(binder, kind, ast, terms, count);
}

static Term *bind_autoregression(Binder *binder, const AstExpr *ast, const Autoregression *car)
{
    const AstExpr *written[CAR_MOST_ARGUMENTS] = {0};
    if (binder->program->in.is_data)
        bind_error(binder, ast->name_span, "%s cannot be drawn in the data block", ast->name);
    if (!match_arguments(binder, ast, car->names, car->count, parameter_name, written))
        return bind_stand_in(binder, ast);
    Term *args[CAR_MOST_ARGUMENTS] = {0};
    for (uint32_t k = 0; k < car->count; k++)
        args[car->places[k]] = bind_parameter(binder, written[k], (DistParam){0});
    Term *term = bind_term(binder, TERM_DENSITY, ast, args, car->count);
    term->dist = &car->dist;
    return term;
}

Term *bind_distribution(Binder *binder, const AstExpr *ast)
{
    if (spatial_find(ast->name))
        return bind_autoregression(binder, ast, spatial_find(ast->name));
    const Dist *dist = strcmp(ast->name, "sum") == 0 ? dist_get(DIST_SUM) : dist_find(ast->name);
    if (!dist)
        return report_no_such(binder, ast, true);
    if (dist->id == DIST_HYPER)
        return bind_hypergeometric(binder, ast, NULL);
    if (dist->id == DIST_F && ast->arg_count == 4)
        return bind_shifted_f(binder, ast);
    if (dist->id != DIST_SUM || ast->arg_count == 0)
        return bind_parameters(binder, ast, dist, NULL);
    Term *term = bind_all(binder, TERM_DENSITY, ast, ast->args, ast->arg_count);
    term->dist = dist;
    return term;
}

/* dnorm, pnorm, qnorm or logdensity.norm. NULL if the name is none such. */
static Term *bind_density(Binder *binder, const AstExpr *ast)
{
    static const struct {
        const char *prefix, *first;
        CallKind kind;
    } forms[] = {{"logdensity.", "x", CALL_LOG_DENSITY},
                 {"d", "x", CALL_LOG_DENSITY},
                 {"p", "x", CALL_CDF},
                 {"q", "probability", CALL_QUANTILE}};
    for (size_t k = 0; k < G_N_ELEMENTS(forms); k++) {
        if (!g_str_has_prefix(ast->name, forms[k].prefix))
            continue;
        g_autofree char *name = g_strconcat("d", ast->name + strlen(forms[k].prefix), NULL);
        const Dist *dist = dist_find(name);
        if (!dist || dist->observable || (forms[k].kind != CALL_LOG_DENSITY && !dist->log_tail))
            continue;
        Term *term = dist->id == DIST_HYPER ? bind_hypergeometric(binder, ast, forms[k].first)
                                            : bind_parameters(binder, ast, dist, forms[k].first);
        term->index = forms[k].kind;
        term->exponentiated = forms[k].prefix[0] == 'd';
        return term;
    }
    return NULL;
}

static bool can_expand(Binder *binder, const AstFunction *function, const AstExpr *call)
{
    const Expansion *expansion = binder->expansion;
    while (expansion && expansion->function != function)
        expansion = expansion->outer;
    if (expansion)
        bind_error(binder, call->name_span, "%s calls itself, which a function cannot do", call->name);
    else if (binder->program->expanded_terms > LIMIT_EXPANDED_TERMS && !binder->program->failed)
        bind_error(binder, call->name_span, "written out, the calls of functions pass the limit of %d terms",
                   LIMIT_EXPANDED_TERMS);
    return !expansion && binder->program->expanded_terms <= LIMIT_EXPANDED_TERMS;
}

static Term *bind_user_call(Binder *binder, const AstFunction *function, const AstExpr *ast)
{
    uint32_t count = function->parameter_count;
    const char **names = ARENA_NEW(binder->program->arena, const char *, count + 1);
    const AstExpr **placed = ARENA_NEW(binder->program->arena, const AstExpr *, count + 1);
    for (uint32_t k = 0; k < count; k++)
        names[k] = function->parameters[k]->name;
    if (!match_arguments(binder, ast, names, count, NULL, placed) || !can_expand(binder, function, ast))
        return bind_stand_in(binder, ast);
    Term *term = bind_all(binder, TERM_USER, ast, placed, count);
    Binder inner = *binder;
    inner.expansion = &(Expansion){function, term, binder->expansion};
    term->body = bind_expr(&inner, function->body);
    return term;
}

/* All of an array or a row, or a part that does not move with a loop. */
static bool is_fixed_block(const Term *term)
{
    bool is_block = term->arg_count == 0;
    for (uint32_t k = 0; k < term->arg_count; k++) {
        bool is_range = term_is(term->args[k], FUNCTION_RANGE);
        if (is_range && term->args[k]->counters)
            return false;
        is_block |= is_range || term->args[k]->kind == TERM_BLANK;
    }
    return is_block;
}

/* A summary of an outcome's data, as in a prior centred on mean(y), is a constant and so no cycle. */
static void read_directly(FunctionId id, Term *term)
{
    Term *first = term->args[0];
    if (function_get(id)->takes_na_rm && term->arg_count == 1 && first->kind == TERM_READ &&
        is_fixed_block(first))
        first->direct = true;
    if (function_groups_rows(id) || id == FUNCTION_IS_NA)
        take_text(first);
    if (id == FUNCTION_PER && term_is(term->args[1], FUNCTION_DESIGN))
        term->args[1]->skips_missing = true; /* another of the subject's rows may have the value */
}

static bool check_count(Binder *binder, const Function *function, const AstExpr *ast, uint32_t count)
{
    if (count >= function->least && count <= function->most)
        return true;
    const char *bound = function->least == function->most ? ""
                        : count < function->least         ? "at least "
                                                          : "at most ";
    unsigned wanted = count < function->least ? function->least : function->most;
    bind_error(binder, ast->span, "%s(%s) takes %s%u argument%s but has %u", ast->name, function->arguments,
               bound, wanted, wanted == 1 ? "" : "s", count);
    return false;
}

static bool read_flag(Binder *binder, const AstExpr *arg)
{
    if (arg->kind != AST_NUMBER || isnan(arg->number))
        bind_error(binder, arg->span, "%s must be TRUE or FALSE", arg->label);
    return arg->number != 0;
}

static Term *bind_design(Binder *binder, const AstExpr *ast)
{
    BoundProgram *program = binder->program;
    const Formula *formula = formula_expand(program->arena, ast->args[0], program->in.diags);
    program->failed |= !formula;
    if (!formula)
        return bind_stand_in(binder, ast);
    guint count = formula->variables->len;
    Term **columns = ARENA_NEW(program->arena, Term *, count),
         **groupings = ARENA_NEW(program->arena, Term *, count);
    for (guint k = 0; k < count; k++) {
        const AstExpr *variable = formula->variables->pdata[k];
        take_text(columns[k] = bind_expr(binder, formula_column(variable)));
        groupings[k] = function_term(binder, FUNCTION_GROUP_SIZE, variable, &columns[k], 1);
        groupings[k]->skips_missing = true;
        groupings[k]->exact = ast_is_call(variable, "factor", 2) && read_flag(binder, variable->args[1]);
    }
    Term *term = function_term(binder, FUNCTION_DESIGN, ast, columns, count);
    term->formula = formula;
    term->groupings = groupings;
    return term;
}

static Term *bind_function(Binder *binder, FunctionId id, const AstExpr *ast)
{
    const Function *function = function_get(id);
    const AstExpr **args = ARENA_NEW(binder->program->arena, const AstExpr *, ast->arg_count);
    uint32_t count = 0;
    bool skips_missing = false, exact = false;
    for (uint32_t k = 0; k < ast->arg_count; k++) {
        const AstExpr *arg = ast->args[k];
        if (!arg->label || (id == FUNCTION_REP && k == 1 && is_labelled(arg, "times")))
            args[count++] = arg;
        else if (function->takes_na_rm && is_labelled(arg, "na.rm"))
            skips_missing = read_flag(binder, arg);
        else if (id == FUNCTION_FACTOR && is_labelled(arg, "exact"))
            exact = read_flag(binder, arg);
        else
            bind_error(binder, arg->label_span, "%s has no named argument %s", ast->name, arg->label);
    }
    if (!check_count(binder, function, ast, count))
        return bind_stand_in(binder, ast);
    Binder inner = *binder;
    if (skips_missing || function->form == FORM_COLUMN)
        inner.direct = inner.missing_ok = true;
    if (id == FUNCTION_DESIGN)
        return bind_design(&inner, ast);
    Term *term = bind_all(&inner, TERM_FUNCTION, ast, args, count);
    term->index = id;
    term->skips_missing = skips_missing;
    term->exact = exact;
    read_directly(id, term);
    return term;
}

Term *bind_call(Binder *binder, const AstExpr *ast)
{
    const AstFunction *own = g_hash_table_lookup(binder->functions, ast->name);
    if (own)
        return bind_user_call(binder, own, ast);
    FunctionId id = function_find(ast->name);
    if (id != FUNCTION_COUNT)
        return bind_function(binder, id, ast);
    Term *density = bind_density(binder, ast);
    return density ? density : report_no_such(binder, ast, false);
}
