{{- if include "rufous.hasWorkers" . }}
{{- $workers := .Values.workers }}{{ $component := list . "worker" }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "rufous.metadata" $component | nindent 2 }}
spec:
  {{- if not $workers.autoscaling.enabled }}
  replicas: {{ int $workers.replicas }}
  {{- end }}
  selector:
    matchLabels: {{- include "rufous.selector" $component | nindent 6 }}
  template: {{- include "rufous.node" (list . "worker" $workers) | nindent 4 }}
---
# For Prometheus to find the workers.
apiVersion: v1
kind: Service
metadata: {{- include "rufous.metadata" $component | nindent 2 }}
spec:
  clusterIP: None
  selector: {{- include "rufous.selector" $component | nindent 4 }}
  ports:
    - {name: http, port: 8000, targetPort: http}
{{- if $workers.disruptionBudget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "rufous.metadata" $component | nindent 2 }}
spec:
  maxUnavailable: {{ toJson $workers.disruptionBudget.maxUnavailable }}
  # Without a coordinator no worker is ready, and that must not hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "rufous.selector" $component | nindent 6 }}
{{- end }}
{{- with $workers.autoscaling }}
{{- if .enabled }}
{{- if gt (int .minReplicas) (int .maxReplicas) }}
{{- fail "workers.autoscaling.minReplicas is above maxReplicas" }}
{{- end }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "rufous.metadata" $component | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "rufous.name" $ }}-worker}
  minReplicas: {{ int .minReplicas }}
  maxReplicas: {{ int .maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ int .targetCpu }}}
{{- end }}
{{- end }}
{{- end }}
