---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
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
