/* Each CHECK makes one library call on fresh buffers, and fails if it touches more than lathe's hooks reported. */
#ifdef __cplusplus
extern "C" {
#endif
/* A copy of some bytes, followed by zeros. */
void *buffer(const void *contents, unsigned long size);
int next_pass(const char *call);
#ifdef __cplusplus
}
#endif

#define CHECK(...) while (next_pass(#__VA_ARGS__)) { __VA_ARGS__; }
#define S(text) ((char *)buffer(text, sizeof text))
#define W(text) ((wchar_t *)buffer(L##text, sizeof L##text))
#define OUT(type) ((type *)buffer("\x55\x55\x55\x55\x55\x55\x55\x55\x55\x55\x55\x55\x55\x55\x55\x55", 16))
#define ZERO(type) ((type *)buffer("", 0))
