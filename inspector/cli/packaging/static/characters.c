/* Leaves iconv out of the self-contained program, because glibc loads its converters from files. */
#include "cli/packaging/static/stand_in.h"

#include <errno.h>
#include <iconv.h>

STAND_IN(iconv_open);

iconv_t stand_in_iconv_open(const char *to, const char *from)
{
    (void)to, (void)from;
    errno = EINVAL;
    return (iconv_t)-1; /* NOLINT(performance-no-int-to-ptr) */
}
