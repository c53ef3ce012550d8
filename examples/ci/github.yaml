# As .github/workflows/plan.yaml, this keeps one comment with the plan on each pull request.
# The variable CONVOY_IMAGE names your image of convoy. With the secret KUBECONFIG the plan asks the
# cluster. Without it, as for a fork, the plan is offline.
name: plan
on: pull_request
permissions:
  contents: read
  pull-requests: write
concurrency:
  group: plan-${{ github.event.number }}
  cancel-in-progress: true
jobs:
  plan:
    runs-on: ubuntu-latest
    steps:
      # This is the merge commit, and its first parent is the base.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
          persist-credentials: false
      - name: Plan
        id: plan
        env:
          IMAGE: ${{ vars.CONVOY_IMAGE }}
          CONFIG: ${{ secrets.KUBECONFIG }}
        run: |
          mkdir "$RUNNER_TEMP/kube"
          if [ -n "$CONFIG" ]; then
            printf '%s\n' "$CONFIG" > "$RUNNER_TEMP/kube/config"
            set -- -n shop --source shop --checkout . --into "$GITHUB_BASE_REF"
          else
            set -- --offline --base HEAD^1
          fi
          code=0
          docker run --rm --user "$(id -u)" --workdir /repo --volume "$PWD:/repo:ro" \
            --volume "$RUNNER_TEMP/kube:/kube:ro" --env KUBECONFIG=/kube/config \
            "$IMAGE" plan "$@" -o markdown > "$RUNNER_TEMP/plan.md" || code=$?
          echo "code=$code" >> "$GITHUB_OUTPUT"
          cat "$RUNNER_TEMP/plan.md" >> "$GITHUB_STEP_SUMMARY"
      # A fork's job may not comment, so its plan is only in the summary.
      - name: Comment
        if: github.event.pull_request.head.repo.full_name == github.repository
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: |
          [ -s "$RUNNER_TEMP/plan.md" ] || exit 0
          issues="repos/$GITHUB_REPOSITORY/issues"
          earlier=$(gh api --paginate "$issues/$NUMBER/comments" --jq '.[]
            | select(.user.type == "Bot" and (.body | startswith("<!-- convoy plan -->"))) | .id' |
            tail -n 1)
          if [ -n "$earlier" ]; then
            gh api --silent --method PATCH "$issues/comments/$earlier" -F "body=@$RUNNER_TEMP/plan.md"
          else
            gh api --silent "$issues/$NUMBER/comments" -F "body=@$RUNNER_TEMP/plan.md"
          fi
      - name: Fail on an error or a guard
        env:
          CODE: ${{ steps.plan.outputs.code }}
        run: test "$CODE" -le 1
