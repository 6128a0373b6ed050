# Links $(PROGRAM) from the objects in $(BUILD), but with another VERSION, MIGRATIONS and FUNCTIONS.
include Makefile

OWN := server/main.c server/db/build.c server/db/scripts.c

$(PROGRAM):
	$(CC) $(C_OPTIONS) $(VERSION_OPTIONS) $(SCRIPT_OPTIONS) -o $@ $(OWN) \
		$(call objects,$(filter-out $(OWN),$(SERVER))) $(LLHTTP) $(LIBS)
	ln -s $(abspath $(BUILD))/tarn-worker $(@D)
