# Installing and packaging; see docs/start/install.md. Packages go to $(DIST).

PREFIX ?= /usr/local
DIST ?= build/dist
# The name inside the image's archive; by default localhost/convoy:VERSION.
IMAGE ?=
# The folder on the web from which krew will fetch the archive.
KREW_URL ?=

.PHONY: install deb image chart krew generate

install: all
	DESTDIR="$(DESTDIR)" cmake --install build --prefix "$(PREFIX)"

deb: all
	scripts/deb build "$(DIST)"

image: all tools
	@scripts/setup image
	$(PYTHON) -m packages.image build "$(DIST)" --name "$(IMAGE)"

chart: tools
	$(TOOLS)/helm package deploy/chart --destination "$(DIST)"

krew: all
	scripts/krew build "$(DIST)" "$(KREW_URL)"

# Builds again, as the binary embeds one of the files.
generate: all tools
	$(PYTHON) -m packages.generate build/convoy
	@cmake --build build
