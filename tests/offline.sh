#!/bin/sh
# Runs a command in a network namespace that has only loopback. Some engines and cloud SDKs look for
# a metadata address whatever they are told.
set -eu

if unshare --net true 2>/dev/null; then
    exec unshare --net sh -c 'ip link set lo up && exec "$@"' sh "$@"
fi
echo "offline: only root can make a network namespace; running without one" >&2
exec "$@"
