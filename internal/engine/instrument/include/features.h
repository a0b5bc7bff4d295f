/* Keeps the C library from wrapping its functions in checks, however the project asks for them. */
#undef _FORTIFY_SOURCE
#if __has_include_next(<features.h>)
#include_next <features.h>
#endif
