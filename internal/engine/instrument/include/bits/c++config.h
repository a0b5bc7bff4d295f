/* Makes libstdc++ instantiate std::string in each unit, as its own debug mode does. */
#include_next <bits/c++config.h>
#undef _GLIBCXX_EXTERN_TEMPLATE
#define _GLIBCXX_EXTERN_TEMPLATE -1
