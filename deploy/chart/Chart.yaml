apiVersion: v2
name: convoy
description: Ordered, guarded changes to Kubernetes apps and nodes
version: 0.1.0
appVersion: 0.1.0
# "-0" lets in the versions of hosted clusters, such as 1.30.4-eks-a737599.
kubeVersion: ">=1.28.0-0"
