#include "algebra/algebra.h"

GArray *algebra_parts(const ExprPool *pool, const Expr *roots, size_t count)
{
    Expr last = 0;
    for (size_t r = 0; r < count; r++)
        last = MAX(last, roots[r]);
    g_autofree uint64_t *wanted = g_new0(uint64_t, last / 64 + 1);
    for (size_t r = 0; r < count; r++)
        wanted[roots[r] / 64] |= 1ULL << roots[r] % 64;
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(Expr));
    for (uint32_t word = last / 64 + 1; word-- > 0;) {
        while (wanted[word]) {
            Expr e = word * 64 + 63 - (Expr)__builtin_clzll(wanted[word]);
            wanted[word] ^= 1ULL << e % 64;
            g_array_append_val(parts, e);
            const Instr *instr = &pool->code[e];
            for (unsigned k = 0; k < op_arity(instr->op); k++)
                wanted[instr->arg[k] / 64] |= 1ULL << instr->arg[k] % 64;
        }
    }
    Expr *list = (Expr *)parts->data;
    for (size_t low = 0, high = parts->len; low + 1 < high; low++) {
        Expr swapped = list[--high];
        list[high] = list[low];
        list[low] = swapped;
    }
    return parts;
}

void algebra_substitute(ExprPool *pool, Expr *roots, size_t root_count, const Expr *from, const Expr *to,
                        size_t count)
{
    g_autoptr(GArray) parts = algebra_parts(pool, roots, root_count);
    const Expr *list = (Expr *)parts->data;
    g_autofree Expr *image = g_new(Expr, pool->length);
    for (guint i = 0; i < parts->len; i++)
        image[list[i]] = EXPR_NONE;
    for (size_t k = 0; k < count; k++)
        image[from[k]] = to[k];
    for (guint i = 0; i < parts->len; i++) {
        if (image[list[i]] != EXPR_NONE)
            continue;
        Instr instr = pool->code[list[i]];
        for (unsigned k = 0; k < op_arity(instr.op); k++)
            instr.arg[k] = image[instr.arg[k]];
        image[list[i]] = expr_make(pool, instr);
    }
    for (size_t r = 0; r < root_count; r++)
        roots[r] = image[roots[r]];
}

struct Depends {
    const ExprPool *pool;
    GArray *flags;
    Expr known; /* the flags below this are final */
};

Depends *depends_new(Arena *arena, const ExprPool *pool, const Expr *sources, size_t count)
{
    Depends *depends = ARENA_NEW(arena, Depends, 1);
    *depends = (Depends){.pool = pool, .flags = arena_list(arena, sizeof(bool))};
    g_array_set_size(depends->flags, pool->length);
    for (size_t k = 0; k < count; k++)
        g_array_index(depends->flags, bool, sources[k]) = true;
    return depends;
}

bool depends_on(Depends *depends, Expr e)
{
    if (e >= depends->flags->len)
        g_array_set_size(depends->flags, depends->pool->length);
    bool *flags = (bool *)depends->flags->data;
    for (; depends->known <= e; depends->known++) {
        const Instr *instr = &depends->pool->code[depends->known];
        for (unsigned k = 0; k < op_arity(instr->op); k++)
            flags[depends->known] |= flags[instr->arg[k]];
    }
    return flags[e];
}
