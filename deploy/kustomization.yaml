# kubectl apply --kustomize deploy. Create the Secrets first: docs/guides/deploy.md has the commands.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - kubernetes/migrate.yaml
  - kubernetes/server.yaml
images:
  - name: causelog
    newName: registry.example/causelog # where you pushed the image
    newTag: 0.2.0
configMapGenerator:
  - name: causelog-sql
    files: [postgres/grants.sql]
