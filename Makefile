PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

.PHONY: demo test lint programs ntfy

demo: .venv/device
	$(BIN)/leafedge demo $(ARGS)

# Three workers suit two cores, because the device's tests spend most of their time waiting.
test:
	@$(MAKE) --no-print-directory -j2 programs lint
	$(BIN)/pytest -n 3 --dist loadgroup $(ARGS)

lint: .venv/workstation
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

# Installs the system programs that the tests need. systemd-analyze comes in the package systemd, and ip in iproute2.
programs: ntfy
	@missing=; for program in mosquitto chromium systemd-analyze:systemd ip:iproute2; do \
	    PATH="$$PATH:/usr/sbin:/snap/bin" command -v $${program%:*} >/dev/null || missing="$$missing $${program#*:}"; done; \
	if [ -n "$$missing" ]; then $(SUDO) apt-get update -q && \
	    $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends $$missing; fi

# Debian has the ntfy server only from release 13, so conda-forge's comes first. Without either, its tests are skipped.
ntfy:
	@if command -v ntfy >/dev/null || [ -x .venv/ntfy/bin/ntfy ]; then :; \
	elif command -v micromamba >/dev/null; then micromamba create -qy -p "$(CURDIR)/.venv/ntfy" -c conda-forge ntfy; \
	elif apt-cache show ntfy 2>/dev/null | grep -q '^Version: 2'; then \
	    mkdir -p .venv/ntfy && cd .venv/ntfy && apt-get download ntfy && dpkg -x ntfy_*.deb . && ln -s usr/bin bin; \
	else echo "ntfy cannot be installed here, so its tests are skipped. Install micromamba, or see https://ntfy.sh"; fi

# Debian and Ubuntu ship Python without the part of venv that installs pip. pip's wheel can be downloaded without root.
$(BIN)/pip:
	$(PYTHON) -m venv --without-pip .venv
	$(BIN)/python -m ensurepip --default-pip >/dev/null 2>&1 || (cd .venv && apt-get download python3-pip-whl && \
	    dpkg -x python3-pip-whl*.deb pip-deb && bin/python "$$(echo pip-deb/usr/share/python-wheels/pip-*.whl)/pip" \
	    install --quiet --ignore-installed pip)

.venv/device: setup.cfg constraints.txt | $(BIN)/pip
	$(INSTALL) .
	touch $@

.venv/workstation: setup.cfg constraints.txt | $(BIN)/pip
	@$(BIN)/python -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Training needs Python 3.11 or later: delete .venv, and run make test PYTHON=python3.11")'
	$(INSTALL) '.[train,test]'
	touch $@ .venv/device
