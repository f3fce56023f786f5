COMPLETION := $(BUILD)/share/bash-completion/completions/gpuvet
PRODUCTS += $(COMPLETION)

$(COMPLETION): host-runner/package/completion.bash
	install -D -m 644 $< $@

.PHONY: install dist deb
install: all demo-guest
	for file in $$(cd $(BUILD) && find bin libexec share -type f); do \
		install -D -m $$([ -x $(BUILD)/$$file ] && echo 755 || echo 644) \
			$(BUILD)/$$file "$(DESTDIR)$(PREFIX)/$$file" || exit; \
	done

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=gpuvet-$(VERSION)/ -o $(BUILD)/gpuvet-$(VERSION).tar.gz HEAD

deb:
	rm -rf $(BUILD)/deb
	@$(AGAIN) install PREFIX=/usr DESTDIR=$(BUILD)/deb
	host-runner/package/make-deb $(BUILD)/deb $(VERSION) $(BUILD)/gpuvet_$(VERSION)_amd64.deb
