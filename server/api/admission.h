/* What a request must show before it is given memory and time. */
#ifndef TARN_API_ADMISSION_H
#define TARN_API_ADMISSION_H

#include "api/request.h"

/* The first step. It finds the route, sets the deadline and gets the body. An attempt follows. */
handler request_admit;

#endif
