#include "base/unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <inttypes.h>
#include <unistd.h>
#include <utf8proc.h>
#include <zlib.h>

#include "base/activity.h"
#include "base/files.h"

enum { BLOCK_SIZE = 64 * KIB, ASCII_RUN = 64, GZIP_ONLY = 16 + MAX_WBITS };

bool is_gzip(struct bytes bytes)
{
    return bytes_start_with(bytes, "\x1f\x8b");
}

static bool write_block(int fd, const void *block, size_t size, struct error *err)
{
    if (!fd_write_all(fd, (struct bytes){block, size}))
        return fail_errno(err, "cannot write a scratch file");
    return activity_check(activity_current(), err);
}

static bool inflate_member(z_stream *stream, struct bytes *packed, int64_t *room, int fd,
                           struct error *err)
{
    uint8_t block[BLOCK_SIZE];

    for (int status = inflateReset(stream); status != Z_STREAM_END;) {
        stream->next_in = (Bytef *)packed->data;
        stream->avail_in = (uInt)MIN(packed->size, BLOCK_SIZE);
        stream->next_out = block;
        stream->avail_out = sizeof(block);
        status = inflate(stream, Z_NO_FLUSH);
        if (status == Z_BUF_ERROR)
            return fail(err, ERR_INVALID_REQUEST, "the gzip data is cut short");
        if (status != Z_OK && status != Z_STREAM_END)
            return fail(err, ERR_INVALID_REQUEST, "the gzip data is damaged: %s", stream->msg);
        *packed = bytes_skip(*packed, (size_t)(stream->next_in - packed->data));

        size_t size = sizeof(block) - stream->avail_out;
        if (!write_block(fd, block, size, err))
            return false;
        *room -= (int64_t)size;
        if (*room < 0)
            return fail(err, ERR_TOO_LARGE, "it is too large once decompressed");
    }
    return true;
}

bool unpack_gzip(struct bytes packed, int64_t limit, int fd, struct error *err)
{
    z_stream stream = {0};
    bool ok = true;

    if (inflateInit2(&stream, GZIP_ONLY) != Z_OK)
        return fail(err, ERR_INTERNAL, "cannot start zlib");
    while (ok && packed.size)
        ok = inflate_member(&stream, &packed, &limit, fd, err);
    inflateEnd(&stream);
    return ok;
}

bool encoding_check(const char *name, struct error *err)
{
    /* To iconv, no name means the locale's, and a slash begins a way to pass over faults. */
    bool is_plain = *name && !strchr(name, '/');
    iconv_t converter = iconv_open("UTF-8", name);
    bool is_known = (intptr_t)converter != -1;

    if (is_known)
        iconv_close(converter);
    if (is_plain && is_known)
        return true;
    return fail(err, ERR_INVALID_REQUEST,
                "the encoding \"%.100s\" is unknown; some known ones are utf-8, utf-16, latin1,"
                " windows-1252 and shift_jis",
                name);
}

static int64_t count_lines(const char *text, size_t size)
{
    int64_t lines = 0;

    for (const char *end = text + size; (text = memchr(text, '\n', (size_t)(end - text))); text++)
        lines++;
    return lines;
}

static bool transcode(iconv_t converter, struct bytes text, const char *encoding, int fd,
                      struct error *err)
{
    char block[BLOCK_SIZE], *from = (char *)text.data;
    int64_t line = 1;

    /* A last round without input makes iconv give up a letter that it has held for an accent. */
    for (bool is_last = false; !is_last;) {
        size_t room = sizeof(block);
        char *to = block;

        is_last = text.size == 0;
        size_t outcome = iconv(converter, is_last ? NULL : &from, &text.size, &to, &room);
        bool is_faulty = outcome == (size_t)-1 && errno != E2BIG;

        line += count_lines(block, sizeof(block) - room);
        if (is_faulty)
            return fail(err, ERR_INVALID_ROW, "line %" PRId64 ": the text is not in %s", line,
                        encoding);
        if (!write_block(fd, block, sizeof(block) - room, err))
            return false;
    }
    return true;
}

bool unpack_text(struct bytes text, const char *encoding, int fd, struct error *err)
{
    iconv_t converter = iconv_open("UTF-8", encoding);

    if ((intptr_t)converter == -1)
        return fail_errno(err, "cannot start iconv");

    bool ok = transcode(converter, text, encoding, fd, err);
    iconv_close(converter);
    return ok;
}

static bool is_ascii_run(const char *text)
{
    uint8_t bits = 0;

    for (size_t i = 0; i < ASCII_RUN; i++)
        bits |= (uint8_t)text[i];
    return bits < 0x80;
}

/* How many bytes at the start are whole characters. */
static size_t utf8_span(const char *text, size_t size)
{
    size_t span = 0;
    int32_t character;

    while (span < size) {
        while (size - span >= ASCII_RUN && is_ascii_run(text + span))
            span += ASCII_RUN;
        for (size_t end = MIN(span + ASCII_RUN, size); span < end;) {
            const uint8_t *next = (const uint8_t *)text + span;
            ssize_t step =
                *next < 0x80 ? 1 : utf8proc_iterate(next, (ssize_t)(size - span), &character);

            if (step < 0)
                return span;
            span += (size_t)step;
        }
    }
    return span;
}

/* Only a fault needs its line, so the lines before it are counted only then. */
static bool refuse_text_at(int fd, off_t end, struct error *err)
{
    char block[BLOCK_SIZE];
    int64_t line = 1;

    for (off_t offset = 0; offset < end; offset += BLOCK_SIZE) {
        size_t size = (size_t)MIN(end - offset, BLOCK_SIZE);

        if (!fd_read_at(fd, block, size, offset))
            return fail_errno(err, "cannot read a scratch file");
        line += count_lines(block, size);
    }
    return fail(err, ERR_INVALID_ROW,
                "line %" PRId64 ": the text is not in UTF-8; name its encoding with the option"
                " encoding, as in encoding=windows-1252 or encoding=utf-16",
                line);
}

/* A character that a block's end cuts in two is read again, at the start of the next. */
static bool check_utf8(int fd, struct error *err)
{
    char block[BLOCK_SIZE];

    for (off_t offset = 0;;) {
        ssize_t size = TEMP_FAILURE_RETRY(pread(fd, block, sizeof(block), offset));

        if (size <= 0)
            return size == 0 || fail_errno(err, "cannot read a scratch file");

        size_t span = utf8_span(block, (size_t)size);
        if (span == 0)
            return refuse_text_at(fd, offset, err);
        offset += (off_t)span;
    }
}

bool file_check_utf8(const char *path, struct error *err)
{
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);

    if (fd < 0)
        return fail_errno(err, "cannot read a scratch file");
    return fd_done(fd, check_utf8(fd, err));
}
