/* Include access/open.h or access/listing.h instead. */
#include "access/listing.h"
#include "access/open.h"
