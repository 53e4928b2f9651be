/* interrupt.h: Ctrl-C and the time limit, at any stage of a command.
 *
 * Either one removes the files that are half written and ends the program at once. That harms no run or
 * study, since their folders are whole at every moment. Only a stage that has something to save is asked to
 * stop instead, and if it has not done so in a few seconds it is ended too. */
#pragma once

#include "store/output.h"

/* From now on. With NULL, there are no files to remove. */
void interrupt_catch(const Outputs *outputs);

/* Counts from now, and allows a little more for summarising and saving. With 0 there is no limit. */
void interrupt_limit_time(double seconds);

/* What to say if the program must be ended, as "compiling the model" and "Nothing was saved". Both must
 * last as long as the program. */
void interrupt_set_stage(const char *stage, const char *saved);

/* Between the two, the flag is set rather than the program ended. */
void interrupt_defer(void);
void interrupt_allow(void);
StopFlag interrupt_flag(void);

/* The work has heeded the flag, so it has its few seconds anew, to save. */
void interrupt_acknowledge(void);

bool interrupt_by_signal(void);

/* If a signal was deferred, ends the program by it, so that a shell's loop stops too. */
void interrupt_end_if_signalled(void);

/* For other sudden ends. A signal handler may call it. */
void interrupt_remove_partial_files(void);
