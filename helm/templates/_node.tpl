{{- define "rufous.store" -}}
{{- if eq .Values.store.type "s3" -}}
{{ required "store.type is s3, but store.s3.url is empty. Set it to s3://bucket/path" .Values.store.s3.url }}
{{- else -}}
/data/results
{{- end -}}
{{- end }}

{{- define "rufous.coordinator.toml" -}}
{{- $hosts := .Values.allow.hosts -}}
{{- if and $hosts .Values.demo.enabled }}{{ $hosts = append $hosts (include "rufous.demoHost" .) }}{{ end -}}
{{- $slots := .Values.coordinator.slots -}}
{{- if not (include "rufous.hasWorkers" .) }}{{ $slots = int $slots | default .Values.workers.slots }}{{ end -}}
role = "coordinator"
listen = "{{ .Values.bindAddress }}:7600"
api = "{{ .Values.bindAddress }}:8000"
out = {{ include "rufous.store" . | toJson }}
slots = {{ int $slots }}
allow-host = {{ toJson $hosts }}
allow-env = {{ toJson .Values.allow.env }}
allow-files = {{ toJson .Values.allow.files }}
log-format = {{ toJson .Values.log.format }}
{{- end }}

{{- define "rufous.worker.toml" -}}
role = "worker"
join = "{{ include "rufous.name" . }}-coordinator:7600"
api = "{{ .Values.bindAddress }}:8000"
slots = {{ int .Values.workers.slots }}
log-format = {{ toJson .Values.log.format }}
{{- end }}

{{/* The pod template of a node. Takes (list $ ROLE ITS_VALUES). */}}
{{- define "rufous.node" -}}
{{- $root := index . 0 }}{{ $role := index . 1 }}{{ $node := index . 2 -}}
{{- $name := include "rufous.name" $root }}{{ $store := $root.Values.store -}}
metadata:
  labels:
    {{- include "rufous.selector" (list $root $role) | nindent 4 }}
    {{- with $node.podLabels }}{{ toYaml . | nindent 4 }}{{ end }}
  annotations:
    checksum/config: {{ include (printf "rufous.%s.toml" $role) $root | sha256sum | quote }}
    {{- with $node.podAnnotations }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  {{- include "rufous.pod" $root | nindent 2 }}
  {{- with $node.terminationGracePeriodSeconds }}
  terminationGracePeriodSeconds: {{ int . }}
  {{- end }}
  {{- range $key := list "nodeSelector" "tolerations" "affinity" }}
  {{- with get $node $key }}
  {{ $key }}: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- end }}
  containers:
    - name: {{ $role }}
      {{- include "rufous.container" $root | nindent 6 }}
      args: [node, --config, /etc/rufous/{{ $role }}.toml]
      env:
        - name: RUFOUS_NAME
          valueFrom: {fieldRef: {fieldPath: metadata.name}}
        - name: RUFOUS_LOG
          value: {{ $root.Values.log.level }}
        - name: RUFOUS_CLUSTER_SECRET
          valueFrom: {secretKeyRef: {name: {{ include "rufous.secretName" $root | quote }}, key: cluster-secret}}
        {{- if eq $role "coordinator" }}
        - name: RUFOUS_API_TOKEN
          valueFrom: {secretKeyRef: {name: {{ include "rufous.secretName" $root | quote }}, key: api-token}}
        {{- end }}
        {{- if eq $store.type "s3" }}
        - name: AWS_REGION
          value: {{ quote $store.s3.region }}
        {{- with $store.s3.endpoint }}
        - name: AWS_ENDPOINT
          value: {{ quote . }}
        {{- end }}
        {{- if $store.s3.existingSecret }}
        {{- range list "AWS_ACCESS_KEY_ID" "AWS_SECRET_ACCESS_KEY" }}
        - name: {{ . }}
          valueFrom: {secretKeyRef: {name: {{ quote $store.s3.existingSecret }}, key: {{ . }}}}
        {{- end }}
        {{- end }}
        {{- end }}
        {{- with $node.env }}{{ toYaml . | nindent 8 }}{{ end }}
      {{- with $node.envFrom }}
      envFrom: {{- toYaml . | nindent 8 }}
      {{- end }}
      ports:
        - {name: http, containerPort: 8000}
        {{- if eq $role "coordinator" }}
        - {name: cluster, containerPort: 7600}
        {{- end }}
      # A coordinator answers only when it has read its open jobs from the store.
      startupProbe:
        httpGet: {path: /livez, port: http}
        periodSeconds: 2
        failureThreshold: 150
      livenessProbe:
        httpGet: {path: /livez, port: http}
        timeoutSeconds: 5
        failureThreshold: 6
      readinessProbe:
        httpGet: {path: /readyz, port: http}
        periodSeconds: 5
        timeoutSeconds: 5
      resources: {{- toYaml $node.resources | nindent 8 }}
      volumeMounts:
        - {name: config, mountPath: /etc/rufous, readOnly: true}
        - {name: tmp, mountPath: /tmp}
        {{- if eq $store.type "volume" }}
        - {name: store, mountPath: /data}
        {{- end }}
        {{- with $node.volumeMounts }}{{ toYaml . | nindent 8 }}{{ end }}
  volumes:
    - name: config
      configMap: {name: {{ $name }}}
    - name: tmp
      emptyDir: {}
    {{- if eq $store.type "volume" }}
    - name: store
      persistentVolumeClaim: {claimName: {{ $store.volume.existingClaim | default $name | quote }}}
    {{- end }}
    {{- with $node.volumes }}{{ toYaml . | nindent 4 }}{{ end }}
{{- end }}
