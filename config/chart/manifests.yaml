# Written by `make generate` from config/default and config/network-policy. Do not edit.
apiVersion: v1
kind: Namespace
metadata:
  labels:
    app.kubernetes.io/name: parley
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
  name: parley-system
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  labels:
    app.kubernetes.io/name: parley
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
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  labels:
    app.kubernetes.io/name: parley
  name: agentqueues.parley.dev
spec:
  group: parley.dev
  names:
    categories:
    - parley
    kind: AgentQueue
    listKind: AgentQueueList
    plural: agentqueues
    shortNames:
    - aq
    singular: agentqueue
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.session
      name: Session
      type: string
    - jsonPath: .spec.agent
      name: Agent
      type: string
    - jsonPath: .status.conditions[?(@.type=='Busy')].status
      name: Busy
      type: string
    - jsonPath: .status.pending
      name: Pending
      type: integer
    - jsonPath: .status.turn
      name: Turn
      type: integer
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: Ready
      type: string
    - jsonPath: .status.lastTurn.reason
      name: Last Turn
      priority: 1
      type: string
    - jsonPath: .status.held
      name: Held
      priority: 1
      type: boolean
    - jsonPath: .status.approval.id
      name: Approval
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          AgentQueue is one agent taking part in one session. Messages that arrive while
          the agent is busy wait here and are read together as its next turn.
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
            description: spec joins the agent to the session and says how its messages
              are delivered.
            properties:
              agent:
                description: |-
                  agent is the name by which messages address the agent. A session has one queue
                  for each agent. Immutable.
                maxLength: 63
                type: string
                x-kubernetes-validations:
                - message: must be lower-case letters, digits and '-', such as dev-lead
                  rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                - message: is immutable
                  rule: self == oldSelf
              approvalTimeout:
                description: |-
                  approvalTimeout denies an approval that nobody has decided in this long.
                  Unset, a suspended turn waits for ever.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration above zero in ms, s, m or h, such as
                    30s or 1h30m (a day is 24h)
                  rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h))+$')
                    && duration(self) > duration('0s')
              backend:
                description: |-
                  backend names the AgentBackend that answers, by default the one named like the
                  agent. A change applies from the next turn.
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: 'must be an object''s name: lower-case letters, digits,
                    ''-'' and ''.'''
                  rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
              batch:
                default: All
                description: |-
                  batch is All to read everything pending as one turn, SameSender so that a turn
                  never mixes people, or One for a turn per message.
                enum:
                - All
                - SameSender
                - One
                type: string
              debounce:
                description: debounce lets an idle agent wait for a burst of messages
                  to end.
                properties:
                  maxWait:
                    description: maxWait is the longest that the oldest message waits
                      for quiet. The default is five times quiet.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration above zero in ms, s, m or h, such
                        as 30s or 1h30m (a day is 24h)
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h))+$')
                        && duration(self) > duration('0s')
                  quiet:
                    description: quiet is how long after the newest message the turn
                      starts.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration above zero in ms, s, m or h, such
                        as 30s or 1h30m (a day is 24h)
                      rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h))+$')
                        && duration(self) > duration('0s')
                required:
                - quiet
                type: object
                x-kubernetes-validations:
                - message: maxWait must be at least as long as quiet
                  rule: '!has(self.maxWait) || duration(self.maxWait) >= duration(self.quiet)'
              hold:
                description: hold keeps accepting messages and delivers none until
                  it is lifted. An open turn goes on.
                type: boolean
              maxPending:
                default: 10
                description: |-
                  maxPending is how many messages may wait. The next one is refused as QueueFull.
                  Lowering it drops nothing that is already pending.
                format: int32
                maximum: 10
                minimum: 1
                type: integer
              pendingTimeout:
                description: |-
                  pendingTimeout expires, on record, a message that has been pending this long.
                  Unset, messages wait for ever.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration above zero in ms, s, m or h, such as
                    30s or 1h30m (a day is 24h)
                  rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h))+$')
                    && duration(self) > duration('0s')
              session:
                description: session names the Session, in the same namespace. Immutable.
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: 'must be an object''s name: lower-case letters, digits,
                    ''-'' and ''.'''
                  rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                - message: is immutable
                  rule: self == oldSelf
            required:
            - agent
            - session
            type: object
          status:
            default:
              observedGeneration: -1
            description: status is a view of the agent in the session's log.
            properties:
              approval:
                description: approval is the first of them.
                properties:
                  id:
                    description: id is what a decision must name.
                    maxLength: 253
                    type: string
                  question:
                    description: question is true if it asks for a response, and not
                      for permission.
                    type: boolean
                  summary:
                    description: summary is the start of what the agent asks leave
                      to do.
                    maxLength: 4096
                    type: string
                required:
                - id
                type: object
              approvals:
                description: approvals are the decisions that the suspended turn still
                  waits for.
                items:
                  description: Approval is an agent's request for a decision.
                  properties:
                    id:
                      description: id is what a decision must name.
                      maxLength: 253
                      type: string
                    question:
                      description: question is true if it asks for a response, and
                        not for permission.
                      type: boolean
                    summary:
                      description: summary is the start of what the agent asks leave
                        to do.
                      maxLength: 4096
                      type: string
                  required:
                  - id
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-type: atomic
              conditions:
                description: conditions are Ready, Busy, Full and AwaitingApproval.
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
              held:
                description: held is true while the log has the queue on hold.
                type: boolean
              lastTurn:
                description: lastTurn says how the most recently ended turn ended.
                properties:
                  message:
                    description: message is the start of the failure's description.
                    maxLength: 1024
                    type: string
                  reason:
                    description: reason is Answered, or the name of the failure, such
                      as TurnStopped.
                    maxLength: 64
                    type: string
                  turn:
                    description: turn is the turn's number.
                    format: int64
                    type: integer
                required:
                - reason
                - turn
                type: object
              observedGeneration:
                description: observedGeneration is the generation that this status
                  describes; -1 until it is first reconciled.
                format: int64
                type: integer
              pending:
                description: pending counts the messages that wait for a turn.
                format: int32
                type: integer
              pendingMessages:
                description: pendingMessages are those messages, in the order they
                  will be read.
                items:
                  description: PendingMessage is a message that waits for a turn.
                  properties:
                    id:
                      description: id is the message's id in the log; for a Message
                        object, its name.
                      maxLength: 253
                      type: string
                    sender:
                      description: sender is who sent it, and so who may cancel it.
                      maxLength: 2048
                      type: string
                  required:
                  - id
                  - sender
                  type: object
                maxItems: 10
                type: array
                x-kubernetes-list-type: atomic
              steps:
                description: steps counts those that the open turn has recorded.
                format: int32
                type: integer
              turn:
                description: turn is the number of the agent's newest turn, from 1.
                  The Busy condition says whether it is open.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
    selectableFields:
    - jsonPath: .spec.session
    - jsonPath: .spec.agent
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  labels:
    app.kubernetes.io/name: parley
  name: messages.parley.dev
spec:
  group: parley.dev
  names:
    categories:
    - parley
    kind: Message
    listKind: MessageList
    plural: messages
    shortNames:
    - msg
    singular: message
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.session
      name: Session
      type: string
    - jsonPath: .spec.agent
      name: Agent
      type: string
    - jsonPath: .spec.sender
      name: Sender
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.position
      name: Position
      type: integer
    - jsonPath: .status.turn
      name: Turn
      type: integer
    - jsonPath: .status.conditions[?(@.type=='Answered')].reason
      name: Reason
      type: string
    - jsonPath: .status.seq
      name: Seq
      priority: 1
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Message is one thing said to one agent. Its name is its id in the session's log,
          and its status reports its fate.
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
            description: spec is what was said, and to whom.
            properties:
              agent:
                description: agent names the agent that is addressed, as its AgentQueue
                  does.
                maxLength: 63
                type: string
                x-kubernetes-validations:
                - message: must be lower-case letters, digits and '-', such as dev-lead
                  rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                - message: is immutable
                  rule: self == oldSelf
              cancelled:
                description: |-
                  cancelled withdraws the message if no turn has read it yet. Only its sender may
                  set it, and it cannot be unset.
                type: boolean
              command:
                description: |-
                  command makes the message an instruction, such as review-story, and not speech.
                  It never queues: it runs now or is refused as TurnInProgress.
                maxLength: 63
                type: string
                x-kubernetes-validations:
                - message: is immutable
                  rule: self == oldSelf
              interrupt:
                description: |-
                  interrupt stops the agent's open turn, so that this message is read at once,
                  after those already pending.
                type: boolean
              language:
                description: |-
                  language is the language to answer in, as a tag such as en or pt-BR.
                  Case does not matter, and pt_BR is understood too.
                maxLength: 64
                type: string
                x-kubernetes-validations:
                - message: is immutable
                  rule: self == oldSelf
              metadata:
                description: metadata is a JSON object of up to 16 KiB that agents
                  get and models do not. Immutable.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              parts:
                description: 'parts stand in the place of text, for a message with
                  files or data: up to 256 KiB together. Immutable.'
                items:
                  description: MessagePart is one piece of a message.
                  properties:
                    data:
                      description: data is any JSON.
                      x-kubernetes-preserve-unknown-fields: true
                    fileId:
                      description: fileId names a file that was uploaded to the session.
                      maxLength: 64
                      type: string
                    mediaType:
                      description: mediaType is the file's type, such as image/png.
                        An uploaded file has its own.
                      maxLength: 255
                      type: string
                    name:
                      description: name is the name of the file or the data. An uploaded
                        file has its own by default.
                      maxLength: 255
                      type: string
                    text:
                      description: text is what is said.
                      maxLength: 262144
                      type: string
                    type:
                      description: |-
                        type is text, which has text; file, which has fileId or url, and mediaType and name; or
                        data, which has data and name.
                      enum:
                      - text
                      - file
                      - data
                      type: string
                    url:
                      description: url is where a file is kept elsewhere. Parley does
                        not fetch it, and agents get it as text.
                      maxLength: 8192
                      type: string
                  required:
                  - type
                  type: object
                maxItems: 64
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
              replaces:
                description: |-
                  replaces is the id of one of the sender's delivered messages. That message and all that
                  followed leave the history and the transcript. It needs an idle agent, and never queues.
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: is immutable
                  rule: self == oldSelf
              sender:
                description: |-
                  sender is the user who created the Message. Parley writes it and ignores what a
                  client puts here.
                maxLength: 1024
                type: string
              session:
                description: session names the Session, in the same namespace.
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: 'must be an object''s name: lower-case letters, digits,
                    ''-'' and ''.'''
                  rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                - message: is immutable
                  rule: self == oldSelf
              stamp:
                description: |-
                  stamp records when the Message arrived and which log it is for. Parley writes it.
                  Keep it in backups, so that a restored Message is not sent again.
                properties:
                  at:
                    description: at is when the Message arrived. Messages enter the
                      log in this order.
                    format: date-time
                    type: string
                  epoch:
                    description: |-
                      epoch is how often the database had gone back in time by then. If it does so again and the log
                      lacks the Message, that fails as DatabaseRewound, since an agent may have read it already.
                    format: int64
                    minimum: 0
                    type: integer
                  id:
                    description: id is a random token that names this object in the
                      log.
                    maxLength: 64
                    type: string
                  logID:
                    description: logID is the only log that the Message can enter.
                      It is empty until the Session exists.
                    maxLength: 36
                    type: string
                    x-kubernetes-validations:
                    - message: must be a UUID in lower case
                      rule: self.matches('^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$')
                  reopenCount:
                    description: reopenCount is the Session's reopenCount when the
                      Message was tied to its log.
                    format: int32
                    minimum: 0
                    type: integer
                type: object
              steer:
                description: steer lets the agent's open turn take this message. If
                  that turn ends first, it is delivered as usual.
                type: boolean
              text:
                description: |-
                  text is what is said: up to 256 KiB, and not blank. Quote words such as "yes"
                  and "no", which YAML would otherwise read as booleans.
                maxLength: 262144
                minLength: 1
                type: string
                x-kubernetes-validations:
                - message: 'is immutable: send a new Message, or edit a pending one
                    with kubectl parley edit'
                  rule: self == oldSelf
            required:
            - agent
            - session
            type: object
            x-kubernetes-validations:
            - fieldPath: .text
              message: must have exactly one of text and parts
              rule: has(self.text) != has(self.parts)
            - fieldPath: .replaces
              message: is immutable
              rule: has(self.replaces) == has(oldSelf.replaces)
            - fieldPath: .language
              message: is immutable
              rule: has(self.language) == has(oldSelf.language)
            - fieldPath: .command
              message: is immutable
              rule: has(self.command) == has(oldSelf.command)
            - fieldPath: .steer
              message: is immutable
              rule: (has(self.steer) && self.steer) == (has(oldSelf.steer) && oldSelf.steer)
            - fieldPath: .interrupt
              message: is immutable
              rule: (has(self.interrupt) && self.interrupt) == (has(oldSelf.interrupt)
                && oldSelf.interrupt)
            - fieldPath: .cancelled
              message: cannot be unset once it is true
              rule: (has(self.cancelled) && self.cancelled) || !(has(oldSelf.cancelled)
                && oldSelf.cancelled)
          status:
            default:
              observedGeneration: -1
            description: status is the message's fate, as the log has it.
            properties:
              conditions:
                description: conditions are Ready, Accepted, Delivered, Answered,
                  Cancelled and Finished.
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
              observedErasure:
                description: observedErasure is the seq of the log's newest erasure
                  that this status reflects.
                format: int64
                type: integer
              observedGeneration:
                description: observedGeneration is the generation that this status
                  describes; -1 until it is first reconciled.
                format: int64
                type: integer
              phase:
                description: |-
                  phase is Waiting (not in the log yet), Queued (pending), Delivered (a turn is
                  reading it), or a final fate: Answered, Failed, Cancelled or Refused.
                enum:
                - Waiting
                - Queued
                - Delivered
                - Answered
                - Failed
                - Cancelled
                - Refused
                type: string
              position:
                description: position is the message's place in the queue, from 1,
                  while it is pending.
                format: int32
                type: integer
              reply:
                description: reply is the first 4 KiB of that turn's answer. The log
                  has all of it.
                maxLength: 4096
                type: string
              seq:
                description: seq is the number of the message's chat.message event
                  in the log.
                format: int64
                type: integer
              turn:
                description: turn is the number of the turn that read the message.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
    selectableFields:
    - jsonPath: .spec.session
    - jsonPath: .spec.agent
    - jsonPath: .status.phase
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  labels:
    app.kubernetes.io/name: parley
  name: sessions.parley.dev
spec:
  group: parley.dev
  names:
    categories:
    - parley
    kind: Session
    listKind: SessionList
    plural: sessions
    shortNames:
    - sess
    singular: session
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.type
      name: Type
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.interval
      name: Interval
      type: integer
    - jsonPath: .status.pending
      name: Pending
      type: integer
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: Ready
      type: string
    - jsonPath: .status.terminationReason
      name: Ended By
      type: string
    - jsonPath: .spec.project
      name: Project
      priority: 1
      type: string
    - jsonPath: .spec.executionActivated
      name: Execution
      priority: 1
      type: boolean
    - jsonPath: .spec.logID
      name: Log
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Session is one durable conversation between people and agents. Everything said
          in it is kept in its log, so it can be closed and later reopened.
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
            default: {}
            description: spec is what is asked of the session.
            properties:
              deletionPolicy:
                default: Retain
                description: |-
                  deletionPolicy is Retain to keep the log when the Session is deleted, or Purge
                  to destroy it. Setting Purge takes the verb "purge" on sessions.
                enum:
                - Retain
                - Purge
                type: string
              executionActivated:
                default: false
                description: |-
                  executionActivated records that the session's work is being carried out, after
                  which it can never be reopened. It takes a Creative session and the verb
                  "execute" on sessions, and cannot be unset.
                type: boolean
                x-kubernetes-validations:
                - message: cannot be unset once it is true
                  rule: self || !oldSelf
              forkFrom:
                description: |-
                  forkFrom starts the session with a copy of another session's conversation.
                  It takes the right to read that session's log. Immutable.
                properties:
                  seq:
                    description: seq is the last event of that session's log to take.
                    format: int64
                    minimum: 1
                    type: integer
                  session:
                    description: session names a Session in the same namespace.
                    maxLength: 253
                    type: string
                    x-kubernetes-validations:
                    - message: 'must be an object''s name: lower-case letters, digits,
                        ''-'' and ''.'''
                      rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                required:
                - seq
                - session
                type: object
                x-kubernetes-validations:
                - message: is immutable
                  rule: self == oldSelf
              heartbeatTimeout:
                description: |-
                  heartbeatTimeout closes the session when no client has pinged it for this long,
                  unless work is open or an agent awaits an answer. Unset, no heartbeat is expected.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration above zero in ms, s, m or h, such as
                    30s or 1h30m (a day is 24h)
                  rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h))+$')
                    && duration(self) > duration('0s')
              idleTimeout:
                description: |-
                  idleTimeout closes the session after this long with no open turn and no
                  activity. Unset, it is 8h when heartbeatTimeout is set, and otherwise never.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration above zero in ms, s, m or h, such as
                    30s or 1h30m (a day is 24h)
                  rule: self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h))+$')
                    && duration(self) > duration('0s')
              logID:
                description: |-
                  logID names the session's log and is filled in at creation. Supplying the ID of
                  a retained log takes that log as it stands, and takes the verb "reopen". Immutable.
                maxLength: 36
                type: string
                x-kubernetes-validations:
                - message: must be a UUID in lower case
                  rule: self.matches('^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$')
                - message: is immutable
                  rule: self == oldSelf
              project:
                description: project groups the sessions of a namespace that share
                  handoffs and an execution. Immutable.
                maxLength: 63
                minLength: 1
                type: string
                x-kubernetes-validations:
                - message: is immutable
                  rule: self == oldSelf
              reopenCount:
                default: 0
                description: |-
                  reopenCount reopens a closed session when it is raised by one, with state
                  Active. That takes the verb "reopen" on sessions. It never falls.
                format: int32
                minimum: 0
                type: integer
              stamps:
                description: |-
                  stamps record who asked for what, and when. Parley writes them and ignores
                  what a client puts here.
                properties:
                  close:
                    description: close is the request to close or abort the interval
                      that reopenCount names.
                    properties:
                      at:
                        description: at is when the request arrived.
                        format: date-time
                        type: string
                      by:
                        description: by is the user name that the API server authenticated.
                        maxLength: 1024
                        type: string
                    required:
                    - at
                    - by
                    type: object
                  create:
                    description: create is the request that created the Session.
                    properties:
                      at:
                        description: at is when the request arrived.
                        format: date-time
                        type: string
                      by:
                        description: by is the user name that the API server authenticated.
                        maxLength: 1024
                        type: string
                    required:
                    - at
                    - by
                    type: object
                  execution:
                    description: execution is the request that activated execution.
                    properties:
                      at:
                        description: at is when the request arrived.
                        format: date-time
                        type: string
                      by:
                        description: by is the user name that the API server authenticated.
                        maxLength: 1024
                        type: string
                    required:
                    - at
                    - by
                    type: object
                  forkEpoch:
                    description: forkEpoch is how often the database had gone back
                      in time by then. forkFrom.seq counts in that epoch.
                    format: int64
                    minimum: 0
                    type: integer
                  forkLogID:
                    description: forkLogID is the log that forkFrom named when its
                      reader's right was checked.
                    maxLength: 36
                    type: string
                  reopen:
                    description: reopen is the request that last raised reopenCount.
                    properties:
                      at:
                        description: at is when the request arrived.
                        format: date-time
                        type: string
                      by:
                        description: by is the user name that the API server authenticated.
                        maxLength: 1024
                        type: string
                    required:
                    - at
                    - by
                    type: object
                type: object
              state:
                default: Active
                description: |-
                  state is Active to converse, Closed to end the session after giving an open
                  turn 30 seconds, or Aborted to end it at once. Setting Active again does not
                  reopen it: see reopenCount.
                enum:
                - Active
                - Closed
                - Aborted
                type: string
              tokenBudget:
                description: |-
                  tokenBudget is how many tokens, input and output together, the session may use.
                  Once they are spent no turn starts and new messages are refused. Raising or
                  removing it takes the verb "budget" on sessions.
                format: int64
                minimum: 1
                type: integer
              type:
                default: Creative
                description: type is Creative, which may activate execution, or Advisory,
                  which may not. Immutable.
                enum:
                - Creative
                - Advisory
                type: string
                x-kubernetes-validations:
                - message: is immutable
                  rule: self == oldSelf
            type: object
            x-kubernetes-validations:
            - fieldPath: .project
              message: is immutable
              rule: has(self.project) == has(oldSelf.project)
            - fieldPath: .forkFrom
              message: is immutable
              rule: has(self.forkFrom) == has(oldSelf.forkFrom)
          status:
            default:
              observedGeneration: -1
            description: status is a view of the session's log.
            properties:
              activeSeconds:
                description: activeSeconds is the total length of the intervals that
                  have ended.
                format: int64
                type: integer
              closedAt:
                description: closedAt is when the session closed. Reopening clears
                  it.
                format: date-time
                type: string
              conditions:
                description: conditions are Ready, Active and Reopenable.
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
              handoffs:
                description: handoffs are the offers that wait to be accepted, at
                  most 32.
                items:
                  description: Handoff is one agent's work on offer to another.
                  properties:
                    from:
                      description: from is the agent whose work is offered.
                      maxLength: 253
                      type: string
                    id:
                      description: id is what to pass when accepting the offer.
                      maxLength: 253
                      type: string
                    to:
                      description: to is the agent that would take it on.
                      maxLength: 253
                      type: string
                  required:
                  - from
                  - id
                  - to
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-type: atomic
              interval:
                description: interval numbers the session's active periods from 1.
                  Each reopening starts a new one.
                format: int32
                type: integer
              intervalUsage:
                description: intervalUsage is the tokens used in each of the last
                  ten intervals, oldest first.
                items:
                  description: IntervalUsage is the tokens used in one interval.
                  properties:
                    inputTokens:
                      description: inputTokens is the number of tokens that agents
                        read.
                      format: int64
                      type: integer
                    interval:
                      description: interval is the interval's number.
                      format: int32
                      type: integer
                    outputTokens:
                      description: outputTokens is the number of tokens that agents
                        wrote.
                      format: int64
                      type: integer
                  required:
                  - inputTokens
                  - interval
                  - outputTokens
                  type: object
                maxItems: 10
                type: array
                x-kubernetes-list-type: atomic
              observedGeneration:
                description: observedGeneration is the generation that this status
                  describes; -1 until it is first reconciled.
                format: int64
                type: integer
              pending:
                description: pending counts the messages that wait in all of the session's
                  queues.
                format: int32
                type: integer
              phase:
                description: |-
                  phase is Created, Active, Closing (an open turn is finishing), Closed or
                  ClosedAbnormally (aborted).
                enum:
                - Created
                - Active
                - Closing
                - Closed
                - ClosedAbnormally
                type: string
              terminationReason:
                description: terminationReason says why the session closed. Reopening
                  clears it.
                maxLength: 64
                type: string
              usage:
                description: usage is the tokens used over the session's whole life.
                properties:
                  inputTokens:
                    description: inputTokens is the number of tokens that agents read.
                    format: int64
                    type: integer
                  outputTokens:
                    description: outputTokens is the number of tokens that agents
                      wrote.
                    format: int64
                    type: integer
                required:
                - inputTokens
                - outputTokens
                type: object
            type: object
        type: object
    selectableFields:
    - jsonPath: .spec.project
    - jsonPath: .spec.type
    - jsonPath: .spec.executionActivated
    - jsonPath: .spec.logID
    - jsonPath: .status.phase
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  labels:
    app.kubernetes.io/name: parley
  name: parley
  namespace: parley-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/name: parley
  name: parley-manager
  namespace: parley-system
rules:
- apiGroups:
  - ""
  resourceNames:
  - parley-database-mark
  resources:
  - configmaps
  verbs:
  - get
  - update
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - list
  - watch
- apiGroups:
  - ""
  resourceNames:
  - parley-tls
  resources:
  - secrets
  verbs:
  - update
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
  - get
  - update
- apiGroups:
  - discovery.k8s.io
  resources:
  - endpointslices
  verbs:
  - create
  - delete
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: parley
  name: parley-admin
rules:
- apiGroups:
  - parley.dev
  resources:
  - sessions
  - agentqueues
  - messages
  - agentbackends
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - chat.parley.dev
  resources:
  - sessions/log
  - sessions/state
  - sessions/transcript
  - sessions/messages
  - sessions/files
  - sessions/permissions
  verbs:
  - get
- apiGroups:
  - chat.parley.dev
  resources:
  - sessions/heartbeat
  verbs:
  - create
- apiGroups:
  - parley.dev
  resources:
  - sessions
  - agentqueues
  verbs:
  - create
  - update
  - patch
- apiGroups:
  - parley.dev
  resources:
  - messages
  verbs:
  - create
  - update
  - patch
  - delete
- apiGroups:
  - chat.parley.dev
  resources:
  - sessions/messages
  verbs:
  - create
  - patch
  - delete
- apiGroups:
  - chat.parley.dev
  resources:
  - sessions/stop
  - sessions/continue
  - sessions/decision
  - sessions/handoffs
  - sessions/files
  verbs:
  - create
- apiGroups:
  - parley.dev
  resources:
  - sessions
  verbs:
  - reopen
  - execute
  - budget
- apiGroups:
  - parley.dev
  resources:
  - sessions
  - agentqueues
  - messages
  verbs:
  - delete
  - deletecollection
- apiGroups:
  - parley.dev
  resources:
  - agentbackends
  verbs:
  - create
  - update
  - patch
  - delete
  - deletecollection
- apiGroups:
  - parley.dev
  resources:
  - sessions
  verbs:
  - purge
- apiGroups:
  - chat.parley.dev
  resources:
  - sessions/erasures
  - logs/erasures
  verbs:
  - create
- apiGroups:
  - chat.parley.dev
  resources:
  - logs/log
  - logs/state
  - logs/transcript
  - logs/files
  verbs:
  - get
- apiGroups:
  - chat.parley.dev
  resources:
  - logs
  verbs:
  - list
  - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: parley
  name: parley-agent
rules:
- apiGroups:
  - chat.parley.dev
  resources:
  - backends/claims
  verbs:
  - create
- apiGroups:
  - chat.parley.dev
  resources:
  - backends/runs
  verbs:
  - create
  - get
- apiGroups:
  - chat.parley.dev
  resources:
  - sessions/posts
  verbs:
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: parley
  name: parley-developer
rules:
- apiGroups:
  - parley.dev
  resources:
  - sessions
  - agentqueues
  - messages
  - agentbackends
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - chat.parley.dev
  resources:
  - sessions/log
  - sessions/state
  - sessions/transcript
  - sessions/messages
  - sessions/files
  - sessions/permissions
  verbs:
  - get
- apiGroups:
  - chat.parley.dev
  resources:
  - sessions/heartbeat
  verbs:
  - create
- apiGroups:
  - parley.dev
  resources:
  - sessions
  - agentqueues
  verbs:
  - create
  - update
  - patch
- apiGroups:
  - parley.dev
  resources:
  - messages
  verbs:
  - create
  - update
  - patch
  - delete
- apiGroups:
  - chat.parley.dev
  resources:
  - sessions/messages
  verbs:
  - create
  - patch
  - delete
- apiGroups:
  - chat.parley.dev
  resources:
  - sessions/stop
  - sessions/continue
  - sessions/decision
  - sessions/handoffs
  - sessions/files
  verbs:
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: parley
  name: parley-maintainer
rules:
- apiGroups:
  - parley.dev
  resources:
  - sessions
  - agentqueues
  - messages
  - agentbackends
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - chat.parley.dev
  resources:
  - sessions/log
  - sessions/state
  - sessions/transcript
  - sessions/messages
  - sessions/files
  - sessions/permissions
  verbs:
  - get
- apiGroups:
  - chat.parley.dev
  resources:
  - sessions/heartbeat
  verbs:
  - create
- apiGroups:
  - parley.dev
  resources:
  - sessions
  - agentqueues
  verbs:
  - create
  - update
  - patch
- apiGroups:
  - parley.dev
  resources:
  - messages
  verbs:
  - create
  - update
  - patch
  - delete
- apiGroups:
  - chat.parley.dev
  resources:
  - sessions/messages
  verbs:
  - create
  - patch
  - delete
- apiGroups:
  - chat.parley.dev
  resources:
  - sessions/stop
  - sessions/continue
  - sessions/decision
  - sessions/handoffs
  - sessions/files
  verbs:
  - create
- apiGroups:
  - parley.dev
  resources:
  - sessions
  verbs:
  - reopen
  - execute
  - budget
- apiGroups:
  - parley.dev
  resources:
  - sessions
  - agentqueues
  - messages
  verbs:
  - delete
  - deletecollection
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: parley
  name: parley-manager
rules:
- apiGroups:
  - ""
  resourceNames:
  - extension-apiserver-authentication
  resources:
  - configmaps
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - namespaces
  - secrets
  verbs:
  - get
- apiGroups:
  - ""
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - admissionregistration.k8s.io
  resources:
  - mutatingwebhookconfigurations
  - validatingwebhookconfigurations
  verbs:
  - list
  - watch
- apiGroups:
  - admissionregistration.k8s.io
  resourceNames:
  - parley
  resources:
  - mutatingwebhookconfigurations
  - validatingwebhookconfigurations
  verbs:
  - get
  - update
- apiGroups:
  - apiregistration.k8s.io
  resources:
  - apiservices
  verbs:
  - list
  - watch
- apiGroups:
  - apiregistration.k8s.io
  resourceNames:
  - v1alpha1.chat.parley.dev
  resources:
  - apiservices
  verbs:
  - get
  - update
- apiGroups:
  - authentication.k8s.io
  resources:
  - tokenreviews
  verbs:
  - create
- apiGroups:
  - authorization.k8s.io
  resources:
  - subjectaccessreviews
  verbs:
  - create
- apiGroups:
  - parley.dev
  resources:
  - agentbackends
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - parley.dev
  resources:
  - agentbackends/status
  - agentqueues/status
  - messages/status
  - sessions/status
  verbs:
  - patch
  - update
- apiGroups:
  - parley.dev
  resources:
  - agentqueues
  - messages
  verbs:
  - delete
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - parley.dev
  resources:
  - sessions
  verbs:
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - parley.dev
  resources:
  - sessions/finalizers
  verbs:
  - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: parley
  name: parley-metrics-reader
rules:
- nonResourceURLs:
  - /metrics
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: parley
  name: parley-viewer
rules:
- apiGroups:
  - parley.dev
  resources:
  - sessions
  - agentqueues
  - messages
  - agentbackends
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - chat.parley.dev
  resources:
  - sessions/log
  - sessions/state
  - sessions/transcript
  - sessions/messages
  - sessions/files
  - sessions/permissions
  verbs:
  - get
- apiGroups:
  - chat.parley.dev
  resources:
  - sessions/heartbeat
  verbs:
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/name: parley
  name: parley-manager
  namespace: parley-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: parley-manager
subjects:
- kind: ServiceAccount
  name: parley
  namespace: parley-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/name: parley
  name: parley-manager
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: parley-manager
subjects:
- kind: ServiceAccount
  name: parley
  namespace: parley-system
---
apiVersion: v1
kind: ConfigMap
metadata:
  labels:
    app.kubernetes.io/name: parley
  name: parley-database-mark
  namespace: parley-system
---
apiVersion: v1
kind: Secret
metadata:
  labels:
    app.kubernetes.io/name: parley
  name: parley-tls
  namespace: parley-system
---
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/name: parley
  name: parley
  namespace: parley-system
spec:
  ports:
  - name: chat
    port: 443
    targetPort: chat
  - name: webhooks
    port: 9443
    targetPort: webhooks
  - name: metrics
    port: 8080
    targetPort: metrics
  selector:
    app.kubernetes.io/component: manager
    app.kubernetes.io/name: parley
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    app.kubernetes.io/name: parley
  name: parley
  namespace: parley-system
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/component: manager
      app.kubernetes.io/name: parley
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  template:
    metadata:
      labels:
        app.kubernetes.io/component: manager
        app.kubernetes.io/name: parley
    spec:
      containers:
      - args:
        - --drain-timeout=630s
        env:
        - name: PARLEY_DATABASE_URL
          valueFrom:
            secretKeyRef:
              key: url
              name: parley-database
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef:
              fieldPath: metadata.namespace
        image: parley:dev
        lifecycle:
          preStop:
            sleep:
              seconds: 5
        livenessProbe:
          failureThreshold: 6
          httpGet:
            path: /healthz
            port: health
          timeoutSeconds: 5
        name: manager
        ports:
        - containerPort: 8443
          name: chat
        - containerPort: 9443
          name: webhooks
        - containerPort: 8080
          name: metrics
        - containerPort: 8081
          name: health
        readinessProbe:
          httpGet:
            path: /readyz
            port: health
          periodSeconds: 2
          timeoutSeconds: 2
        resources:
          limits:
            memory: 1Gi
          requests:
            cpu: 100m
            memory: 256Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        startupProbe:
          failureThreshold: 90
          httpGet:
            path: /healthz
            port: health
          periodSeconds: 2
        volumeMounts:
        - mountPath: /tmp
          name: tmp
      enableServiceLinks: false
      securityContext:
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: parley
      terminationGracePeriodSeconds: 660
      topologySpreadConstraints:
      - labelSelector:
          matchLabels:
            app.kubernetes.io/component: manager
            app.kubernetes.io/name: parley
        maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
      volumes:
      - emptyDir:
          sizeLimit: 16Mi
        name: tmp
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  labels:
    app.kubernetes.io/name: parley
  name: parley
  namespace: parley-system
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/component: manager
      app.kubernetes.io/name: parley
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  labels:
    app.kubernetes.io/name: parley
  name: v1alpha1.chat.parley.dev
spec:
  group: chat.parley.dev
  groupPriorityMinimum: 100
  service:
    name: parley
    namespace: parley-system
    port: 443
  version: v1alpha1
  versionPriority: 100
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  labels:
    app.kubernetes.io/name: parley
  name: parley
webhooks:
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: parley
      namespace: parley-system
      path: /sessions
      port: 9443
  failurePolicy: Fail
  matchConditions:
  - expression: request.operation == "CREATE" || object.spec != oldObject.spec ||
      object.metadata.?ownerReferences.orValue([]).exists(o, !(o in oldObject.metadata.?ownerReferences.orValue([])))
    name: spec-or-owner-is-new
  name: sessions.parley.dev
  rules:
  - apiGroups:
    - parley.dev
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - sessions
  sideEffects: None
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: parley
      namespace: parley-system
      path: /messages
      port: 9443
  failurePolicy: Fail
  matchConditions:
  - expression: request.operation == "CREATE" || object.spec != oldObject.spec ||
      !object.spec.?stamp.?logID.hasValue()
    name: spec-is-new-or-untied
  name: messages.parley.dev
  rules:
  - apiGroups:
    - parley.dev
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - messages
  sideEffects: None
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: parley
      namespace: parley-system
      path: /agentqueues
      port: 9443
  failurePolicy: Fail
  matchConditions:
  - expression: request.operation == "CREATE" || object.metadata.?ownerReferences.orValue([]).exists(o,
      !(o in oldObject.metadata.?ownerReferences.orValue([])))
    name: it-or-its-owner-is-new
  name: agentqueues.parley.dev
  rules:
  - apiGroups:
    - parley.dev
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - agentqueues
  sideEffects: None
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  labels:
    app.kubernetes.io/name: parley
  name: parley
webhooks:
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: parley
      namespace: parley-system
      path: /message-deletions
      port: 9443
  failurePolicy: Fail
  matchConditions:
  - expression: oldObject.?status.?phase.orValue("Waiting") in ["Waiting", "Queued"]
    name: may-be-pending
  name: message-deletions.parley.dev
  rules:
  - apiGroups:
    - parley.dev
    apiVersions:
    - v1alpha1
    operations:
    - DELETE
    resources:
    - messages
  sideEffects: NoneOnDryRun
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: parley
      namespace: parley-system
      path: /agentbackends
      port: 9443
  failurePolicy: Fail
  matchConditions:
  - expression: request.operation == "CREATE" || object.spec != oldObject.spec
    name: spec-is-new
  name: agentbackends.parley.dev
  rules:
  - apiGroups:
    - parley.dev
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - agentbackends
  sideEffects: None
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/name: parley
  name: parley
  namespace: parley-system
spec:
  egress:
  - ports:
    - port: 53
      protocol: UDP
    - port: 53
    - port: 443
    - port: 6443
  - to:
    - namespaceSelector: {}
    - ipBlock:
        cidr: 0.0.0.0/0
        except:
        - 169.254.0.0/16
    - ipBlock:
        cidr: ::/0
        except:
        - fe80::/10
  ingress:
  - ports:
    - port: chat
    - port: webhooks
  - from:
    - namespaceSelector:
        matchLabels:
          parley.dev/metrics: enabled
    ports:
    - port: metrics
  podSelector:
    matchLabels:
      app.kubernetes.io/component: manager
      app.kubernetes.io/name: parley
  policyTypes:
  - Ingress
  - Egress
