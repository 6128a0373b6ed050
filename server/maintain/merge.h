/* Has the worker sort some files' live rows together and cut them into new files. */
#ifndef TARN_MAINTAIN_MERGE_H
#define TARN_MAINTAIN_MERGE_H

#include "maintain/pass.h"

struct merge {
    const struct layout *layout;
    const struct rewrite *rewrite;
    struct scan_task inputs;

    /* The outcome. The outputs so far are pending objects, also after a failure. */
    struct file *outputs;
    bool *is_owned;
    size_t count;
    int64_t rows;
    struct bytes moves;
};

MUST_USE bool merge_files(struct pass *pass, struct merge *merge, struct error *err);

#endif
