/* For writing the stand-in's entry points. */
#ifndef TESTS_STAND_IN_ENTRY_H
#define TESTS_STAND_IN_ENTRY_H

#include "entry.h"
#include "stand_in.h"

#define LOCKED(statement) (stand_in_lock(), (statement), stand_in_unlock())
#define GLOBAL() stand_in_enter(__func__, false)
#define ENTER() stand_in_enter(__func__, true)
#define USE(kind, handle) stand_in_use(__func__, kind, handle)
#define CREATE(kind, size, out) stand_in_create(__func__, kind, size, out)
#define DESTROY(kind, handle) stand_in_destroy(__func__, kind, (void *)(uintptr_t)(handle))

#endif
