#include "compile/link.h"
