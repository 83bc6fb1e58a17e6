apiVersion: v2
name: snug
description: Rate limits and usage budgets, as three gRPC services behind a REST gateway
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.25.0-0"
