{{/* A Job with all that it needs. Its part also has `args`, and may have `spec` and `caSecret`. */}}
{{- define "crdsmith.job" -}}
{{- $values := .root.Values -}}
{{ include "crdsmith.rbac" . }}
{{ include "crdsmith.configMaps" . }}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "crdsmith.metadata" (merge (dict "weight" .jobWeight) .) | nindent 2 }}
spec:
  {{- toYaml .spec | nindent 2 }}
  # A refusal or bad input would be the same the next time. An eviction is not the run's fault.
  podFailurePolicy:
    rules:
      - {action: Ignore, onPodConditions: [{type: DisruptionTarget, status: "True"}]}
      - {action: {{ .onRefusal }}, onExitCodes: {operator: In, values: [1, 2]}}
  template:
    metadata:
      labels:
        {{- include "crdsmith.selector" . | nindent 8 }}
      annotations: {{ toJson $values.pod.annotations }}
    spec:
      {{- include "crdsmith.pod" .root | nindent 6 }}
      serviceAccountName: {{ include "crdsmith.partName" . }}
      restartPolicy: Never
      containers:
        - {{- include "crdsmith.container" .root | nindent 10 }}
          args:
            {{- toYaml .args | nindent 12 }}
            {{- include "crdsmith.inputArgs" . | indent 12 }}
            - --backup=/var/backups/crdsmith/$(POD_NAME).json
            {{- if $values.jobs.allowDataLoss }}
            - --allow-data-loss
            {{- end }}
            {{- with $values.jobs.dependents }}
            - --dependents={{ join "," . }}
            {{- end }}
            {{- with $values.jobs.settle }}
            - --settle={{ . }}
            {{- end }}
            {{- range (get $values .name).extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
          resources: {{ toJson $values.jobs.resources }}
          volumeMounts:
            - {name: inputs, mountPath: /etc/crdsmith/inputs, readOnly: true}
            {{- if .caSecret }}
            - {name: ca, mountPath: /etc/crdsmith/ca, readOnly: true}
            {{- end }}
            {{- if $values.backup.claimName }}
            - {name: backup, mountPath: /var/backups/crdsmith}
            {{- end }}
      volumes:
        {{- include "crdsmith.inputVolume" . | nindent 8 }}
        {{- with .caSecret }}
        - name: ca
          secret: {secretName: {{ quote . }}, items: [{key: ca.crt, path: ca.crt}]}
        {{- end }}
        {{- with $values.backup.claimName }}
        - name: backup
          persistentVolumeClaim: {claimName: {{ quote . }}}
        {{- end }}
{{- end -}}
