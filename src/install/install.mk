# install, uninstall and deb. The program finds its plug-in relative to itself, so PREFIX is not compiled in.
PREFIX ?= /usr/local
ROOT = $(DESTDIR)$(PREFIX)
MAN_PAGE := share/man/man1/bcpc.1
COMPLETION := share/bash-completion/completions/bcpc
OWN_FOLDERS := lib/bcpc share/bcpc share/doc/bcpc

$(BUILD)/bcpc.man $(BUILD)/bcpc.completion: $(BUILD)/bcpc.%: $(BUILD)/bcpc
	$< --$* >$@.part && mv $@.part $@

.PHONY: install uninstall deb
# Removing first keeps an earlier release's plug-in or models from outliving it.
install: all $(BUILD)/bcpc.man $(BUILD)/bcpc.completion
	$(REMOVE_INSTALLED)
	install -D $(BUILD)/bcpc "$(ROOT)/bin/bcpc"
	install -D -m 644 -t "$(ROOT)/include" src/api/bcpc.h
	install -D -m 644 -t "$(ROOT)/lib" $(BUILD)/$(SONAME)
	ln -s $(SONAME) "$(ROOT)/lib/libbcpc.so"
	$(if $(PLUGIN),install -D -m 644 -t "$(ROOT)/lib/bcpc" $(PLUGIN))
	install -D -m 644 $(BUILD)/bcpc.man "$(ROOT)/$(MAN_PAGE)"
	install -D -m 644 $(BUILD)/bcpc.completion "$(ROOT)/$(COMPLETION)"
	install -d "$(ROOT)/share/bcpc" "$(ROOT)/share/doc/bcpc"
	cp -R models "$(ROOT)/share/bcpc"
	cp -R README.md CHANGELOG.md LICENSE docs "$(ROOT)/share/doc/bcpc"
	ln -s ../../bcpc/models "$(ROOT)/share/doc/bcpc/models"
	chmod -R u=rwX,go=rX "$(ROOT)/share/bcpc" "$(ROOT)/share/doc/bcpc"

REMOVE_INSTALLED = rm -rf $(foreach path,bin/bcpc include/bcpc.h lib/libbcpc.so lib/$(SONAME) \
	$(MAN_PAGE) $(COMPLETION) $(OWN_FOLDERS),"$(ROOT)/$(path)")
uninstall:
	$(REMOVE_INSTALLED)

DEB_MAINTAINER ?= The bcpc project
deb: all
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR=$(BUILD)/deb/debian/bcpc PREFIX=/usr
	src/install/deb.sh $(BUILD)/deb $(BUILD) "$(DEB_MAINTAINER)"
