"""PyTorch's CI in miniature: a repository with a workflow, its runs, their bundles and the CI images."""

from helpers.archives import file, tar
from helpers.git import commit, git

REPO = "pytorch/pytorch"
ENVIRONMENT = "linux-noble-rocm-py3.11-mi350"
STEM = "pytorch-linux-noble-rocm-n-py3.11"


def build_job(
    job_id="rocm-build",
    name=ENVIRONMENT,
    environment=ENVIRONMENT,
    image=f"ci-image:{STEM}",
    uses="_linux-build.yml",
    more="",
    more_with="",
):
    return f"""
  {job_id}:
    name: {name}
    uses: ./.github/workflows/{uses}
    {more}
    with:
      build-environment: {environment}
      docker-image-name: {image}
      {more_with}
"""


def workflow(*jobs, on="{push: {branches: [main]}}"):
    return (
        f"name: trunk\non: {on}\njobs:"
        + build_job("cuda-build", "linux-cuda", "linux-cuda", "ci-image:cuda")
        + "".join(jobs)
    )


class Pytorch:
    def __init__(self, github, s3, images):
        self.github, self.s3, self.images = github, s3, images
        self.directory = github.root / REPO
        self.commits = 0
        self.put_image = lambda tag: images.put_image([tar(file("tag", tag))], tag)
        self.input = {"images": images.name, "artifacts": s3.url}
        self.commit({".github/workflows/trunk.yml": workflow(build_job()), ".ci/docker/Dockerfile": "FROM a"})

    def commit(self, files=None, stem=STEM):
        """Also publishes the commit's image, unless there is no `stem`."""
        self.commits += 1
        self.head = commit(
            self.directory, {"version.txt": str(self.commits), **(files or {})}, 1_700_000_000 + self.commits
        )
        self.tag = f"{stem}-{git(self.directory, 'rev-parse', 'HEAD:.ci/docker')}"
        if stem and not self.images.has(self.tag):
            self.put_image(self.tag)
        return self.head

    def run(
        self, state="success", bundle=b"a bundle", environment=ENVIRONMENT, workflow="trunk.yml", commit=None, **options
    ):
        options.setdefault(
            "jobs",
            {f"linux-cuda / test (default, {i})": "success" for i in range(120)}
            | {f"{ENVIRONMENT} / build": "success"},
        )
        run = self.github.add_run(REPO, workflow, commit or self.head, state, **options)
        if bundle:
            self.s3.put(f"{REPO}/{run}/{environment}/artifacts.zip", bundle)
        return str(run)
