apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations: |
    parley.dev/*:
      health.lua: |
        local status, conditions = obj.status or {}, {}
        for _, condition in ipairs(status.conditions or {}) do
          conditions[condition.type] = condition
        end
        local function health(name, condition)
          return {status = name, message = condition.reason .. ": " .. (condition.message or "")}
        end

        local ready = conditions.Ready
        if ready == nil or status.observedGeneration ~= obj.metadata.generation then
          return {status = "Progressing", message = "Waiting for Parley"}
        end
        if ready.status ~= "True" then
          -- These pass once the rest of the same sync has been applied.
          local passing = {SessionNotFound = true, SessionNotReady = true, QueueNotFound = true, BackendNotFound = true}
          return health(passing[ready.reason] and "Progressing" or "Degraded", ready)
        end
        if status.phase == "Refused" or status.phase == "Failed" then
          return health("Degraded", conditions.Answered)
        end
        if status.phase == "Closing" then
          return health("Progressing", conditions.Active)
        end
        if status.held then
          return {status = "Suspended", message = "The queue is held"}
        end
        return health("Healthy", ready)
