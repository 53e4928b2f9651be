/* slice.h: slice sampling by shrinkage (Neal 2003), for one number or many side by side.
 *
 * The window is not stepped out. It is tuned to several times the usual jump, and now and then made
 * far wider, which costs few evaluations and reaches tails and other modes. */
#pragma once

#include "runtime/update/sums.h"
#include "runtime/update/transform.h"

typedef struct {
    double origin, left, right, level;
    double trial;
} Window;

/* After this many the window is narrower than rounding, and the origin stands. */
enum { SLICE_MOST_TRIALS = 100 };

/* A width of 0 has not been tuned yet. */
Window window_open(Chain *chain, double origin, double log_density, double *width);
double window_propose(Window *window, Rng *rng);
/* Whether the last proposal is in the slice; if not, the window shrinks to it. */
bool window_accepts(Window *window, Chain *chain, double log_density);
void window_tune(const Window *window, const Chain *chain, double *width);

/* Scalars that share no factor. A whole number x is moved as a real in [x, x + 1). */
typedef struct {
    const Slot *slots;
    const Range *ranges;
    bool discrete;
    Sums sums; /* the log density */
    NodeList stored;
    Slot widths;
    Slot work; /* SLICE_WORK slots an owner */
} Slice;

enum { SLICE_WORK = sizeof(Window) / sizeof(double) + 2 };

Updater slice_update;

/* Numbers whose total is fixed. Each move takes from one and gives to another. */
typedef struct {
    Slots members;
    bool discrete;
    Sums sums;
    NodeList stored;
    Slot width;
} Exchange;

Updater slice_exchange;
