"""The Terraform modules and examples are formatted and valid."""
import pytest

from harness.terraform import Tofu

pytestmark = pytest.mark.xdist_group("terraform")

# One root for all, as each run of the provider takes seconds.
EVERY_EXAMPLE = """
variable "text" { type = string }
locals { package = { location = var.text, sha256 = var.text } }

module "hosts" {
  source     = "../examples/hosts"
  image_id   = var.text
  subnet_ids = [var.text]
  package    = local.package
}
module "ecs" {
  source     = "../examples/ecs"
  image_id   = var.text
  subnet_ids = [var.text]
  package    = local.package
}
module "eks" {
  source       = "../examples/eks"
  image_id     = var.text
  subnet_ids   = [var.text]
  package      = local.package
  cluster_name = var.text
}
module "existing-group" {
  source     = "../examples/existing-group"
  group_name = var.text
  role_name  = var.text
  package    = local.package
}
"""


def test_all_is_formatted(tmp_path):
    assert Tofu(tmp_path, ".").run("fmt", "-check", "-diff", "-recursive").stdout == ""


def test_modules_and_examples_are_valid(tmp_path):
    tofu = Tofu(tmp_path, "test")
    for example in (tofu.root / "../examples").iterdir():
        assert f'"../examples/{example.name}"' in EVERY_EXAMPLE
    (tofu.root / "main.tf").write_text(EVERY_EXAMPLE)
    assert "Warning" not in tofu.init().run("validate").stdout
