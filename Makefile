# QGIS=conda, QGIS=system or QGIS=/prefix/of/your/qgis chooses the QGIS; .ci/with-qgis installs what is missing.
export QGIS

VERSION := $(shell sed -n 's/^version=//p' metadata.txt)
ifeq ($(shell uname),Darwin)
PROFILE ?= $(HOME)/Library/Application Support/QGIS/QGIS3/profiles/default
else
PROFILE ?= $(HOME)/.local/share/QGIS/QGIS3/profiles/default
endif

.PHONY: demo test test-windows lint bench zip install

demo:
	@.ci/with-qgis run bash help/demo.sh build/demo

test:
	.ci/with-qgis test python3 -m pytest --numprocesses=2 --dist=loadfile $(ARGS)

test-windows:
	.ci/with-wine -m unittest -v tests/windows/test_files.py

lint:
	.ci/lint

bench:
	@.ci/with-qgis test python3 tests/benchmarks/run.py $(ARGS)

zip:
	mkdir -p dist
	git archive --prefix=prospectivity/ --output=dist/prospectivity-$(VERSION).zip HEAD

install:
	mkdir -p "$(PROFILE)/python/plugins"
	@test ! -d "$(PROFILE)/python/plugins/prospectivity" -o -L "$(PROFILE)/python/plugins/prospectivity" \
		|| { echo "That profile has the plugin from a zip: uninstall it first."; exit 1; }
	ln -sfn "$(CURDIR)" "$(PROFILE)/python/plugins/prospectivity"
	@echo "Restart QGIS and tick Prospectivity Mapping under Plugins > Manage and Install Plugins."
