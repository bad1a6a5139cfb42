{{- /* Applies the values to the Deployment, in place. */ -}}
{{- define "parley.configure" }}
  {{- $values := .values }}
  {{- $pod := .deployment.spec.template }}
  {{- $manager := first $pod.spec.containers }}

  {{- $_ := set .deployment.spec "replicas" $values.replicas }}
  {{- $_ = set $manager "image" (printf "%s:%s" $values.image.repository ($values.image.tag | default .version)) }}
  {{- range $manager.env }}
    {{- if eq .name "PARLEY_DATABASE_URL" }}
      {{- $_ = set .valueFrom "secretKeyRef" (dict "name" $values.database.secretName "key" $values.database.secretKey) }}
    {{- end }}
  {{- end }}

  {{- range list "args" "env" "volumeMounts" }}
    {{- $_ = set $manager . (concat (get $manager .) (get $values .)) }}
  {{- end }}
  {{- $_ = set $pod.spec "volumes" (concat $pod.spec.volumes $values.volumes) }}

  {{- $_ = mergeOverwrite $manager.resources $values.resources }}
  {{- $_ = mergeOverwrite $pod.spec $values.podSpec }}
  {{- $_ = merge $pod.metadata.labels $values.podLabels }}
  {{- with $values.podAnnotations }}
    {{- $_ = set $pod.metadata "annotations" . }}
  {{- end }}
{{- end }}
