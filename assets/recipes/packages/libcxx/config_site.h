// How libc++ is configured. Its own build would have CMake write this, as __config_site.

#ifndef _LIBCPP___CONFIG_SITE
#define _LIBCPP___CONFIG_SITE

#define _LIBCPP_ABI_VERSION 2
#define _LIBCPP_ABI_NAMESPACE __2
#define _LIBCPP_HAS_MUSL_LIBC
#define _LIBCPP_HAS_NO_TIME_ZONE_DATABASE
#define _LIBCPP_HAS_NO_VENDOR_AVAILABILITY_ANNOTATIONS
#define _LIBCPP_HARDENING_MODE_DEFAULT _LIBCPP_HARDENING_MODE_NONE
#define _LIBCPP_PSTL_BACKEND_SERIAL

// Threads come from one_thread.h, and not from pthreads, for which CPython has stubs of its own.
#define _LIBCPP_HAS_THREAD_API_EXTERNAL

// Each extension module has its own copy of a class that a header defines. So types are compared by
// name, as they are on Linux, or one module could not catch what another throws.
#define _LIBCPP_TYPEINFO_COMPARISON_IMPLEMENTATION 2

#endif
