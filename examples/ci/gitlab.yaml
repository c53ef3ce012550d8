# In .gitlab-ci.yml, this keeps one comment with the offline plan on each merge request.
# The variable CONVOY_IMAGE names your image of convoy, and PLAN_TOKEN is a token with the scope api.
# To ask the cluster, add a file variable KUBECONFIG, and plan with
# `-n shop --source shop --checkout .` instead.
plan:
  stage: build
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  image:
    name: $CONVOY_IMAGE
    entrypoint: [""]
  variables:
    GIT_DEPTH: "0"
    # The runner clones as another user than the image's.
    GIT_CONFIG_COUNT: "1"
    GIT_CONFIG_KEY_0: safe.directory
    GIT_CONFIG_VALUE_0: $CI_PROJECT_DIR
  script:
    - code=0
    - convoy plan --offline --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" -o markdown > plan.md || code=$?
    - test "$code" -le 1
  artifacts:
    when: always
    paths: [plan.md]

comment:
  stage: test
  needs: [plan]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      when: always
  image: alpine:3
  before_script:
    - apk add --no-cache curl jq
  script:
    - |
      test -s plan.md || exit 0
      notes="$CI_API_V4_URL/projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"
      api() {
        printf 'header = "PRIVATE-TOKEN: %s"\n' "$PLAN_TOKEN" | curl --config - --fail --silent --show-error "$@"
      }
      earlier=$(api "$notes?per_page=100" |
        jq -r 'map(select(.body | startswith("<!-- convoy plan -->")))[0].id // empty')
      if [ -n "$earlier" ]; then
        api --request PUT --data-urlencode body@plan.md --output /dev/null "$notes/$earlier"
      else
        api --data-urlencode body@plan.md --output /dev/null "$notes"
      fi
