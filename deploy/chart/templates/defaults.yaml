{{- if .Values.defaultRuleSet }}
{{- $rules := .Files.Get "defaults.yaml" | fromYaml }}
{{- /* Releases select it, and they outlive this chart. */}}
{{- $_ := set $rules.metadata "annotations" (dict "helm.sh/resource-policy" "keep") }}
{{- toYaml $rules }}
{{- end }}
