/*
 * glibc keeps its locales and converters in files, which a container lacks or has for another
 * release. So libsmartcols is told about UTF-8 by libunistring.
 */
#include "cli/packaging/static/stand_in.h"

#include <errno.h>
#include <iconv.h>
#include <langinfo.h>
#include <locale.h>
#include <stdlib.h>
#include <unistr.h>
#include <uniwidth.h>
#include <wchar.h>
#include <wctype.h>

STAND_IN(newlocale);
STAND_IN(nl_langinfo);
STAND_IN(__ctype_get_mb_cur_max);
STAND_IN(mbrtowc);
STAND_IN(iswprint);
STAND_IN(wcwidth);
STAND_IN(iconv_open);

locale_t stand_in_newlocale(int categories, const char *name, locale_t base)
{
    (void)categories, (void)name, (void)base;
    return duplocale(LC_GLOBAL_LOCALE);
}

char *stand_in_nl_langinfo(nl_item item)
{
    return item == CODESET ? "UTF-8" : "";
}

/* What MB_CUR_MAX stands for. */
size_t stand_in___ctype_get_mb_cur_max(void)
{
    return 4;
}

/* Both give -1 for an invalid sequence, and -2 for an incomplete one. */
size_t stand_in_mbrtowc(wchar_t *character, const char *text, size_t size, mbstate_t *state)
{
    (void)state;
    ucs4_t code_point = 0;
    int length = u8_mbtoucr(&code_point, (const uint8_t *)text, size);
    *character = (wchar_t)code_point;
    return code_point ? (size_t)length : 0;
}

int stand_in_iswprint(wint_t character)
{
    return stand_in_wcwidth((wchar_t)character) >= 0;
}

int stand_in_wcwidth(wchar_t character)
{
    return uc_width((ucs4_t)character, "UTF-8");
}

iconv_t stand_in_iconv_open(const char *to, const char *from)
{
    (void)to, (void)from;
    errno = EINVAL;
    return (iconv_t)-1; /* NOLINT(performance-no-int-to-ptr) */
}
