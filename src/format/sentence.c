/* Findings that are worded once, and set as text or as a list on a page. */
#include "format/sentence.h"

#include "base/escape.h"
#include "format/html_page.h"

#include <stdarg.h>

void sentence_say(struct voice voice, bool is_problem, const char *format, ...)
{
    char sentence[640];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence, sizeof sentence, format, arguments);
    va_end(arguments);
    if (voice.style == VOICE_FINDINGS)
        fputs(is_problem ? "<li class=\"problem\">" : "<li>", voice.out);
    if (voice.style == VOICE_TEXT)
        escape_controls(voice.out, sentence);
    else
        html_text(voice.out, sentence, sizeof sentence);
    putc('\n', voice.out);
}
