/* Names that generated C must leave alone, in C and in C++. */
#ifndef C_NAMES_H
#define C_NAMES_H

#include <stdbool.h>

/* Whether a variable with this name would clash with a keyword, a standard type or macro, or
 * <ptxrt.h>. */
bool c_name_is_taken(const char *name);
/* The same for any name that starts with this and an underscore, as "size" gives size_t. */
bool c_prefix_is_taken(const char *prefix);

#endif
