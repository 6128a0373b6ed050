/*
 * The driver for a directory. Objects are files named by their keys, and spread over 256
 * subdirectories by the key's first byte. The daemon serves their URLs.
 */
#ifndef TARN_STORE_LOCAL_H
#define TARN_STORE_LOCAL_H

#include "store/driver.h"

extern const struct store_driver local_driver;

#endif
