apiVersion: v2
name: lowdim
description: Dimension reduction as a gRPC service, over PostgreSQL and an S3 bucket
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0" # For gRPC probes.
