#include "heap/audit/checks.h"

bool verify_add_finding(struct verify_context *verify, struct finding finding, const char *format,
                        ...)
{
    struct audit *audit = verify->audit;
    SCOPED_TEXT(message);
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&message, format, arguments);
    va_end(arguments);

    pthread_mutex_lock(&verify->heap->lock);
    /* The limit leaves room for repeated and doubtful findings, which must not displace others. */
    bool is_full = audit->findings.count >= (size_t)MAX_FINDINGS * (finding.is_doubt ? 1 : 64);
    audit->is_cut |= is_full && !finding.is_doubt;
    bool noted = is_full || ((finding.message = text_keep(&message, &audit->arena)) &&
                             vector_push(&audit->findings, finding));
    pthread_mutex_unlock(&verify->heap->lock);
    if (is_full || !noted)
        vector_free(&finding.witnesses);
    return noted;
}
