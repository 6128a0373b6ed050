#!/bin/bash
# Runs tarnd in the foreground, with a sample table on its first start, and prints what to try.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

export TARN_DATA_DIR=${TARN_DATA_DIR:-$root/.tarn}
mkdir -p "$TARN_DATA_DIR"
chmod 700 "$TARN_DATA_DIR"
data=$(cd "$TARN_DATA_DIR" && pwd)
token_file=${TARN_ADMIN_TOKEN_FILE:-$data/admin.token}
log=$data/tarnd.log
sample=$data/sample

stop() {
    trap '' INT TERM HUP
    kill -TERM "$daemon" 2>/dev/null || true
    wait "$daemon" || true
}

# Shows why the daemon has gone, and fails.
give_up() {
    events | jq -r 'select(.level == "error") | "tarnd: \(.cause)"' >&2
    exit 1
}

events() {
    tail -c "+$((log_start + 1))" "$log" | jq -cR 'fromjson?'
}

await_url() {
    until url=$(events | jq -r 'select(.event == "listening") | .url') && [ -n "$url" ]; do
        kill -0 "$daemon" 2>/dev/null || give_up
        sleep 0.05
    done
}

# send METHOD PATH BODY. Each step has a key, so a start that was interrupted can repeat them all.
send() {
    curl -sS --fail-with-body --noproxy '*' -X "$1" "$url$2" --data-binary "$3" \
        -H @<(echo "Authorization: Bearer $(cat "$token_file")") \
        -H "Idempotency-Key: sample $2 $(cksum <<<"${3##*/}")"
}

load_sample() {
    mkdir -p "$sample"
    if [ ! -e "$sample/flights-3.parquet" ]; then
        printf '%s\0' "$(cat "$root/deploy/sample.sql")" |
            (cd "$sample" && "$root/build/tarn-worker" 256)
    fi
    send POST /v1/namespaces '{"name": "demo"}'
    for month in 1 2 3; do
        send POST '/v1/tables/demo.flights/append?create=true' "@$sample/flights-$month.parquet"
        # Or compaction would soon leave one file, and a filter nothing to rule out.
        send POST /v1/tables/demo.flights/maintenance/pause '{}'
    done
    send POST /v1/grants '{"role": "demo_airline", "on": "demo.flights", "privileges": ["select"]}'
    send PUT /v1/tables/demo.flights/policies/own \
        "{\"roles\": [\"demo_airline\"], \"using\": \"carrier = attr('carrier')\"}"
    send POST /v1/principals \
        '{"name": "demo_ua", "roles": ["demo_airline"], "attributes": {"carrier": "UA"}}' |
        jq -r '.token // empty' >"$sample/ua.token"
    touch "$sample/loaded"
}

print_examples() {
    cat <<EOF

Tarn is at $url, with its data and its log in $data. Ctrl-C stops it.
Paste these into another terminal:

    TABLE=$url/v1/tables/demo.flights
    ADMIN="Authorization: Bearer \$(cat $(printf %q "$token_file"))"
    UA="Authorization: Bearer \$(cat $(printf %q "$sample/ua.token"))"

    # The admin sees every row, and a filter leaves only the files that can match.
    curl -s -H "\$ADMIN" \$TABLE | jq '{name, rows, files}'
    curl -s -H "\$ADMIN" \$TABLE/plan -d '{"filter": "month = 2"}' | jq .files

    # An airline's URLs lead to files that hold its own rows and no others.
    curl -s -H "\$UA" \$TABLE/plan -d '{"filter": "month = 2"}' | jq .files
    curl -s -o ua.parquet "\$(curl -s -H "\$UA" \$TABLE/plan -d '{}' | jq -r '.files[0].url')"

    # Make a table of any Parquet file.
    curl -s -H "\$ADMIN" "$url/v1/tables/demo.mine/append?create=true" --data-binary @ua.parquet

EOF
}

umask 077
touch "$log"
log_start=$(wc -c <"$log")
# In a session of its own, so that Ctrl-C reaches it once, from here: twice would mean "at once".
setsid "$root/build/tarnd" 2>>"$log" &
daemon=$!
trap stop EXIT
trap 'exit 0' INT TERM HUP

await_url
[ -e "$sample/loaded" ] || load_sample >"$data/sample.log"
print_examples
wait "$daemon" || give_up
