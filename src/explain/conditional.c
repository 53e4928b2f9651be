#include "explain/conditional.h"

#include "plan/choose/conjugacy_rules.h"
#include "syntax/parse.h"
#include "syntax/print.h"

#include <string.h>

enum { SUMS = 2, LONGEST_FORMULA = 96, LONGEST_OFFSET = 50 };

static const struct {
    const char *heading, *sums[SUMS];
} forms[FAMILY_COUNT] = {
    [FAMILY_NORMAL] = {"dnorm(weighted / precision, precision)", {"precision", "weighted"}},
    [FAMILY_GAMMA] = {"dgamma(shape, rate)", {"shape", "rate"}},
    [FAMILY_INVERSE_GAMMA] = {"dinvgamma(shape, scale)", {"shape", "scale"}},
    [FAMILY_BETA] = {"dbeta(successes, failures)", {"successes", "failures"}},
    [FAMILY_DIRICHLET] = {"ddirch(weights)", {"weights"}},
    [FAMILY_WISHART] = {"dwish(scatter, df)", {"df", "scatter"}},
    [FAMILY_INVERSE_WISHART] = {"dinvwish(scatter, df)", {"df", "scatter"}},
};

typedef struct {
    const Neighbourhood *node;
    Arena *arena;
    Family family;
    const AstExpr *target;
    const Definition *prior;
    GPtrArray *terms[SUMS]; /* of text */
    GString *notes;
    unsigned stand_ins;      /* children whose coefficients could only be named */
    const Definition *child; /* being added */
} ConditionalWriter;

/* A statement's value and parameters, as its distribution takes them. */
typedef struct {
    const Dist *dist;
    const AstExpr *x, *p[DIST_MAX_PARAMS];
    const AstExpr *b; /* the unknown's coefficient */
} Arguments;

/* `text` with x, p, q and b standing for the value, the first two parameters and the coefficient. */
static const AstExpr *formula(Arena *arena, const char *text, const Arguments *in)
{
    Diags *diags = diags_new();
    const AstExpr *pattern = parse_expression(arena, source_from_text(arena, "formula", text), diags);
    diags_free(diags);
    const AstExpr *from[] = {rewrite_name(arena, "x"), rewrite_name(arena, "p"), rewrite_name(arena, "q"),
                             rewrite_name(arena, "b")};
    return rewrite_all(arena, pattern, from, (const AstExpr *[]){in->x, in->p[0], in->p[1], in->b}, 4);
}

static Arguments arguments_of(Arena *arena, RandomStatement density)
{
    const AstStatement *statement = density.definition->statement;
    Arguments in = {.dist = density.dist, .x = statement->target};
    const AstExpr *call = statement->value;
    for (uint32_t k = 0; k < call->arg_count && k < DIST_MAX_PARAMS; k++) {
        const AstExpr *argument = call->args[k];
        bool sd = g_strcmp0(argument->label, "sd") == 0, variance = g_strcmp0(argument->label, "var") == 0;
        size_t place = sd || variance ? 1 : k;
        for (size_t j = 0; argument->label && j < in.dist->param_count; j++)
            place = strcmp(in.dist->params[j].name, argument->label) == 0 ? j : place;
        const char *inverse = in.dist->params[place].rank == RANK_MATRIX ? "inverse(x)" : "1 / x";
        in.p[place] = formula(arena, sd ? "1 / x^2" : variance ? inverse : "x", &(Arguments){.x = argument});
    }
    for (size_t k = 0; k < DIST_MAX_PARAMS; k++)
        in.p[k] = in.p[k] ? in.p[k] : rewrite_number(arena, 0);
    return in;
}

static const AstExpr *tree_of(Arena *arena, const ExprPool *pool, Expr e, const Arguments *in)
{
    static const AstOp operators[OP_COUNT] = {
        [OP_ADD] = AST_ADD, [OP_SUB] = AST_SUBTRACT, [OP_MUL] = AST_MULTIPLY, [OP_DIV] = AST_DIVIDE};
    const Instr *instr = &pool->code[e];
    if (instr->op == OP_CONST)
        return rewrite_number(arena, instr->value);
    if (instr->op == OP_VAR)
        return instr->index == 0 ? in->x : in->p[instr->index - 1];
    const AstExpr *a = tree_of(arena, pool, instr->arg[0], in);
    if (op_arity(instr->op) == 1)
        return instr->op == OP_NEG ? rewrite_negate(arena, a) : rewrite_call(arena, op_text(instr->op), a);
    const AstExpr *b = tree_of(arena, pool, instr->arg[1], in);
    if (instr->op == OP_MUL && ast_is_number(a, 0.5))
        return rewrite_binary(arena, AST_DIVIDE, b, rewrite_number(arena, 2));
    return rewrite_binary(arena, operators[instr->op], a, b);
}

/* What is shown for scalars is made by the very rule that the sampler uses. */
static void apply_rule(Arena *arena, RuleSums *rule, const Arguments *in, const AstExpr **sums)
{
    ExprPool *pool = expr_pool_new(instr_evaluate);
    Expr leaves[1 + DIST_MAX_PARAMS], results[SUMS];
    for (size_t k = 0; k < G_N_ELEMENTS(leaves); k++)
        leaves[k] = expr_leaf(pool, OP_VAR, k);
    rule(&(RuleInput){pool, leaves, leaves + 1, 1}, results);
    for (size_t k = 0; k < SUMS; k++)
        sums[k] = tree_of(arena, pool, results[k], in);
    expr_pool_free(pool);
}

static void apply_formulas(Arena *arena, const char *first, const char *second, const Arguments *in,
                           const AstExpr **sums)
{
    sums[0] = formula(arena, first, in);
    sums[1] = second ? formula(arena, second, in) : NULL;
}

static void add_prior(ConditionalWriter *w)
{
    Arguments in = arguments_of(w->arena, w->node->prior);
    for (size_t k = 0; k < DIST_MAX_PARAMS; k++)
        in.p[k] = outline_apply(w->node->outline, w->prior, w->target, in.p[k]);
    const AstExpr *sums[SUMS] = {0};
    switch (in.dist->id) {
    case DIST_NORM: apply_formulas(w->arena, "q", "q * p", &in, sums); break;
    case DIST_MNORM: apply_formulas(w->arena, "q", "q %*% p", &in, sums); break;
    case DIST_MNORM_VCOV: apply_formulas(w->arena, "inverse(q)", "inverse(q) %*% p", &in, sums); break;
    case DIST_DIRCH: apply_formulas(w->arena, "p", NULL, &in, sums); break;
    case DIST_WISH:
    case DIST_INVWISH: apply_formulas(w->arena, "q", "p", &in, sums); break;
    default:
        for (const PriorRule *rule = conjugacy_priors; rule < conjugacy_priors + conjugacy_prior_count;
             rule++)
            if (rule->dist == in.dist->id && rule->family == w->family && rule->sums)
                apply_rule(w->arena, rule->sums, &in, sums);
    }
    for (size_t k = 0; k < SUMS; k++)
        if (sums[k] && !ast_is_number(sums[k], 0))
            g_ptr_array_add(w->terms[k], (void *)ast_expr_text(w->arena, sums[k]));
}

static bool may_be_formula(const Outline *outline, const AstExpr *reference)
{
    const GPtrArray *definitions = outline_named(outline, reference->name);
    for (guint k = 0; k < definitions->len; k++) {
        const AstStatement *statement = ((const Definition *)definitions->pdata[k])->statement;
        if (statement->kind == AST_DETERMINISTIC && ast_may_overlap(statement->target, reference))
            return true;
    }
    return false;
}

/* The one way in which an expanded expression names the target; NULL if it has none or several. */
static const AstExpr *sole_mention(const ConditionalWriter *w, const AstExpr *expr, size_t *count)
{
    const GPtrArray *references = ast_references(w->arena, expr);
    const AstExpr *found = NULL;
    *count = 0;
    for (guint k = 0; k < references->len; k++) {
        const AstExpr *reference = references->pdata[k];
        bool same_name = strcmp(reference->name, w->target->name) == 0;
        if (same_name
                ? may_be_formula(w->node->outline, reference)
                : outline_reads(w->node->outline, rewrite_name(w->arena, reference->name), w->target->name)) {
            *count += 2;
        } else if (ast_may_overlap(reference, w->target)) {
            found = reference;
            ++*count;
        }
    }
    return *count == 1 ? found : NULL;
}

static bool has_slice(const AstExpr *reference)
{
    bool found = false;
    for (uint32_t k = 0; k < reference->arg_count; k++)
        found |= ast_is_slice(reference->args[k]);
    return found;
}

typedef struct {
    const AstExpr *expanded, *mention;
    const AstExpr *condition; /* under which the child reads the target; NULL for always */
} ChildLink;

static ChildLink entry_of(const ConditionalWriter *w, const AstExpr *parameter)
{
    ChildLink entry = {.expanded = outline_expand(w->node->outline, parameter, w->target->name)};
    entry.mention = sole_mention(w, entry.expanded, &(size_t){0});
    if (!entry.mention || !ast_is_call(entry.expanded, "ifelse", 3))
        return entry;
    const AstExpr *const *args = entry.expanded->args;
    bool yes = ast_contains(args[1], entry.mention), no = ast_contains(args[2], entry.mention);
    if (yes != no) {
        AstExpr *negation = ARENA_NEW(w->arena, AstExpr, 1);
        *negation = (AstExpr){.kind = AST_UNARY, .op = AST_NOT, .args = args, .arg_count = 1};
        AstExpr *test = arena_copy(w->arena, args[0], 1, sizeof *test);
        test->parenthesised = true;
        entry.condition = yes ? args[0] : rewrite_with_argument(w->arena, negation, 0, test);
        entry.expanded = args[yes ? 1 : 2];
    }
    return entry;
}

static const AstExpr *stand_in(const ConditionalWriter *w, const char *letter)
{
    const AstExpr **counters = ARENA_NEW(w->arena, const AstExpr *, w->child->depth);
    for (uint32_t d = 0; d < w->child->depth; d++)
        counters[d] = w->child->loops[d]->target;
    AstExpr name = {.kind = w->child->depth > 0 ? AST_INDEX : AST_NAME,
                    .name = arena_printf(w->arena, "%s%u", letter, w->stand_ins),
                    .args = counters,
                    .arg_count = w->child->depth};
    return arena_copy(w->arena, &name, 1, sizeof name);
}

static void add_normal_child(ConditionalWriter *w, Arguments *in, ChildLink entry, const AstExpr **sums)
{
    Arena *arena = w->arena;
    bool vector_child = in->dist->rank != RANK_SCALAR, vector = w->node->prior.dist->rank != RANK_SCALAR;
    const AstExpr *mean = in->p[0], *mention = entry.mention;
    bool whole = mention && has_slice(mention) == vector && vector == vector_child;
    bool identity = whole && ast_same(entry.expanded, mention);
    in->b = identity || (whole && !vector) ? rewrite_slope(arena, entry.expanded, mention) : NULL;
    if (in->b) {
        in->p[0] = rewrite_one(arena, entry.expanded, mention, rewrite_number(arena, 0));
        if (strlen(ast_expr_text(arena, in->p[0])) > LONGEST_OFFSET && ast_is_reference(mean))
            in->p[0] = rewrite_binary(arena, AST_SUBTRACT, mean,
                                      rewrite_binary(arena, AST_MULTIPLY, in->b, mention));
    } else {
        w->stand_ins++;
        in->p[0] = stand_in(w, "a");
        in->b = stand_in(w, "b");
        g_string_append_printf(w->notes, "%s is written as %s + %s %s %s.\n", ast_expr_text(arena, mean),
                               ast_expr_text(arena, in->p[0]), ast_expr_text(arena, in->b),
                               vector ? "%*%" : "*", ast_expr_text(arena, w->target));
    }
    if (in->dist->id == DIST_LNORM)
        in->x = rewrite_call(arena, "log", in->x);
    if (in->dist->id == DIST_MNORM_VCOV)
        in->p[1] = rewrite_call(arena, "inverse", in->p[1]);
    if (identity && vector)
        apply_formulas(arena, "q", "q %*% x", in, sums);
    else if (vector_child)
        apply_formulas(arena, "t(b) %*% q %*% b", "t(b) %*% q %*% (x - p)", in, sums);
    else if (vector)
        apply_formulas(arena, "q * (t(b) %*% b)", "q * t(b) * (x - p)", in, sums);
    else
        apply_formulas(arena, "q * b^2", "q * b * (x - p)", in, sums);
}

static void add_scaled_child(ConditionalWriter *w, const ChildRule *rule, Arguments *in, ChildLink entry,
                             const AstExpr **sums)
{
    Arena *arena = w->arena;
    const AstExpr *parameter = in->p[rule->param];
    if (rule->link != LINK_SCALE) {
        in->b = rewrite_number(arena, 1);
    } else if (entry.mention) {
        in->b = rewrite_one(arena, entry.expanded, entry.mention, rewrite_number(arena, 1));
    } else {
        w->stand_ins++;
        in->b = stand_in(w, "b");
        g_string_append_printf(w->notes, "%s is written as %s %c %s.\n", ast_expr_text(arena, parameter),
                               ast_expr_text(arena, in->b), w->family == FAMILY_INVERSE_GAMMA ? '/' : '*',
                               ast_expr_text(arena, w->target));
    }
    in->p[rule->param] = in->b;
    if (w->family == FAMILY_WISHART)
        apply_formulas(arena, "1", "b * ((x - p) %*% t(x - p))", in, sums);
    else if (w->family == FAMILY_INVERSE_WISHART)
        apply_formulas(arena, "1", "(x - p) %*% t(x - p) / b", in, sums);
    else if (w->family == FAMILY_DIRICHLET)
        apply_formulas(arena, in->dist->id == DIST_CAT ? "x == 1:length(weights)" : "x", NULL, in, sums);
    else if (in->dist->id == DIST_MNORM)
        apply_formulas(arena, "length(x) / 2", "t(x - p) %*% b %*% (x - p) / 2", in, sums);
    else
        apply_rule(arena, rule->sums, in, sums);
}

static const ChildRule *find_rule(const ConditionalWriter *w, const Arguments *in)
{
    Family family = w->family == FAMILY_INVERSE_GAMMA ? FAMILY_GAMMA : w->family;
    for (const ChildRule *rule = conjugacy_children; rule < conjugacy_children + conjugacy_child_count;
         rule++)
        if (rule->family == family && rule->dist == in->dist->id &&
            outline_reads(w->node->outline, in->p[rule->param], w->target->name))
            return rule;
    return NULL;
}

/* Whether one of the child's counters varies among the children of one node, and is in `term`, if given. */
static bool varies(const ConditionalWriter *w, ChildLink entry, const AstExpr *term)
{
    bool fixes_counters = entry.mention && ast_same(entry.mention, w->target);
    for (uint32_t d = 0; d < w->child->depth; d++) {
        const AstExpr *counter = w->child->loops[d]->target;
        if (!(fixes_counters && ast_contains(w->target, counter)) && (!term || ast_contains(term, counter)))
            return true;
    }
    return false;
}

static const char *summed(const ConditionalWriter *w, ChildLink entry, const AstExpr *term)
{
    Arena *arena = w->arena;
    if (varies(w, entry, term))
        term = rewrite_call(arena, "sum", term);
    else if (varies(w, entry, NULL))
        term =
            formula(arena, ast_is_number(term, 0.5) ? "x / 2" : "x * b",
                    &(Arguments){.x = rewrite_call(arena, "count", w->child->statement->target), .b = term});
    return ast_expr_text(arena, term);
}

static void note_range(ConditionalWriter *w, ChildLink entry)
{
    Arena *arena = w->arena;
    const char *x = ast_expr_text(arena, w->child->statement->target);
    const char *condition = entry.condition ? ast_expr_text(arena, entry.condition) : NULL;
    if (!varies(w, entry, NULL)) {
        if (condition)
            g_string_append_printf(w->notes, "The terms in %s count only while %s.\n", x, condition);
        return;
    }
    g_string_append_printf(w->notes, "Terms are added over every %s", x);
    if (entry.mention && w->target->arg_count > 0 && !ast_same(entry.mention, w->target) &&
        !has_slice(entry.mention))
        g_string_append_printf(w->notes, " whose %s is this one", ast_expr_text(arena, entry.mention));
    else
        g_string_append(w->notes, " that depends on it");
    g_string_append_printf(w->notes, "%s%s.\n", condition ? ", where " : "", condition ? condition : "");
}

static bool add_child(ConditionalWriter *w, RandomStatement child)
{
    Arguments in = arguments_of(w->arena, child);
    const ChildRule *rule = find_rule(w, &in);
    if (!rule)
        return false;
    w->child = child.definition;
    ChildLink entry = entry_of(w, in.p[rule->param]);
    const AstExpr *sums[SUMS] = {0};
    bool complement = w->family == FAMILY_BETA && entry.mention &&
                      ast_same(entry.expanded, formula(w->arena, "1 - x", &(Arguments){.x = entry.mention}));
    /* Which outcome is the success cannot be told without seeing the link. */
    if (w->family == FAMILY_BETA && !complement &&
        !(entry.mention && ast_same(entry.expanded, entry.mention)))
        return false;
    if (w->family == FAMILY_NORMAL)
        add_normal_child(w, &in, entry, sums);
    else
        add_scaled_child(w, rule, &in, entry, sums);

    for (size_t k = 0; k < SUMS; k++)
        if (sums[k] && !ast_is_number(sums[k], 0))
            g_ptr_array_add(w->terms[complement ? 1 - k : k], (void *)summed(w, entry, sums[k]));
    note_range(w, entry);
    return true;
}

/* Whether some child names several of the statement's nodes, or fixes a subscript that the statement leaves
 * free. */
static bool needs_example(const ConditionalWriter *w)
{
    for (size_t k = 0; k < w->node->child_count; k++) {
        const AstExpr *call = w->node->children[k].definition->statement->value;
        size_t count = 0;
        const AstExpr *mention =
            sole_mention(w, outline_expand(w->node->outline, call, w->target->name), &count);
        for (uint32_t j = 0; mention && j < MIN(mention->arg_count, w->target->arg_count); j++)
            count += mention->args[j]->kind == AST_NUMBER && definition_counter(w->prior, w->target->args[j]);
        if (count > 1)
            return true;
    }
    return false;
}

static void write_sum(const char *name, const GPtrArray *terms, GString *out)
{
    size_t line = out->len;
    g_string_append_printf(out, "  %s = %s", name, terms->len ? (const char *)terms->pdata[0] : "0");
    for (guint k = 1; k < terms->len; k++) {
        if (out->len - line + strlen(terms->pdata[k]) > LONGEST_FORMULA) {
            line = out->len;
            g_string_append_printf(out, "\n  %*s", (int)strlen(name), "");
        }
        g_string_append_printf(out, " + %s", (const char *)terms->pdata[k]);
    }
    g_string_append_c(out, '\n');
}

static bool reads_target(const ConditionalWriter *w, RandomStatement child)
{
    size_t count = 0;
    sole_mention(w, outline_expand(w->node->outline, child.definition->statement->value, w->target->name),
                 &count);
    return count > 0;
}

void conditional_write(const Neighbourhood *node, GString *out)
{
    Arena *arena = node->outline->arena;
    g_autoptr(GString) notes = g_string_new(NULL);
    ConditionalWriter w = {.node = node,
                           .arena = arena,
                           .family = node->conjugacy.family,
                           .prior = node->prior.definition,
                           .target = node->prior.definition->statement->target,
                           .terms = {arena_pointers(arena), arena_pointers(arena)},
                           .notes = notes};
    bool example = node->example && !ast_same(node->example, w.target) && needs_example(&w) &&
                   outline_apply(node->outline, w.prior, node->example, w.target);
    w.target = example ? node->example : w.target;
    if (!outline_apply(node->outline, w.prior, w.target, w.target))
        return;
    add_prior(&w);
    for (size_t k = 0; k < node->child_count; k++)
        if (reads_target(&w, node->children[k]) && !add_child(&w, node->children[k]))
            return;
    bool vector = w.family == FAMILY_NORMAL && node->prior.dist->rank != RANK_SCALAR;
    g_string_append_printf(
        out, "%s%s | rest ~ %s%s, where\n", example ? "For example, " : "", ast_expr_text(arena, w.target),
        vector ? "dmnorm(inverse(precision) %*% weighted, precision)" : forms[w.family].heading,
        node->conjugacy.bounded ? " within its prior's bounds" : "");
    for (size_t k = 0; k < SUMS && forms[w.family].sums[k]; k++)
        write_sum(forms[w.family].sums[k], w.terms[k], out);
    g_auto(GStrv) lines = g_strsplit(notes->str, "\n", -1);
    for (char **line = lines; *line && **line; line++)
        g_string_append_printf(out, "  %s\n", *line);
}
