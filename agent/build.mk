AGENT := $(LIBEXEC)/gpuvet-agent
AGENT_PARTS := $(OBJ)/libagent.a
# The sanitizers cannot be linked statically, so their build empties this.
AGENT_LDFLAGS ?= -static
AGENT_LIBS := -lxxhash -liberty
PRODUCTS += $(AGENT)

# Messages are cut to fit on purpose.
$(OBJ)/agent/%.o: DIR_CFLAGS = -Wno-format-truncation -Wno-unknown-warning-option

$(AGENT_PARTS): $(call objects,$(filter-out agent/main.c,$(wildcard agent/*.c)))
	$(ARCHIVE)

$(AGENT): $(OBJ)/agent/main.o $(AGENT_PARTS) $(PROTOCOL)
	@mkdir -p $(@D)
	$(LINK) $(AGENT_LDFLAGS) $(AGENT_LIBS)

UNIT_TESTS += $(patsubst %.c,$(OBJ)/%,$(wildcard agent/tests/test-*.c))
$(OBJ)/agent/tests/%.o tidy/agent/tests/%: DIR_CFLAGS = $(GLIB_CFLAGS)
$(OBJ)/agent/tests/test-%: $(OBJ)/agent/tests/test-%.o $(AGENT_PARTS) $(PROTOCOL)
	$(LINK) $(WRAPPED:%=-Wl,--wrap=%) $(GLIB_LIBS) $(AGENT_LIBS)
$(OBJ)/agent/tests/test-actions: WRAPPED = step_process_after loop_now store_give_notice

FUZZ_TARGETS += $(patsubst %.c,$(OBJ)/%,$(wildcard agent/tests/fuzz-*.c))
$(OBJ)/agent/tests/fuzz-%: $(OBJ)/agent/tests/fuzz-%.o $(FUZZ_DRIVER) $(AGENT_PARTS) $(PROTOCOL)
	$(LINK) $(FUZZ_LDFLAGS) $(GLIB_LIBS) $(AGENT_LIBS)
