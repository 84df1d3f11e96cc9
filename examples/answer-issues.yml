# Answers a new issue with what `gpuvet explain` finds in it, but only when gpuvet is certain of the cause.
# Copy this into .github/workflows, and set the repository variable GPUVET_SOURCE. See docs/maintainers.md.
name: answer issues

on:
  issues:
    types: [opened]

permissions: {}

jobs:
  # The job that reads a stranger's text may write nothing.
  explain:
    if: github.event.issue.user.type != 'Bot'
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    outputs:
      answer: ${{ steps.explain.outputs.answer }}
    steps:
      - name: Install gpuvet
        env:
          SOURCE: ${{ vars.GPUVET_SOURCE }}
        run: pipx install "${SOURCE:?set the repository variable GPUVET_SOURCE to a wheel or a git address of gpuvet}"

      # The text goes from the event's file to gpuvet's standard input, and never into a command line or a shell.
      - name: Explain the issue
        id: explain
        shell: python
        run: |
          import json
          import os
          import subprocess

          with open(os.environ["GITHUB_EVENT_PATH"], encoding="utf-8") as event:
              issue = json.load(event)["issue"]
          # The title goes last, so that the answer's line numbers are those of the body.
          text = f"{issue['body'] or ''}\n{issue['title']}\n".encode(errors="replace")


          def explain(form):
              return subprocess.run(["gpuvet", "explain", "--format", form], input=text, stdout=subprocess.PIPE).stdout


          report = json.loads(explain("json") or "null")
          has_cause = report and report["verdict"] != "unknown" and report["findings"]
          if has_cause and report["findings"][0]["certainty"] == "certain":
              note = "This is an automatic answer from gpuvet, which has read only the text of this issue."
              body = f"{explain('markdown').decode()}\n<sub>{note}</sub>\n"
              with open(os.environ["GITHUB_OUTPUT"], "a", encoding="utf-8") as output:
                  print("answer=" + json.dumps({"body": body}), file=output)

  comment:
    needs: explain
    if: needs.explain.outputs.answer != ''
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    permissions:
      issues: write
    steps:
      - name: Post the answer
        shell: python
        env:
          ANSWER: ${{ needs.explain.outputs.answer }}
          COMMENTS: repos/${{ github.repository }}/issues/${{ github.event.issue.number }}/comments
          GH_TOKEN: ${{ github.token }}
        run: |
          import os
          import subprocess

          command = ["gh", "api", "--silent", os.environ["COMMENTS"], "--input", "-"]
          subprocess.run(command, input=os.environ["ANSWER"].encode(), check=True)
