{{- if .Values.webhook.enabled }}
{{- $webhook := .Values.webhook }}
{{- $crds := ternary .Values.crds $webhook.crds (empty (or $webhook.crds.files $webhook.crds.paths)) }}
{{- $part := dict "root" . "name" "webhook" "inputs" (dict "crds" $crds "rules" .Values.rules) }}
{{- $selector := include "crdsmith.selector" $part | fromYaml | toJson }}
{{ include "crdsmith.configMaps" $part }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "crdsmith.metadata" $part | nindent 2 }}
spec:
  replicas: {{ int $webhook.replicas }}
  selector: {matchLabels: {{ $selector }}}
  # Pods that cannot load new rules leave the old ones serving.
  strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 0, maxSurge: 1}}
  template:
    metadata:
      labels: {{ $selector }}
      {{- /* serve reads its inputs once. */}}
      annotations: {{ merge (dict "crdsmith/inputs" (toJson $part.inputs | sha256sum)) .Values.pod.annotations | toJson }}
    spec:
      {{- include "crdsmith.pod" . | nindent 6 }}
      automountServiceAccountToken: false
      # The drain delay, and then the time that a request may take.
      terminationGracePeriodSeconds: 40
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: {{ $selector }}}
      containers:
        - {{- include "crdsmith.container" . | nindent 10 }}
          args:
            - serve
            - --address=$(POD_IP)
            - --port={{ int $webhook.port }}
            - --tls-cert=/etc/crdsmith/tls/tls.crt
            - --tls-key=/etc/crdsmith/tls/tls.key
            {{- include "crdsmith.inputArgs" $part | indent 12 }}
            {{- range $webhook.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
          ports:
            - {name: https, containerPort: {{ int $webhook.port }}}
          startupProbe:
            httpGet: {scheme: HTTPS, port: https, path: /healthz}
            periodSeconds: 1
            failureThreshold: 120
          livenessProbe:
            httpGet: {scheme: HTTPS, port: https, path: /healthz}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {scheme: HTTPS, port: https, path: /readyz}
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{ toJson $webhook.resources }}
          volumeMounts:
            - {name: inputs, mountPath: /etc/crdsmith/inputs, readOnly: true}
            - {name: tls, mountPath: /etc/crdsmith/tls, readOnly: true}
      volumes:
        {{- include "crdsmith.inputVolume" $part | nindent 8 }}
        - name: tls
          secret: {secretName: {{ include "crdsmith.tlsSecret" . | quote }}}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "crdsmith.metadata" $part | nindent 2 }}
spec:
  selector: {{ $selector }}
  ports:
    - {name: https, port: {{ int $webhook.servicePort }}, targetPort: https}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "crdsmith.metadata" $part | nindent 2 }}
spec:
  selector: {matchLabels: {{ $selector }}}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
{{- end }}
