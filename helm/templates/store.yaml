{{- if eq .Values.store.type "volume" }}
{{- $volume := .Values.store.volume }}
{{- $modes := list $volume.accessMode }}
{{- with $volume.existingClaim }}
{{- $modes = dig "spec" "accessModes" $modes (lookup "v1" "PersistentVolumeClaim" $.Release.Namespace .) }}
{{- end }}
{{- if and (include "rufous.hasWorkers" .) (not (has "ReadWriteMany" $modes)) }}
{{- fail (printf "workers cannot share a %s volume. Use a ReadWriteMany volume, or store.type=s3, or workers.replicas=0 without autoscaling" (join ", " $modes)) }}
{{- end }}
{{- if not $volume.existingClaim }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ include "rufous.name" . }}
  labels: {{- include "rufous.labels" . | nindent 4 }}
  annotations:
    # The results outlive the release.
    helm.sh/resource-policy: keep
spec:
  accessModes: {{ toJson $modes }}
  {{- with $volume.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: {storage: {{ quote $volume.size }}}
{{- end }}
{{- end }}
