package libmodel

// A row says what some functions do. A name that ends in * is a prefix, tried in the table's order after the exact
// names. One that ends in ~ also has its float and long double forms. via:NAME is the call through a pointer in that
// helper of the C++ library, or to that virtual method.
//
//	r0=SIZE, w0=SIZE   reads or writes behind argument 0
//	w*0=SIZE           writes a block, perhaps a new one, whose address it stores behind argument 0
//	rR=SIZE            reads behind the result
//	fails              leaves what it would write alone on bad input
//	ignores=0          does not follow argument 0, or only into the library's own data, as with a FILE
//	addresses          follows none of its arguments
//	new=SIZE, free=0   returns a new block; frees argument 0
//	returns=0          the result points into argument 0
//	resumes=0          or into what argument 0 holds a pointer to
//	retains=0          may use argument 0 again in a later call
//	calls=3, keeps=1   calls argument 3; stores the pointer in argument 1 behind those that it writes
//	prints=1, scans=1  argument 1 is a printf or scanf format
//	sets=, uses=       float, locale or exception: a part of the thread's context
//
// SIZE is a number of bytes, an argument (a2), a string (s), a string of bounded length (s<a2, s<64), a string's
// terminator (end), the result (n), all up to the result (found, found<a2), all up to another pointer (to<a1),
// the lanes of a mask (lanes), a line of getline (line), an IP address (address), or unknown (?).
// *a1 or *4 multiplies it.
//
// A pointer argument that a row does not describe counts as read, written and kept.
type row struct{ names, does string }

// groups adds to each row what holds for all of its group.
var groups = []struct {
	rows []row
	all  string
}{{numberRows, ""}, {memoryRows, ""}, {textRows, "uses=locale"}, {compilerRows, ""}, {runtimeRows, ""}, {stateRows, "state"}, {fileRows, "io"}}

var numberRows = []row{
	{`fabs~ floor~ ceil~ trunc~ round~ roundeven~ rint~ nearbyint~ lround~ llround~ lrint~ llrint~ fmin~ fmax~ copysign~
	  cbrt~ atan~ tanh~ asinh~ erf~ abs labs llabs imaxabs div ldiv lldiv imaxdiv ffs ffsl ffsll htonl htons ntohl ntohs
	  isascii toascii isnan~ isinf~ finite~ difftime nextup~ nextdown~ significand~ getpid getppid getuid geteuid getgid
	  getegid getpagesize __isnan~ __isinf~ __finite~ __fpclassify~ __signbit~ creal~ cimag~ conj~ cproj~
	  __mulsc3 __muldc3 __mulxc3 __multc3 __divsc3 __divdc3 __divxc3 __divtc3 __errno_location __error`, ``},
	{`sqrt~ sin~ cos~ tan~ asin~ acos~ atan2~ sinh~ cosh~ acosh~ atanh~ exp~ exp2~ exp10~ expm1~ log~ log2~ log10~
	  log1p~ logb~ ilogb~ pow~ hypot~ fmod~ remainder~ drem~ fdim~ fma~ ldexp~ scalbn~ scalbln~ nextafter~ nexttoward~ erfc~
	  tgamma~ j0~ j1~ jn~ y0~ y1~ yn~ cabs~ carg~ cexp~ clog~ clog10~ cpow~ csqrt~ csin~ ccos~ ctan~ csinh~ ccosh~ ctanh~
	  casin~ cacos~ catan~ casinh~ cacosh~ catanh~ sysconf`, `errno`},
	{`frexp~`, `w1=4`}, {`remquo~`, `w2=4 errno`}, {`lgamma_r lgammaf_r lgammal_r`, `w1=4 errno`},
	{`modf`, `w1=8`}, {`modff`, `w1=4`}, {`modfl`, `w1=16`}, {`nan~`, `r0=s`},
	{`sincos`, `w1=8 w2=8 errno`}, {`sincosf`, `w1=4 w2=4 errno`}, {`sincosl`, `w1=16 w2=16 errno`},
	{`rand_r`, `r0=4 w0=4`}, {`erand48 nrand48 jrand48`, `r0=6 w0=6`},
	{`srand48_r`, `w1=24`}, {`drand48_r lrand48_r mrand48_r`, `r0=24 w0=24 w1=8`},
	{`gmtime_r`, `r0=8 w1=56 returns=1 errno`}, {`localtime_r`, `r0=8 w1=56 returns=1 errno environment`},
	{`timegm`, `r0=56 w0=56 errno`}, {`mktime`, `r0=56 w0=56 errno environment`},
	{`asctime_r`, `r0=56 w1=26 returns=1 errno`}, {`ctime_r`, `r0=8 w1=26 returns=1 errno environment`},
	{`fegetround`, `uses=float`},
}

var memoryRows = []row{
	{`memcpy memmove mempcpy llvm.memcpy.* llvm.memmove.*`, `r1=a2 w0=a2 returns=0 copies`},
	{`memset llvm.memset.*`, `w0=a2 returns=0`}, {`bzero explicit_bzero`, `w0=a1`}, {`bcopy swab`, `r0=a2 w1=a2`},
	{`memcmp bcmp`, `r0=a2 r1=a2`}, {`memchr`, `r0=found<a2 returns=0`}, {`memrchr`, `r0=a2 returns=0`},
	{`rawmemchr`, `r0=found returns=0`}, {`memmem`, `r0=a1 r2=a3 returns=0`}, {`memccpy`, `r1=a3 w0=a3 returns=0`},
	{`strlen`, `r0=s`}, {`strnlen`, `r0=s<a1`}, {`strchr strchrnul index`, `r0=found returns=0`},
	{`strrchr rindex basename`, `r0=s returns=0`}, {`strstr`, `r0=s r1=s returns=0`}, {`strpbrk`, `r0=found r1=s returns=0`},
	{`strcmp strverscmp strspn strcspn`, `r0=s r1=s`}, {`strncmp`, `r0=s<a2 r1=s<a2`},
	{`strcpy stpcpy`, `r1=s w0=s returns=0`}, {`strncpy stpncpy`, `r1=s<a2 w0=a2 returns=0`},
	{`strcat`, `r0=s r1=s w0=s returns=0`}, {`strncat`, `r0=s r1=s<a2 w0=s returns=0`},
	{`strlcpy`, `r1=s w0=s<a2`}, {`strlcat`, `r0=s<a2 r1=s w0=s<a2`}, {`strdup`, `r0=s new=s`}, {`strndup`, `r0=s<a1 new=s`},
	{`strtok_r`, `r0=s r1=s r2=8 w2=8 rR=s wR=end keeps=0 returns=0 resumes=2`},
	{`strsep`, `r0=8 r1=s w0=8 rR=s wR=end resumes=0`},
	{`wcslen`, `r0=s*4`}, {`wcsnlen`, `r0=s<a1*4`}, {`wcschr wcsrchr`, `r0=s*4 returns=0`},
	{`wcsstr wcspbrk`, `r0=s*4 r1=s*4 returns=0`}, {`wcscmp wcsspn wcscspn`, `r0=s*4 r1=s*4`}, {`wcsncmp`, `r0=s<a2*4 r1=s<a2*4`},
	{`wcscpy wcpcpy`, `r1=s*4 w0=s*4 returns=0`}, {`wcsncpy wcpncpy`, `r1=s<a2*4 w0=a2*4 returns=0`},
	{`wcscat`, `r0=s*4 r1=s*4 w0=s*4 returns=0`}, {`wcsncat`, `r0=s*4 r1=s<a2*4 w0=s*4 returns=0`}, {`wcsdup`, `r0=s*4 new=s*4`},
	{`wmemcpy wmemmove wmempcpy`, `r1=a2*4 w0=a2*4 returns=0`}, {`wmemset`, `w0=a2*4 returns=0`},
	{`wmemcmp`, `r0=a2*4 r1=a2*4`}, {`wmemchr`, `r0=a2*4 returns=0`},
	{`qsort`, `r0=a1*a2 w0=a1*a2 calls=3`}, {`qsort_r`, `r0=a1*a2 w0=a1*a2 calls=3 ignores=4`},
	{`bsearch`, `addresses calls=4 returns=1`}, {`lfind`, `r2=8 addresses calls=4 returns=1`},
	{`getenv secure_getenv`, `r0=s environment`},

	{`malloc valloc _Znwm* _Znam* __cxa_allocate_exception`, `new=a0 addresses`}, {`calloc`, `new=a0*a1`},
	{`aligned_alloc memalign`, `new=a1`}, {`posix_memalign`, `w0=8 w*0=a2 fails`},
	{`realloc`, `free=0 new=a1 returns=0`}, {`reallocarray`, `free=0 new=a1*a2 returns=0`},
	{`free _ZdlPv* _ZdaPv*`, `free=0 addresses`}, {`malloc_usable_size`, `addresses`},
}

var textRows = []row{
	{`isalnum isalpha isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper isxdigit tolower toupper
	  iswalnum iswalpha iswblank iswcntrl iswdigit iswgraph iswlower iswprint iswpunct iswspace iswupper iswxdigit
	  towlower towupper wcwidth btowc wctob __ctype_get_mb_cur_max`, ``},
	{`__ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc`, `constant`},
	{`strcasestr`, `r0=s r1=s returns=0`}, {`strcasecmp strcoll fnmatch`, `r0=s r1=s`}, {`strncasecmp`, `r0=s<a2 r1=s<a2`},
	{`wcscasecmp wcscoll`, `r0=s*4 r1=s*4`}, {`wcsncasecmp`, `r0=s<a2*4 r1=s<a2*4`}, {`wcswidth`, `r0=s<a1*4`},
	{`strxfrm`, `r1=s w0=a2`}, {`mbstowcs`, `r1=s w0=s<a2*4 errno`}, {`wcstombs`, `r1=s*4 w0=s<a2 errno`},
	// A number's text is short, and the buffer around it may be a whole file.
	{`atoi atol atoll atof`, `r0=s<512 errno`},
	{`strtol strtoll strtoul strtoull strtoimax strtoumax strtod strtof strtold`, `r0=s<512 w1=8 keeps=0 errno`},
	{`wcstol wcstoll wcstoul wcstoull wcstod wcstof wcstold`, `r0=s<512*4 w1=8 keeps=0 errno`},
	{`sprintf`, `r1=s w0=s prints=1`}, {`snprintf`, `r2=s w0=s<a1 prints=2`}, {`sscanf`, `r0=s<4096 r1=s scans=1 errno`},
	{`asprintf`, `r1=s w0=8 w*0=s prints=1`}, {`vasprintf`, `r1=s w0=8 w*0=s r2=?`},
	{`vsprintf`, `r1=s w0=s r2=?`}, {`vsnprintf`, `r2=s w0=s<a1 r3=?`}, {`vsscanf`, `r0=s<4096 r1=s r2=? w2=? errno`},
	{`gcvt`, `w2=s returns=2`}, {`strfromd strfromf strfroml`, `r2=s w0=s<a1`},
	{`strftime`, `r2=s r3=56 w0=s<a1 environment`}, {`strptime`, `r0=s r1=s r2=56 w2=56 returns=0 environment`},
	{`strerror_r __xpg_strerror_r`, `w1=a2 returns=1`},
	{`inet_addr inet_network`, `r0=s`}, {`inet_aton`, `r0=s w1=4 fails`},
	{`inet_pton`, `r1=s w2=address errno fails`}, {`inet_ntop`, `r1=address w2=s<a3 returns=2 errno`},
	// A compiled pattern has a lock of its own.
	{`regexec`, `r0=64 r1=s w3=a2*8`}, {`regcomp`, `w0=64 r1=s`}, {`regfree`, `r0=64 w0=64`},
}

var compilerRows = []row{
	{`llvm.lifetime.* llvm.dbg.* llvm.invariant.* llvm.stacksave* llvm.stackrestore* llvm.prefetch* llvm.eh.typeid.for*
	  llvm.objectsize.* llvm.is.constant.* llvm.assume llvm.experimental.noalias.* llvm.va_end* llvm.var.annotation*`, `addresses`},
	{`llvm.threadlocal.address* llvm.launder.* llvm.strip.invariant.* llvm.ptrmask* llvm.ptr.annotation*`, `addresses returns=0`},
	{`llvm.va_start*`, `w0=24`}, {`llvm.va_copy*`, `r1=24 w0=24 copies`},
	{`llvm.masked.load.* llvm.x86.avx.maskload.* llvm.x86.avx2.maskload.*`, `r0=lanes`},
	{`llvm.masked.store.*`, `w1=lanes`}, {`llvm.x86.avx.maskstore.* llvm.x86.avx2.maskstore.*`, `w0=lanes`},
	{`llvm.x86.sse3.ldu.dq`, `r0=16`}, {`llvm.x86.avx.ldu.dq.256`, `r0=32`},
	{`llvm.x86.avx2.gather.* llvm.x86.avx512.mask.gather*`, `r1=?`},
	{`llvm.masked.expandload.* llvm.aarch64.neon.ld*`, `r0=?`},
	{`llvm.get.rounding llvm.flt.rounds`, `uses=float`},
}

// runtimeRows hold the C++ runtime, and what its libraries keep out of their headers. See also standard.go.
var runtimeRows = []row{
	{`__cxa_begin_catch __cxa_end_catch __cxa_get_exception_ptr __cxa_free_exception _ZNSaIcE* _ZNSaIwE*`, `addresses`},
	{`__dynamic_cast`, `r0=8 addresses returns=0`}, {`via:what`, `addresses returns=0`},
	{`via:__stoa`, `r0=s<512 w1=8 keeps=0 errno uses=locale`}, {`via:__to_xstring`, `r2=s w0=s<a1 r3=? uses=locale`},
	{`_ZSt18_Rb_tree_increment* _ZSt18_Rb_tree_decrement*`, `r0=32 returns=0`},
	{`_ZSt29_Rb_tree_insert_and_rebalance*`, `r3=32 w1=32 w2=32 w3=32 keeps=1 keeps=2`},
	{`_ZSt28_Rb_tree_rebalance_for_erase*`, `r1=32 w0=32 w1=32 returns=0`},
	{`_ZNSt8__detail15_List_node_base7_M_hook*`, `r1=16 w0=16 w1=16 keeps=0 keeps=1`},
	{`_ZNSt8__detail15_List_node_base9_M_unhookEv _ZNSt8__detail15_List_node_base10_M_reverseEv`, `r0=16 w0=16`},
	{`_ZNSt8__detail15_List_node_base11_M_transfer*`, `r0=16 w0=16 w1=16 w2=16 keeps=0 keeps=1 keeps=2`},
	{`_ZNSt8__detail15_List_node_base4swap*`, `r0=16 r1=16 w0=16 w1=16 keeps=0 keeps=1`},
	{`_ZNKSt8__detail20_Prime_rehash_policy17_M_bkt_for_elements* _ZNSt3__112__next_primeEm`, `addresses`},
	{`_ZNKSt8__detail20_Prime_rehash_policy*`, `r0=16 w0=16`}, {`_ZSt11_Hash_bytes* _ZSt15_Fnv_hash_bytes* _ZNSt3__113__hash_memory*`, `r0=a1`},
	// The last owner of a libc++ shared_ptr frees the counts.
	{`_ZNSt3__119__shared_weak_count14__release_weakEv`, `addresses`},

	{`__cxa_guard_acquire __cxa_guard_release __cxa_guard_abort`, `addresses guards`},
	{`pthread_mutex_lock mtx_lock _ZNSt3__15mutex4lockEv _ZNSt3__115recursive_mutex4lockEv`, `addresses locks`},
	{`pthread_mutex_unlock mtx_unlock _ZNSt3__15mutex6unlockEv _ZNSt3__115recursive_mutex6unlockEv`, `addresses unlocks`},
	{`pthread_mutex_init mtx_init`, `w0=40 addresses`}, {`pthread_mutex_destroy mtx_destroy _ZNSt3__15mutexD*`, `w0=40`},
	{`__kmpc_* omp_* GOMP_*`, `openmp`},

	{`exit abort __assert_fail __assert_rtn _ZSt9terminatev __cxa_pure_virtual __cxa_call_unexpected
	  __stack_chk_fail _ZSt21__glibcxx_assert_fail* _ZNSt3__122__libcpp_verbose_abort* llvm.trap llvm.ubsantrap`, `addresses ends`},
	{`err errx`, `r1=s prints=1 ends`}, {`_exit _Exit quick_exit`, `ends skipsexit`},
	{`longjmp _longjmp siglongjmp __longjmp_chk`, `jumps`},
	{`__cxa_throw`, `ignores=1 ignores=2 throws`}, {`_ZSt17rethrow_exception*`, `throws`}, {`__cxa_rethrow`, `throws uses=exception`},
	{`_ZSt18uncaught_exceptionv _ZSt19uncaught_exceptionsv`, `uses=exception`},
	{`_ZSt17current_exceptionv`, `w0=8 uses=exception`},
	{`__cxa_bad_cast __cxa_bad_typeid __cxa_throw_bad_array_new_length`, `checks`},
}

var stateRows = []row{
	{`rand srand random srandom drand48 lrand48 mrand48 srand48 seed48 arc4random arc4random_uniform lgamma~
	  strerror putenv clock sleep usleep omp_get_wtime signal pthread_self gettid sched_getcpu
	  _ZNSt6chrono3_V2* _ZNSt13random_device* _ZNSt3__113random_device* llvm.readcyclecounter llvm.x86.rd*
	  llvm.frameaddress* llvm.returnaddress* feclearexcept feraiseexcept`, ``},
	{`atexit __cxa_atexit __cxa_thread_atexit`, `addresses registers`},
	{`setlocale`, `r1=s`}, {`setenv`, `r0=s r1=s`}, {`unsetenv`, `r0=s`}, {`nanosleep`, `r0=16 w1=16`},
	{`localtime gmtime ctime`, `r0=8`}, {`asctime`, `r0=56`}, {`getrusage`, `w1=144`},
	{`strtok`, `r0=s r1=s rR=s wR=end returns=0 retains=0`}, {`time`, `w0=8`},
	{`gettimeofday`, `w0=16 w1=8`}, {`clock_gettime`, `w1=16`},
	// Whoever tests the exception flags depends on the thread that raised them, as if it had changed the mode.
	{`fesetround fesetenv feupdateenv feholdexcept fesetmode feenableexcept fedisableexcept fetestexcept fegetexceptflag
	  llvm.set.rounding llvm.set.fpenv* llvm.set.fpmode* llvm.aarch64.set.fpcr llvm.write_register*`, `sets=float`},
	{`llvm.x86.sse.ldmxcsr`, `r0=4 sets=float`}, {`llvm.x86.sse.stmxcsr`, `w0=4 sets=float`}, {`uselocale`, `addresses sets=locale`},
	{`fork _Fork daemon forkpty`, `forks`},
	{`execl execle execlp execv execve execvp execvpe`, `skipsexit`},
}

var fileRows = []row{
	{`printf`, `r0=s prints=0`}, {`fprintf dprintf`, `ignores=0 r1=s prints=1`},
	{`scanf`, `r0=s scans=0`}, {`fscanf`, `ignores=0 r1=s scans=1`},
	{`vprintf`, `r0=s r1=?`}, {`vfprintf vdprintf`, `ignores=0 r1=s r2=?`},
	{`puts perror system remove unlink mkdir rmdir chdir chmod access truncate creat open open64 opendir`, `r0=s`},
	{`fputs`, `r0=s ignores=1`}, {`fopen fopen64 popen rename link symlink`, `r0=s r1=s`},
	{`freopen freopen64`, `r0=s r1=s ignores=2`}, {`fdopen`, `r1=s`}, {`mkstemp mkdtemp`, `r0=s w0=s`},
	{`stat stat64 lstat lstat64`, `r0=s w1=?`}, {`fstat fstat64`, `w1=?`}, {`readlink`, `r0=s w1=n`},
	{`fgets`, `w0=s<a1 ignores=2 returns=0`}, {`fread`, `w0=n*a1 ignores=3`}, {`fwrite`, `r0=a1*a2 ignores=3`},
	{`getline`, `r0=8 r1=8 w0=8 w1=8 w*0=line ignores=2`}, {`getdelim __getdelim`, `r0=8 r1=8 w0=8 w1=8 w*0=line ignores=3`},
	{`read pread pread64`, `w1=n`}, {`write pwrite pwrite64`, `r1=a2`},
	{`putchar putc fputc getchar getc fgetc ungetc fflush fclose pclose fseek fseeko ftell ftello rewind feof ferror clearerr
	  fileno tmpfile close lseek ftruncate fsync isatty readdir closedir putc_unlocked getc_unlocked putchar_unlocked
	  getchar_unlocked __uflow __overflow`, `addresses`},
	{`setvbuf setbuf open_memstream mmap mmap64 munmap`, ``},
}
