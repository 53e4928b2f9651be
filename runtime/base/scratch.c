#include "runtime/base/scratch.h"

double *scratch_allocate(size_t length)
{
    return g_new(double, length);
}
