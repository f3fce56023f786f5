PROTOCOL := $(OBJ)/libprotocol.a

$(PROTOCOL): $(call objects,$(wildcard protocol/*.c))
	$(ARCHIVE)

UNIT_TESTS += $(patsubst %.c,$(OBJ)/%,$(wildcard protocol/tests/test-*.c))
$(OBJ)/protocol/tests/%.o tidy/protocol/tests/%: DIR_CFLAGS = $(GLIB_CFLAGS)
$(OBJ)/protocol/tests/test-%: $(OBJ)/protocol/tests/test-%.o $(PROTOCOL)
	$(LINK) $(GLIB_LIBS) -lxxhash
