/*
 * The self-contained program is made of the same objects as the ordinary one. Where those would use
 * a file of the system, static.sh has the linker send the call to a stand-in.
 */
#pragma once

/* Declares stand_in_FUNCTION(), to which every call of the function goes. */
#define STAND_IN(function) __typeof__(function) stand_in_##function __asm__("__wrap_" #function)
