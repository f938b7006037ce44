#include "decoder/matrix.h"

namespace stringbp::decoder {

extern const MatrixKernels portable_kernels, avx2_kernels, avx512_kernels;

const MatrixKernels& Kernels() {
#ifdef STRINGBP_X86_KERNELS
  if (__builtin_cpu_supports("avx512dq")) return avx512_kernels;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return avx2_kernels;
#endif
  return portable_kernels;
}

}  // namespace stringbp::decoder
