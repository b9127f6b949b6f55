# Publishes a release when a tag such as v0.1.0 is pushed. It has been linted, and has never run.
name: release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 90
    steps:
      # With no git, the checkout would have no commit to take the build's dates from.
      - run: apt-get -qq update && apt-get -qq -y --no-install-recommends install git ca-certificates
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: git config --global --add safe.directory "$PWD"
      - name: Check that the tag is the project's version
        run: |
          grep -F "project(lastcall VERSION ${GITHUB_REF_NAME#v} " CMakeLists.txt
          grep -Fx "version: ${GITHUB_REF_NAME#v}" packaging/helm/lastcall/Chart.yaml
          grep -Fx "appVersion: ${GITHUB_REF_NAME#v}" packaging/helm/lastcall/Chart.yaml
      - run: ./dev dist
      - uses: actions/upload-artifact@v6
        with:
          name: dist
          path: |
            dist/lastcall-*
            dist/lastcall_*
          if-no-files-found: error

  # Apart from the build, so that no compiler or package script runs with these permissions.
  publish:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write
      packages: write
      id-token: write
      attestations: write
    env:
      REGISTRY: ghcr.io
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v7
        with:
          name: dist
          path: dist

      # Podman and the attestations use Docker's login.
      - name: Log in to the registry
        env:
          TOKEN: ${{ github.token }}
        run: |
          docker login "$REGISTRY" --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          helm registry login "$REGISTRY" --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"

      - name: Push the image
        id: image
        run: |
          name=$REGISTRY/${GITHUB_REPOSITORY,,}
          digest=$(packaging/push-image "$name:${GITHUB_REF_NAME#v}")
          printf 'name=%s\ndigest=%s\n' "$name" "$digest" >>"$GITHUB_OUTPUT"

      - name: Push the chart, with that image as its default
        env:
          IMAGE: ${{ steps.image.outputs.name }}
        run: |
          sed -i "s|repository: localhost/lastcall|repository: $IMAGE|" packaging/helm/lastcall/values.yaml
          helm package packaging/helm/lastcall --destination dist
          helm push "dist/lastcall-${GITHUB_REF_NAME#v}.tgz" "oci://$IMAGE/charts"

      - name: Make the checksums
        working-directory: dist
        run: sha256sum -- lastcall* >SHA256SUMS

      - uses: actions/attest-build-provenance@v3
        with:
          subject-checksums: dist/SHA256SUMS
      - uses: actions/attest-build-provenance@v3
        with:
          subject-name: ${{ steps.image.outputs.name }}
          subject-digest: ${{ steps.image.outputs.digest }}
          push-to-registry: true

      - name: Publish the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*
