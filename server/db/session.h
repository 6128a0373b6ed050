/* How each session with PostgreSQL is set up. Only connection.c uses it. */
#ifndef TARN_DB_SESSION_H
#define TARN_DB_SESSION_H

/* After this script, a session depends on nothing that the server, database or role has set. */
extern const char session_setup[];

#endif
