/* The options that act in the assembler. */
#include "compile/link.h"
