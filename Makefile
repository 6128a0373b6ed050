# make run | test | test-spark | test-trino | lint | fuzz | bench
# make build | spark | trino | install | format | clean
#
# Each of these first installs what is missing, then builds in a second make, which can ask
# pkg-config about the libraries.

BUILD ?= build
PREFIX ?= /usr/local
DUCKDB := $(abspath $(or $(DUCKDB_DIR),.deps/duckdb))
# Debian ships llhttp as C sources, in node-llhttp.
LLHTTP_SOURCE ?= /usr/share/llhttp
LLHTTP_INCLUDE ?= /usr/share/include/llhttp
VENV := .deps/venv/bin
PYTEST := tests/offline.sh $(VENV)/pytest
MINIO = $(shell PATH=".deps/minio/bin:$$PATH" command -v minio)
MAVEN := mvn --batch-mode --no-transfer-progress --file client/pom.xml \
	-Dorg.slf4j.simpleLogger.defaultLogLevel=warn
MAVEN_25 := JAVA_HOME=$(CURDIR)/.deps/jdk $(MAVEN) --activate-profiles trino
JOBS := -j$(shell nproc)
MAKEFLAGS += --no-print-directory
# Or each Python that the tests start would compile pandas and Spark anew.
unexport PYTHONDONTWRITEBYTECODE

LIBRARIES := libevent libevent_openssl libpq jansson libssl libcrypto libcurl cjose expat \
	libutf8proc libzstd nettle snappy liblz4 zlib libbrotlidec
CFLAGS ?= -O2 -g -fstack-protector-strong -D_FORTIFY_SOURCE=2
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wvla \
	-Wformat-security -Wno-missing-field-initializers $(WERROR)
SANITIZE := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all
INCLUDES = $(eval INCLUDES := -Iserver -Iclient/c -isystem $(DUCKDB) -isystem $(LLHTTP_INCLUDE) \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES) libcjson)))$(INCLUDES)
C_OPTIONS = -std=gnu17 -D_GNU_SOURCE -pthread $(WARNINGS) $(INCLUDES)
# Paths for each function. The default, three times this, spends minutes on a few loops.
ANALYZER := -Xclang -analyzer-config -Xclang max-nodes=75000
LIBS = $(shell pkg-config --libs $(LIBRARIES)) -lroaring -pthread -lm

MAINS := server/main.c server/rows/worker_main.c
NEEDS_DUCKDB := server/rows/worker_functions.c
SERVER := $(filter-out $(MAINS) $(NEEDS_DUCKDB),$(wildcard server/*.c server/*/*.c))
WORKER := server/rows/worker_main.c $(NEEDS_DUCKDB) $(addprefix server/base/,arena.c bytes.c error.c) \
	$(wildcard server/expr/matcher*.c) server/expr/type.c server/expr/value.c
LLHTTP := $(addprefix $(BUILD)/llhttp/,api.o http.o llhttp.o)
UNIT := $(wildcard tests/unit/*.c)
LIBTARN := $(wildcard client/c/lib/*.c) server/base/arena.c server/base/bytes.c
CLI := $(wildcard client/c/cli/*.c) server/parquet/thrift.c
CLIENT_LIBS = $(shell pkg-config --libs libcurl libcjson libcrypto) -pthread -lm
FUZZERS := footer filter tokens rows
C_SOURCES := $(MAINS) $(NEEDS_DUCKDB) $(SERVER) $(UNIT) \
	$(wildcard client/c/*/*.c tests/bench/*.c tests/fuzz/*.c)
C_FILES := $(C_SOURCES) $(wildcard server/*.h server/*/*.h client/c/*.h client/c/*/*.h tests/*/*.h)
JAVA_FILES := $(shell find client tests/trino -name '*.java' -o -name pom.xml)
SPARK_JARS := build/tarn-spark-4.jar build/tarn-spark-3.5.jar
TRINO_TESTS := build/maven/trino/tarn-trino-tests/classpath
objects = $(patsubst %.c,$(BUILD)/%.o,$(1))

.PHONY: build spark trino install run test test-spark test-trino lint fuzz bench format clean \
	programs test-programs tidy lint-java lint-scripts unit e2e-plain e2e-once e2e-sanitized \
	spark-4 spark-3.5 older-pyarrow trino-short bench-server bench-spark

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
	sed 's|@PREFIX@|$(PREFIX)|' client/c/tarn.pc.in >"$(TO)/lib/pkgconfig/tarn.pc"
	sed 's|/usr/local|$(PREFIX)|' deploy/tarnd.service >"$(TO)/lib/systemd/system/tarnd.service"
	[ -n "$(DESTDIR)" ] || [ "$$(id -u)" != 0 ] || ldconfig

run: build
	@exec deploy/run.sh

test:
	@deploy/setup.sh test
	@$(MAKE) $(JOBS) test-programs $(SPARK_JARS) $(TRINO_TESTS)
	@$(MAKE) $(JOBS) test-programs BUILD=build/sanitized CFLAGS="$(SANITIZE)" PLAIN_WORKER=1
	@$(MAKE) -j3 -k --output-sync e2e-sanitized e2e-plain e2e-once spark-4 trino-short spark-3.5 \
		older-pyarrow unit fuzz FUZZ="-seed=1 -runs=20000"

test-spark:
	@deploy/setup.sh test
	@$(MAKE) $(JOBS) programs $(SPARK_JARS)
	@$(MAKE) spark-4 spark-3.5

test-trino:
	@deploy/setup.sh test
	@$(MAKE) $(JOBS) programs $(TRINO_TESTS)
	$(PYTEST) tests/e2e/trino

unit:
	build/unit-tests
	build/sanitized/unit-tests

# Most end-to-end tests run twice too, side by side. A leak or an overrun in the daemon fails the
# second run, which is on S3 wherever there is a server for it.
e2e-plain:
	$(PYTEST) tests/e2e --tarnd build/tarnd -m "not once and not sanitized"
e2e-once:
	$(PYTEST) tests/e2e --tarnd build/tarnd -m once
e2e-sanitized:
	$(PYTEST) tests/e2e --tarnd build/sanitized/tarnd -m local_store
	$(PYTEST) tests/e2e --tarnd build/sanitized/tarnd -m "not once and not local_store" \
		$(if $(MINIO),--store s3)

spark-4:
	$(PYTEST) tests/e2e/spark
spark-3.5:
	PYTHONPATH=$(CURDIR)/.deps/spark-3.5/packages \
		$(PYTEST) tests/e2e/spark -m "not once"
older-pyarrow:
	PYTHONPATH=$(CURDIR)/.deps/older-pyarrow/packages \
		$(PYTEST) tests/e2e/test_python_types.py tests/e2e/test_python_data.py
trino-short:
	$(PYTEST) tests/e2e/trino -m "not long"

lint:
	@deploy/setup.sh lint
	@clang-format --dry-run -Werror $(C_FILES)
	@$(MAKE) -j$$(($$(nproc) + 1)) lint-java lint-scripts test-programs tidy BUILD=build/lint WERROR=-Werror

lint-java:
	$(MAVEN_25) --activate-profiles bench,lint spotless:check compile

lint-scripts:
	$(VENV)/ruff check --config tests/ruff.toml tests client
	$(VENV)/ruff format --check --config tests/ruff.toml tests client
	cd client/python && ../../$(VENV)/mypy --cache-dir ../../build/mypy
	shellcheck deploy/*.sh tests/*.sh .ci/run
	$(VENV)/python tests/check_layers.py server

format:
	@deploy/setup.sh lint
	@clang-format -i $(C_FILES)
	$(MAVEN_25) --activate-profiles bench spotless:apply
	$(VENV)/ruff format --config tests/ruff.toml tests client

# What it learns stays in build/fuzz/corpus, and any input that fails in build/fuzz.
FUZZ ?= -max_total_time=600
fuzz:
	@deploy/setup.sh test
	@PYTHONPATH=tests/e2e $(VENV)/python tests/fuzz/seeds.py build/fuzz/corpus
	@$(MAKE) $(JOBS) $(addprefix fuzz-,$(FUZZERS)) BUILD=build/fuzz CC=clang WARNINGS= \
		CFLAGS="$(SANITIZE) -fsanitize=fuzzer-no-link -DFUZZING"

# BENCH="commits plans" runs only those parts.
bench:
	@$(MAKE) -k bench-server bench-spark

bench-server:
	@deploy/setup.sh bench
	@$(MAKE) $(JOBS) -s programs build/load build/limit
	$(MAVEN) --activate-profiles bench --projects :tarn-iceberg-bench package
	PYTHONPATH=tests/e2e $(VENV)/python tests/bench/bench.py $(BENCH)
bench-spark:
	@deploy/setup.sh test
	@$(MAKE) $(JOBS) -s programs build/tarn-spark-4.jar
	PYTHONPATH=tests/e2e:tests/e2e/spark $(VENV)/python tests/bench/spark.py

clean:
	rm -rf build

programs: $(BUILD)/tarnd $(BUILD)/tarn-worker $(BUILD)/tarn $(BUILD)/libtarn.so.0
	@:
test-programs: programs $(BUILD)/unit-tests
	@:
tidy: $(patsubst %.c,$(BUILD)/%.tidy,$(C_SOURCES))
	@:

$(BUILD)/tarnd: $(call objects,server/main.c $(SERVER)) $(LLHTTP)
	@echo "LINK $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

# The worker is nearly all DuckDB, which ASan would only slow, so it is not sanitized.
ifdef PLAIN_WORKER
$(BUILD)/tarn-worker: build/tarn-worker
	@mkdir -p $(@D) && cp $< $@
else
$(BUILD)/tarn-worker: $(call objects,$(WORKER))
	@echo "LINK $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -L$(DUCKDB) -lduckdb -lseccomp \
		-Wl,-rpath,'$$ORIGIN':$(DUCKDB):'$$ORIGIN/../.deps/duckdb'
endif

$(BUILD)/tarn: $(call objects,$(CLI) $(LIBTARN))
	@echo "LINK $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(CLIENT_LIBS)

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

$(TRINO_TESTS): $(JAVA_FILES) | $(SPARK_JARS)
	@echo "MVN  build/tarn-trino"
	@rm -rf build/tarn-trino $@
	@$(MAVEN_25) --projects '!spark' package

$(BUILD)/unit-tests: $(call objects,$(UNIT) $(SERVER)) $(LLHTTP)
	@echo "LINK $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS) $(shell pkg-config --libs check)

$(addprefix $(BUILD)/,$(FUZZERS)): $(BUILD)/%: $(call objects,tests/fuzz/%.c tests/fuzz/target.c $(SERVER)) \
		$(LLHTTP)
	@echo "LINK $@"
	@$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(LIBS)

fuzz-%: $(BUILD)/%
	@$< $(FUZZ) -timeout=20 -artifact_prefix=$<- $(BUILD)/corpus/$* >$<.log 2>&1 || \
		{ tail -60 $<.log; false; }
	@echo "FUZZ $*: $$(tail -1 $<.log)"

$(BUILD)/load: $(call objects,tests/bench/load.c server/base/arena.c server/base/clock.c)
	@echo "LINK $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^

$(BUILD)/limit: $(call objects,tests/bench/limit.c $(SERVER)) $(LLHTTP)
	@echo "LINK $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	@echo "CC   $<"
	@$(CC) $(C_OPTIONS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/llhttp/%.o: $(LLHTTP_SOURCE)/%.c
	@mkdir -p $(@D)
	@echo "CC   $<"
	@$(CC) -O2 -I$(LLHTTP_INCLUDE) -c -o $@ $<

$(BUILD)/%.tidy: %.c $(BUILD)/%.o .clang-tidy
	@echo "TIDY $<"
	@clang-tidy --quiet $< -- $(C_OPTIONS) $(ANALYZER) >$@.log 2>&1 || { cat $@.log; false; }
	@mv $@.log $@

# These are built in with .incbin, which the compiler's dependency lists leave out.
$(BUILD)/server/db/migrate.o: $(wildcard sql/*.sql)
$(BUILD)/server/api/status.o: proto/openapi.yaml

-include $(patsubst %.c,$(BUILD)/%.d,$(C_SOURCES))
