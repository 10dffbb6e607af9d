"""What the whole dump knows of each title: its entity, types, other names and links."""

from entitype.pipeline.catalog.lookup import Catalog

__all__ = ["Catalog"]
