#include "front/bind/spatial.h"

#include <string.h>

#define BY_AREA(its_name)                                                                                    \
    {                                                                                                        \
        DIST_COUNT, (its_name), .param_count = 1, .params = {{"num", .rank = RANK_VECTOR}},                  \
                                .rank = RANK_VECTOR                                                          \
    }

static const Autoregression INTRINSIC = {
    BY_AREA("car.normal"), 4, {"adj", "weights", "num", "tau"}, {CAR_ADJ, CAR_WEIGHTS, CAR_NUM, CAR_TAU}};
static const Autoregression PROPER = {BY_AREA("car.proper"),
                                      7,
                                      {"mu", "C", "adj", "num", "M", "tau", "gamma"},
                                      {CAR_MU, CAR_WEIGHTS, CAR_ADJ, CAR_NUM, CAR_M, CAR_TAU, CAR_GAMMA}};

const Autoregression *spatial_find(const char *name)
{
    return strcmp(name, INTRINSIC.dist.name) == 0 ? &INTRINSIC
           : strcmp(name, PROPER.dist.name) == 0  ? &PROPER
                                                  : NULL;
}

/* With the place in the text of `like`. */
static const AstExpr *combine(Arena *arena, const AstExpr *like, AstExpr node, const AstExpr *left,
                              const AstExpr *right)
{
    node.span = like->span;
    node.name_span = like->name_span;
    node.args = arena_copy(arena, (const AstExpr *[]){left, right}, 2, sizeof left);
    node.arg_count = (left != NULL) + (right != NULL);
    node.depth = 1 + MAX(left ? left->depth : 0, right ? right->depth : 0);
    return arena_copy(arena, &node, 1, sizeof node);
}

/* The argument that is named num, or else the one that falls to it. */
static const AstExpr *find_num(Arena *arena, const AstExpr *call)
{
    uint32_t before = 2;
    for (uint32_t k = 0; k < call->arg_count; k++) {
        AstExpr bare = *call->args[k];
        const char *label = g_steal_pointer(&bare.label);
        if (g_strcmp0(label, "num") == 0)
            return arena_copy(arena, &bare, 1, sizeof bare);
        before -= g_strcmp0(label, "adj") == 0 || g_strcmp0(label, "weights") == 0;
    }
    for (uint32_t k = 0; k < call->arg_count; k++)
        if (!call->args[k]->label && before-- == 0)
            return call->args[k];
    return NULL;
}

/* (num > 0) * (free - inprod(free, num > 0) / sum(num > 0)) */
static const AstExpr *centred(Arena *arena, const AstExpr *free, const AstExpr *num)
{
#define OPERATOR(its_op, left, right) combine(arena, num, (AstExpr){AST_BINARY, .op = (its_op)}, left, right)
#define CALL(function, left, right) combine(arena, num, (AstExpr){AST_CALL, .name = (function)}, left, right)
    const AstExpr *linked =
        OPERATOR(AST_GREATER, num, combine(arena, num, (AstExpr){.kind = AST_NUMBER}, NULL, NULL));
    const AstExpr *mean = OPERATOR(AST_DIVIDE, CALL("inprod", free, linked), CALL("sum", linked, NULL));
    return OPERATOR(AST_MULTIPLY, linked, OPERATOR(AST_SUBTRACT, free, mean));
#undef OPERATOR
#undef CALL
}

static AstBlock rewrite_block(Arena *arena, AstBlock block)
{
    GPtrArray *all = arena_pointers(arena);
    bool changed = false;
    for (uint32_t k = 0; k < block.count; k++) {
        const AstStatement *old = block.statements[k];
        AstBlock body = old->kind == AST_LOOP ? rewrite_block(arena, old->body) : old->body;
        const AstExpr *num = old->kind == AST_STOCHASTIC && spatial_find(old->value->name) == &INTRINSIC
                                 ? find_num(arena, old->value)
                                 : NULL;
        AstStatement *fresh = arena_copy(arena, old, 1, sizeof *old);
        bool differs = num || body.statements != old->body.statements;
        g_ptr_array_add(all, differs ? fresh : (void *)old);
        changed |= differs;
        fresh->body = body;
        if (!num)
            continue;
        AstExpr *free = arena_copy(arena, old->target, 1, sizeof *free);
        free->name = arena_printf(arena, "%s" SPATIAL_FREE_SUFFIX, free->name);
        fresh->target = free;
        AstStatement formula = {AST_DETERMINISTIC, old->span, old->target,
                                .value = centred(arena, free, num)};
        g_ptr_array_add(all, arena_copy(arena, &formula, 1, sizeof formula));
    }
    return changed ? (AstBlock){(const AstStatement *const *)all->pdata, all->len} : block;
}

const AstModel *spatial_rewrite(Arena *arena, const AstModel *tree)
{
    AstModel *rewritten = tree ? arena_copy(arena, tree, 1, sizeof *tree) : NULL;
    if (tree)
        rewritten->model = rewrite_block(arena, tree->model);
    return rewritten;
}
