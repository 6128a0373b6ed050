/*
 * The driver for an S3 bucket. An object is named by its key in hex, below the store's prefix.
 * The s3_*.c files hold the driver's calls, and the bucket*.c files the requests that they make.
 */
#ifndef TARN_STORE_S3_H
#define TARN_STORE_S3_H

#include "store/driver.h"

extern const struct store_driver s3_driver;

#endif
