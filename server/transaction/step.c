#include "transaction/step.h"

bool step_check_unrestricted(const struct table *table, struct error *err)
{
    if (table->restricted)
        return fail(err, ERR_FORBIDDEN,
                    "this changes rows whatever the policies say, so it takes bypass_policies");
    return true;
}
