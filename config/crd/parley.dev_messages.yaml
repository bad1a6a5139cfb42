---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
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
