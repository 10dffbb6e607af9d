"""The format of an exported tagger, named without importing ONNX Runtime."""

from entitype.common.manifest import Format

EXPORTED = Format(
    "exported-tagger",
    version=1,
    made_by="entitype export",
    file_name="config.json",
    checked=(
        *("**/*.onnx", "**/*.onnx.data", "**/tokenizer.json", "features/states-*/*.npy"),
        *("inputs.json", "transitions.json", "segmenter.json", "link-table/*"),
    ),
)
