# Replaces the base's greeting with a new wheel, adds its source, checks it and tags it.
# scripts/demo makes the base and the wheel, and runs this.
graft: 1
name: greeting
params:
  base: localhost:5000/ci/base:latest
  to: localhost:5000/team/greeting
  ref: main
base: ${{ params.base }}
steps:
  - wheel: dist/greeting-*.whl
  - git: {url: ./project, ref: "${{ params.ref }}", to: /var/lib/jenkins/greeting, owner: jenkins}
  - symlink: {path: /workspace/greeting, target: /var/lib/jenkins/greeting}
config:
  user: jenkins
  workdir: /workspace
checks:
  - name: import
    timeout: 1m
    run: |
      python -c 'import greeting; print(greeting.__version__, "from", greeting.__file__)'
      test "$(greet)" = "Hello from greeting 2.0"
      test -f greeting/pyproject.toml
publish:
  to: ${{ params.to }}
  tags: ["nightly-${{ date }}"]
  floating: [nightly]
