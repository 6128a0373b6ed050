# make run | test | test-spark | test-trino | lint | fuzz | bench
# make build | spark | trino | install | deb | tarball | format | clean
#
# Each of these first installs what is missing, then builds in a second make, which can ask
# pkg-config about the libraries.

BUILD ?= build
PREFIX ?= /usr/local
# It stands in the pom because Maven can read it from nowhere else.
VERSION := $(shell sed -n 's|.*<revision>\(.*\)</revision>.*|\1|p' client/pom.xml)
# The oldest version whose daemons keep running while this one upgrades their database. A release
# that only adds says so in a line such as `OLDEST_BESIDE_0.3.0 := 0.2.0`: see docs/developing.md.
OLDEST_BESIDE = $(or $(OLDEST_BESIDE_$(VERSION)),$(VERSION))
DUCKDB := $(abspath $(or $(DUCKDB_DIR),.deps/duckdb))
NANOARROW := $(or $(NANOARROW_DIR),.deps/nanoarrow)
# Debian ships llhttp as C sources, in node-llhttp.
LLHTTP_SOURCE ?= /usr/share/llhttp
LLHTTP_INCLUDE ?= /usr/share/include/llhttp
MAVEN := mvn --batch-mode --no-transfer-progress --file client/pom.xml -Drevision=$(VERSION) \
	-Dorg.slf4j.simpleLogger.defaultLogLevel=warn
MAVEN_25 := JAVA_HOME=$(CURDIR)/.deps/jdk $(MAVEN) --activate-profiles trino
JOBS := -j$(shell nproc)
MAKEFLAGS += --no-print-directory

LIBRARIES := libevent libevent_openssl libpq jansson libssl libcrypto libcurl cjose expat \
	libutf8proc libzstd nettle snappy liblz4 zlib libbrotlidec
CFLAGS ?= -O2 -g -fstack-protector-strong -D_FORTIFY_SOURCE=2
# With this pass GCC 12 loses a store to a struct, which tests/unit/test_keys.c shows. Clang lacks it.
NO_MODREF := $(shell $(CC) -fno-ipa-modref -E - </dev/null >/dev/null 2>&1 && echo -fno-ipa-modref)
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wvla \
	-Wformat-security -Wno-missing-field-initializers $(WERROR)
NANOARROW_INCLUDES := -isystem $(NANOARROW)/src -isystem $(NANOARROW)/flatcc/include
INCLUDES = $(eval INCLUDES := -Iserver -Iclient/c -isystem $(DUCKDB) -isystem $(LLHTTP_INCLUDE) \
	$(NANOARROW_INCLUDES) \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES) libcjson yaml-0.1)))$(INCLUDES)
C_OPTIONS = -std=gnu17 -D_GNU_SOURCE -pthread $(WARNINGS) $(INCLUDES)
LIBS = $(shell pkg-config --libs $(LIBRARIES)) -lroaring -pthread -lm

MAINS := server/main.c server/rows/worker_main.c
NEEDS_DUCKDB := $(filter-out $(MAINS),$(wildcard server/rows/worker_*.c))
SERVER := $(filter-out $(MAINS) $(NEEDS_DUCKDB),$(wildcard server/*.c server/*/*.c))
WORKER := server/rows/worker_main.c $(NEEDS_DUCKDB) $(addprefix server/base/,arena.c bytes.c error.c) \
	$(wildcard server/expr/matcher*.c) server/expr/type.c server/expr/value.c \
	server/expr/transform_value.c server/expr/key_hash.c server/base/murmur3.c \
	$(wildcard server/rows/csv_*.c server/expr/spelled_*.c) server/expr/moment.c \
	server/expr/duration.c server/base/files.c server/base/clock.c
LLHTTP := $(addprefix $(BUILD)/llhttp/,api.o http.o llhttp.o)
ARROW := $(patsubst %,$(BUILD)/nanoarrow/src/nanoarrow/common/%.o,array schema utils) \
	$(patsubst %,$(BUILD)/nanoarrow/src/nanoarrow/ipc/%.o,codecs decoder encoder reader) \
	$(patsubst %,$(BUILD)/nanoarrow/flatcc/src/runtime/%.o,builder emitter refmap verifier)
LIBTARN := $(wildcard client/c/lib/*.c) server/base/arena.c server/base/bytes.c
CLI := $(wildcard client/c/cli/*.c client/c/mirror/*.c)
# The tool reads footers, and `tarn mirror` writes Parquet, with the daemon's code.
PARTS := $(filter server/base/% server/expr/% server/parquet/%,$(SERVER))
CLIENT_LIBS = $(shell pkg-config --libs libcurl libcjson libcrypto) -pthread -lm
JAVA_FILES := $(shell find client tests/trino -name '*.java' -o -name pom.xml)
SPARK_JARS := build/tarn-spark-4.jar build/tarn-spark-3.5.jar
objects = $(patsubst %.c,$(BUILD)/%.o,$(1))

.PHONY: build spark trino install run clean programs

build:
	@deploy/setup.sh build
	@$(MAKE) $(JOBS) programs

spark:
	@deploy/setup.sh java
	@$(MAKE) $(SPARK_JARS)

trino:
	@deploy/setup.sh trino
	@rm -rf build/tarn-trino
	$(MAVEN_25) --projects trino --also-make package

install: TO = $(DESTDIR)$(PREFIX)
install: build
	install -Dt "$(TO)/bin" $(BUILD)/tarn
	install -Dt "$(TO)/lib/tarn" $(BUILD)/tarnd $(BUILD)/tarn-worker $(DUCKDB)/libduckdb.so
	install -Dt "$(TO)/lib" $(BUILD)/libtarn.so.0
	install -Dt "$(TO)/include" -m 644 client/c/tarn.h
	install -d "$(TO)/lib/pkgconfig" "$(TO)/lib/systemd/system"
	ln -sf ../lib/tarn/tarnd "$(TO)/bin/tarnd"
	ln -sf libtarn.so.0 "$(TO)/lib/libtarn.so"
	sed 's|@PREFIX@|$(PREFIX)|; s|@VERSION@|$(VERSION)|' client/c/tarn.pc.in \
		>"$(TO)/lib/pkgconfig/tarn.pc"
	sed 's|/usr/local|$(PREFIX)|' deploy/tarnd.service >"$(TO)/lib/systemd/system/tarnd.service"
	[ -n "$(DESTDIR)" ] || [ "$$(id -u)" != 0 ] || ldconfig

run: build
	@exec deploy/run.sh

clean:
	rm -rf build

programs: $(BUILD)/tarnd $(BUILD)/tarn-worker $(BUILD)/tarn $(BUILD)/libtarn.so.0
	@:

$(BUILD)/tarnd: $(call objects,server/main.c $(SERVER)) $(LLHTTP)
	@echo "LINK $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

# The worker is nearly all DuckDB, which ASan would only slow, so it is not sanitized.
ifdef PLAIN_WORKER
$(BUILD)/tarn-worker: build/tarn-worker
	@mkdir -p $(@D) && cp $< $@
else
$(BUILD)/tarn-worker: $(call objects,$(WORKER)) $(ARROW)
	@echo "LINK $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -L$(DUCKDB) -lduckdb -lseccomp -lnettle -ljansson -lm \
		-lzstd -llz4 -Wl,-rpath,'$$ORIGIN':$(DUCKDB):'$$ORIGIN/../.deps/duckdb'
endif

# As an archive, so that the tool gets only the objects that it uses.
$(BUILD)/parts.a: $(call objects,$(PARTS))
	@rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/tarn: $(call objects,$(CLI) $(LIBTARN)) $(BUILD)/parts.a
	@echo "LINK $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -Wl,--as-needed $(CLIENT_LIBS) $(LIBS) \
		$(shell pkg-config --libs yaml-0.1)

# It shows only what tarn.h declares.
$(call objects,$(LIBTARN)): CPPFLAGS += -fPIC -fvisibility=hidden
$(BUILD)/libtarn.so.0: $(call objects,$(LIBTARN))
	@echo "LINK $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(@F) -o $@ $^ $(CLIENT_LIBS)

# One at a time, since two Mavens can spoil each other's downloads.
build/tarn-spark-3.5.jar: | build/tarn-spark-4.jar
build/tarn-spark-%.jar: $(JAVA_FILES)
	@echo "MVN  $@"
	@$(MAVEN) -Dspark.line=$* package

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	@echo "CC   $<"
	@$(CC) $(C_OPTIONS) $(CPPFLAGS) $(NO_MODREF) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/llhttp/%.o: $(LLHTTP_SOURCE)/%.c
	@mkdir -p $(@D)
	@echo "CC   $<"
	@$(CC) -O2 -I$(LLHTTP_INCLUDE) -c -o $@ $<

$(BUILD)/nanoarrow/%.o: $(NANOARROW)/%.c
	@mkdir -p $(@D)
	@echo "CC   $<"
	@$(CC) -O2 -DNDEBUG -DNANOARROW_IPC_WITH_ZSTD -DNANOARROW_IPC_WITH_LZ4 \
		$(NANOARROW_INCLUDES) -c -o $@ $<

# Its check_result() runs a check that fails twice, so each level of a schema would double the time.
$(BUILD)/nanoarrow/flatcc/src/runtime/verifier.o: $(NANOARROW)/flatcc/src/runtime/verifier.c Makefile
	@mkdir -p $(@D)
	@echo "CC   $<"
	@sed 's/^\(#define check_result(x)\).*/\1 { int result_ = (x); if (result_) return result_; }/' $< | \
		$(CC) -O2 -DNDEBUG $(NANOARROW_INCLUDES) -x c -c -o $@ -

# Only these see the versions. The empty file has them compiled again when either changes.
VERSIONED := $(call objects,server/main.c server/db/build.c client/c/cli/main.c)
VERSION_OPTIONS = -DTARN_VERSION='"$(VERSION)"' -DTARN_OLDEST_BESIDE='"$(OLDEST_BESIDE)"'
$(VERSIONED) $(VERSIONED:.o=.tidy): private C_OPTIONS += $(VERSION_OPTIONS)
$(VERSIONED): $(BUILD)/version-$(VERSION)-$(OLDEST_BESIDE)
$(BUILD)/version-$(VERSION)-$(OLDEST_BESIDE):
	@mkdir -p $(@D) && rm -f $(BUILD)/version-* && touch $@

# A file in sql/ needs no entry anywhere: scripts.c gets the lists. Functions need the types.
SCRIPTS := $(BUILD)/server/db/scripts.o
scripts = $(foreach path,$(1),SCRIPT($(basename $(notdir $(path))),"$(path)"))
MIGRATIONS := $(sort $(wildcard sql/migrations/*.sql))
FUNCTIONS := sql/functions/types.sql $(filter-out %/types.sql,$(sort $(wildcard sql/functions/*.sql)))
SCRIPT_OPTIONS = -DMIGRATIONS='$(call scripts,$(MIGRATIONS))' \
	-DFUNCTIONS='$(call scripts,$(FUNCTIONS))'
$(SCRIPTS) $(SCRIPTS:.o=.tidy): private C_OPTIONS += $(SCRIPT_OPTIONS)

# These are built in with .incbin, which the compiler's dependency lists leave out.
$(SCRIPTS): $(wildcard sql/* sql/*/*.sql)
$(BUILD)/server/db/install.o $(BUILD)/server/db/gated_install.o: $(wildcard sql/*.sql)
$(BUILD)/client/c/mirror/definition.o: client/c/mirror/definition.sql
$(BUILD)/server/api/status.o: proto/openapi.yaml

include tests/tests.mk deploy/packages.mk
