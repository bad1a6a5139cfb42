# A model behind OpenAI's API. Put in a model that your account has, and store the key first:
#   kubectl create secret generic openai --from-literal=apiKey="$OPENAI_API_KEY"
apiVersion: parley.dev/v1alpha1
kind: AgentBackend
metadata:
  name: architect
spec:
  openAI:
    baseURL: https://api.openai.com/v1
    model: the-model-name
    systemPrompt: You are the team's architect. Ask before you assume.
    maxTokens: 1024
    apiKeySecretRef: {name: openai, key: apiKey}
---
# Azure OpenAI takes its version in the query and its key in a header of its own.
apiVersion: parley.dev/v1alpha1
kind: AgentBackend
metadata:
  name: azure-model
spec:
  openAI:
    baseURL: https://the-resource.openai.azure.com/openai/deployments/the-deployment?api-version=2024-10-21
    model: the-deployment
    headers:
    - name: api-key
      secretRef: {name: azure, key: apiKey}
---
# vLLM, Ollama and llama.cpp speak the same protocol, usually without a key.
apiVersion: parley.dev/v1alpha1
kind: AgentBackend
metadata:
  name: local-model
spec:
  openAI:
    baseURL: http://ollama.models:11434/v1
    model: the-model-name
    maxTokens: 512
    extraBody: {temperature: 0.2}
  # Keep this well inside the model's context window.
  historyBytes: 8192
