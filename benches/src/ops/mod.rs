//! The standard operations on resident random data, beside a copy in a shader.

mod elementwise;
mod matmul;
#[cfg(feature = "peers")]
mod peers;
mod prefix;
mod rig;
mod sort;

use clap::ValueEnum;

use crate::Result;
use rig::Rig;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Operation {
    Map,
    Reduce,
    Fusion,
    Transpose,
    Scan,
    Compact,
    Histogram,
    Matmul,
    Sort,
    /// Each operation that the lampshade crate has, beside ours.
    #[cfg(feature = "peers")]
    Peers,
}

/// Runs the `chosen` operations or, with none, all.
pub fn run(chosen: &[Operation]) -> Result {
    let rig = Rig::new()?;
    for operation in if chosen.is_empty() { Operation::value_variants() } else { chosen } {
        match operation {
            Operation::Map => elementwise::map(&rig)?,
            Operation::Reduce => elementwise::reduce(&rig)?,
            Operation::Fusion => elementwise::fusion(&rig)?,
            Operation::Transpose => elementwise::transpose(&rig)?,
            Operation::Scan => prefix::scan(&rig)?,
            Operation::Compact => prefix::compact(&rig)?,
            Operation::Histogram => prefix::histogram(&rig)?,
            Operation::Matmul => matmul::matmul(&rig)?,
            Operation::Sort => sort::sort(&rig)?,
            #[cfg(feature = "peers")]
            Operation::Peers => peers::compare(&rig)?,
        }
    }
    Ok(())
}
