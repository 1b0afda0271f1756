"""Rules that are about TiDB and its tiers."""
