#include "explain/conditional.h"

#include "algebra/affine.h"
#include "plan/choose/conjugacy_rules.h"
#include "runtime/update/gaussian.h"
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
    const Clause *prior;
    GPtrArray *terms[SUMS]; /* of text */
    GString *notes;
    unsigned stand_ins;  /* children whose coefficients could only be named */
    const Clause *child; /* being added */
} ConditionalWriter;

enum { LEAF_X, LEAF_P, LEAF_B = LEAF_P + DIST_MAX_PARAMS, LEAF_LENGTH, LEAF_POSITION, LEAVES };

/* The formulas that are shown are made by the very rules that the sampler uses, applied to one element. These
 * are what a rule's leaves then stand for: a statement's value, its parameters as the distribution takes
 * them, and the unknown's coefficient. */
typedef struct {
    const Dist *dist;
    const AstExpr *of[LEAVES];
} Arguments;

static Arguments arguments_of(Arena *arena, RandomStatement random)
{
    const AstStatement *statement = random.definition->statement;
    const AstExpr *one = rewrite_number(arena, 1), *call = statement->value;
    Arguments in = {random.dist, {statement->target}};
    for (size_t k = LEAF_P; k < LEAVES; k++)
        in.of[k] = rewrite_number(arena, 0);
    in.of[LEAF_LENGTH] = rewrite_call(arena, "length", statement->target);
    in.of[LEAF_POSITION] =
        rewrite_binary(arena, AST_RANGE, one, rewrite_call(arena, "length", rewrite_name(arena, "weights")));
    for (uint32_t k = 0; k < call->arg_count && k < DIST_MAX_PARAMS; k++) {
        const char *label = call->args[k]->label;
        bool sd = g_strcmp0(label, "sd") == 0, spread = sd || g_strcmp0(label, "var") == 0;
        size_t place = spread ? 1 : k;
        for (size_t j = 0; label && j < in.dist->param_count; j++)
            place = strcmp(in.dist->params[j].name, label) == 0 ? j : place;
        const AstExpr *given = rewrite_binary(arena, AST_POWER, call->args[k], rewrite_number(arena, 1 + sd));
        in.of[LEAF_P + place] = !spread ? given
                                : in.dist->params[place].rank == RANK_MATRIX
                                    ? rewrite_call(arena, "inverse", given)
                                    : rewrite_binary(arena, AST_DIVIDE, one, given);
    }
    return in;
}

/* A rule's product w u v, for whole vectors and matrices: an outer product if that is wanted, else v' w u. */
static const AstExpr *bilinear(const ConditionalWriter *w, const Arguments *in, const AstExpr *const *factors)
{
    Arena *arena = w->arena;
    const AstExpr *weight = factors[0], *u = factors[1], *v = factors[2],
                  *transposed = rewrite_call(arena, "t", v);
    if (w->family >= FAMILY_WISHART)
        return rewrite_binary(arena, AST_MULTIPLY, weight,
                              rewrite_binary(arena, AST_MATRIX_PRODUCT, u, transposed));
    if (in->dist->rank != RANK_SCALAR) {
        weight = ast_is_number(v, 1) ? weight : rewrite_binary(arena, AST_MATRIX_PRODUCT, transposed, weight);
        return ast_is_number(u, 1) ? weight : rewrite_binary(arena, AST_MATRIX_PRODUCT, weight, u);
    }
    bool vector = w->node->prior.dist->rank != RANK_SCALAR;
    const AstExpr *left = vector ? transposed : v;
    if (u == v)
        return rewrite_binary(arena, AST_MULTIPLY, weight,
                              rewrite_binary(arena, vector ? AST_MATRIX_PRODUCT : AST_MULTIPLY, left, u));
    return rewrite_binary(arena, AST_MULTIPLY, rewrite_binary(arena, AST_MULTIPLY, weight, left), u);
}

static const AstExpr *tree_of(const ConditionalWriter *w, const ExprPool *pool, Expr e, const Arguments *in)
{
    static const AstOp operators[OP_COUNT] = {[OP_ADD] = AST_ADD,
                                              [OP_SUB] = AST_SUBTRACT,
                                              [OP_MUL] = AST_MULTIPLY,
                                              [OP_DIV] = AST_DIVIDE,
                                              [OP_EQ] = AST_EQUAL};
    const Instr *instr = &pool->code[e], *left = &pool->code[instr->arg[0]],
                *right = &pool->code[instr->arg[1]];
    if (op_arity(instr->op) == 0)
        return instr->op == OP_CONST ? rewrite_number(w->arena, instr->value) : in->of[instr->index];
    if (op_arity(instr->op) == 1)
        return rewrite_call(w->arena, op_text(instr->op), tree_of(w, pool, instr->arg[0], in));
    if (instr->op == OP_MUL && expr_is(pool, instr->arg[0], 0.5))
        return rewrite_binary(w->arena, AST_DIVIDE, tree_of(w, pool, instr->arg[1], in),
                              rewrite_number(w->arena, 2));
    if (instr->op == OP_MUL && (w->family == FAMILY_NORMAL || in->dist->rank != RANK_SCALAR)) {
        Expr parts[2][3] = {{instr->arg[0], right->arg[0], right->arg[1]},
                            {left->arg[0], left->arg[1], instr->arg[1]}};
        const AstExpr *factors[3];
        for (size_t k = 0; k < 3; k++)
            factors[k] = tree_of(w, pool, parts[left->op == OP_MUL][k], in);
        return bilinear(w, in, factors);
    }
    return rewrite_binary(w->arena, operators[instr->op], tree_of(w, pool, instr->arg[0], in),
                          tree_of(w, pool, instr->arg[1], in));
}

/* With no rule, the normal family's: for the mean a + b u, the value holds x - a and the coefficient b. */
static void apply_rule(const ConditionalWriter *w, RuleSums *rule, Arguments in, const AstExpr **sums)
{
    ExprPool *pool = expr_pool_new(instr_evaluate);
    Expr leaves[LEAVES], results[] = {NUM(0), NUM(0), NUM(0)};
    for (size_t k = 0; k < LEAVES; k++)
        leaves[k] = expr_leaf(pool, OP_VAR, k);
    if (rule) {
        rule(&(RuleInput){pool, leaves, leaves + LEAF_P, 1, leaves[LEAF_LENGTH], leaves[LEAF_POSITION]},
             results);
    } else {
        if (in.dist->params[1].role == PARAM_COVARIANCE)
            in.of[LEAF_P + 1] = rewrite_call(w->arena, "inverse", in.of[LEAF_P + 1]);
        conjugacy_normal_sums(pool, (GaussianRow){leaves[LEAF_P + 1], leaves[LEAF_X]}, &leaves[LEAF_B], 1,
                              results);
        results[0] = results[gaussian_precision_sum(1, 0, 0)];
        results[1] = NEG(results[GAUSSIAN_GRADIENT]);
    }
    for (size_t k = 0; k < SUMS; k++)
        sums[k] = tree_of(w, pool, results[k], &in);
    expr_pool_free(pool);
}

static void add_prior(ConditionalWriter *w)
{
    Arguments in = arguments_of(w->arena, w->node->prior);
    for (size_t k = LEAF_P; k < LEAF_B; k++)
        in.of[k] = outline_apply(w->node->outline, w->prior, w->target, in.of[k]);
    in.of[LEAF_X] = in.of[LEAF_P];
    in.of[LEAF_B] = rewrite_number(w->arena, 1);
    const AstExpr *sums[SUMS] = {0};
    for (const PriorRule *rule = conjugacy_priors; rule < conjugacy_priors + conjugacy_prior_count; rule++)
        if (rule->dist == in.dist->id && rule->family == w->family && (rule->sums || in.dist->gaussian))
            apply_rule(w, rule->sums, in, sums);
    for (size_t k = 0; k < SUMS; k++)
        if (sums[k] && !ast_is_number(sums[k], 0))
            g_ptr_array_add(w->terms[k], (void *)ast_expr_text(w->arena, sums[k]));
}

static bool may_be_formula(const Clauses *outline, const AstExpr *reference)
{
    const GPtrArray *definitions = clauses_defining(outline, reference->name);
    for (guint k = 0; k < definitions->len; k++) {
        const AstStatement *statement = ((const Clause *)definitions->pdata[k])->statement;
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

static void open_mean(ConditionalWriter *w, Arguments *in, ChildLink entry)
{
    Arena *arena = w->arena;
    bool vector = w->node->prior.dist->rank != RANK_SCALAR;
    const AstExpr *mean = in->of[LEAF_P], *mention = entry.mention, *a = NULL, *b = NULL;
    if (mention && has_slice(mention) == vector && vector == (in->dist->rank != RANK_SCALAR) &&
        (!vector || ast_same(entry.expanded, mention)))
        b = affine_tree_slope(arena, entry.expanded, mention);
    if (b) {
        a = rewrite_one(arena, entry.expanded, mention, rewrite_number(arena, 0));
        if (strlen(ast_expr_text(arena, a)) > LONGEST_OFFSET && ast_is_reference(mean))
            a = rewrite_binary(arena, AST_SUBTRACT, mean, rewrite_binary(arena, AST_MULTIPLY, b, mention));
    } else {
        w->stand_ins++;
        a = stand_in(w, "a");
        b = stand_in(w, "b");
        g_string_append_printf(w->notes, "%s is written as %s + %s %s %s.\n", ast_expr_text(arena, mean),
                               ast_expr_text(arena, a), ast_expr_text(arena, b), vector ? "%*%" : "*",
                               ast_expr_text(arena, w->target));
    }
    const AstExpr *x =
        in->dist->gaussian == GAUSSIAN_LOG ? rewrite_call(arena, "log", in->of[LEAF_X]) : in->of[LEAF_X];
    in->of[LEAF_X] = rewrite_binary(arena, AST_SUBTRACT, x, a);
    in->of[LEAF_B] = b;
}

/* The b of a parameter that is b u, or b / u. */
static const AstExpr *scale_of(ConditionalWriter *w, const AstExpr *parameter, ChildLink entry)
{
    Arena *arena = w->arena;
    if (entry.mention)
        return rewrite_one(arena, entry.expanded, entry.mention, rewrite_number(arena, 1));
    w->stand_ins++;
    const AstExpr *b = stand_in(w, "b");
    g_string_append_printf(w->notes, "%s is written as %s %c %s.\n", ast_expr_text(arena, parameter),
                           ast_expr_text(arena, b), w->family == FAMILY_INVERSE_GAMMA ? '/' : '*',
                           ast_expr_text(arena, w->target));
    return b;
}

static const ChildRule *find_rule(const ConditionalWriter *w, const Arguments *in)
{
    Family family = w->family == FAMILY_INVERSE_GAMMA ? FAMILY_GAMMA : w->family;
    for (const ChildRule *rule = conjugacy_children; rule < conjugacy_children + conjugacy_child_count;
         rule++)
        if (rule->family == family && rule->dist == in->dist->id &&
            outline_reads(w->node->outline, in->of[LEAF_P + rule->param], w->target->name))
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
    bool half = ast_is_number(term, 0.5);
    if (varies(w, entry, term))
        term = rewrite_call(arena, "sum", term);
    else if (varies(w, entry, NULL))
        term = rewrite_binary(arena, half ? AST_DIVIDE : AST_MULTIPLY,
                              rewrite_call(arena, "count", w->child->statement->target),
                              half ? rewrite_number(arena, 2) : term);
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
    ChildLink entry = entry_of(w, in.of[LEAF_P + rule->param]);
    const AstExpr *sums[SUMS] = {0}, *one = rewrite_number(w->arena, 1);
    bool complement = w->family == FAMILY_BETA && entry.mention &&
                      ast_same(entry.expanded, rewrite_binary(w->arena, AST_SUBTRACT, one, entry.mention));
    /* Which outcome is the success cannot be told without seeing the link. */
    if (w->family == FAMILY_BETA && !complement &&
        !(entry.mention && ast_same(entry.expanded, entry.mention)))
        return false;
    if (w->family == FAMILY_NORMAL)
        open_mean(w, &in, entry);
    else
        in.of[LEAF_P + rule->param] =
            rule->link == LINK_SCALE ? scale_of(w, in.of[LEAF_P + rule->param], entry) : one;
    apply_rule(w, rule->sums, in, sums);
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
            count += mention->args[j]->kind == AST_NUMBER && clause_counter(w->prior, w->target->args[j]);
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
