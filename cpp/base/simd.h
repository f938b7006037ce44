// Vector instructions, chosen at run time.
#pragma once

#include <cstdlib>  // Defines __GLIBC__.

// Compiles a function of plain loops once for each instruction set. Last digits differ between
// them.
#if defined(__x86_64__) && defined(__GLIBC__)
#define STRINGBP_VECTORIZED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define STRINGBP_VECTORIZED
#endif
