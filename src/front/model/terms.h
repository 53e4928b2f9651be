/* terms.h: the labels of design()'s columns, passed on to the coefficients that those columns meet. */
#pragma once

#include "front/bind/program.h"

void terms_label(BoundProgram *program);
