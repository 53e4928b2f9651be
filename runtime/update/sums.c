#include "runtime/update/sums.h"

double *sums_evaluate(const Sums *sums, Chain *chain)
{
    double *out = chain->values + sums->out;
    for (uint32_t k = 0; sums->owners == 1 && k < sums->count; k++)
        out[k] = 0;
    for (uint32_t k = 0; k < sums->kernel_count; k++)
        chain_run(chain, sums->kernels[k], out);
    for (uint32_t i = 0; sums->plain && i < sums->owners; i++)
        for (uint32_t k = sums->plain_start[i]; k < sums->plain_start[i + 1]; k++)
            out[i] += node_log_density(chain->table, sums->plain[k], chain->values, chain->node_scratch);
    return out;
}
