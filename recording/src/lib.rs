//! GPU work as plain data: proxies, commands, shaders with their reflection, and recording files.
//!
//! This crate knows no device. It is internal to `gpureel`, which re-exports the supported part.

mod binding;
mod callback;
mod command;
mod contents;
mod data;
mod declaration;
mod draw;
mod edit;
mod element;
mod error;
mod grid;
mod image;
mod inspect;
#[cfg(feature = "files")]
pub mod job;
mod map;
mod operation;
mod ports;
mod proxy;
mod recording;
mod shader;
mod suggest;
#[cfg(feature = "imports")]
mod text;

pub use binding::{Binding, Bindings};
pub use callback::{Callback, CallbackCall};
pub use command::{Argument, Op, Payload, Recorded, Value, Workgroups};
pub use contents::Contents;
pub use data::{Bytes, IntoData};
pub use declaration::{Declaration, Declarations, Id, Kind};
pub use draw::*;
pub use element::{Bits, Element, Scalar, nearest_f16};
pub use error::{Error, ErrorKind, Location, Result};
pub use grid::{Extent, Grid};
pub use image::*;
pub use inspect::{Command, CommandKind, Region};
pub use map::{Formula, Map, MapArgument, ValueType};
pub use operation::{Operand, Operation, Order, Reduction, Role};
pub use proxy::{BufProxy, BufRange, Download, External, Input, Param, RangeFault};
pub use recording::Recording;
pub use shader::{
    COMPILER_THREAD, Checks, Feature, Features, ImageClass, ImageType, Kernel, Layout, Ptx,
    PtxBuilder, Quote, SamplerType, Shader, ShaderBuilder, ShaderId, Slot, Space, Stages,
    TexelAccess, Variable, Variant, ViewDimension, formulas,
};
#[cfg(feature = "imports")]
pub use shader::{Reading, Trace};
pub use suggest::hint as name_hint;
