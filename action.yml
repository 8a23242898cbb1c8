name: Excise check
description: Fails a change that breaks a reference, uses something deprecated, or violates the rules of excise.toml.
inputs:
  base:
    description: The revision to compare with. By default, the pull request's base. If empty, every finding counts.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
  path:
    description: The folder to check.
    default: .
  max-risk:
    description: Also fail on deletions whose risk is above LOW, MEDIUM or HIGH.
    default: ""
outputs:
  sarif:
    description: The path of the SARIF file.
    value: ${{ runner.temp }}/excise.sarif
  markdown:
    description: The path of the Markdown comment.
    value: ${{ runner.temp }}/excise.md
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.13"
        update-environment: false
    - name: Install Excise
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      # -I keeps a module of the checked branch from standing in for one of Python's.
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/excise"
        "$RUNNER_TEMP/excise/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    - name: Check
      shell: bash
      env:
        BASE: ${{ inputs.base }}
        FOLDER: ${{ inputs.path }}
        MAX_RISK: ${{ inputs.max-risk }}
        EXCISE_HOME: ${{ runner.temp }}/excise-home
      run: |
        options=(--format github --sarif "$RUNNER_TEMP/excise.sarif" --markdown "$RUNNER_TEMP/excise.md")
        if [ -n "$BASE" ]; then
          git -C "$FOLDER" cat-file -e "$BASE^{commit}" 2>/dev/null ||
            git -C "$FOLDER" fetch --quiet --depth=1 --end-of-options origin "$BASE"
          options+=("--base=$BASE" ${MAX_RISK:+"--max-risk=$MAX_RISK"})
        fi
        status=0
        "$RUNNER_TEMP/excise/bin/excise" check "${options[@]}" -- "$FOLDER" || status=$?
        if [ -f "$RUNNER_TEMP/excise.md" ]; then cat "$RUNNER_TEMP/excise.md" >>"$GITHUB_STEP_SUMMARY"; fi
        exit "$status"
