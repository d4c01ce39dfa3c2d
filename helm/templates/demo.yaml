{{- if .Values.demo.enabled }}
{{- $component := list . "demo" }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "rufous.metadata" $component | nindent 2 }}
spec:
  replicas: 1
  selector:
    matchLabels: {{- include "rufous.selector" $component | nindent 6 }}
  template:
    metadata:
      labels: {{- include "rufous.selector" $component | nindent 8 }}
    spec:
      {{- include "rufous.pod" . | nindent 6 }}
      # It has nothing to save.
      terminationGracePeriodSeconds: 1
      containers:
        - name: demo
          {{- include "rufous.container" . | nindent 10 }}
          args: [engine, --listen, "{{ .Values.bindAddress }}:8983"]
          ports:
            - {name: search, containerPort: 8983}
          readinessProbe:
            httpGet: {path: "/select?q=desk", port: search}
            timeoutSeconds: 5
          resources: {{- toYaml .Values.demo.resources | nindent 12 }}
---
apiVersion: v1
kind: Service
metadata: {{- include "rufous.metadata" $component | nindent 2 }}
spec:
  selector: {{- include "rufous.selector" $component | nindent 4 }}
  ports:
    - {name: search, port: 8983, targetPort: search}
{{- end }}
