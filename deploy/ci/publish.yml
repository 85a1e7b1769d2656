# A GitHub Actions workflow that builds a wheel for each tag, and publishes it to wheelyard.
# It needs the variable WHEELYARD_URL, and the secret WHEELYARD_TOKEN from
#   wheelyard token create --scope upload --project YOUR-PROJECT
name: publish

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  publish:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Build
        run: |
          python -m pip install twine
          python -m pip wheel --no-deps --wheel-dir dist .
      # CUDA, cuDNN and GPU targets are read from the wheel. The query declares what cannot be,
      # as in &simd=avx2&label.torch=2.6.0+cu124. Sending the same bytes again is harmless.
      - name: Publish
        env:
          WHEELYARD_URL: ${{ vars.WHEELYARD_URL }}
          TWINE_USERNAME: __token__
          TWINE_PASSWORD: ${{ secrets.WHEELYARD_TOKEN }}
        run: |
          python -m twine upload --non-interactive --verbose --disable-progress-bar \
            --repository-url "${WHEELYARD_URL%/}/legacy/?built=$(date -u +%F)" dist/*.whl
