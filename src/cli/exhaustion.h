/* exhaustion.h: ends the program with a message, not a crash, when memory or threads run out. */
#pragma once

/* Call it once, before any other use of GLib. */
void exhaustion_catch(void);
