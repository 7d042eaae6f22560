"""The models that go by a short name. Each is pinned, since its constants were fitted to those very weights."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Preset:
    name: str
    repository: str
    revision: str
    sha256: str  # of model.safetensors, by which a copy in a folder is known
    megabytes: int
    has_text: bool = False
    suits_int8: bool = False  # whether it is measured to lose no accuracy by it


PRESETS = {
    preset.name: preset
    for preset in (
        Preset(
            "xclip",
            "microsoft/xclip-base-patch32",
            revision="a2e27a78a2b5d802e894b8a1ef14f3a8ce490963",
            sha256="abf286e8cdd0612761c3e42d3a55eca998382dfa67a04a0f3fdcdfa4f150cdbb",
            megabytes=789,
            has_text=True,
            suits_int8=True,
        ),
        Preset(
            "vjepa2",
            "facebook/vjepa2-vitl-fpc64-256",
            revision="b3c1679b7c34d3255ef3547f27c7b226aefab26f",
            sha256="25466aef85727d16546c6cf8c99f12fcfad9cbca8225d45f23685e2e025b786b",
            megabytes=1304,
        ),
        Preset(
            "siglip",
            "google/siglip-base-patch16-224",
            revision="7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
            sha256="2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
            megabytes=815,
            has_text=True,
        ),
        Preset(
            "dinov2",
            "timm/vit_small_patch14_dinov2.lvd142m",
            revision="4610ca143709d58a633b6397a74412c2c3842454",
            sha256="04d27f3400d059fc0cfd7d17dd1909a75bf3ea8fb3eeb48b97cb99e57ee20081",
            megabytes=88,
        ),
        # The paper's ImageNet V1 weights, which are not timm's default.
        Preset(
            "resnet50",
            "timm/resnet50.tv_in1k",
            revision="78f3ecfdb38e06d9b8397f662e7ab8fee96026fa",
            sha256="5d061a3c593d795bfe682d9b152bafbcf550579873492def3515b46db1189888",
            megabytes=102,
        ),
    )
}


def list_models() -> list[str]:
    """The presets. A model may also be a timm model, another size of a preset's family, a folder or a run."""
    return list(PRESETS)


def preset_named(name: str) -> Preset | None:
    """A preset also answers to the name of its repository."""
    for preset in PRESETS.values():
        if name.lower() in (preset.name, preset.repository, preset.repository.removeprefix("timm/")):
            return preset
    return None


def preset_with_hash(sha256: str) -> Preset | None:
    return next((preset for preset in PRESETS.values() if preset.sha256 == sha256), None)
