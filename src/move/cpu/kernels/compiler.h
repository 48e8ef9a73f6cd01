/* What the kernels ask of the compiler. None of it changes a result. */
#ifndef AXM_MOVE_CPU_KERNELS_COMPILER_H
#define AXM_MOVE_CPU_KERNELS_COMPILER_H

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define AXM_SANITISED
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer) ||                         \
    __has_feature(memory_sanitizer) || __has_feature(undefined_behavior_sanitizer)
#define AXM_SANITISED
#endif
#endif

/*
 * A specialised function is copied into each caller, where its constant arguments unroll its loops
 * and keep its arrays in registers. With a sanitizer's checks in every copy, that would take
 * minutes.
 */
#if defined(__GNUC__) && defined(__OPTIMIZE__) && !defined(AXM_SANITISED)
#define AXM_SPECIALISED static inline __attribute__((always_inline))
#if defined(__clang__)
#define AXM_UNROLLED _Pragma("clang loop unroll(full)")
#else
#define AXM_UNROLLED _Pragma("GCC unroll 32")
#endif
#else
#define AXM_SPECIALISED static inline
#define AXM_UNROLLED
#endif

#if defined(__GNUC__)
#define AXM_NEVER_INLINE __attribute__((noinline))
#define AXM_PREFETCH(address) __builtin_prefetch(address, 0, 2)
#define AXM_PREFETCH_NEAR(address) __builtin_prefetch(address, 0, 3) /* into the L1 cache */
#else
#define AXM_NEVER_INLINE
#define AXM_PREFETCH(address) ((void)(address))
#endif

#endif
