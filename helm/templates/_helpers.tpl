{{/* Short enough for the longest suffix. */}}
{{- define "rufous.name" -}}
{{- ternary .Release.Name (printf "%s-rufous" .Release.Name) (contains "rufous" .Release.Name) | trunc 50 | trimSuffix "-" -}}
{{- end }}

{{- define "rufous.secretName" -}}
{{- .Values.existingSecret | default (include "rufous.name" .) -}}
{{- end }}

{{- define "rufous.hasWorkers" -}}
{{- if or .Values.workers.autoscaling.enabled (gt (int .Values.workers.replicas) 0) }}true{{ end -}}
{{- end }}

{{- define "rufous.demoHost" -}}
{{ include "rufous.name" . }}-demo:8983
{{- end }}

{{- define "rufous.release" -}}
app.kubernetes.io/name: rufous
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "rufous.labels" -}}
{{ include "rufous.release" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version | replace "+" "_" }}
{{- end }}

{{/* Takes (list $ COMPONENT). */}}
{{- define "rufous.selector" -}}
{{ include "rufous.release" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* Takes (list $ COMPONENT). */}}
{{- define "rufous.metadata" -}}
name: {{ include "rufous.name" (first .) }}-{{ last . }}
labels:
  {{- include "rufous.labels" (first .) | nindent 2 }}
  app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* What every pod has. */}}
{{- define "rufous.pod" -}}
serviceAccountName: {{ include "rufous.name" . }}
automountServiceAccountToken: false
# Kubernetes would add variables that start with RUFOUS_, as Rufous's own settings do.
enableServiceLinks: false
securityContext: {{- toYaml .Values.podSecurityContext | nindent 2 }}
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}

{{/* What every container has. */}}
{{- define "rufous.container" -}}
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext: {{- toYaml .Values.securityContext | nindent 2 }}
terminationMessagePolicy: FallbackToLogsOnError
{{- end }}
