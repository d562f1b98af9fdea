self-hosted-runner:
  labels: [builder, gfx942, gfx950] # in examples/github
