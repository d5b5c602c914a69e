{{- if .Values.migrate.enabled }}
{{- $shards := int .Values.migrate.shards }}
{{ include "crdsmith.job" (dict "root" . "name" "migrate" "hook" "post" "jobWeight" -4 "onRefusal" "FailIndex"
     "inputs" (dict "rules" .Values.rules)
     "args" (concat (list "migrate") .Values.crds.names (list (printf "--shard=%d" $shards)))
     "spec" (dict "completionMode" "Indexed" "completions" $shards
                  "parallelism" (int .Values.migrate.parallelism | default $shards)
                  "backoffLimitPerIndex" (int .Values.jobs.backoffLimit))) }}
{{- end }}
