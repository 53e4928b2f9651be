/* dialect.h: JAGS and BUGS give a few texts different meanings. */
#pragma once

typedef enum { DIALECT_UNKNOWN, DIALECT_JAGS, DIALECT_BUGS } Dialect;
