SCENARIOS := $(patsubst %,$(SHARE)/%,$(wildcard scenarios/*.json))
PRODUCTS += $(SCENARIOS)

$(SHARE)/scenarios/%.json: scenarios/%.json
	install -D -m 644 $< $@
