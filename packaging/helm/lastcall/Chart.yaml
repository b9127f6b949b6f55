apiVersion: v2
name: lastcall
description: Drains a node before its EC2 instance goes away
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
keywords: [aws, ec2, spot, drain]
