apiVersion: v2
name: convoy
description: Ordered, guarded changes to Kubernetes apps and nodes
version: 0.1.0
appVersion: 0.1.0
