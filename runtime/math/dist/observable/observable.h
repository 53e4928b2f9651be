/* observable.h: ways to write a likelihood that are not random. The "draw" of an observable function is its
 * value. */
#pragma once

#include "runtime/math/dist/parts.h"

static inline double certainty(bool holds)
{
    return holds ? 0 : -INFINITY;
}
