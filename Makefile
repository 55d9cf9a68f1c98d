PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

.PHONY: demo test test-jetpack lint servers

demo: $(VENV)/installed
	$(BIN)/classroom-edge demo --out demo-out

test: lint servers
	$(BIN)/python tools/check_tensorrt.py
	$(BIN)/pytest

lint: $(VENV)/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The tests use a real broker, RTSP server, database server and browser.
PACKAGES := chromium fonts-dejavu-core gcc libc6-dev openssl mosquitto mosquitto-clients postgresql python3-gi gir1.2-gst-rtsp-server-1.0 gstreamer1.0-plugins-good

servers:
	dpkg -s $(PACKAGES) >/dev/null 2>&1 || { $(SUDO) apt-get update -q && \
		$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends $(PACKAGES); }

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q -e .
	touch $@

$(VENV)/installed-test: $(VENV)/installed
	$(BIN)/pip install -q -e '.[test]'
	touch $@

# JetPack 6's library versions. PYTHON must be 3.10.
test-jetpack: servers
	$(PYTHON) -m venv .venv-jetpack
	.venv-jetpack/bin/pip install -q -e '.[test]' 'numpy==1.26.*' 'onnxruntime==1.23.*' 'opencv-python-headless==4.8.*'
	.venv-jetpack/bin/pytest
