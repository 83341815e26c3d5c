#!/bin/sh
# Unpacks a release of Trac into the working folder, with the metadata through which Trac finds its components.
set -eu
python -m pip download -q --disable-pip-version-check --no-deps --only-binary :all: "Trac==$1"
python -m zipfile -e ./*.whl .
rm ./*.whl
