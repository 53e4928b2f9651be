#include "front/eval/cache.h"

#include "runtime/base/hash.h"

typedef struct {
    uint64_t key;
    Value value;
} Entry;

/* Instances mostly come in order, so one entry serves a term that reads only outer counters. */
struct TermCache {
    Entry last;
    Scalar *items;
    GHashTable *entries; /* for any other */
};

static void cache_free(void *cache)
{
    g_free(((TermCache *)cache)->items);
}

static guint key_hash(gconstpointer key)
{
    return hash_key(key, sizeof(uint64_t));
}

void cache_attach(Evaluator *ev, Term *term)
{
    bool computes = term->kind == TERM_FUNCTION || term->kind == TERM_DENSITY || term->kind == TERM_USER;
    uint64_t all = term->loop ? UINT64_MAX >> (63 - term->loop->depth) : 0;
    if (!computes || term->counters == all)
        return;
    TermCache *cache = term->cache =
        arena_adopt(ev->program->arena, ARENA_NEW(ev->program->arena, TermCache, 1), cache_free);
    if (term->counters & (term->counters + 1) && __builtin_popcountll(term->counters) <= 2)
        cache->entries = arena_adopt(ev->program->arena, g_hash_table_new(key_hash, g_int64_equal),
                                     (GDestroyNotify)g_hash_table_unref);
}

static uint64_t current_key(const Evaluator *ev, const Term *term)
{
    if (term->counters == 0)
        return 0;
    int deepest = 63 - __builtin_clzll(term->counters);
    if (!term->cache->entries)
        return ev->at.passes[deepest];
    return (uint64_t)(uint32_t)ev->at.counters[__builtin_ctzll(term->counters)] << 32 |
           (uint32_t)ev->at.counters[deepest];
}

const Value *cache_find(const Evaluator *ev, const Term *term)
{
    const TermCache *cache = term->cache;
    uint64_t key = current_key(ev, term);
    const Entry *entry = cache->entries ? g_hash_table_lookup(cache->entries, &key) : &cache->last;
    return entry && entry->value.items && entry->key == key ? &entry->value : NULL;
}

Value cache_keep(Evaluator *ev, const Term *term, Value value)
{
    for (uint32_t k = 0; k < value.length; k++)
        if (value.items[k].kind == SCALAR_EXPR)
            return value;
    if (value.length == 0 || ev->quiet)
        return value;
    TermCache *cache = term->cache;
    Entry *entry = &cache->last;
    Scalar *items = NULL;
    if (cache->entries) {
        entry = ARENA_NEW(ev->program->arena, Entry, 1);
        items = ARENA_NEW(ev->program->arena, Scalar, value.length);
    } else {
        if (entry->value.length < value.length)
            cache->items = g_renew(Scalar, cache->items, value.length);
        items = cache->items;
    }
    for (uint32_t k = 0; k < value.length; k++) {
        items[k] = value.items[k];
        if (items[k].kind == SCALAR_FOLDED) {
            items[k] = (Scalar){items[k].value, ev->build->kept_slots->len, SCALAR_KEPT};
            g_array_append_vals(ev->build->kept_slots, &(Slot){NODE_NONE}, 1);
        }
    }
    value.items = items;
    *entry = (Entry){current_key(ev, term), value};
    if (cache->entries)
        g_hash_table_add(cache->entries, entry);
    return value;
}
