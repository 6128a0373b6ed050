#include "http/tls.h"

#include <event2/bufferevent_ssl.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/stat.h>

#include "base/bytes.h"
#include "base/log.h"

/* What changes when a file is rewritten, or another is moved or linked into its place. */
struct file_identity {
    ino_t inode;
    struct timespec changed_at;
};

enum { CERTIFICATE, KEY, FILE_COUNT };

struct tls {
    const char *files[FILE_COUNT];
    struct file_identity identities[FILE_COUNT];
    SSL_CTX *context;
};

/* Whether either file has changed since the last call. */
static bool files_have_changed(struct tls *tls)
{
    bool changed = false;

    for (size_t i = 0; i < COUNT_OF(tls->files); i++) {
        struct file_identity identity = {0};
        struct stat status;

        if (stat(tls->files[i], &status) == 0)
            identity = (struct file_identity){status.st_ino, status.st_ctim};
        changed |= !bytes_equal(BYTES_OF(identity), BYTES_OF(tls->identities[i]));
        tls->identities[i] = identity;
    }
    return changed;
}

static bool use_files(const struct tls *tls, SSL_CTX *context)
{
    if (SSL_CTX_use_certificate_chain_file(context, tls->files[CERTIFICATE]) != 1)
        return false;
    if (SSL_CTX_use_PrivateKey_file(context, tls->files[KEY], SSL_FILETYPE_PEM) != 1)
        return false;
    return SSL_CTX_check_private_key(context) == 1;
}

static bool load(struct tls *tls, struct error *err)
{
    SSL_CTX *context = or_abort(SSL_CTX_new(TLS_server_method()));
    char cause[256];

    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
    SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_default_passwd_cb_userdata(context, ""); /* never ask a terminal for one */
    if (use_files(tls, context)) {
        SSL_CTX_free(tls->context); /* open connections hold their own references */
        tls->context = context;
        return true;
    }
    ERR_error_string_n(ERR_get_error(), cause, sizeof(cause));
    ERR_clear_error();
    SSL_CTX_free(context);
    return fail(err, ERR_INVALID_REQUEST, "cannot use the certificate %s with the key %s: %s",
                tls->files[CERTIFICATE], tls->files[KEY], cause);
}

static void free_context(void *object)
{
    struct tls *tls = object;

    SSL_CTX_free(tls->context);
}

bool tls_new(struct arena *arena, const char *certificate_file, const char *key_file,
             struct tls **tls, struct error *err)
{
    *tls = ARENA_NEW(arena, struct tls);
    **tls = (struct tls){{certificate_file, key_file}};
    arena_defer(arena, free_context, *tls);
    files_have_changed(*tls);
    return load(*tls, err);
}

/* While only one of the files has been renewed they do not match, so the old pair stays in use. */
struct bufferevent *tls_accept(struct tls *tls, struct event_base *base, int fd)
{
    struct error err;

    if (files_have_changed(tls)) {
        if (load(tls, &err))
            log_event(LOG_INFO, "certificate_loaded", log_text("file", tls->files[CERTIFICATE]));
        else
            log_event(LOG_WARNING, "certificate_refused", log_text("cause", err.detail));
    }

    struct bufferevent *stream =
        or_abort(bufferevent_openssl_socket_new(base, fd, or_abort(SSL_new(tls->context)),
                                                BUFFEREVENT_SSL_ACCEPTING, BEV_OPT_CLOSE_ON_FREE));
    bufferevent_openssl_set_allow_dirty_shutdown(stream, true);
    return stream;
}
