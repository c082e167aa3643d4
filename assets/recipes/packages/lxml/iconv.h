// Stands in for the C library's header, so that libxml2 calls the functions in iconv.c.

#include <stddef.h>

#define iconv_open python_iconv_open
#define iconv python_iconv
#define iconv_close python_iconv_close

typedef void *iconv_t;

iconv_t iconv_open(const char *to, const char *from);
size_t iconv(iconv_t converter, char **in, size_t *in_left, char **out, size_t *out_left);
int iconv_close(iconv_t converter);
