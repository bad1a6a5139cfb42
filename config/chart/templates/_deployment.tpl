{{- /* Applies the values to the Deployment, in place. */ -}}
{{- define "parley.configure" }}
  {{- $values := .values }}
  {{- $pod := .deployment.spec.template }}
  {{- $manager := first $pod.spec.containers }}

  {{- $_ := set .deployment.spec "replicas" $values.replicas }}
  {{- $tag := $values.image.tag | default .version }}
  {{- $_ = set $manager "image" (print $values.image.repository (hasPrefix "sha256:" $tag | ternary "@" ":") $tag) }}
  {{- if contains "@" $values.image.repository }}
    {{- fail "give a digest as image.tag, not in image.repository" }}
  {{- end }}
  {{- range $values.env }}
    {{- if eq .name "PARLEY_DATABASE_URL" }}
      {{- fail "PARLEY_DATABASE_URL comes from a Secret: set database.secretName and database.secretKey, not env" }}
    {{- end }}
  {{- end }}
  {{- range $manager.env }}
    {{- if eq .name "PARLEY_DATABASE_URL" }}
      {{- $_ = set .valueFrom "secretKeyRef" (dict "name" $values.database.secretName "key" $values.database.secretKey) }}
    {{- end }}
  {{- end }}

  {{- range list "args" "env" "volumeMounts" }}
    {{- $_ = set $manager . (concat (get $manager .) (get $values . | default list)) }}
  {{- end }}
  {{- $_ = set $pod.spec "volumes" (concat $pod.spec.volumes ($values.volumes | default list)) }}

  {{- $_ = mergeOverwrite $manager.resources ($values.resources | default dict) }}
  {{- range $amounts := values $manager.resources }}
    {{- range $name, $amount := $amounts }}
      {{- if and (kindIs "map" $amounts) (kindIs "invalid" $amount) }}
        {{- $_ = unset $amounts $name }}
      {{- end }}
    {{- end }}
  {{- end }}
  {{- $_ = mergeOverwrite $pod.spec ($values.podSpec | default dict) }}
  {{- $_ = merge $pod.metadata.labels ($values.podLabels | default dict) }}
  {{- with $values.podAnnotations }}
    {{- $_ = set $pod.metadata "annotations" . }}
  {{- end }}
{{- end }}
