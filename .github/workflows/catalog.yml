# Adds the releases that are newer than the catalog's rows, and opens a pull request with them.
name: catalog

on:
  schedule:
    - cron: "23 5 * * 1"
  workflow_dispatch:

concurrency: catalog

permissions:
  contents: write
  pull-requests: write

jobs:
  rows:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Build gpuvet and install the Python tools
        run: |
          scripts/run --version
          python3 -m venv "$RUNNER_TEMP/tools"
          "$RUNNER_TEMP/tools/bin/pip" install --constraint tests/requirements.txt packaging

      # One release that cannot be read must not hold back the others. The last step reports it.
      - name: Write the rows
        id: rows
        continue-on-error: true
        run: |
          status=0
          for processor in x86_64 aarch64; do
            "$RUNNER_TEMP/tools/bin/python" scripts/catalog_rows.py --processor "$processor" --new || status=1
          done >"$RUNNER_TEMP/rows.txt"
          exit "$status"

      - name: Check that the rows load
        run: |
          for folder in data/catalog/releases data/catalog/builds; do
            scripts/run advise torch --gpu h100 --driver 580 --catalog "$folder"
          done

      - name: Open or update the pull request
        env:
          GH_TOKEN: ${{ github.token }}
          BRANCH: catalog-rows
        run: |
          git add data/catalog
          git diff --cached --quiet && exit 0
          # shellcheck disable=SC2016 # The backticks are Markdown.
          printf 'These rows were read from the wheels:\n\n```toml\n%s\n```\n' "$(cat "$RUNNER_TEMP/rows.txt")" >"$RUNNER_TEMP/body.md"
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          git commit --message 'Add new releases to the catalog'
          gh auth setup-git
          git push --force origin "HEAD:refs/heads/$BRANCH"
          if [[ -n $(gh pr list --head "$BRANCH" --json number --jq '.[].number') ]]; then
            gh pr edit "$BRANCH" --body-file "$RUNNER_TEMP/body.md"
          else
            gh pr create --head "$BRANCH" --title 'Add new releases to the catalog' --body-file "$RUNNER_TEMP/body.md"
          fi

      - name: Fail if a release could not be read
        if: steps.rows.outcome == 'failure'
        run: exit 1
