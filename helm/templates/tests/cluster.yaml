apiVersion: v1
kind: Pod
metadata:
  {{- include "rufous.metadata" (list . "test") | nindent 2 }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  {{- include "rufous.pod" . | nindent 2 }}
  restartPolicy: Never
  activeDeadlineSeconds: 240
  containers:
    - name: test
      {{- include "rufous.container" . | nindent 6 }}
      workingDir: /tmp
      command:
        - sh
        - -ec
        - |
          server=http://{{ include "rufous.name" . }}:{{ int .Values.service.port }}
          # A worker joins only if it has the cluster's secret and can write to the store.
          tries=0
          until rufous jobs nodes --server "$server" --json | grep '"name"'; do
            tries=$((tries + 1))
            [ "$tries" -lt 60 ] || { echo "no worker has joined $server"; exit 1; }
            sleep 1
          done
          {{- if .Values.demo.enabled }}
          printf 'query,doc,grade\noak desk,p1227,1\n' >judgements.csv
          cat >job.hjson <<'JOB'
          {
            jobName: "helm-test"
            url: "http://{{ include "rufous.demoHost" . }}/select"
            engine: "solr"
            queries: ["oak desk"]
            judgements: "judgements.csv"
            params: { q: "{{ "{{query}}" }}", qf: "title^{{ "{{title}}" }} text" }
            grid: { title: [1, 2] }
            metrics: ["nDCG@10"]
          }
          JOB
          rufous run job.hjson --server "$server"
          {{- end }}
      env:
        - name: RUFOUS_API_TOKEN
          valueFrom: {secretKeyRef: {name: {{ include "rufous.secretName" . | quote }}, key: api-token}}
      resources:
        requests: {cpu: 50m, memory: 64Mi}
        limits: {memory: 256Mi}
      volumeMounts:
        - {name: tmp, mountPath: /tmp}
  volumes:
    - name: tmp
      emptyDir: {}
