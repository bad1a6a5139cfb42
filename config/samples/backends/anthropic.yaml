# A model behind Anthropic's API. Put in a model that your account has, and store the key first:
#   kubectl create secret generic anthropic --from-literal=apiKey="$ANTHROPIC_API_KEY"
apiVersion: parley.dev/v1alpha1
kind: AgentBackend
metadata:
  name: reviewer
spec:
  anthropic:
    baseURL: https://api.anthropic.com
    model: the-model-name
    systemPrompt: You review designs. Lead with the biggest risk.
    maxTokens: 4096 # thinking counts too
    apiKeySecretRef: {name: anthropic, key: apiKey}
  # Summarize what no longer fits in the history. The summaries cost tokens.
  historySummary: true
