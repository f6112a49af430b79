# Compiler intrinsics under one name each, and short names for the C types that kernels share.
from libc.stdint cimport int32_t, uint64_t

ctypedef const unsigned char* Text

# Read-only, contiguous columns.
ctypedef const unsigned char[::1] Bytes
ctypedef const int32_t[::1] Ints
ctypedef const uint64_t[::1] Words
ctypedef const double[::1] Doubles
ctypedef const double[:, ::1] Matrix
ctypedef const int32_t[:, ::1] Spans  # Per row, where a value starts in a text, and its length.

cdef extern from *:
    """
    #ifdef _MSC_VER
      #include <intrin.h>
      static __inline int bs_ctz(unsigned __int64 x) { unsigned long i; _BitScanForward64(&i, x); return i; }
      static __inline int bs_clz(unsigned __int64 x) { unsigned long i; _BitScanReverse64(&i, x); return 63 - i; }
      #define bs_mulhi(a, b) __umulh(a, b)
      #define bs_prefetch(p) ((void)(p))
    #else
      #define bs_ctz(x) __builtin_ctzll(x)
      #define bs_clz(x) __builtin_clzll(x)
      #define bs_mulhi(a, b) ((uint64_t)(((unsigned __int128)(a) * (b)) >> 64))
      #define bs_prefetch(p) __builtin_prefetch(p)
    #endif
    """
    # The argument of these two must not be 0.
    int trailing_zeros "bs_ctz"(uint64_t word) noexcept nogil
    int leading_zeros "bs_clz"(uint64_t word) noexcept nogil
    # The upper 64 bits of the 128-bit product.
    uint64_t multiply_high "bs_mulhi"(uint64_t a, uint64_t b) noexcept nogil
    # A hint that memory will be read soon.
    void prefetch "bs_prefetch"(const void* address) noexcept nogil
