# A GitHub Actions workflow that turns this repository's release assets into a compatibility table
# and a pip index on GitHub Pages. Set Pages' source to "GitHub Actions", and the variable
# WHEELYARD_REPOSITORY to the OWNER/NAME that wheelyard's source is in.
name: index

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read
  pages: write
  id-token: write

concurrency: index

jobs:
  index:
    runs-on: ubuntu-latest
    environment: github-pages
    steps:
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.WHEELYARD_REPOSITORY }}
      - name: Build wheelyard
        run: make
      - id: pages
        uses: actions/configure-pages@v5
      # The catalog remembers what was inspected, so each asset is downloaded once.
      - uses: actions/cache/restore@v4
        with:
          path: data
          key: wheelyard-${{ github.run_id }}
          restore-keys: wheelyard-
      - name: Sync
        timeout-minutes: 330
        env:
          RELEASES: ${{ github.api_url }}/repos/${{ github.repository }}/releases
          WHEELYARD_UPSTREAM_TOKEN: ${{ github.token }}
        run: |
          build/wheelyard upstream add --data data releases "$RELEASES" --kind github \
            --keep link --auth-env WHEELYARD_UPSTREAM_TOKEN --public
          # One bad asset must not hold back the rest, but nothing synced must not empty the site.
          set -o pipefail
          if ! build/wheelyard upstream sync --data data --yes | tee sync.log; then
            grep -q '^[1-9][0-9]* files are synced' sync.log
            echo "::warning::Some assets could not be synced. The log of this step names them."
          fi
      # Also after a failure, so that the next run goes on from here.
      - uses: actions/cache/save@v4
        if: always()
        with:
          path: data
          key: wheelyard-${{ github.run_id }}
      - name: Export
        env:
          SITE: ${{ steps.pages.outputs.base_url }}
        run: build/wheelyard export --data data site --base-url "$SITE"
      - uses: actions/upload-pages-artifact@v3
        with:
          path: site
      - uses: actions/deploy-pages@v4
