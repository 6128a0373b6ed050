#include "access/issuer.h"

#include <string.h>

bool oidc_has_prefix(const char *name)
{
    return strncasecmp(name, OIDC_PREFIX, strlen(OIDC_PREFIX)) == 0;
}
