//! Samplers, which are written in place as tables.

use super::document::{Node, Table};
use super::names::{ADDRESS_MODES, COMPARES, FILTERS};
use crate::{AddressMode, Filter, Result, Sampler};

const KEYS: &[&str] = &[
    "filter",
    "mag_filter",
    "min_filter",
    "mipmap_filter",
    "address_mode",
    "address_mode_u",
    "address_mode_v",
    "address_mode_w",
    "lod_min_clamp",
    "lod_max_clamp",
    "compare",
    "max_anisotropy",
];

pub(super) fn parse(node: Node) -> Result<Sampler> {
    let table: Table =
        node.table().map_err(|_| node.must_be("a sampler such as { filter = \"linear\" }"))?;
    table.allow_only(KEYS)?;
    let filter = |key, default| table.choice_or(key, "filter", FILTERS, default);
    let mode = |key, default| table.choice_or(key, "address mode", ADDRESS_MODES, default);
    let every_filter = filter("filter", Filter::Nearest)?;
    let every_mode = mode("address_mode", AddressMode::ClampToEdge)?;
    let [min_lod, max_lod] = Sampler::NEAREST.0.lod_clamp.map(|lod| lod.get());
    let sampler = Sampler::NEAREST
        .filters(
            filter("mag_filter", every_filter)?,
            filter("min_filter", every_filter)?,
            filter("mipmap_filter", every_filter)?,
        )
        .address_each([
            mode("address_mode_u", every_mode)?,
            mode("address_mode_v", every_mode)?,
            mode("address_mode_w", every_mode)?,
        ])
        .lod_clamp(
            table.number_or("lod_min_clamp", min_lod)?,
            table.number_or("lod_max_clamp", max_lod)?,
        )
        .anisotropy(table.number_or("max_anisotropy", 1)?);
    let compare = table.optional("compare", |node| node.choice("comparison", COMPARES))?;
    Ok(compare.map_or(sampler, |compare| sampler.compare(compare)))
}
