package libmodel

// rows maps function names to what they do. A name that ends in * is a prefix, tried in this
// order after the exact names; one that ends in ~ also has its float and long double forms.
// via:NAME is the call through a pointer in that helper of libstdc++, or to that virtual method.
//
//	r0=SIZE, w0=SIZE   reads or writes behind argument 0
//	new=SIZE, free=0   returns a new block; frees argument 0
//	returns=0          the result points into argument 0
//	calls=3, keeps=1   calls argument 3; stores the pointer in argument 1
//	prints=1, scans=1  argument 1 is a printf or scanf format
//
// SIZE is a number of bytes, an argument (a2), a product (a1*a2), a string (s), a string of
// bounded length (s<a2, s<64), the result (n, n*a1), or all up to the result (found, found<a2).
var rows = []struct{ names, does string }{
	{`fabs~ floor~ ceil~ trunc~ round~ rint~ nearbyint~ lround~ llround~ lrint~ llrint~ fmin~ fmax~ copysign~
	  cbrt~ atan~ tanh~ asinh~ erf~ abs labs llabs imaxabs div ldiv lldiv ffs ffsl ffsll htonl htons ntohl ntohs
	  isalnum isalpha isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper isxdigit isascii
	  tolower toupper toascii towlower towupper iswalpha iswdigit iswspace isnan isinf finite difftime
	  __isnan~ __isinf~ __finite~ __fpclassify~ __signbit~ creal~ cimag~ conj~ cproj~
	  __mulsc3 __muldc3 __mulxc3 __divsc3 __divdc3 __divxc3 __ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc
	  __errno_location __error __cxa_begin_catch __cxa_end_catch __cxa_get_exception_ptr __cxa_free_exception
	  _ZNSaIcE* _ZNSaIwE* _ZNKSt8__detail20_Prime_rehash_policy17_M_bkt_for_elements* _ZNSt9exceptionD*
	  _ZNSt13runtime_errorD* _ZNSt11logic_errorD* _ZNSt12domain_errorD* _ZNSt16invalid_argumentD*
	  _ZNSt12out_of_rangeD* _ZNSt12length_errorD* _ZNSt14overflow_errorD* _ZNSt11range_errorD*
	  llvm.lifetime.* llvm.dbg.* llvm.invariant.* llvm.stacksave* llvm.stackrestore* llvm.prefetch*
	  llvm.eh.typeid.for* llvm.objectsize.* llvm.is.constant.* llvm.assume llvm.experimental.noalias.*
	  llvm.va_end* llvm.var.annotation*`, ``},
	{`sqrt~ sin~ cos~ tan~ asin~ acos~ atan2~ sinh~ cosh~ acosh~ atanh~ exp~ exp2~ exp10~ expm1~ log~ log2~ log10~
	  log1p~ logb~ ilogb~ pow~ hypot~ fmod~ remainder~ fdim~ fma~ ldexp~ scalbn~ scalbln~ nextafter~ nexttoward~ erfc~ tgamma~
	  j0~ j1~ jn~ y0~ y1~ yn~ cabs~ carg~ cexp~ clog~ cpow~ csqrt~ csin~ ccos~ ctan~ csinh~ ccosh~ ctanh~
	  casin~ cacos~ catan~`, `errno`},
	{`frexp~`, `w1=4`}, {`remquo~`, `w2=4 errno`}, {`lgamma_r`, `w1=4 errno`},
	{`modf`, `w1=8`}, {`modff`, `w1=4`}, {`modfl`, `w1=16`},
	{`sincos`, `w1=8 w2=8 errno`}, {`sincosf`, `w1=4 w2=4 errno`}, {`nan~`, `r0=s`},
	{`llvm.threadlocal.address* llvm.launder.* llvm.strip.invariant.* llvm.ptrmask* llvm.ptr.annotation*`, `returns=0`},
	{`__dynamic_cast`, `r0=8 returns=0`},

	{`memcpy memmove mempcpy llvm.memcpy.* llvm.memmove.*`, `r1=a2 w0=a2 returns=0 copies`},
	{`memset llvm.memset.*`, `w0=a2 returns=0`}, {`bzero explicit_bzero`, `w0=a1`},
	{`memcmp bcmp`, `r0=a2 r1=a2`}, {`memchr`, `r0=found<a2 returns=0`}, {`memrchr`, `r0=a2 returns=0`},
	{`llvm.va_start*`, `w0=24`}, {`llvm.va_copy*`, `r1=24 w0=24 copies`},
	{`strlen`, `r0=s`}, {`strnlen`, `r0=s<a1`}, {`strchr strchrnul`, `r0=found returns=0`},
	{`strrchr`, `r0=s returns=0`}, {`strstr strcasestr`, `r0=s r1=s returns=0`}, {`strpbrk`, `r0=found r1=s returns=0`},
	{`strcmp strcasecmp strcoll strspn strcspn`, `r0=s r1=s`}, {`strncmp strncasecmp`, `r0=s<a2 r1=s<a2`},
	{`strcpy stpcpy`, `r1=s w0=s returns=0`}, {`strncpy stpncpy`, `r1=s<a2 w0=a2 returns=0`},
	{`strcat`, `r0=s r1=s w0=s returns=0`}, {`strncat`, `r0=s r1=s<a2 w0=s returns=0`},
	{`strlcpy`, `r1=s w0=s<a2`}, {`strdup`, `r0=s new=s`}, {`strndup`, `r0=s<a1 new=s`},
	// A number's text is short, and the buffer around it may be a whole file.
	{`atoi atol atoll atof`, `r0=s<512 errno`},
	{`strtol strtoll strtoul strtoull strtoimax strtoumax strtod strtof strtold via:__stoa`, `r0=s<512 w1=8 keeps=0 errno`},
	{`sprintf`, `r1=s w0=s prints=1`}, {`snprintf`, `r2=s w0=s<a1 prints=2`}, {`sscanf`, `r0=s<4096 r1=s scans=1 errno`},
	{`via:what`, `returns=0`},
	{`via:__to_xstring`, `r2=s w0=s<a1`},
	{`qsort`, `r0=a1*a2 w0=a1*a2 calls=3`}, {`bsearch`, `calls=4 returns=1`},
	{`rand_r`, `r0=4 w0=4`}, {`erand48 nrand48 jrand48`, `r0=6 w0=6`},
	{`gmtime_r`, `r0=8 w1=56 returns=1`}, {`strftime`, `r2=s r3=56 w0=s<a1`}, {`memccpy`, `r1=a3 w0=a3 returns=0`},
	{`getenv`, `r0=s`},

	{`malloc valloc _Znwm* _Znam* __cxa_allocate_exception`, `new=a0`}, {`calloc`, `new=a0*a1`},
	{`aligned_alloc memalign`, `new=a1`}, {`posix_memalign`, `w0=8`},
	{`realloc`, `free=0 new=a1 returns=0`}, {`reallocarray`, `free=0 new=a1*a2 returns=0`},
	{`free _ZdlPv* _ZdaPv*`, `free=0`},

	// libstdc++ keeps these parts of its containers out of the headers.
	{`_ZSt18_Rb_tree_increment* _ZSt18_Rb_tree_decrement*`, `r0=32 returns=0`},
	{`_ZSt29_Rb_tree_insert_and_rebalance*`, `r3=32 w1=32 w2=32 w3=32 keeps=1 keeps=2`},
	{`_ZSt28_Rb_tree_rebalance_for_erase*`, `r1=32 w0=32 w1=32 returns=0`},
	{`_ZNSt8__detail15_List_node_base7_M_hook*`, `r1=16 w0=16 w1=16 keeps=0 keeps=1`},
	{`_ZNSt8__detail15_List_node_base9_M_unhookEv _ZNSt8__detail15_List_node_base10_M_reverseEv`, `r0=16 w0=16`},
	{`_ZNSt8__detail15_List_node_base11_M_transfer*`, `r0=16 w0=16 w1=16 w2=16 keeps=0 keeps=1 keeps=2`},
	{`_ZNSt8__detail15_List_node_base4swap*`, `r0=16 r1=16 w0=16 w1=16 keeps=0 keeps=1`},
	{`_ZNKSt8__detail20_Prime_rehash_policy*`, `r0=16 w0=16`}, {`_ZSt11_Hash_bytes* _ZSt15_Fnv_hash_bytes*`, `r0=a1`},
	{`_ZNSt13runtime_errorC* _ZNSt11logic_errorC* _ZNSt12domain_errorC* _ZNSt16invalid_argumentC*
	  _ZNSt12out_of_rangeC* _ZNSt12length_errorC* _ZNSt14overflow_errorC* _ZNSt11range_errorC*`, `w0=16`},
	{`_ZNKSt13runtime_error4whatEv _ZNKSt11logic_error4whatEv`, `r0=16 returns=0`},

	{`rand srand random srandom drand48 lrand48 mrand48 srand48 seed48 arc4random arc4random_uniform lgamma~
	  strerror setlocale setenv putenv unsetenv localtime gmtime asctime ctime clock sleep usleep nanosleep
	  getrusage omp_get_wtime fesetround fegetround feclearexcept fetestexcept signal atexit __cxa_atexit
	  __cxa_thread_atexit _ZNSt6chrono3_V2* _ZNSt13random_device* llvm.readcyclecounter llvm.set.rounding
	  llvm.x86.rd* llvm.x86.sse.ldmxcsr llvm.frameaddress* llvm.returnaddress*`, `state`},
	{`strtok`, `r0=s r1=s w0=s returns=0 state`}, {`time`, `w0=8 state`},
	{`gettimeofday`, `w0=16 state`}, {`clock_gettime`, `w1=16 state`},
	{`__cxa_guard_acquire __cxa_guard_release __cxa_guard_abort`, `guards`},
	{`__kmpc_* omp_* GOMP_*`, `openmp`},

	{`printf`, `r0=s prints=0 io`}, {`fprintf dprintf`, `r1=s prints=1 io`},
	{`scanf`, `r0=s scans=0 io`}, {`fscanf`, `r1=s scans=1 io`},
	{`vfprintf`, `r1=s io`},
	{`vprintf puts fputs perror system remove unlink fopen fopen64 open open64 popen`, `r0=s io`},
	{`fgets`, `w0=s<a1 returns=0 io`}, {`fread`, `w0=n*a1 io`}, {`fwrite`, `r0=a1*a2 io`},
	{`read pread pread64`, `w1=n io`}, {`write pwrite pwrite64`, `r1=a2 io`},
	{`_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_PKc`, `r1=s returns=0 io`},
	{`_ZSt16__ostream_insertIc* _ZNSo5writeEPKcl`, `r1=a2 returns=0 io`}, {`_ZNSi4readEPcl`, `w1=a2 returns=0 io`},
	{`_ZNSirsERs _ZNSirsERt`, `w1=2 returns=0 io`}, {`_ZNSirsERi _ZNSirsERj _ZNSirsERf`, `w1=4 returns=0 io`},
	{`_ZNSirsERl _ZNSirsERm _ZNSirsERx _ZNSirsERy _ZNSirsERd`, `w1=8 returns=0 io`},
	{`putchar putc fputc getchar getc fgetc ungetc getline getdelim fflush fclose pclose fseek ftell
	  rewind feof ferror close lseek putc_unlocked getc_unlocked putchar_unlocked getchar_unlocked
	  _ZNSo* _ZNSi* _ZNSd* _ZStls* _ZStrs* _ZSt4endl* _ZSt5flush* _ZSt7getline* _ZNSt9basic_ios* _ZNKSt9basic_ios*
	  _ZNSt14basic_ifstream* _ZNSt14basic_ofstream* _ZNSt13basic_fstream* _ZNSt13basic_filebuf* _ZNSt8ios_base*`, `io`},

	{`exit abort __assert_fail __assert_rtn _ZSt9terminatev __cxa_pure_virtual __cxa_call_unexpected
	  __stack_chk_fail err errx _ZSt21__glibcxx_assert_fail* llvm.trap llvm.ubsantrap`, `ends`},
	{`_exit _Exit quick_exit`, `ends skipsexit`}, {`execl execle execlp execv execve execvp execvpe`, `state skipsexit`},
	{`longjmp _longjmp siglongjmp __longjmp_chk`, `jumps`},
	{`__cxa_throw __cxa_rethrow _ZSt17rethrow_exception*`, `throws`},
	{`__cxa_bad_cast __cxa_bad_typeid __cxa_throw_bad_array_new_length`, `checks`},
}
