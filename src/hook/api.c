/* The application's API. */
#include "hook/api.h"

void api_hear(enum api_event event, const struct api_traffic *traffic)
{
    (void)event, (void)traffic;
}
