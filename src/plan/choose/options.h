/* options.h: the optimisations that `--without` switches off. */
#pragma once

typedef enum {
    WITHOUT_COLLAPSE = 1 << 0,  /* integrating out the linear-Gaussian part */
    WITHOUT_BLOCKS = 1 << 1,    /* joint moves of several nodes, Hamiltonian ones too */
    WITHOUT_BATCHES = 1 << 2,   /* moving independent nodes side by side */
    WITHOUT_CONJUGACY = 1 << 3, /* exact draws from full conditionals */
    WITHOUT_JUMPS = 1 << 4,     /* moves between modes */
    WITHOUT_GRADIENTS = 1 << 5, /* Hamiltonian moves */
} Without;
