# A GitHub Actions workflow that builds a matrix of wheels for each tag, stages them, tests each
# through the staged view, and releases them all at once. It holds no secret. It needs the variables
# WHEELYARD_URL, which must be https, and WHEELYARD_PROJECT, and on the server:
#   wheelyard publisher add --project PROJECT --repository OWNER/NAME --owner-id NUMBER \
#       --workflow release.yml
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  URL: ${{ vars.WHEELYARD_URL }}
  PROJECT: ${{ vars.WHEELYARD_PROJECT }}
  STAGE: run-${{ github.run_id }}
  # The wheel's tag must fit the Python that tests it.
  UV_PYTHON: "3.12"
  # Prints a token that lasts for 15 minutes. uv publish gets its own.
  MINT: |
    set -euo pipefail
    audience=$(curl -fsS "${URL%/}/_/oidc/audience" | jq -r .audience)
    curl -fsS -H "Authorization: Bearer $ACTIONS_ID_TOKEN_REQUEST_TOKEN" \
      "$ACTIONS_ID_TOKEN_REQUEST_URL&audience=$audience" | jq '{token: .value}' |
      curl -sS --fail-with-body --data @- "${URL%/}/_/oidc/mint-token" | jq -er .token

jobs:
  build:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        cuda: ["11.8", "12.6"]
    container: nvidia/cuda:${{ matrix.cuda }}.0-devel-ubuntu22.04
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - run: uv build --wheel
        env:
          CUDA_VERSION: ${{ matrix.cuda }}
      - uses: actions/upload-artifact@v4
        with:
          name: cuda-${{ matrix.cuda }}
          path: dist

  # A job of its own, so that no code of the build runs where a token can be had.
  stage:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      id-token: write
    steps:
      - uses: astral-sh/setup-uv@v6
      - uses: actions/download-artifact@v4
        with:
          path: dist
      # One at a time: of several files with one name, uv sends only one, without a word.
      - run: |
          for wheel in dist/*/*.whl; do
            uv publish --trusted-publishing always --publish-url "${URL%/}/legacy/?stage=$STAGE" "$wheel"
          done

  # Put runners with GPUs here. A private project also needs a read token in the index's URL.
  test:
    needs: stage
    runs-on: ubuntu-latest
    strategy:
      matrix:
        cuda: ["11.8", "12.6"]
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - env:
          CUDA_VERSION: ${{ matrix.cuda }}
        run: |
          uv venv
          uv pip install --default-index "${URL%/}/stage=$STAGE/cuda=$CUDA_VERSION/simple/" \
            "$PROJECT==${GITHUB_REF_NAME#v}"
          .venv/bin/python -I -m unittest discover tests

  promote:
    needs: test
    runs-on: ubuntu-latest
    permissions:
      id-token: write
    steps:
      - run: |
          token=$(bash -c "$MINT")
          curl -sS --fail-with-body -X POST -H "Authorization: Bearer $token" \
            "${URL%/}/api/v1/stages/$STAGE/promote"

  # A rebuilt wheel has other bytes, so a failed run must give up its names.
  discard:
    needs: [stage, test]
    if: failure() && needs.stage.result != 'skipped'
    runs-on: ubuntu-latest
    permissions:
      id-token: write
    steps:
      - run: |
          token=$(bash -c "$MINT")
          curl -sS --fail-with-body -X DELETE -H "Authorization: Bearer $token" \
            "${URL%/}/api/v1/stages/$STAGE"
