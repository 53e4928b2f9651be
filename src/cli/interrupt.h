/* interrupt.h: Ctrl-C and the time limit, at any stage of a command.
 *
 * Either one removes the files that are half written and ends the program at once. That harms no run or
 * study, since their folders are whole at every moment. Only a stage that has something to save is asked to
 * stop instead, and if it has not done so in a few seconds it is ended too. */
#pragma once

#include <bcpc.h>

/* From now on. With NULL, there is nothing to stop and no file to remove. */
void interrupt_catch(bcpc_job *job);

/* Counts from now, and allows a little more for summarising and saving. With 0 there is no limit. */
void interrupt_limit_time(double seconds);

void interrupt_set_stage(const bcpc_event *stage);

/* If a signal was deferred, ends the program by it, so that a shell's loop stops too. */
void interrupt_end_if_signalled(void);

/* For other sudden ends. A signal handler may call it. */
void interrupt_remove_partial_files(void);
