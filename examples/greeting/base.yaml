# A base image from a tar of a root file system. scripts/demo makes the tar.
graft: 1
base: scratch
steps:
  - unpack: {from: root.tar, to: /}
config:
  env: {PATH: "/opt/venv/bin:/usr/bin"}
  cmd: [python]
