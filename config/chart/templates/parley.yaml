{{- /* The chart has no manifests of its own. It moves kustomize's output to the release's namespace and applies the values. */ -}}
{{- range .Files.Get "manifests.yaml" | replace "\r\n" "\n" | replace "namespace: parley-system" (printf "namespace: %q" .Release.Namespace) | splitList "\n---\n" }}
  {{- $object := fromYaml . }}
  {{- if eq $object.kind "Deployment" }}
    {{- include "parley.configure" (dict "deployment" $object "values" $.Values "version" $.Chart.AppVersion) }}
  {{- else if eq $object.kind "CustomResourceDefinition" }}
    {{- /* Deleting a kind would wait for ever on the finalizers of its objects. */}}
    {{- $_ := merge $object.metadata (dict "annotations" (dict "helm.sh/resource-policy" "keep")) }}
  {{- end }}
  {{- if and (ne $object.kind "Namespace") (or (ne $object.kind "NetworkPolicy") $.Values.networkPolicy.enabled) }}
---
{{ toYaml $object }}
  {{- end }}
{{- end }}
