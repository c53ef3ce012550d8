apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: cyclenodestatuses.atlassian.com
  labels:
    app.kubernetes.io/part-of: convoy
spec:
  # This takes the place of Cyclops's definition, so it must accept every object that Cyclops
  # stored: no field of theirs gets a limit, and status stays a part of the object.
  group: atlassian.com
  scope: Namespaced
  names:
    kind: CycleNodeStatus
    plural: cyclenodestatuses
    singular: cyclenodestatus
    shortNames: [cns]
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Node
          type: string
          jsonPath: .status.currentNode.name
        - name: Provider ID
          type: string
          jsonPath: .status.currentNode.providerId
        - name: Method
          type: string
          jsonPath: .spec.cycleSettings.method
        - name: Status
          type: string
          jsonPath: .status.phase
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: Waiting For
          type: string
          jsonPath: .status.gate.message
          priority: 1
      schema:
        openAPIV3Schema:
          description: >-
            Tracks one node of a CycleNodeRequest while it is drained and terminated. The controller
            creates and deletes it.
          type: object
          properties:
            spec:
              description: The node, and the request's settings.
              type: object
              required: [nodeName, cycleSettings]
              properties:
                nodeName:
                  description: The Node's name.
                  type: string
                cycleSettings:
                  description: How nodes are drained, and how many are replaced at once.
                  type: object
                  required: [method]
                  x-kubernetes-validations:
                    - rule: (has(self.inPlace) && self.inPlace) == (has(oldSelf.inPlace) && oldSelf.inPlace)
                      message: inPlace cannot be changed
                  properties:
                    method:
                      description: >-
                        Drain evicts the Pods. Wait first waits for Pods annotated
                        cyclops.atlassian.com/do-not-disrupt to finish.
                      type: string
                      enum: [Drain, Wait]
                    concurrency:
                      description: >-
                        How many nodes are replaced at once. If unset, a request replaces all its
                        nodes at once, and a NodeGroup is skipped.
                      type: integer
                      format: int64
                    labelsToRemove:
                      description: >-
                        Labels to remove from a node's Pods before the drain, so that Services stop
                        selecting them.
                      <<: &strings
                        type: array
                        items:
                          type: string
                    ignoreNamespaces:
                      description: The method Wait does not wait for Pods in these namespaces.
                      <<: *strings
                    ignorePodsLabels:
                      description: >-
                        The method Wait does not wait for Pods that have one of these labels with
                        one of the listed values.
                      type: object
                      additionalProperties: *strings
                    cyclingTimeout:
                      description: >-
                        The time limit for draining one node. The default is the controller's, 3h.
                      type: string
                    surge:
                      description: >-
                        Before the only Pod of a Deployment is evicted, start a second one elsewhere and
                        wait until it is ready.
                      type: boolean
                    inPlace:
                      description: >-
                        Start no new machines. Drain each node, have the provider reimage it, and
                        wait for it to return.
                      type: boolean
                    workloadTimeout:
                      description: >-
                        How long evicted workloads may take to be as ready as before. The default
                        is 15m, and 0s does not wait.
                      type: string
                    volumeDetachTimeout:
                      description: >-
                        How long a drained node's volumes may take to detach before its machine is
                        terminated anyway. The default is 5m, and 0s does not wait.
                      type: string
            status:
              description: The progress of the work.
              type: object
              required: [phase, message, currentNode]
              properties:
                phase:
                  description: >-
                    Pending, WaitingPods, RemovingLabelsFromPods, DrainingPods, DeletingNode or
                    TerminatingNode, and in the end Successful or Failed.
                  type: string
                message:
                  description: What went wrong.
                  type: string
                gate:
                  description: What it is waiting for. Absent if it is not waiting.
                  type: object
                  properties:
                    reason:
                      description: The cause as one word, for programs.
                      type: string
                    message:
                      description: The cause, for people.
                      type: string
                    until:
                      description: When the wait ends by itself. It is only for display.
                      type: string
                      format: date-time
                currentNode:
                  description: The node, as it was at the start.
                  type: object
                  required: [name, providerId, nodeGroupName]
                  properties:
                    name:
                      description: The Node's name.
                      type: string
                    providerId:
                      description: The provider ID of the Node's machine.
                      type: string
                    nodeGroupName:
                      description: The cloud's group that the machine came from.
                      type: string
                    privateIp:
                      description: The Node's internal address.
                      type: string
                startedTimestamp:
                  description: When work on the node began.
                  type: string
                  format: date-time
                timeoutTimestamp:
                  description: When the drain times out, if Pods remain.
                  type: string
                  format: date-time
