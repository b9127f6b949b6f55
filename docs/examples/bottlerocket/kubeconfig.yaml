# It holds no secret. The agent makes the token itself, as the instance's role, so the cluster sees the node.
apiVersion: v1
kind: Config
current-context: node
contexts:
  - name: node
    context: {cluster: eks, user: node}
clusters:
  - name: eks
    cluster:
      server: API_SERVER
      certificate-authority-data: CLUSTER_CERTIFICATE
users:
  - name: node
    user:
      exec:
        apiVersion: client.authentication.k8s.io/v1beta1
        command: aws
        args: [eks, get-token, --cluster-name, CLUSTER_NAME]
