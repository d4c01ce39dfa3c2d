apiVersion: v2
name: rufous
description: Tunes search relevance against any HTTP search service
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
