/* define.h: one instance of a relation, as nodes or constants. */
#pragma once

#include "front/unroll/layout.h"
#include "front/unroll/unroller.h"

/* A task: see agenda.h. */
bool define_instance(Unroller *u, uint32_t instance);
