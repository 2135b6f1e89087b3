#include "runtime/arrays.h"
