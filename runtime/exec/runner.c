#include "runtime/exec/runner.h"

#include "runtime/exec/lanes.h"
#include "runtime/math/func/call.h"

#include <glib.h>
#include <string.h>

enum { CACHE_LINE = 64 };

typedef struct {
    double *scratch, *random, *totals;
} Workspace;

struct Runner {
    LanesInterpret *interpret;
    LanesRandom *random;
    ThreadPool *pool;
    double *chunk_totals;
    size_t threads;
    Workspace spaces[];
};

typedef struct {
    const Runner *runner;
    const Kernel *kernel;
    double *values;
    uint64_t key;
    size_t chunks;
} KernelRun;

static size_t chunk_count(const Kernel *kernel)
{
    return MAX(1, (kernel->blocks + CHUNK_BLOCKS - 1) / CHUNK_BLOCKS);
}

void runner_needs_add(RunnerNeeds *needs, const Kernel *kernel)
{
    const Program *program = kernel->program;
    needs->scratch = MAX(needs->scratch, (size_t)LANES * program->register_blocks + program->prologue_length);
    needs->random_columns = MAX(needs->random_columns, program->normal_count + program->uniform_count);
    needs->totals = MAX(needs->totals, program->total_count);
    needs->chunks = MAX(needs->chunks, chunk_count(kernel));
    needs->chunk_totals = MAX(needs->chunk_totals, chunk_count(kernel) * program->total_count);
}

unsigned runner_native_width(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq"))
        return 8;
    if (__builtin_cpu_supports("avx2") && kernel_fuses())
        return 4;
#endif
    return 2;
}

static double *new_doubles(size_t count)
{
    return g_aligned_alloc0(count + LANES, sizeof(double), CACHE_LINE);
}

Runner *runner_new(const RunnerNeeds *needs, unsigned width, size_t threads)
{
    threads = CLAMP(threads, 1, 1 + 2 * needs->chunks / LEAST_SHARED_CHUNKS);
    Runner *runner = g_malloc0(sizeof(Runner) + threads * sizeof(Workspace));
    runner->interpret = lanes_interpret_2;
    runner->random = lanes_random_2;
#ifdef __x86_64__
    if (width > 2) {
        runner->interpret = width == 8 ? lanes_interpret_8 : lanes_interpret_4;
        runner->random = width == 8 ? lanes_random_8 : lanes_random_4;
    }
#else
    (void)width;
#endif
    runner->threads = threads;
    runner->pool = thread_pool_new(threads);
    runner->chunk_totals = new_doubles(needs->chunk_totals);
    for (size_t k = 0; k < threads; k++)
        runner->spaces[k] = (Workspace){.scratch = new_doubles(needs->scratch),
                                        .random = new_doubles(needs->random_columns * CHUNK_LANES),
                                        .totals = new_doubles(needs->totals * (LANES + 1))};
    return runner;
}

void runner_free(Runner *runner)
{
    thread_pool_free(runner->pool);
    for (size_t k = 0; k < runner->threads; k++) {
        g_aligned_free(runner->spaces[k].scratch);
        g_aligned_free(runner->spaces[k].random);
        g_aligned_free(runner->spaces[k].totals);
    }
    g_aligned_free(runner->chunk_totals);
    g_free(runner);
}

static void each_lane(uint32_t op, uint32_t index, uint32_t count, uint32_t width, double *buffer)
{
    for (size_t l = 0; l < width; l++) {
        double in[MAX_OPERANDS] = {0};
        for (size_t k = 0; k < count; k++)
            in[k] = buffer[k * width + l];
        buffer[l] = op == OP_CALL ? call_apply(index, in) : op_apply(op, in[0], in[1], in[2]);
    }
}

/* Adds the chunk's totals to `totals`. */
static inline __attribute__((always_inline)) void run_chunk(const KernelRun *run, const Workspace *space,
                                                            size_t chunk, double *totals)
{
    const Kernel *kernel = run->kernel;
    const Program *program = kernel->program;
    size_t count = program->total_count;
    KernelCall call = {.row = kernel->row,
                       .tables = kernel->tables,
                       .values = run->values,
                       .random = space->random,
                       .totals = space->totals,
                       .each_lane = each_lane,
                       .first = chunk * CHUNK_BLOCKS,
                       .end = MIN(kernel->blocks, (chunk + 1) * CHUNK_BLOCKS)};
    if (program->normal_count + program->uniform_count > 0) {
        Rng stream = rng_stream(run->key, STREAM_CHAIN, chunk, 0);
        run->runner->random(program, rng_bits(&stream), call.end - call.first, space->random);
    }

    if (program->compiled)
        program->compiled(&call);
    else
        run->runner->interpret(program, &call, space->scratch);
    /* The work space is left as it was found, all 0. */
    for (size_t k = 0; k < count; k++) {
        double *s = space->totals + k * LANES, *scalar = space->totals + count * LANES + k;
        double total = chunk == 0 ? *scalar : 0;
        *scalar = 0;
        if (kernel->blocks > 0) {
            total += ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]));
            memset(s, 0, LANES * sizeof *s);
        }
        totals[k] += total;
    }
}

static void take_chunk(void *context, size_t chunk, uint32_t worker)
{
    KernelRun *run = context;
    run_chunk(run, &run->runner->spaces[worker], chunk,
              run->runner->chunk_totals + chunk * run->kernel->program->total_count);
}

void runner_share(Runner *runner, size_t chunks, ParallelTask *task, void *context)
{
    thread_pool_run(runner->pool, chunks, task, context);
}

void runner_run(Runner *runner, const Kernel *kernel, double *values, Rng *rng, double *totals)
{
    const Program *program = kernel->program;
    KernelRun run = {.runner = runner, .kernel = kernel, .chunks = chunk_count(kernel)};
    run.values = values;
    if (program->normal_count + program->uniform_count > 0)
        run.key = rng_bits(rng);
    if (runner->threads == 1 || run.chunks < LEAST_SHARED_CHUNKS) {
        for (size_t chunk = 0; chunk < run.chunks; chunk++)
            run_chunk(&run, runner->spaces, chunk, totals);
        return;
    }
    double *partial = memset(runner->chunk_totals, 0, run.chunks * program->total_count * sizeof(double));
    thread_pool_run(runner->pool, run.chunks, take_chunk, &run);
    for (size_t chunk = 0; chunk < run.chunks; chunk++)
        for (size_t k = 0; k < program->total_count; k++)
            totals[k] += *partial++;
}
