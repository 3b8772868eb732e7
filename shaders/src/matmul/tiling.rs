//! The sizes of the tiled kernels, and their source.

use gpureel_recording::{Feature, Scalar};

use super::MatmulShape;
use super::method::sum_type;
use super::unroll::{constants, unrolled};
use crate::Target;

const SUBGROUP_SIZE: u32 = 32;
/// The side of a cooperative matrix.
const BLOCK: u64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Tiling {
    pub(super) rows: u64,
    pub(super) columns: u64,
    /// The positions along `k` that workgroup memory holds.
    pub(super) depth: u64,
    owner: Owner,
    /// The rows and columns that one owner sums.
    own: [u64; 2],
    /// TFLOP/s on an H200, for a large product. Only the ratios matter.
    pub(super) speed: u64,
}

/// What keeps the sums.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Owner {
    Thread,
    Subgroup,
}

impl Tiling {
    pub(super) const SMALL: Self = Self::new([32, 32, 16], Owner::Thread, [4, 4], 28);

    pub(super) const ALL: [Self; 6] = [
        Self::SMALL,
        Self::new([64, 64, 16], Owner::Thread, [4, 4], 32),
        Self::new([64, 128, 16], Owner::Thread, [8, 8], 37),
        Self::new([128, 128, 32], Owner::Thread, [8, 8], 40),
        Self::new([64, 64, 32], Owner::Subgroup, [32, 32], 130),
        Self::new([128, 128, 32], Owner::Subgroup, [64, 64], 200),
    ];

    const fn new(
        [rows, columns, depth]: [u64; 3],
        owner: Owner,
        own: [u64; 2],
        speed: u64,
    ) -> Self {
        Self { rows, columns, depth, owner, own, speed }
    }

    /// Those that the device can run for this type.
    pub(super) fn available(target: &Target, scalar: Scalar) -> impl Iterator<Item = Self> {
        // More than this for one thread's sums would spill from its registers.
        const MAX_OWN_BYTES: u64 = 256;
        let sum_bytes = u64::from(sum_type(scalar).size_bytes());
        let cooperates = scalar == Scalar::F16
            && target.multiplies_f16_blocks
            && target.features.contains(Feature::Subgroup)
            && target.subgroup_sizes == (SUBGROUP_SIZE..=SUBGROUP_SIZE);
        let suits = move |tiling: &Self| match tiling.owner {
            Owner::Thread => tiling.own[0] * tiling.own[1] * sum_bytes <= MAX_OWN_BYTES,
            Owner::Subgroup => cooperates,
        };
        let fits = move |tiling: &Self| {
            tiling.workgroup_memory_bytes(scalar) <= target.workgroup_memory_bytes.into()
        };
        Self::ALL.into_iter().filter(suits).filter(fits)
    }

    pub(super) fn tiles(self, shape: MatmulShape) -> u64 {
        shape.batch * shape.m.div_ceil(self.rows) * shape.n.div_ceil(self.columns)
    }

    fn owners(self) -> u64 {
        self.rows / self.own[0] * self.columns / self.own[1]
    }

    /// Elements after each row in workgroup memory, which put a block's rows in different banks.
    fn padding(self) -> u64 {
        if self.owner == Owner::Subgroup { 8 } else { 0 }
    }

    pub(super) fn workgroup_memory_bytes(self, scalar: Scalar) -> u64 {
        let held = self.rows * (self.depth + self.padding())
            + self.depth * (self.columns + self.padding());
        match self.owner {
            Owner::Thread => held * u64::from(sum_type(scalar).size_bytes()),
            Owner::Subgroup => held * 2 + self.owners() * BLOCK * BLOCK * 4,
        }
    }

    pub(super) fn wgsl(self, aligned: bool) -> String {
        let Self { rows, columns, depth, own: [own_rows, own_columns], .. } = self;
        let (lanes, multiplication) = match self.owner {
            Owner::Thread => {
                let counts = [
                    ("OWN_ROWS", own_rows),
                    ("OWN_QUADS", own_columns / 4),
                    ("STEPS", depth / 4),
                    ("QUAD_LEN", 4),
                ];
                (self.owners(), unrolled(include_str!("registers.wgsl"), &counts))
            }
            Owner::Subgroup => {
                let counts = [("OWN_DOWN", own_rows / BLOCK), ("OWN_ACROSS", own_columns / BLOCK)];
                let lanes = self.owners() * u64::from(SUBGROUP_SIZE);
                (lanes, unrolled(include_str!("cooperative.wgsl"), &counts))
            }
        };
        let sizes = [
            ("ROWS", rows),
            ("COLUMNS", columns),
            ("DEPTH", depth),
            ("LANES", lanes),
            ("PADDING", self.padding() / 4),
        ];
        let fetches =
            [("A_FETCHES", rows * depth / 4 / lanes), ("B_FETCHES", depth * columns / 4 / lanes)];
        let quads =
            if aligned { include_str!("aligned.wgsl") } else { include_str!("ragged.wgsl") };
        constants(&sizes) + quads + &unrolled(include_str!("tile.wgsl"), &fetches) + &multiplication
    }
}
