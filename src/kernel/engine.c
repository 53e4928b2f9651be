#define _GNU_SOURCE /* NOLINT: the C library's switch for dladdr1 */
#include "kernel/engine.h"

#include "jit/jit.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>

/* Rough costs in nanoseconds. They decide only when to compile, never what is drawn. */
static const double LOADING = 2.5e7, COMPILING_INSTRUCTION = 4e4, SAVED_BY_BLOCK_INSTRUCTION = 1;

enum { LONGEST_COMPILED = 8000 /* even when the JIT is asked for */ };

struct Engine {
    GMutex lock;
    unsigned width;
    const JitPlugin *plugin;
    Jit *jit;
    char *failure;
    GHashTable *code; /* a program's identity -> KernelCode ** */
};

Engine *engine_new(unsigned width)
{
    Engine *engine = g_new0(Engine, 1);
    g_mutex_init(&engine->lock);
    engine->width = width;
    engine->code =
        g_hash_table_new_full(kernel_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, g_free);
    return engine;
}

void engine_free(Engine *engine)
{
    if (engine->jit)
        engine->plugin->close(engine->jit);
    g_hash_table_unref(engine->code);
    g_mutex_clear(&engine->lock);
    g_free(engine->failure);
    g_free(engine);
}

/* Beside the program or shared library that holds this code, or in lib/bcpc of its prefix; else NULL. An
 * rpath would say the same, but makes every start slower. */
static char *plugin_path(void)
{
#ifndef __wasm__
    struct link_map *own = NULL; /* the program's has no name */
    dladdr1((void *)plugin_path, &(Dl_info){0}, (void **)&own, RTLD_DL_LINKMAP);
    g_autofree char *file = realpath(own && *own->l_name ? own->l_name : "/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(file ? file : "/");
    const char *const places[] = {".", "../lib/bcpc"};
    for (size_t k = 0; k < G_N_ELEMENTS(places); k++) {
        g_autofree char *path = g_build_filename(folder, places[k], JIT_PLUGIN_FILE, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
#endif
    return NULL;
}

bool engine_is_installed(void)
{
    g_autofree char *path = plugin_path();
    return path != NULL;
}

/* LLVM is never unloaded. */
static const JitPlugin *load_plugin(char **failure)
{
    g_autofree char *path = plugin_path();
    if (!path) {
        *failure = g_strdup("this bcpc was built without it");
        return NULL;
    }
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    const JitPlugin *plugin = library ? dlsym(library, JIT_PLUGIN_SYMBOL) : NULL;
    if (!plugin)
        *failure = g_strdup(dlerror());
    return plugin;
}

static void fail(Engine *engine, char *error)
{
    engine->failure = g_strdup(error);
    free(error);
}

static bool open_jit(Engine *engine)
{
    if (!engine->plugin && !engine->failure) {
        char *error = NULL;
        engine->plugin = load_plugin(&engine->failure);
        if (engine->plugin && !(engine->jit = engine->plugin->open(engine->width, &error)))
            fail(engine, error);
    }
    return !engine->failure;
}

static const ProgramUse *use_at(const KernelSet *set, guint k)
{
    return &g_array_index(set->programs, ProgramUse, k);
}

/* LLVM sees an elementary function and a gather written out, and its time grows faster than a program's
 * length. */
static double compiling_cost(const Program *program)
{
    double length = 30;
    for (const Instr *instr = program->code; instr < program->code + program->length; instr++) {
        bool in_lanes = instr >= program->code + program->prologue_length;
        length += in_lanes && instr->op >= OP_EXP && instr->op <= OP_TANH         ? 30
                  : instr->op == OP_COLUMN && column_kind(instr) == COLUMN_GATHER ? 8
                                                                                  : 1;
    }
    return length * (1 + length / 6000) * COMPILING_INSTRUCTION;
}

static double saving(const Engine *engine, const ProgramUse *use, double sweeps)
{
    if (use->work == 0 || use->program->length > LONGEST_COMPILED)
        return 0;
    double cost = g_hash_table_contains(engine->code, use->identity) ? 0 : compiling_cost(use->program);
    return MAX(0, sweeps * use->work * SAVED_BY_BLOCK_INSTRUCTION - cost);
}

bool engine_would_pay(Engine *engine, const KernelSet *set, double sweeps)
{
    g_mutex_lock(&engine->lock);
    double balance = engine->plugin ? 0 : -LOADING;
    for (guint k = 0; k < set->programs->len; k++)
        balance += saving(engine, use_at(set, k), sweeps);
    g_mutex_unlock(&engine->lock);
    return balance > 0;
}

static void compile_missing(Engine *engine, const KernelSet *set, double sweeps)
{
    g_autofree const Program **programs = g_new(const Program *, set->programs->len + 1);
    g_autofree GBytes **identities = g_new(GBytes *, set->programs->len + 1);
    g_autofree KernelCode **code = g_new0(KernelCode *, set->programs->len + 1);
    size_t count = 0;
    for (guint k = 0; k < set->programs->len; k++) {
        if (saving(engine, use_at(set, k), sweeps) > 0 &&
            !g_hash_table_contains(engine->code, use_at(set, k)->identity)) {
            programs[count] = use_at(set, k)->program;
            identities[count++] = use_at(set, k)->identity;
        }
    }
    char *error = NULL;
    if (count > 0 && !engine->plugin->compile(engine->jit, programs, count, code, &error)) {
        fail(engine, error);
        return;
    }
    for (size_t k = 0; k < count; k++)
        g_hash_table_insert(engine->code, g_bytes_ref(identities[k]), g_memdup2(&code[k], sizeof code[k]));
}

const char *engine_compile(Engine *engine, const KernelSet *set, double sweeps)
{
    g_mutex_lock(&engine->lock);
    if (open_jit(engine))
        compile_missing(engine, set, sweeps);
    for (guint k = 0; k < set->programs->len; k++) {
        KernelCode **code = g_hash_table_lookup(engine->code, use_at(set, k)->identity);
        use_at(set, k)->program->compiled = code ? *code : NULL;
    }
    const char *failure = engine->failure;
    g_mutex_unlock(&engine->lock);
    return failure;
}

const char *engine_print(Engine *engine, const KernelSet *set, FILE *out)
{
    if (!open_jit(engine))
        return engine->failure;
    g_autofree const Program **programs = g_new(const Program *, set->programs->len + 1);
    for (guint k = 0; k < set->programs->len; k++)
        programs[k] = use_at(set, k)->program;
    char *text = engine->plugin->print(engine->jit, programs, set->programs->len);
    fputs(text, out);
    free(text);
    return NULL;
}
