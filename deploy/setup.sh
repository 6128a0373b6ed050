#!/bin/sh
# Installs what is missing, on Debian or Ubuntu:
#   deploy/setup.sh build|package|java|trino|check|test|test-all|test-packages|azure|faults|lint|fuzz|bench
set -eu
cd "$(dirname "$0")/.."

BUILD="gcc libc6-dev make pkg-config ca-certificates curl jq postgresql libevent-dev libpq-dev
       libjansson-dev libssl-dev libutf8proc-dev libseccomp-dev libroaring-dev
       libcurl4-openssl-dev libcjose-dev libexpat1-dev libcjson-dev libzstd-dev nettle-dev
       libsnappy-dev liblz4-dev zlib1g-dev libbrotli-dev libyaml-dev node-llhttp"
TEST="check git iproute2 openssl pgbouncer"
LINT="clang-format clang-tidy shellcheck"
FUZZ="clang libclang-rt-dev"
PACKAGE="dpkg-dev patchelf"
CONTAINERS="debootstrap podman buildah runc netavark aardvark-dns iptables catatonit"

# Debian has no DuckDB. Its makers publish the library, and the header, in these npm packages.
HEADER_PACKAGE=duckdb@1.4.4
HEADER_SHA256=5bb967dcbcd517670ba5f169f238fb9d6787e53752c60ebe24386169d76941ed
LIBRARY_VERSION=2.0.0-r.1
X64_SHA256=2f9b6e86ad150db10be37ba9488840ef80d13e5bc19cc9c38a67f0969ef3e556
ARM64_SHA256=7beb1a3497a24a5ae4de0fbd530d369ef32c557e64fef2ccf332ae4e1308a2d5

# Nor has it nanoarrow. Its makers' source release on PyPI holds the C library, and flatcc.
NANOARROW_VERSION=0.10.0
NANOARROW_SHA256=70758697b6ca333b3612b6dd3496a9bc7cac1c2bb51530fd8402b60a5960adf1

MINIO_PACKAGE=minio-server=2025.01.20.14.49.07=hbcca054_1
HELM_PACKAGE=kubernetes-helm=4.2.0=h519d9b9_0
COMPOSE_PACKAGE=docker-compose=5.5.1=hfc2019e_0
KUBERNETES_PACKAGE=kubernetes-server=1.34.3=h6950dcc_0
ETCD_PACKAGE=etcd=3.4.16=ha8f183a_0
MC_PACKAGE=minio-client=2025.08.13.08.35.41=hfc2019e_0

JDK_PACKAGE=openjdk=25.0.2=h1602c4f_26

OLDER_SPARK=pyspark==3.5.10
# The oldest that the Python package supports.
OLDER_PYARROW=pyarrow==21.0.0
# For the text of TPC-H's queries.
TPCH_ARTIFACT=io.trino.tpch:tpch:1.4
TPCH_SHA256=498dc93188cd5e9050644679fd7655c06543ef824710bac6c26aefdd43ec37de

# Iceberg has no runtime for the newer Spark.
ICEBERG_SPARK_ARTIFACT=org.apache.iceberg:iceberg-spark-runtime-3.5_2.12:1.12.0
ICEBERG_SPARK_SHA256=8dd8c90e54ed1a20f2461309d047a255ee56382eb7c0a46162b27a4936fd86dc
ICEBERG_AWS_ARTIFACT=org.apache.iceberg:iceberg-aws-bundle:1.12.0
ICEBERG_AWS_SHA256=dd7e49ffa4ac9b215bed846581991259e3aec9bb2fa08d6cec029c46cd66d957

die() {
    echo "setup: $*" >&2
    exit 1
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

is_installed() {
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null)" = installed ]
}

install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "setup: no apt-get here; going on as if these were installed:" "$@" >&2
        return
    fi
    for package; do
        shift
        is_installed "$package" || set -- "$@" "$package"
    done
    [ $# -gt 0 ] || return 0
    echo "setup: installing" "$@"
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" \
        >/dev/null
}

# unpack PACKAGE SHA256 MEMBER...: puts files of an npm package into .deps/duckdb.
unpack() {
    tarball=.deps/$(cd .deps && npm pack --silent --ignore-scripts --no-update-notifier "$1") ||
        die "npm cannot fetch $1"
    echo "$2  $tarball" | sha256sum --check --quiet || die "$1 is not what was pinned"
    shift 2
    for member; do
        tar -xzOf "$tarball" "package/$member" >".deps/duckdb/${member##*/}"
    done
    rm "$tarball"
}

install_duckdb() {
    [ -z "${DUCKDB_DIR:-}" ] || return 0
    [ "$(cat .deps/duckdb/version 2>/dev/null)" != $LIBRARY_VERSION ] ||
        [ ! -s .deps/duckdb/LICENSE ] || return 0
    case $(uname -m) in
    x86_64) machine=x64 sha256=$X64_SHA256 ;;
    aarch64) machine=arm64 sha256=$ARM64_SHA256 ;;
    *) die "no DuckDB for $(uname -m); put duckdb.h and libduckdb.so in DUCKDB_DIR" ;;
    esac
    command -v npm >/dev/null || install_packages npm
    echo "setup: fetching DuckDB $LIBRARY_VERSION"
    mkdir -p .deps/duckdb
    unpack $HEADER_PACKAGE $HEADER_SHA256 src/duckdb/src/include/duckdb.h
    unpack "@duckdb/node-bindings-linux-$machine@$LIBRARY_VERSION" $sha256 libduckdb.so LICENSE
    echo $LIBRARY_VERSION >.deps/duckdb/version
}

# pip asks a source release's build backend for its metadata, and the real one would compile the
# Python bindings to answer. This stand-in hands over the metadata that the release already has.
fetch_nanoarrow() {
    cat >"$1/mesonpy.py" <<'END'
import os, shutil
def prepare_metadata_for_build_wheel(folder, config_settings=None):
    os.mkdir(f"{folder}/nanoarrow.dist-info")
    shutil.copy("PKG-INFO", f"{folder}/nanoarrow.dist-info/METADATA")
    return "nanoarrow.dist-info"
END
    echo "nanoarrow==$NANOARROW_VERSION --hash=sha256:$NANOARROW_SHA256" >"$1/requirements.txt"
    PYTHONPATH=$1 python3 -m pip download --quiet --disable-pip-version-check --no-deps \
        --no-binary :all: --no-build-isolation --dest "$1" --requirement "$1/requirements.txt" ||
        die "pip cannot fetch nanoarrow $NANOARROW_VERSION as it was pinned"
    tar -xzf "$1"/nanoarrow-*.tar.gz -C "$1" --strip-components=2 --no-same-owner --touch \
        "nanoarrow-$NANOARROW_VERSION/subprojects"
}

install_nanoarrow() {
    to=$PWD/.deps/nanoarrow
    [ -z "${NANOARROW_DIR:-}" ] || return 0
    [ "$(cat "$to/version" 2>/dev/null)" != $NANOARROW_VERSION ] || return 0
    python3 -m pip --version >/dev/null 2>&1 || install_packages python3-pip
    echo "setup: fetching nanoarrow $NANOARROW_VERSION"
    rm -rf "$to"
    mkdir -p "$to/download"
    fetch_nanoarrow "$to/download"
    mv "$to/download/arrow-nanoarrow/src" "$to/src"
    mv "$to"/download/flatcc-* "$to/flatcc"
    rm -r "$to/download"
    echo $NANOARROW_VERSION | {
        IFS=. read -r major minor patch
        sed "s/@NANOARROW_VERSION_MAJOR@/$major/; s/@NANOARROW_VERSION_MINOR@/$minor/
             s/@NANOARROW_VERSION_PATCH@/$patch/; s/@NANOARROW_VERSION@/$NANOARROW_VERSION/
             /@NANOARROW_NAMESPACE_DEFINE@/d" "$to/src/nanoarrow/nanoarrow_config.h.in"
    } >"$to/src/nanoarrow/nanoarrow_config.h"
    echo $NANOARROW_VERSION >"$to/version"
}

# install_python_packages [REQUIREMENTS [ENVIRONMENT]]: the list's copy says that it is installed.
install_python_packages() {
    list=${1:-tests/requirements.txt} venv=${2:-.deps/venv}
    cmp -s "$list" "$venv/${list##*/}" && return
    install_packages python3-venv
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
        die "the tests need Python 3.11 or later"
    echo "setup: installing the Python packages of $list"
    python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check --no-compile -r "$list"
    cp "$list" "$venv/"
}

# For the newest PostgreSQL that is installed, which is the one that the tests start.
install_plpgsql_check() {
    major=$(printf '%s\n' /usr/lib/postgresql/* | sort -V | tail -1)
    install_packages "postgresql-${major##*/}-plpgsql-check"
}

# install_program NAME PACKAGE: one that Debian lacks, from conda-forge, as .deps/NAME/bin/NAME.
install_program() {
    if [ -x ".deps/$1/bin/$1" ] || command -v "$1" >/dev/null; then
        return
    elif command -v micromamba >/dev/null; then
        echo "setup: installing $1"
        micromamba create --quiet --yes --prefix "$PWD/.deps/$1" --override-channels \
            --channel conda-forge "$2" >/dev/null
    else
        echo "setup: for the tests that need $1, install micromamba or put it on the PATH" >&2
    fi
}

# The lock file pins every package by its checksum, and its copy says that they are installed.
install_azurite() {
    cmp -s tests/azurite/package-lock.json .deps/azurite/installed && return
    command -v npm >/dev/null || install_packages npm
    echo "setup: installing Azurite"
    mkdir -p .deps/azurite
    cp tests/azurite/package.json tests/azurite/package-lock.json .deps/azurite
    (cd .deps/azurite && npm ci --silent --ignore-scripts --no-audit --no-fund --no-update-notifier) ||
        die "npm cannot install Azurite as it was pinned"
    cp tests/azurite/package-lock.json .deps/azurite/installed
}

# Debian has no S3 server that writes once.
install_minio() {
    install_program minio $MINIO_PACKAGE
}

install_java() {
    command -v javac >/dev/null || install_packages default-jdk-headless
    command -v mvn >/dev/null || install_packages maven
}

# Trino needs Java 25, which .deps/jdk then leads to.
install_trino_jdk() {
    [ ! -x .deps/jdk/bin/javac ] || return 0
    mkdir -p .deps
    for jdk in "${JAVA_HOME:-}" /usr/lib/jvm/* "$PWD/.deps/conda-jdk/lib/jvm"; do
        if [ -x "$jdk/bin/javac" ] && grep -qs '^JAVA_VERSION="25' "$jdk/release"; then
            ln -sfn "$jdk" .deps/jdk
            return
        fi
    done
    [ "${1:-}" != again ] || die "no JDK 25 was installed; set JAVA_HOME to one"
    if apt-cache show openjdk-25-jdk-headless >/dev/null 2>&1; then
        install_packages openjdk-25-jdk-headless
    elif command -v micromamba >/dev/null; then
        echo "setup: installing JDK 25"
        micromamba create --quiet --yes --prefix "$PWD/.deps/conda-jdk" --override-channels \
            --channel conda-forge $JDK_PACKAGE >/dev/null
    else
        die "Trino needs JDK 25: set JAVA_HOME to one, or install micromamba"
    fi
    install_trino_jdk again
}

# install_older REQUIREMENT FOLDER: a second version of a package, in FOLDER/packages.
install_older() {
    [ "$(cat "$2/version" 2>/dev/null)" != "$1" ] || return 0
    echo "setup: installing $1"
    python3 -m venv --clear "$2"
    "$2/bin/pip" install --quiet --disable-pip-version-check --no-deps --no-compile \
        --target "$2/packages" "$1"
    echo "$1" >"$2/version"
}

# install_jar GROUP:NAME:VERSION SHA256: as .deps/NAME.jar.
install_jar() {
    name=${1#*:}
    jar=.deps/${name%:*}.jar
    echo "$2  $jar" | sha256sum --check --status 2>/dev/null && return
    rm -f "$jar"
    mvn --batch-mode --quiet org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy \
        -Dartifact="$1" -DoutputDirectory=.deps -Dmdep.stripVersion
    echo "$2  $jar" | sha256sum --check --quiet || die "$1 is not what was pinned"
}

install_spark_tests() {
    install_older $OLDER_SPARK .deps/spark-3.5
    install_jar $TPCH_ARTIFACT $TPCH_SHA256
    install_jar $ICEBERG_SPARK_ARTIFACT $ICEBERG_SPARK_SHA256
    install_jar $ICEBERG_AWS_ARTIFACT $ICEBERG_AWS_SHA256
}

# The folder is also that DuckDB's home, so it finds the extensions as after a user's INSTALL.
# It checks their signatures.
install_iceberg_duckdb() {
    list=tests/requirements-duckdb.txt folder=.deps/iceberg-duckdb
    cmp -s $list $folder/requirements.txt && return
    echo "setup: installing the Python packages of $list"
    rm -rf $folder
    .deps/venv/bin/pip install --quiet --disable-pip-version-check --no-deps --no-compile \
        --target $folder/packages -r $list
    for extension in "$folder"/packages/duckdb_extension_*/extensions/*/*.duckdb_extension; do
        HOME=$PWD/$folder PYTHONPATH=$folder/packages .deps/venv/bin/python \
            -c 'import duckdb, sys; duckdb.install_extension(sys.argv[1])' "$extension"
    done
    cp $list $folder/requirements.txt
}

case ${1:-build} in
java | trino)
    install_java
    [ "$1" = java ] || install_trino_jdk
    exit
    ;;
build) packages= ;;
package) packages=$PACKAGE ;;
bench) packages=pgbouncer ;;
test | azure | faults) packages=$TEST ;;
test-packages) packages="$TEST $PACKAGE $CONTAINERS" ;;
check | lint) packages="$TEST $LINT" ;;
fuzz) packages=$FUZZ ;;
test-all) packages="$TEST $FUZZ python3-venv" ;;
*) die "usage: $0 build|package|java|trino|check|test|test-all|test-packages|azure|faults|lint|fuzz|bench" ;;
esac
# shellcheck disable=SC2086 # the lists are meant to be split
install_packages $BUILD $packages
install_duckdb
install_nanoarrow
case ${1:-build} in
check | test | azure)
    install_plpgsql_check
    install_python_packages
    install_iceberg_duckdb
    [ "$1" != azure ] || install_azurite
    ;;
fuzz) install_python_packages ;;
faults)
    install_python_packages
    install_minio
    ;;
test-packages)
    install_python_packages
    install_program helm $HELM_PACKAGE
    install_program docker-compose $COMPOSE_PACKAGE
    install_minio
    install_program mc $MC_PACKAGE
    install_program kube-apiserver $KUBERNETES_PACKAGE
    install_program etcd $ETCD_PACKAGE
    ;;
test-all)
    install_plpgsql_check
    install_java
    install_trino_jdk
    install_spark_tests & # pip takes minutes over each Spark, on one core
    install_python_packages
    install_python_packages tests/requirements-spark.txt
    install_python_packages tests/requirements-dbt.txt .deps/dbt
    install_older $OLDER_PYARROW .deps/older-pyarrow
    install_iceberg_duckdb
    install_minio
    install_program helm $HELM_PACKAGE
    install_azurite
    wait $!
    ;;
bench)
    install_java
    install_python_packages
    install_python_packages tests/bench/requirements.txt .deps/peers
    install_spark_tests
    install_python_packages tests/requirements-spark.txt
    install_minio
    ;;
lint)
    install_java
    install_trino_jdk
    install_python_packages
    ;;
esac
