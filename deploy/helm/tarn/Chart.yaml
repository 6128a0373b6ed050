apiVersion: v2
name: tarn
description: A lakehouse catalog server, on your own PostgreSQL and object store
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.25.0-0"
