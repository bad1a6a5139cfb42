---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: agentbackends.parley.dev
spec:
  group: parley.dev
  names:
    categories:
    - parley
    kind: AgentBackend
    listKind: AgentBackendList
    plural: agentbackends
    shortNames:
    - ab
    singular: agentbackend
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].reason
      name: Reason
      type: string
    - jsonPath: .status.waitingTurns
      name: Waiting
      priority: 1
      type: integer
    - jsonPath: .spec.turnTimeout
      name: Timeout
      type: string
    - jsonPath: .spec.requiresHandoff
      name: Handoff
      priority: 1
      type: boolean
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          AgentBackend says how speech becomes a turn: where an agent is and which protocol
          it speaks. An admin writes it, and the sessions of its namespace share it.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: spec says how to call the agent.
            properties:
              a2a:
                description: a2a calls an agent that speaks the Agent2Agent protocol,
                  1.0 or 0.3.
                properties:
                  tokenSecretRef:
                    description: tokenSecretRef holds a bearer token to send with
                      every request.
                    properties:
                      key:
                        description: key is the key in the Secret's data.
                        maxLength: 253
                        minLength: 1
                        type: string
                      name:
                        description: name is the Secret's name.
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: 'must be an object''s name: lower-case letters,
                            digits, ''-'' and ''.'''
                          rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                    required:
                    - key
                    - name
                    type: object
                  url:
                    description: url is the agent's address, under which it serves
                      its agent card.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: must be an http:// or https:// URL with no user name
                        or password in it
                      rule: isURL(self) && self.matches('^(?i)https?://[^/?#@]+([/?]|$)')
                required:
                - url
                type: object
              anthropic:
                description: anthropic calls an Anthropic Messages API.
                properties:
                  apiKeySecretRef:
                    description: apiKeySecretRef holds the API key. Unset, no key
                      is sent.
                    properties:
                      key:
                        description: key is the key in the Secret's data.
                        maxLength: 253
                        minLength: 1
                        type: string
                      name:
                        description: name is the Secret's name.
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: 'must be an object''s name: lower-case letters,
                            digits, ''-'' and ''.'''
                          rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                    required:
                    - key
                    - name
                    type: object
                  baseURL:
                    description: baseURL is the root of the API, such as https://api.openai.com/v1
                      or https://api.anthropic.com.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: must be an http:// or https:// URL with no user name
                        or password in it
                      rule: isURL(self) && self.matches('^(?i)https?://[^/?#@]+([/?]|$)')
                  extraBody:
                    description: |-
                      extraBody is a JSON object that is merged into every request, for the settings that only one
                      provider knows. A null removes a field. It holds at most 64 KiB, and cannot set messages or stream.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  headers:
                    description: headers are sent with every request, in place of
                      any that Parley would send under the same name.
                    items:
                      description: Header is an HTTP header, with exactly one of value
                        and secretRef.
                      properties:
                        name:
                          description: name is the header's name.
                          maxLength: 128
                          minLength: 1
                          type: string
                        secretRef:
                          description: secretRef holds the value instead.
                          properties:
                            key:
                              description: key is the key in the Secret's data.
                              maxLength: 253
                              minLength: 1
                              type: string
                            name:
                              description: name is the Secret's name.
                              maxLength: 253
                              type: string
                              x-kubernetes-validations:
                              - message: 'must be an object''s name: lower-case letters,
                                  digits, ''-'' and ''.'''
                                rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          required:
                          - key
                          - name
                          type: object
                        value:
                          description: value is the header's value, which every viewer
                            can read.
                          maxLength: 4096
                          type: string
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: must have exactly one of value and secretRef
                        rule: has(self.value) != has(self.secretRef)
                    maxItems: 16
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  maxTokens:
                    description: maxTokens limits the length of a reply.
                    format: int32
                    minimum: 1
                    type: integer
                  model:
                    description: model names the model, as the server knows it.
                    maxLength: 256
                    minLength: 1
                    type: string
                  systemPrompt:
                    description: systemPrompt is sent ahead of the conversation in
                      every turn.
                    maxLength: 131072
                    type: string
                required:
                - baseURL
                - model
                type: object
              caBundle:
                description: |-
                  caBundle holds PEM certificates to trust for the agent's https address, for an
                  agent whose certificate comes from a private authority.
                maxLength: 65536
                type: string
              historyBytes:
                default: 131072
                description: historyBytes is how much of the newest history is sent
                  with a turn; 0 sends none.
                format: int32
                maximum: 8388608
                minimum: 0
                type: integer
              historySummary:
                description: |-
                  historySummary has a model summarize the history that no longer fits, and sends it that summary
                  with each turn. The tokens count toward the session's budget.
                type: boolean
              openAI:
                description: 'openAI calls a Chat Completions API: OpenAI, vLLM, Ollama,
                  llama.cpp and the like.'
                properties:
                  apiKeySecretRef:
                    description: apiKeySecretRef holds the API key. Unset, no key
                      is sent.
                    properties:
                      key:
                        description: key is the key in the Secret's data.
                        maxLength: 253
                        minLength: 1
                        type: string
                      name:
                        description: name is the Secret's name.
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: 'must be an object''s name: lower-case letters,
                            digits, ''-'' and ''.'''
                          rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                    required:
                    - key
                    - name
                    type: object
                  baseURL:
                    description: baseURL is the root of the API, such as https://api.openai.com/v1
                      or https://api.anthropic.com.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: must be an http:// or https:// URL with no user name
                        or password in it
                      rule: isURL(self) && self.matches('^(?i)https?://[^/?#@]+([/?]|$)')
                  extraBody:
                    description: |-
                      extraBody is a JSON object that is merged into every request, for the settings that only one
                      provider knows. A null removes a field. It holds at most 64 KiB, and cannot set messages or stream.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  headers:
                    description: headers are sent with every request, in place of
                      any that Parley would send under the same name.
                    items:
                      description: Header is an HTTP header, with exactly one of value
                        and secretRef.
                      properties:
                        name:
                          description: name is the header's name.
                          maxLength: 128
                          minLength: 1
                          type: string
                        secretRef:
                          description: secretRef holds the value instead.
                          properties:
                            key:
                              description: key is the key in the Secret's data.
                              maxLength: 253
                              minLength: 1
                              type: string
                            name:
                              description: name is the Secret's name.
                              maxLength: 253
                              type: string
                              x-kubernetes-validations:
                              - message: 'must be an object''s name: lower-case letters,
                                  digits, ''-'' and ''.'''
                                rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          required:
                          - key
                          - name
                          type: object
                        value:
                          description: value is the header's value, which every viewer
                            can read.
                          maxLength: 4096
                          type: string
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: must have exactly one of value and secretRef
                        rule: has(self.value) != has(self.secretRef)
                    maxItems: 16
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  maxTokens:
                    description: maxTokens limits the length of a reply.
                    format: int32
                    minimum: 1
                    type: integer
                  model:
                    description: model names the model, as the server knows it.
                    maxLength: 256
                    minLength: 1
                    type: string
                  systemPrompt:
                    description: systemPrompt is sent ahead of the conversation in
                      every turn.
                    maxLength: 131072
                    type: string
                required:
                - baseURL
                - model
                type: object
              requiresHandoff:
                description: requiresHandoff keeps the agent inactive in a session
                  until a handoff to it is accepted.
                type: boolean
              turnTimeout:
                default: 10m
                description: turnTimeout is how long a turn may take, retries included,
                  before it fails.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration above zero in ms, s, m or h, such as
                    30s or 1h30m (a day is 24h)
                  rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h))+$')
                    && duration(self) > duration('0s')
              webhook:
                description: webhook posts each turn as JSON to a service of your
                  own.
                properties:
                  signingSecretRef:
                    description: |-
                      signingSecretRef holds the key with which requests are signed, as Standard
                      Webhooks specifies: "whsec_" and then the key in base64.
                    properties:
                      key:
                        description: key is the key in the Secret's data.
                        maxLength: 253
                        minLength: 1
                        type: string
                      name:
                        description: name is the Secret's name.
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: 'must be an object''s name: lower-case letters,
                            digits, ''-'' and ''.'''
                          rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                    required:
                    - key
                    - name
                    type: object
                  url:
                    description: url receives a POST for each turn.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: must be an http:// or https:// URL with no user name
                        or password in it
                      rule: isURL(self) && self.matches('^(?i)https?://[^/?#@]+([/?]|$)')
                required:
                - url
                type: object
              worker:
                description: worker has programs of your own claim each turn, from
                  wherever they run. Parley calls nobody.
                properties:
                  leaseTimeout:
                    default: 30s
                    description: leaseTimeout is how long a worker may go without
                      a call before its turn is interrupted.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration above zero in ms, s, m or h, such
                        as 30s or 1h30m (a day is 24h)
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h))+$')
                        && duration(self) > duration('0s')
                type: object
            type: object
            x-kubernetes-validations:
            - message: must have exactly one of webhook, worker, openAI, anthropic
                and a2a
              rule: '[has(self.webhook), has(self.worker), has(self.openAI), has(self.anthropic),
                has(self.a2a)].exists_one(set, set)'
            - fieldPath: .historySummary
              message: is only for openAI and anthropic; a webhook can answer with
                a summary of its own
              rule: '!has(self.historySummary) || !self.historySummary || has(self.openAI)
                || has(self.anthropic)'
          status:
            default:
              observedGeneration: -1
            description: status says whether the backend can be used.
            properties:
              caBundle:
                description: caBundle holds the PEM certificates that a webhook or
                  a worker trusts when it calls Parley directly.
                maxLength: 65536
                type: string
              claimedTurns:
                description: claimedTurns counts the open turns that a worker has.
                format: int32
                type: integer
              conditions:
                description: 'conditions are only Ready: the address is allowed and
                  the Secret is usable. The agent is not called to find out.'
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              observedGeneration:
                description: observedGeneration is the generation that this status
                  describes; -1 until it is first reconciled.
                format: int64
                type: integer
              waitingTurns:
                description: waitingTurns counts the turns that no worker has claimed
                  yet.
                format: int32
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
